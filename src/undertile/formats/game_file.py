"""game.toml: finding it and reading it."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from undertile.errors import UndertileError
from undertile.formats.art import with_sheet
from undertile.formats.files import MEGABYTE, AnyPath, read_text
from undertile.formats.level_files import level_files
from undertile.formats.toml import parse_toml
from undertile.levels.game import Game
from undertile.validation import validated

NAME = "game.toml"

LARGEST_FILE = 1 * MEGABYTE


def read_game(path: AnyPath) -> Game:
    """A game's rules, from a game.toml. The sheet that its [art] names is read with it."""
    path = Path(path)
    text = unicodedata.normalize("NFC", read_text(path, LARGEST_FILE))
    game = validated(Game, parse_toml(text, path), path)
    return replace(game, art=with_sheet(game.art, path)) if game.art else game


def find_game(levels: AnyPath | Iterable[AnyPath]) -> Game | None:
    """The rules in the game.toml beside these level files or in these folders, if there is one."""
    files = level_files(levels)
    # An LDtk level file lies in a folder beside its project.
    projects = [file.resolve().parent for file in files if file.suffix.lower() == ".ldtkl"]
    folders = dict.fromkeys(file.parent for file in (*files, *projects))
    games = {path: read_game(path) for folder in folders for path in game_files(folder)}
    for one, other in pairwise(games):
        if games[one] != games[other]:
            raise UndertileError(f"{one} and {other} differ: choose one with --game")
    return next(iter(games.values()), None)


def game_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.lower() == NAME)

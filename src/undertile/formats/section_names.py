"""Naming a section in game.toml. The file is edited as text, so that its comments and layout stay as they are."""

from __future__ import annotations

import json
import re
import tomllib
import unicodedata
from codecs import BOM_UTF8
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath, read_bytes, read_text, write_files
from undertile.formats.game_file import LARGEST_FILE
from undertile.formats.toml import parse_toml
from undertile.levels.arrays import spans
from undertile.levels.game import Game
from undertile.validation import validated

if TYPE_CHECKING:
    from undertile.levels.style import Style

LONGEST_NAME = 40
MARKS, LONGEST_MARK = 3, 64


def name_section(style: Style, section: str, name: str, game_file: AnyPath) -> None:
    """Give one of a style's sections a name in a game.toml, for the next fit to use.

    A section that the file has already is renamed there. Any other is added, with its longest stretches marked.
    """
    path, name = Path(game_file), unicodedata.normalize("NFC", name.strip())
    text = read_text(path, LARGEST_FILE) if path.exists() else ""
    named = validated(Game, parse_toml(text, path), path).sections
    if section not in style.names:
        raise UndertileError(f"there is no section {section!r}: the sections are {', '.join(style.names)}")
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or set(name) & set(",="):
        raise UndertileError(f"a section's name needs 1 to {LONGEST_NAME} characters, with no comma or equals sign")
    if name != section and name in (*style.names, *named):
        raise UndertileError(f"another section is called {name!r}")

    edited = _renamed(text, section, name) if section in named else _with_section(text, name, _marks(style, section))
    if name not in _section_names(edited) or (name != section and section in _section_names(edited)):
        raise UndertileError(f"cannot name the section in {path}: give each section a [sections.NAME] table there")
    mark = BOM_UTF8 if text and read_bytes(path, LARGEST_FILE).startswith(BOM_UTF8) else b""
    write_files({path: mark + edited.encode()}, overwrite=True)


def _renamed(text: str, old: str, new: str) -> str:
    """The word may also stand in comments and in levels' names. The parser says which places name the section."""
    probe = "x" * (len(text) + 1)

    def replacement(found: re.Match[str]) -> str:
        if probe not in _section_names(f'{text[: found.start()]}"{probe}"{text[found.end() :]}'):
            return found[0]
        return _key(new) if found[0] == old else _quoted(new)

    return re.sub("|".join(map(re.escape, (_quoted(old), json.dumps(old), f"'{old}'", old))), replacement, text)


def _section_names(text: str) -> list[str]:
    try:
        game = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return []
    return [*game.get("sections", ()), *(name for pair in game.get("forbid", {}).get("changes", ()) for name in pair)]


def _with_section(text: str, name: str, marks: list[tuple[str, int, int]]) -> str:
    rows = [f"  {{ level = {_quoted(level)}, columns = [{first}, {stop}] }}," for level, first, stop in marks]
    gap = [] if not text else [""] if text.endswith("\n") else ["", ""]
    return text + ("\r\n" if "\r\n" in text else "\n").join(
        [*gap, f"[sections.{_key(name)}]", "spans = [", *rows, "]", ""]
    )


def _marks(style: Style, section: str) -> list[tuple[str, int, int]]:
    inside = np.split(style.memberships.argmax(axis=1) == style.names.index(section), style.approved.offsets[1:])
    runs = [(level.name, *run) for level, flags in zip(style.levels, inside, strict=True) for run in spans(flags)]
    if not runs:
        raise UndertileError(f"no approved column belongs to {section!r}, so there is nothing to mark")
    longest = sorted(runs, key=lambda run: run[1] - run[2])[:MARKS]
    return [(level, first, min(stop, first + LONGEST_MARK)) for level, first, stop in longest]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)

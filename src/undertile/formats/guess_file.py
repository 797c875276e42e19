"""The guess file: a play model's columns, event rules, modes and triggers, in TOML."""

from pathlib import Path

from undertile.formats.files import MEGABYTE, AnyPath, read_text
from undertile.formats.toml import parse_toml
from undertile.play.guess import Guess
from undertile.validation import validated

LARGEST_FILE = 1 * MEGABYTE


def read_guess(path: AnyPath) -> Guess:
    path = Path(path)
    return validated(Guess, parse_toml(read_text(path, LARGEST_FILE), path), path)

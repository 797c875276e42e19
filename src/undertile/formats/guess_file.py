"""The guess file: a play model's columns, event rules, modes and triggers, in TOML."""

import unicodedata
from pathlib import Path

from undertile.formats.files import MEGABYTE, AnyPath, read_text
from undertile.formats.toml import parse_toml
from undertile.play.guess import Guess
from undertile.validation import validated

LARGEST_FILE = 1 * MEGABYTE


def read_guess(path: AnyPath) -> Guess:
    path = Path(path)
    text = unicodedata.normalize("NFC", read_text(path, LARGEST_FILE))  # as logs are
    return validated(Guess, parse_toml(text, path), path)

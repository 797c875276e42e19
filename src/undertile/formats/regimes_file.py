"""A regime chain that is written by hand, in TOML."""

import unicodedata
from pathlib import Path
from typing import cast

from undertile.errors import about
from undertile.formats.files import AnyPath, read_text
from undertile.formats.guess_file import LARGEST_FILE
from undertile.formats.model_file import load_with_kind
from undertile.formats.toml import parse_toml
from undertile.play.model import PlayModel
from undertile.play.written import WrittenChain, chain_model
from undertile.validation import validated


def read_regimes(path: AnyPath) -> PlayModel:
    """A model for `regime_chain` and `export`, from `[transitions]`, and optionally `[start]` and `[sections]`."""
    path = Path(path)
    written = validated(
        WrittenChain, parse_toml(unicodedata.normalize("NFC", read_text(path, LARGEST_FILE)), path), path
    )
    with about(str(path)):
        return written.model()


def read_play_model(path: Path) -> PlayModel:
    """A fitted model, a saved `Chain`, or a chain in TOML."""
    if path.suffix.lower() == ".toml":
        return read_regimes(path)
    model, kind = load_with_kind(path, ["play", "chain"], None)
    return chain_model(model) if kind == "chain" else cast(PlayModel, model)

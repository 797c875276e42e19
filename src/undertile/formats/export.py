"""A model as source code for a game, beside the runtime that uses it."""

import json
import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

from undertile.errors import UndertileError
from undertile.formats.exporting.languages import LANGUAGES, Tables
from undertile.formats.exporting.play import play_tables
from undertile.formats.files import AnyPath, check_replaceable, write_files
from undertile.hmm import Chain
from undertile.play.guess import expect
from undertile.play.model import PlayModel
from undertile.play.written import chain_model

if TYPE_CHECKING:
    from undertile.levels.style import Style

_NOTICE = "{} Written by `undertile {}`{}, which will replace any change.\n"
_WORD = re.compile(r"[^\W_\U00010000-\U0010ffff]+")  # the letters and digits that C# takes in a name


def export(
    model: "Style | PlayModel | Chain", folder: AnyPath, *, to: str, name: str | None = None, overwrite: bool = False
) -> list[Path]:
    """Write a model and its runtime, for `to` "js", "script", "csharp" or "gdscript", and return the files.

    A level model is called "model" by default, a play model "modes", and a chain "regimes". Models of different names
    can share a folder. An earlier export of the same name and kind is replaced; any other file only with `overwrite`.
    """
    if to not in LANGUAGES:
        raise UndertileError(f"a model can be exported to js, script, csharp or gdscript, not {to!r}")
    language, (tables, command, usual) = LANGUAGES[to], _tables(model)
    words = _WORD.findall(name := unicodedata.normalize("NFKC", usual if name is None else name))
    if not words or words[0][0].isdigit() or "".join(words).lower() == "undertile":
        words.insert(0, "play" if tables.holder == "Model" else "levels")
    # Two names may still come to one file, so the model's files say whose they are. Either command writes the runtime.
    named = _NOTICE.format(language.comment, command, f" from {json.dumps(name)}")
    plain = [_NOTICE.format(language.comment, each, "") for each in ("export", "play export")]
    texts = {file: plain[0] + text for file, text in language.runtime().items()}
    texts |= {file: named + text for file, text in language.model(tables, words).items()}
    files = {Path(folder, file): text.encode() for file, text in texts.items()}
    opening = "|".join(re.escape(notice.strip()) for notice in (*plain, named)).encode()
    for path in () if overwrite else files:
        check_replaceable(path, opening, f"export of a model called {name!r}")
    write_files(files, overwrite=True)
    return list(files)


def _tables(model: "Style | PlayModel | Chain") -> tuple[Tables, str, str]:
    """With the command that exports such a model, and its usual name."""
    if isinstance(model, PlayModel):
        return play_tables(model), "play export", "modes"
    if isinstance(model, Chain):
        return play_tables(chain_model(model)), "play export", "regimes"
    # These are slow to import, and a play model needs none of them.
    from undertile.formats.exporting.levels import level_tables
    from undertile.levels.style import Style

    expect(model, Style, "a model from fit_levels, fit_play or load")
    return level_tables(model), "export", "model"

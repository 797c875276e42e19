"""Naming a section in game.toml."""

from __future__ import annotations

import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import tomlkit

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath
from undertile.formats.game_edits import editing, span_table
from undertile.levels.arrays import spans

if TYPE_CHECKING:
    from undertile.levels.style import Style

LONGEST_NAME = 40
MARKS, LONGEST_MARK = 3, 64


def name_section(style: Style, section: str, name: str, game_file: AnyPath) -> None:
    """Give one of a style's sections a name in a game.toml, for the next fit to use.

    A section that the file has already is renamed there. Any other is added, with its longest stretches marked.
    A name whose marked levels have all gone may be given again.
    """
    name = unicodedata.normalize("NFC", name.strip())
    if section not in style.names:
        raise UndertileError(f"there is no section {section!r}: the sections are {', '.join(style.names)}")
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or set(name) & set(",="):
        raise UndertileError(f"a section's name needs 1 to {LONGEST_NAME} characters, with no comma or equals sign")
    with editing(Path(game_file)) as game:
        named, lost = game.before.sections, {*style.game.sections} - {*style.names}
        if name != section and name in {*style.names, *named} - lost:
            raise UndertileError(f"another section is called {name!r}")
        if section not in named or section in lost:
            marks = tomlkit.array().multiline(True)
            marks.extend(span_table(level, (first, stop)) for level, first, stop in _marks(style, section))
            game.set(("sections", name, "spans"), marks)
        elif name != section:
            game.set(("sections", name), None)
            game.rename_section(section, name)


def _marks(style: Style, section: str) -> list[tuple[str, int, int]]:
    """Each level's longest stretch comes before any second one, so that the name does not hang on one file."""
    inside = np.split(style.memberships.argmax(axis=1) == style.names.index(section), style.approved.offsets[1:])
    runs = [
        (rank, first - stop, level.name, first, min(stop, first + LONGEST_MARK))
        for level, flags in zip(style.levels, inside, strict=True)
        for rank, (first, stop) in enumerate(sorted(spans(flags), key=lambda run: run[0] - run[1]))
    ]
    if not runs:
        raise UndertileError(f"no approved column belongs to {section!r}, so there is nothing to mark")
    return [run[2:] for run in sorted(runs)[:MARKS]]

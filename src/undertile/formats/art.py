"""The [art] table of game.toml. A Game carries it as plain data, sheet included, so that a model draws itself."""

import base64
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from undertile.formats.files import MEGABYTE, read_bytes
from undertile.levels.game import Game, Table
from undertile.validation import validated

LARGEST_SHEET = 16 * MEGABYTE


@dataclass(frozen=True)
class Art(Table):
    sheet: str
    """An image of square cells: its path in game.toml, and its content in base64 in a Game."""
    size: int
    background: str = "#ffffff"
    tiles: dict[str, int] = field(default_factory=dict)
    """Each tile's cell, counted along the sheet's rows."""
    joined: dict[str, int] = field(default_factory=dict)
    """The first of sixteen cells, for each tile that joins up with its own kind."""


def with_sheet(table: dict[str, Any], game_file: Path) -> dict[str, Any]:
    """The table as a Game carries it."""
    art = validated(Art, table, f"{game_file}, [art]")
    sheet = read_bytes(game_file.parent / art.sheet, LARGEST_SHEET)
    return asdict(replace(art, sheet=base64.b64encode(sheet).decode()))


def art_of(game: Game) -> Art | None:
    return validated(Art, game.art, "[art]") if game.art else None

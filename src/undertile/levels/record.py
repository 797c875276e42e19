"""All that a fitted style is, as plain data. Counts are not kept: they follow from the levels and the memberships."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.validation import adapter

from .arrays import Floats
from .game import Game, Table
from .level import Level, LevelObject

Matrix = list[list[float]]

WHOLE = 100
"""Memberships are kept in hundredths."""


@dataclass(frozen=True)
class FitReport(Table):
    """How a fit went. Scores are natural logs of probability, a column."""

    training: float
    held_out: float | None
    """None if there was too little to hold any out."""
    choices: dict[int, float] = field(default_factory=dict)
    """For each number of sections tried, the held-out score by which it was judged."""
    stuck: dict[str, int] = field(default_factory=dict)
    """Approved levels that the player cannot finish, and at which column: a sign that the physics are wrong."""
    unfound: tuple[str, ...] = ()
    """Levels that game.toml marks sections in, but that were not given."""


@dataclass(frozen=True)
class Standards(Table):
    """What the approved levels did when each was held out."""

    surprise: float
    """Their median surprise, in nats a column."""
    spread: float
    least_support: int
    """A structural rule counts if the approved levels show it this often."""
    closed: bool
    """They hardly ever brought a new tile, so one is a mistake."""


@dataclass(frozen=True)
class LevelRecord(Table):
    name: str
    layers: dict[str, list[str] | list[list[int]]]
    """Each layer's rows: as text where every tile is one character, or else as places in `tiles`."""
    tiles: tuple[str, ...]
    objects: list[tuple[str, str, float, float, float, float, str, bool]]
    sections: list[list[int]]
    """Runs of columns: a run's length, then its membership of each section."""

    @classmethod
    def of(cls, level: Level, memberships: Floats) -> LevelRecord:
        text = all(len(tile) == 1 for tile in level.tiles)
        layers: dict[str, Any] = {
            layer: ["".join(row) for row in level.grid(i)] if text else level.cells[i].tolist()
            for i, layer in enumerate(level.layers)
        }
        objects = [(o.layer, o.type, o.x, o.y, o.width, o.height, o.data, o.area) for o in level.objects]
        shares = np.round(memberships * WHOLE).astype(int)
        firsts = np.flatnonzero(np.diff(shares, axis=0, prepend=-1).any(axis=1))
        runs = np.column_stack([np.diff(firsts, append=len(shares)), shares[firsts]])
        return cls(level.name, layers, () if text else level.tiles, objects, runs.tolist())

    def level(self, source: Any) -> Level:
        objects = tuple(LevelObject(*item) for item in self.objects)
        layers: dict[str, Any] = self.layers
        if not self.tiles:
            if not all(isinstance(row, str) for rows in layers.values() for row in rows):
                raise UndertileError(f"the tiles of {self.name} are missing")
            return Level.from_layers(layers, objects, name=self.name, source=source)
        cells = table(list(layers.values()), (-1, -1, -1), f"the cells of {self.name}", most=len(self.tiles) - 1)
        return Level(self.tiles, cells.astype(np.int32), tuple(layers), objects, self.name, source)

    def memberships(self, width: int, sections: int) -> Floats:
        runs = table(self.sections, (-1, sections + 1), f"the sections of {self.name}")
        if runs[:, 0].sum() != width or runs[:, 1:].max() > WHOLE:
            raise UndertileError(f"the sections of {self.name} do not match its columns")
        return np.repeat(runs[:, 1:] / WHOLE, runs[:, 0].astype(int), axis=0)


@dataclass(frozen=True)
class StyleRecord(Table):
    sections: tuple[str, ...]
    start: list[float]
    transition: Matrix
    report: FitReport
    standards: Standards
    copy_cap: int
    game: Game
    source: Any
    """What new levels are written with."""
    levels: list[LevelRecord]
    emission: Matrix | None = None
    """A plain model's table, over the columns in order of first appearance and one more for all others."""
    tile_weights: Matrix | None = None
    column_weights: Matrix | None = None
    favour: list[float] | None = None
    """A factor for each column, which brings its share of new levels to its share of the approved ones."""


def table(values: Any, shape: tuple[int, ...], name: str, least: float = 0, most: float = 1e9) -> Floats:
    """Numbers as an array that kernels can trust. A size of -1 is any size."""
    try:
        array = np.array(values, float)
    except (ValueError, OverflowError):
        array = np.empty(0)
    if array.ndim != len(shape) or any(size not in (-1, found) for size, found in zip(shape, array.shape, strict=True)):
        raise UndertileError(f"{name} have the wrong shape")
    if not array.size or not least <= array.min() <= array.max() <= most:
        raise UndertileError(f"{name} must be from {least:g} to {most:g}")
    return array


def plain_data(record: Any) -> dict[str, Any]:
    data: dict[str, Any] = adapter(type(record)).dump_python(record, mode="json")
    return data

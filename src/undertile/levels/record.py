"""All that a fitted style is, as plain data. Counts are not kept: they follow from the levels and the memberships."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from undertile.errors import UndertileError
from undertile.validation import adapter

from .arrays import Floats
from .columns.pieces import is_divisible
from .game import Game, Role, Table
from .level import Level, LevelObject, Shape
from .shipping.conventions import Conventions

Matrix = list[list[float]]
Shapes = tuple[Shape, ...]
Details = tuple[str, Shapes, tuple[tuple[str, str], ...], tuple[str, ...]]
"""An object's key, shapes, properties and links."""

CHUNKS = range(8, 100_001)
KEPT_STATES = 64
"""How much of its walk a stream remembers."""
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
    """Levels that game.toml marks stretches in, but that were not given."""
    passages: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """For each level that cannot be finished, the spans of columns that the designer could vouch for."""
    unmatched: dict[str, str | None] = field(default_factory=dict)
    """The names in game.toml that match nothing in the levels, each with the nearest that exists."""
    left_out: tuple[str, ...] = ()
    """The kinds of object, and the properties, that new levels do not get, as they belong to one level alone."""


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
    details: list[tuple[Details, list[int]]] | None = None
    """Each with the places in `objects` of those that have it. The first release kept none."""
    tile_shapes: tuple[tuple[str, str, Shapes], ...] = ()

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
        details: dict[Details, list[int]] = {}
        targets = {key for item in level.objects for key in item.links}
        for place, o in enumerate(level.objects):
            if any(own := (o.key if o.key in targets else "", o.shapes, o.properties, o.links)):
                details.setdefault(own, []).append(place)
        shapes = tuple((*tile, shapes) for tile, shapes in level.tile_shapes.items())
        return cls(level.name, layers, () if text else level.tiles, objects, runs.tolist(), [*details.items()], shapes)

    def level(self, source: Any, game: Game) -> Level:
        details = {place: own for own, places in self.details or () for place in places}
        objects = tuple(LevelObject(*item, *details.get(place, ())) for place, item in enumerate(self.objects))
        shapes = {(layer, tile): shapes for layer, tile, shapes in self.tile_shapes}
        level = replace(self._tiles(), objects=objects, source=source, tile_shapes=shapes)
        return _trimmed(level, game) if self.details is None else level

    def _tiles(self) -> Level:
        layers: dict[str, Any] = self.layers
        if not self.tiles:
            if not all(isinstance(row, str) for rows in layers.values() for row in rows):
                raise UndertileError(f"the tiles of {self.name} are missing")
            return Level.from_layers(layers, name=self.name)
        cells = table(list(layers.values()), (-1, -1, -1), f"the cells of {self.name}", most=len(self.tiles) - 1)
        return Level(self.tiles, cells.astype(np.int32), tuple(layers), name=self.name)

    def memberships(self, width: int, sections: int) -> Floats:
        runs = table(self.sections, (-1, sections + 1), f"the sections of {self.name}")
        if runs[:, 0].sum() != width or runs[:, 1:].max() > WHOLE:
            raise UndertileError(f"the sections of {self.name} do not match its columns")
        return np.repeat(runs[:, 1:] / WHOLE, runs[:, 0].astype(int), axis=0)


def _trimmed(level: Level, game: Game) -> Level:
    """The first release dropped the terrain outside a level, and its tables count the columns as they were then."""
    objects = []
    for item in level.objects:
        if is_divisible(item, game):
            x, right = max(item.x, 0), min(item.x + item.width, level.width)
            y, bottom = max(item.y, 0), min(item.y + item.height, level.height)
            if Role.ONE_WAY in game.object_role(item.layer, item.type):
                y, bottom = item.y, item.y + item.height
            if x >= right or y >= bottom:
                continue
            item = replace(item, x=x, y=y, width=round(right - x, 9), height=round(bottom - y, 9))
        objects.append(item)
    return replace(level, objects=tuple(objects))


@dataclass(frozen=True)
class StyleRecord(Table):
    sections: tuple[str, ...]
    start: list[float]
    transition: Matrix
    report: FitReport
    standards: Standards
    copy_cap: int
    game: Game
    levels: list[LevelRecord]
    source: Annotated[Any, Field(exclude=True)] = None
    """What new levels are written with. Its format saves it."""
    emission: Matrix | None = None
    """A plain model's table, over the columns in order of first appearance and one more for all others."""
    tile_weights: Matrix | None = None
    column_weights: Matrix | None = None
    conventions: Conventions = field(default_factory=Conventions)
    """What was taken out of `levels`."""
    favour: Annotated[Any, Field(exclude=True)] = None
    """Written by the first release, and not needed."""


@dataclass(frozen=True)
class Position(Table):
    """All that a stream remembers."""

    style: str
    seed: int
    chunk: int
    column: int = 0
    path: tuple[int, ...] = ()
    """The last states of its walk."""
    unused: int = 0
    """How many of those are still to be given out."""
    pending: tuple[int, ...] = ()
    """Columns that come first, and are on no path of this graph."""
    weights: dict[str, float] = field(default_factory=dict)
    tags: dict[str, float] = field(default_factory=dict)
    temperature: float = 1.0
    finishing: bool = False

    def __post_init__(self) -> None:
        if self.chunk not in CHUNKS:
            raise UndertileError(f"a chunk must be from {CHUNKS[0]} to {CHUNKS[-1]:,} columns")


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

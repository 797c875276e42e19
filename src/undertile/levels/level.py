"""A level: layers of cells, plus objects."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from undertile.errors import UndertileError

NOTHING = ""
"""The tile of a cell that holds none. Text levels have no such cells: their sky is a character."""

TEXT_LAYER = "tiles"


class Shape(NamedTuple):
    """A polygon, or if it is not closed, a line. Its points are (x, y) in cells, from its owner's top left corner."""

    points: tuple[tuple[float, float], ...]
    closed: bool = True


@dataclass(frozen=True, order=True)
class LevelObject:
    """Something placed freely in a level. Its box is in cells, from the level's top left corner."""

    layer: str
    type: str
    x: float
    y: float
    width: float = 0.0
    height: float = 0.0
    data: str = ""
    """All else that travels with it (look, properties), as its format's own text. It holds no id or position."""
    area: bool = field(default=False, compare=False)
    """A plain rectangle. If it is terrain, such as collision, it is cut along the grid and merged again."""
    key: str = field(default="", compare=False)
    """Which object of the source file this is. A newly drawn object has one only if another links to it."""
    shapes: tuple[Shape, ...] = field(default=(), compare=False)
    """What it fills, where that is not its whole box."""
    properties: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Its plain properties as (name, value), with those that it inherits. For reading: `data` is what is written."""
    links: tuple[str, ...] = field(default=(), compare=False)
    """The keys of the objects in its level that it points to."""


@dataclass(frozen=True, eq=False)
class Level:
    """A level. `tiles[cells[layer, y, x]]` is a cell's tile, and row 0 is the top.

    Two levels are equal when their layers, tiles and objects are, whatever their names and sources.
    """

    tiles: tuple[str, ...]
    cells: NDArray[np.int32] = field(repr=False)
    layers: tuple[str, ...] = (TEXT_LAYER,)
    objects: tuple[LevelObject, ...] = field(default=(), repr=False)
    name: str = ""
    source: Any = field(default=None, repr=False)
    """What the level's format needs to write it back: a `sources.Source`, or None."""
    tile_shapes: Mapping[tuple[str, str], tuple[Shape, ...]] = field(default_factory=dict, repr=False)
    """What a tile fills, by (layer, tile), where that is not just its cell."""

    def __post_init__(self) -> None:
        cells = np.array(self.cells, dtype=np.int32, order="C")
        cells.flags.writeable = False
        object.__setattr__(self, "cells", cells)
        if cells.ndim != 3 or not cells.size or not len(cells) == len(self.layers) == len(set(self.layers)):
            raise UndertileError(f"{self.label} needs one grid of cells for each layer, and a name for each")
        if cells.view(np.uint32).max() >= len(self.tiles):  # Unsigned, a negative number is huge.
            raise UndertileError(f"{self.label} has a cell that is none of its {len(self.tiles)} tiles")

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]], *, name: str = "", source: Any = None) -> Level:
        """A level of one layer from its rows, top first: `Level.from_rows(["--o-", "XXXX"])`."""
        return cls.from_layers({TEXT_LAYER: rows}, name=name, source=source)

    @classmethod
    def from_layers(
        cls,
        layers: Mapping[str, Sequence[Sequence[str]]],
        objects: Sequence[LevelObject] = (),
        *,
        name: str = "",
        source: Any = None,
    ) -> Level:
        """A level from each layer's rows of tiles, back layer and top row first."""
        grids = layers.values()
        if len({len(rows) for rows in grids}) > 1 or len({len(row) for rows in grids for row in rows}) > 1:
            raise UndertileError(f"{name or 'the level'} has rows or layers of different sizes")
        numbers: dict[str, int] = {}
        cells = [[[numbers.setdefault(tile, len(numbers)) for tile in row] for row in rows] for rows in grids]
        return cls(tuple(numbers), np.array(cells, dtype=np.int32), tuple(layers), tuple(objects), name, source)

    @property
    def width(self) -> int:
        return int(self.cells.shape[2])

    @property
    def height(self) -> int:
        return int(self.cells.shape[1])

    @property
    def label(self) -> str:
        """What a message calls this level."""
        return self.name or "the level"

    def grid(self, layer: int = 0) -> list[list[str]]:
        """One layer's tiles, as `grid[y][x]`."""
        grid: list[list[str]] = np.array(self.tiles, dtype=object)[self.cells[layer]].tolist()
        return grid

    def rows(self) -> list[str]:
        """A text level's lines, top first."""
        return ["".join(row) for row in self.grid()]

    def crop(self, first: int, stop: int) -> Level:
        """Columns `first` to `stop`, with the objects that lie in them. Areas are cut to fit."""
        if not 0 <= first < stop <= self.width:
            raise UndertileError(f"columns {first}:{stop} are not within the {self.width} columns of {self.label}")
        # What lies beyond a side of the level goes with that side's column.
        span = first or -math.inf, stop if stop < self.width else math.inf
        inside = [moved(part, -first, 0) for item in self.objects if (part := clip(item, *span))]
        keys = {item.key for item in inside}
        objects = tuple(replace(item, links=tuple(key for key in item.links if key in keys)) for item in inside)
        return replace(self, cells=self.cells[:, :, first:stop], objects=objects)

    def flipped(self) -> Level:
        """The level upside down."""
        objects = tuple(
            replace(moved(item, 0, self.height - 2 * item.y - item.height), shapes=_flipped(item.shapes, item.height))
            for item in self.objects
        )
        tile_shapes = {tile: _flipped(shapes, 1) for tile, shapes in self.tile_shapes.items()}
        return replace(self, cells=self.cells[:, ::-1], objects=objects, tile_shapes=tile_shapes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Level):
            return NotImplemented
        return (
            self.layers == other.layers
            and sorted(self.objects) == sorted(other.objects)
            and all(self.grid(layer) == other.grid(layer) for layer in range(len(self.layers)))
        )

    def __hash__(self) -> int:
        return hash((self.layers, self.cells.shape, len(self.objects)))


def _flipped(shapes: tuple[Shape, ...], height: float) -> tuple[Shape, ...]:
    return tuple(Shape(tuple((x, height - y) for x, y in shape.points), shape.closed) for shape in shapes)


def changed(item: LevelObject, **changes: Any) -> LevelObject:
    """What `dataclasses.replace` does, several times as fast. Every object of every level comes through here."""
    copy = object.__new__(LevelObject)
    vars(copy).update(vars(item), **changes)
    return copy


def moved(item: LevelObject, right: float, down: float) -> LevelObject:
    return changed(item, x=round(item.x + right, 9), y=round(item.y + down, 9))


def clip(item: LevelObject, first: float, stop: float) -> LevelObject | None:
    """The part of an area between two columns, or a whole object whose middle is there."""
    if not item.area:
        return item if first <= item.x + item.width / 2 < stop else None
    if first <= item.x and item.x + item.width <= stop:
        return item
    left, right = max(item.x, first), min(item.x + item.width, stop)
    if left >= right:
        return None
    return replace(item, x=left, width=right - left, key="")


def listed(levels: Iterable[Level]) -> list[Level]:
    """Levels from a caller, who may have given a path, or one level, in their place."""
    found = [levels] if isinstance(levels, str) or not isinstance(levels, Iterable) else list(levels)
    for level in found:
        if not isinstance(level, Level):
            raise UndertileError(f"expected a Level, not {type(level).__name__}: read files with read_level(s)")
    return found

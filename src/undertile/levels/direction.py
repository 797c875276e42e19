"""Which way levels are read. Gravity points down whichever it is.

A *column* is one step along that direction: in a vertical level, what the designer sees as a row. Only physics and
pictures see a level upright. All else sees it turned, so that it runs to the right.
"""

from dataclasses import replace
from enum import StrEnum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .level import Level, LevelObject

Grid = TypeVar("Grid", bound=NDArray[Any])


class Direction(StrEnum):
    RIGHT = "right"
    LEFT = "left"
    UP = "up"
    DOWN = "down"

    @property
    def vertical(self) -> bool:
        return self in (Direction.UP, Direction.DOWN)

    @property
    def backward(self) -> bool:
        """Whether columns count against x or y."""
        return self in (Direction.LEFT, Direction.UP)

    def length(self, level: Level) -> int:
        """How many columns a level has."""
        return level.height if self.vertical else level.width

    def breadth(self, level: Level) -> int:
        """How many cells each of its columns has."""
        return level.width if self.vertical else level.height

    def place(self, x: Any, y: Any, length: int) -> tuple[Any, Any]:
        """The column of a cell, or of arrays of them, and its x or y within the column."""
        along, across = (y, x) if self.vertical else (x, y)
        return (length - 1 - along if self.backward else along), across

    def turned_grid(self, grid: Grid) -> Grid:
        """A view of (..., y, x) as (..., across, column)."""
        view: Any = np.swapaxes(grid, -1, -2) if self.vertical else grid
        return view[..., ::-1] if self.backward else view  # type: ignore[no-any-return]

    def turned(self, level: Level) -> Level:
        """The level as it is read. Only cells and boxes move, so `upright` gives it back as it was."""
        level = _transposed(level) if self.vertical else level
        return _mirrored(level) if self.backward else level

    def upright(self, level: Level) -> Level:
        level = _mirrored(level) if self.backward else level
        return _transposed(level) if self.vertical else level

    def crop(self, level: Level, first: int, stop: int) -> Level:
        return self.upright(self.turned(level).crop(first, stop))


def _transposed(level: Level) -> Level:
    def transposed(item: LevelObject) -> LevelObject:
        return replace(item, x=item.y, y=item.x, width=item.height, height=item.width)

    return replace(level, cells=level.cells.swapaxes(1, 2), objects=tuple(map(transposed, level.objects)))


def _mirrored(level: Level) -> Level:
    objects = tuple(replace(item, x=round(level.width - item.x - item.width, 9)) for item in level.objects)
    return replace(level, cells=level.cells[:, :, ::-1], objects=objects)

"""Objects cut along the grid, so that they travel with their columns, and put together again."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from .level import LevelObject, moved

SLIVER = 0.25
"""A piece of an area that covers less of its cell than this does not give the cell its role."""


class Piece(NamedTuple):
    """One cell's part of an object. `item` is placed from the corner of the object's first cell."""

    item: LevelObject
    right: int = 0
    down: int = 0
    continues: bool = False
    """The object goes on in the next column."""

    @property
    def acts(self) -> bool:
        return not self.item.area or self.item.width * self.item.height >= SLIVER


def cut(item: LevelObject, width: int, height: int) -> Iterator[tuple[int, int, Piece]]:
    """Each cell (x, y) that an object covers in a level of this size, with its piece."""
    if item.area:
        for x, left, across in _slices(item.x, item.width, width):
            for y, top, down in _slices(item.y, item.height, height):
                yield x, y, Piece(LevelObject(item.layer, item.type, left, top, across, down, item.data, area=True))
        return
    columns, rows = covered(item.x, item.width, width), covered(item.y, item.height, height)
    anchored = replace(moved(item, -columns[0], -rows[0]), key="")
    for x in columns:
        for y in rows:
            yield x, y, Piece(anchored, x - columns[0], y - rows[0], x != columns[-1])


def merged(objects: Iterable[LevelObject]) -> list[LevelObject]:
    """Join like areas that share a whole side: along rows, then down columns."""
    objects = list(objects)
    areas = [item for item in objects if item.area]
    for _ in range(2):
        areas = [replace(a, x=a.y, y=a.x, width=a.height, height=a.width) for a in _joined_along_rows(areas)]
    return [item for item in objects if not item.area] + areas


def _joined_along_rows(areas: list[LevelObject]) -> Iterator[LevelObject]:
    rows: dict[tuple[str, str, str, float, float], list[list[float]]] = {}
    for area in sorted(areas, key=lambda area: area.x):
        runs = rows.setdefault((area.layer, area.type, area.data, area.y, area.height), [])
        if runs and area.x <= runs[-1][1] + 1e-6:
            runs[-1][1] = max(runs[-1][1], area.x + area.width)
        else:
            runs.append([area.x, area.x + area.width])
    for (layer, type, data, y, height), runs in rows.items():
        for left, right in runs:
            yield LevelObject(layer, type, left, y, round(right - left, 9), height, data, area=True)


def _slices(start: float, size: float, cells: int) -> Iterator[tuple[int, float, float]]:
    for cell in range(max(math.floor(start), 0), min(math.ceil(start + size), cells)):
        first, stop = max(start - cell, 0.0), min(start + size - cell, 1.0)
        if length := round(stop - first, 9):
            yield cell, round(first, 9), length


def covered(start: float, size: float, cells: int) -> range:
    """The cells whose middles an object covers, or else the one nearest to its own middle."""
    middle = min(max(math.floor(start + size / 2), 0), cells - 1)
    inside = range(max(math.floor(start + 0.5), 0), min(math.floor(start + size + 0.5), cells))
    return inside or range(middle, middle + 1)

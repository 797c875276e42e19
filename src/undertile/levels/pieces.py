"""Objects cut along the grid, so that they travel with their columns, and put together again."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from .game import Game, Role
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
        item = self.item
        return not item.area or item.width * item.height >= SLIVER


def is_divisible(item: LevelObject, game: Game) -> bool:
    return item.area and game.is_terrain(item.layer, item.type)


def _is_ledge(item: LevelObject, game: Game) -> bool:
    """Only its top can be stood on, so it keeps its height: one ledge on another is not one thick ledge."""
    return Role.ONE_WAY in game.object_role(item.layer, item.type)


def cut(item: LevelObject, game: Game, width: int, height: int) -> Iterator[tuple[int, int, Piece]]:
    """Each cell (x, y) that an object covers in a level of this size, with its piece."""
    if not is_divisible(item, game):
        yield from _whole(replace(item, area=False), width, height)
        return
    ledge = _is_ledge(item, game)
    for x, left, across in _slices(item.x, item.width, width):
        if ledge:
            yield from _whole(replace(item, x=x + left, width=across), width, height)
            continue
        for y, top, down in _slices(item.y, item.height, height):
            yield x, y, Piece(LevelObject(item.layer, item.type, left, top, across, down, item.data, area=True))


def _whole(item: LevelObject, width: int, height: int) -> Iterator[tuple[int, int, Piece]]:
    columns, rows = covered(item.x, item.width, width), covered(item.y, item.height, height)
    anchored = replace(moved(item, -columns[0], -rows[0]), key="")
    for x in columns:
        for y in rows:
            yield x, y, Piece(anchored, x - columns[0], y - rows[0], x != columns[-1])


def merged(objects: Iterable[LevelObject], game: Game) -> list[LevelObject]:
    """Join like areas that share a whole side: along rows, then down columns."""
    objects = list(objects)
    rows = list(_joined_along_rows([item for item in objects if item.area]))
    ledges = [row for row in rows if _is_ledge(row, game)]
    blocks = _joined_along_rows([_transposed(row) for row in rows if not _is_ledge(row, game)])
    return [*(item for item in objects if not item.area), *ledges, *map(_transposed, blocks)]


def _transposed(area: LevelObject) -> LevelObject:
    return replace(area, x=area.y, y=area.x, width=area.height, height=area.width)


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

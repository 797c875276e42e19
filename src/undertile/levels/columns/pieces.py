"""Objects cut along the grid, so that they travel with their columns, and put together again."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from ..game import Game, Role
from ..level import Level, LevelObject, changed, moved

SLIVER = 0.25
"""A piece of an area that covers less of its cell than this does not give the cell its role."""


class Target(NamedTuple):
    """What a link points to, and where that stands from the object that links to it."""

    layer: str
    type: str
    right: float
    down: float


class Piece(NamedTuple):
    """One cell's part of an object. `item` is placed from the corner of the object's first cell.

    What lies outside the level is a piece of the nearest cell, and keeps its distance from it.
    """

    item: LevelObject
    right: int = 0
    down: int = 0
    continues: bool = False
    """The object goes on in the next column."""
    targets: tuple[Target, ...] = ()

    @property
    def side(self) -> int:
        """-1 if it lies beyond the level's left side, 1 if beyond its right, and otherwise 0."""
        return _beyond(self.item.x, self.item.width)

    @property
    def is_zone(self) -> bool:
        """Whether it is part of an area that lies over or under the level."""
        return self.item.area and not self.side and bool(_beyond(self.item.y, self.item.height))

    def role(self, game: Game) -> Role:
        """What it makes its cell do. A start or a goal counts even from outside the level."""
        item = self.item
        role = game.object_role(item.layer, item.type)
        if self.side or _beyond(item.y, item.height):
            return role & (Role.START | Role.GOAL)
        return role if not item.area or item.width * item.height >= SLIVER else Role.NONE


def _beyond(start: float, size: float) -> int:
    return 1 if start >= 1 else -1 if start < 0 and start + size <= 0 else 0


def is_divisible(item: LevelObject, game: Game) -> bool:
    whole = item.links or (game.direction.vertical and _is_ledge(item, game))  # There a cut would make two ledges.
    return item.area and not whole and game.is_terrain(item.layer, item.type)


def _is_ledge(item: LevelObject, game: Game) -> bool:
    """Only its top can be stood on, so it keeps its height: one ledge on another is not one thick ledge."""
    return Role.ONE_WAY in game.object_role(item.layer, item.type)


Cut = tuple[Sequence[int], Sequence[int], Piece]
"""Some columns and rows, in whose every cell there is this piece."""


def pieces_by_cell(level: Level, game: Game) -> Iterator[tuple[tuple[Piece, ...], list[int]]]:
    """Each set of pieces that a cell has, and the cells that have it. They count along columns, from the floor."""
    numbers: dict[Piece, int] = {}
    cells: dict[int, tuple[int, ...]] = {}
    height = level.height
    for xs, ys, piece in _cuts(level, game):
        number = (numbers.setdefault(piece, len(numbers)),)  # A number is far quicker to hash.
        for x, y in product(xs, ys):
            cell = x * height + height - 1 - y
            cells[cell] = cells.get(cell, ()) + number
    alike, pieces = defaultdict(list), list(numbers)
    for cell in sorted(cells):
        alike[cells[cell]].append(cell)
    return ((tuple(sorted(pieces[number] for number in set(own))), places) for own, places in alike.items())


def _cuts(level: Level, game: Game) -> Iterator[Cut]:
    keyed, size = {item.key: item for item in level.objects}, (level.width, level.height)
    for item in level.objects:
        if is_divisible(item, game):
            yield from _divided(item, _is_ledge(item, game), *size)
            continue
        ends = (keyed[key] for key in item.links if key in keyed)
        targets = tuple(Target(to.layer, to.type, round(to.x - item.x, 9), round(to.y - item.y, 9)) for to in ends)
        yield from _whole(changed(item, area=False, key="", links=()), *size, targets)


def _divided(area: LevelObject, ledge: bool, width: int, height: int) -> Iterator[Cut]:
    rows = _slices(area.y, area.height, height)
    for (left, across), xs in _slices(area.x, area.width, width).items():
        if ledge:
            for x in xs:
                yield from _whole(changed(area, x=x + left, width=across, key=""), width, height)
            continue
        for (top, down), ys in rows.items():
            yield xs, ys, Piece(changed(area, x=left, y=top, width=across, height=down, key=""))


def _whole(item: LevelObject, width: int, height: int, targets: tuple[Target, ...] = ()) -> Iterator[Cut]:
    columns, rows = covered(item.x, item.width, width), covered(item.y, item.height, height)
    anchored = moved(item, -columns[0], -rows[0])
    for x, y in product(columns, rows):
        yield [x], [y], Piece(anchored, x - columns[0], y - rows[0], x != columns[-1], targets)


def placed(piece: Piece, x: int, y: int) -> LevelObject:
    """The object that begins in this cell. Its links name places until `linked` has found what stands there."""
    item = moved(piece.item, x, y)
    links = tuple(_place(to.layer, to.type, item.x + to.right, item.y + to.down) for to in piece.targets)
    return changed(item, links=links) if links else item


def linked(objects: Sequence[LevelObject]) -> tuple[LevelObject, ...]:
    """The objects, with a key for each that is linked to, and without the links whose targets did not come along."""
    wanted = {link for item in objects for link in item.links}
    if not wanted:
        return tuple(objects)
    places = [_place(item.layer, item.type, item.x, item.y) for item in objects]
    own = [item.key or (place if place in wanted else "") for item, place in zip(objects, places, strict=True)]
    keys = dict(zip(places, own, strict=True)) | dict(zip(own, own, strict=True))
    return tuple(
        changed(item, key=key, links=tuple(keys[link] for link in item.links if link in keys))
        for item, key in zip(objects, own, strict=True)
    )


def _place(layer: str, type: str, x: float, y: float) -> str:
    return f"{type} in {layer} at {round(x, 6) + 0.0}, {round(y, 6) + 0.0}"


def merged(objects: Iterable[LevelObject], game: Game) -> list[LevelObject]:
    """Join like areas that share a whole side: along rows, then down columns."""
    objects = list(objects)
    rows = list(_joined_along_rows([item for item in objects if item.area]))
    ledges = [row for row in rows if _is_ledge(row, game)]
    blocks = _joined_along_rows([_transposed(row) for row in rows if not _is_ledge(row, game)])
    return [*(item for item in objects if not item.area), *ledges, *map(_transposed, blocks)]


def _transposed(area: LevelObject) -> LevelObject:
    return changed(area, x=area.y, y=area.x, width=area.height, height=area.width)


def _joined_along_rows(areas: list[LevelObject]) -> Iterator[LevelObject]:
    rows: dict[tuple[str, str, str, float, float], tuple[LevelObject, list[list[float]]]] = {}
    for area in sorted(areas, key=lambda area: area.x):
        _, runs = rows.setdefault((area.layer, area.type, area.data, area.y, area.height), (area, []))
        if runs and area.x <= runs[-1][1] + 1e-6:
            runs[-1][1] = max(runs[-1][1], area.x + area.width)
        else:
            runs.append([area.x, area.x + area.width])
    for area, runs in rows.values():
        for left, right in runs:
            yield changed(area, x=left, width=round(right - left, 9), key="")


def _slices(start: float, size: float, cells: int) -> dict[tuple[float, float], list[int]]:
    """The cells that a stretch meets, by where in them it begins and how long it is there."""
    stop, found = start + size, defaultdict(list)
    inner = range(max(math.floor(start) + 1, 0), min(math.ceil(stop), cells + 1))
    for first, last in pairwise([start, *inner, stop]):
        cell = min(max(math.floor(first), 0), cells - 1)
        if length := round(last - first, 9):
            found[float(round(first - cell, 9)), float(length)].append(cell)
    return found


def covered(start: float, size: float, cells: int) -> range:
    """The cells whose middles an object covers, or else the one nearest to its own middle."""
    middle = min(max(math.floor(start + size / 2), 0), cells - 1)
    inside = range(max(math.floor(start + 0.5), 0), min(math.floor(start + size + 0.5), cells))
    return inside or range(middle, middle + 1)

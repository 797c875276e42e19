"""What each cell of a level does, from its tiles, its objects and the shapes that they fill."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Cells
from ..game import SLOPES, TERRAIN, Game, Role
from ..level import Level, LevelObject, Shape
from .geometry import WHOLE, Parts, Patch, box, centred, filled, touched

FURTHEST_OVERHANG = 64
"""Of a tile beyond its own cell."""


class Ground(NamedTuple):
    """Grids of (y, x). A cell is solid if any part of it is."""

    roles: Cells
    solid: Parts | None
    """The solid parts of each cell, unless every cell is wholly solid or not at all."""


def roles_of(level: Level, game: Game) -> Cells:
    return ground_of(level, game).roles


def ground_of(level: Level, game: Game) -> Ground:
    roles = np.zeros(level.cells.shape[1:], np.uint16)
    shaped: list[tuple[Role, Patch, Any, Any]] = []
    for layer, cells in zip(level.layers, level.cells, strict=True):
        table = game.tile_roles(layer, level.tiles)
        for number, tile in enumerate(level.tiles if level.tile_shapes or table.max() >= Role.SLOPE_UP else ()):
            role, shapes = Role(int(table[number])), level.tile_shapes.get((layer, tile), ())
            if role and (shapes or role & SLOPES):
                table = np.where(np.arange(len(table)) == number, 0, table)
                reach = (-FURTHEST_OVERHANG,) * 2 + (FURTHEST_OVERHANG,) * 2
                ys, xs = np.nonzero(cells == number)
                shaped.append((role, filled(shapes or [_slope(role, 1, 1)], 0, 0, reach), ys, xs))
        roles |= table.take(cells)
    for item in level.objects:
        role = game.object_role(item.layer, item.type)
        if role and (own := _place(roles, item, role)):
            shaped.append((role, own, np.zeros(1, int), np.zeros(1, int)))
    if not shaped:
        return Ground(roles, None)

    solid = np.where(roles & Role.SOLID.value, WHOLE, np.uint64(0))
    for role, patch, ys, xs in shaped:
        if role & (Role.SOLID | SLOPES):
            _stamp(solid, patch, ys, xs)
        _stamp(roles, patch._replace(parts=_roles_in(patch.parts, role)), ys, xs)
    return Ground(roles, solid)


def cells_of(item: LevelObject, width: int, height: int) -> tuple[slice, slice]:
    """The rows and columns whose middles an object's box covers, or else the one that holds its own middle."""
    return _covered(item.y, item.height, height), _covered(item.x, item.width, width)


def _covered(start: float, size: float, cells: int) -> slice:
    first, stop = math.floor(start + 0.5), math.floor(start + size + 0.5)
    if first == stop:
        first = math.floor(start + size / 2)
        first -= first == cells == start  # What stands on the far edge is still inside.
    return slice(min(max(first, 0), cells), max(stop, first + 1, 0))


def _place(roles: Cells, item: LevelObject, role: Role) -> Patch | None:
    """Give an object's cells its role if they are plain to see, or else return the parts that it fills."""
    height, width = roles.shape
    edges = (item.x, item.y, item.width, item.height)
    if not role & (TERRAIN | SLOPES | Role.CARRIER) or not (item.shapes or role & SLOPES or any(e % 1 for e in edges)):
        rows, columns = cells_of(item, width, height)
        roles[rows, columns] |= role.value & ~Role.ONE_WAY.value
        roles[rows.start : min(rows.start + 1, rows.stop), columns] |= role.value
        return None
    shape = _slope(role, item.width, item.height) if role & SLOPES else box(item.width, item.height)
    patch = filled(item.shapes or [shape], item.x, item.y, (0, 0, width, height))
    if item.shapes and not any(shape.closed for shape in item.shapes) and role & Role.CARRIER:
        return patch._replace(parts=np.where(touched(patch.parts), WHOLE, np.uint64(0)))
    return patch


def _slope(role: Role, width: float, height: float) -> Shape:
    return Shape(((0, height), (width, height), (width if role & Role.SLOPE_UP else 0, 0)))


def _roles_in(parts: Parts, role: Role) -> Cells:
    """What harms or blocks does so in every cell that it touches. What helps must fill the cell's middle."""
    if role & SLOPES:
        role = role & ~SLOPES | Role.SOLID
    hindering, cells = role & (Role.SOLID | Role.DEADLY), centred(parts)
    tops = cells & (cells.cumsum(axis=0) == 1)
    helping = role & ~hindering & ~Role.ONE_WAY
    return np.asarray(touched(parts) * hindering | cells * helping | tops * (role & Role.ONE_WAY), np.uint16)


def _stamp(grid: NDArray[Any], patch: Patch, ys: Any, xs: Any) -> None:
    """Add a patch's bits to a grid, once for each of these offsets."""
    down, right = np.nonzero(patch.parts)
    y, x = ys[:, None] + down + patch.top, xs[:, None] + right + patch.left
    within = (y >= 0) & (y < grid.shape[0]) & (x >= 0) & (x < grid.shape[1])
    np.bitwise_or.at(grid, (y[within], x[within]), np.broadcast_to(patch.parts[down, right], y.shape)[within])

"""IntGrid layers as named tiles, and back.

A cell that holds several values of a finer grid lists them by rows, and then as labels: "rock+/rock+ice|rock|ice".
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undertile.errors import UndertileError
from undertile.formats.ldtk.definitions import numbered, value_names
from undertile.formats.ldtk.schema import Json
from undertile.levels.level import NOTHING

Names = NDArray[Any]
"""Tiles by name, as (rows, columns)."""


def read_values(instance: Json, layer: Json, cell: int, shape: tuple[int, int]) -> Names:
    values, size = instance["intGridCsv"], (instance["__cHei"], instance["__cWid"])
    if len(values) != size[0] * size[1]:
        raise UndertileError(f"intGridCsv has {len(values):,} values, and {size[1]} by {size[0]} cells need one each")
    known = {value: numbered(layer, value) for value in set(values)} | value_names(layer) | {0: NOTHING}
    names: Names = np.array([known[value] for value in values], object).reshape(size)
    rows, columns = (_parts(cells, cell, layer["gridSize"], own) for cells, own in zip(shape, size, strict=True))
    if layer["gridSize"] >= cell:
        return np.asarray(names[np.ix_([part.start for part in rows], [part.start for part in columns])])
    return np.array([[_joined(names[down, across].tolist()) for across in columns] for down in rows], object)


def write_values(names: Names, changed: NDArray[np.bool_], instance: Json, layer: Json, cell: int) -> list[int]:
    """The instance's values, with those in the changed cells replaced."""
    size, grid = (instance["__cHei"], instance["__cWid"]), layer["gridSize"]
    (ys, downs), (xs, rights) = (_places(own, grid, cell, cells) for own, cells in zip(size, names.shape, strict=True))
    numbers = {name: value for value, name in value_names(layer).items()} | {NOTHING: 0}
    blocks = {
        name: [[_number(part, numbers, layer) for part in row.split("+")] for row in name.split("|")[0].split("/")]
        for name in set(names.flat)
    }
    values = list(instance["intGridCsv"]) or [0] * (size[0] * size[1])
    wanted = changed[np.ix_(ys, xs)]
    for place, name in zip(np.flatnonzero(wanted).tolist(), names[np.ix_(ys, xs)][wanted].tolist(), strict=True):
        block = blocks[name]
        line = block[downs[place // size[1]] % len(block)]
        values[place] = line[rights[place % size[1]] % len(line)]
    return values


def _parts(cells: int, cell: int, grid: int, own: int) -> list[slice]:
    """For each cell, the layer's own cells that begin in it, or else the one that covers it."""
    edges = [-(-at * cell // grid) if grid < cell else at * cell // grid for at in range(cells + 1)]
    return [slice(min(edges[at], own - 1), max(edges[at + 1], edges[at] + 1)) for at in range(cells)]


def _places(own: int, grid: int, cell: int, cells: int) -> tuple[list[int], list[int]]:
    """For each of the layer's own cells, the cell that it belongs to, and its place among those that do."""
    pixels = np.arange(own) * grid + max(grid - cell, 0) // 2
    return np.minimum(pixels // cell, cells - 1).tolist(), (pixels % cell // grid).tolist()


def _joined(block: list[list[str]]) -> str:
    names = dict.fromkeys(name for row in block for name in row)
    return block[0][0] if len(names) == 1 else "|".join(["/".join(map("+".join, block)), *filter(None, names)])


def _number(name: str, numbers: dict[str, int], layer: Json) -> int:
    if name in numbers:
        return numbers[name]
    if found := re.fullmatch(rf"{layer['identifier']}:(\d+)", name):
        return int(found[1])
    raise UndertileError(f"the project's layer {layer['identifier']} has no value named {name!r}")

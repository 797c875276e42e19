"""Where a level's layers lie on its grid of cells."""

import math

import numpy as np

from undertile.formats.grids import paste
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.int_grids import Names
from undertile.formats.ldtk.schema import Json
from undertile.levels.level import NOTHING

AXES = ("pxOffsetX", "pxOffsetY")


class Offsets:
    """The grid is that of the least offset IntGrid layer, or without one, of such a layer of tiles."""

    def __init__(self, level: Json, definitions: Definitions, applied: bool = True) -> None:
        self._definitions, self._applied = definitions, applied
        kinds = {i["layerDefUid"]: definitions.layers[i["layerDefUid"]]["__type"] for i in level["layerInstances"]}
        kind = "IntGrid" if "IntGrid" in kinds.values() else "Tiles"
        grids = [instance for instance in level["layerInstances"] if kinds[instance["layerDefUid"]] == kind]
        main = min(grids, key=lambda instance: math.hypot(*self._total(instance)), default=None)
        self._origin = self._total(main) if main else (0, 0)
        # Resizing a level can leave its grid a part of a cell off its edge.
        left, top = (int(math.fmod(main[key], definitions.cell)) if main else 0 for key in AXES)
        rows, columns = (max(-(-size // definitions.cell), 1) for size in (level["pxHei"] - top, level["pxWid"] - left))
        self.shape = rows, columns

    def pixels(self, instance: Json) -> tuple[int, int]:
        (x, y), (left, top) = self._total(instance), self._origin
        return (x - left, y - top) if self._applied else (0, 0)

    def cells(self, instance: Json) -> tuple[int, int]:
        """The whole cells in a layer's offset."""
        right, down = (math.floor(pixels / self._definitions.cell + 0.5) for pixels in self.pixels(instance))
        return right, down

    def rest(self, instance: Json) -> tuple[int, int]:
        """The pixels that are left of it."""
        (x, y), (right, down) = self.pixels(instance), self.cells(instance)
        return x - right * self._definitions.cell, y - down * self._definitions.cell

    def own_shape(self, instance: Json, shape: tuple[int, int]) -> tuple[int, int]:
        """The rows and columns that a layer has before its offset, in a level of this shape."""
        grid, cell = self._definitions.layers[instance["layerDefUid"]]["gridSize"], self._definitions.cell
        rows, columns = -(-instance["__cHei"] * grid // cell), -(-instance["__cWid"] * grid // cell)
        return (rows, columns) if any(self.cells(instance)) else (min(rows, shape[0]), min(columns, shape[1]))

    def _total(self, instance: Json) -> tuple[int, int]:
        x, y = (instance[key] + self._definitions.layers[instance["layerDefUid"]][key] for key in AXES)
        return x, y


def shifted(names: Names, right: int, down: int, shape: tuple[int, int]) -> Names:
    """Tiles moved by whole cells, as far as they then lie in a grid of this shape."""
    if not (right or down) and names.shape == shape:
        return names
    grid = np.full(shape, NOTHING, object)
    paste(grid, names, right, down)
    return grid

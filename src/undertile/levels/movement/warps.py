"""Which places of a level its warps link."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from ..arrays import Flags
from ..columns.patches import patches
from ..game import Game, Role, is_called, labels
from ..level import Level, LevelObject
from .roles import cells_of


def warps(level: Level, game: Game) -> Iterator[tuple[Flags, Flags]]:
    """Each warp's cells, and those that it leads to.

    It leads to the object that it points to or names. One that does neither leads to its twin, if it has just one.
    """
    twins: defaultdict[str, list[Flags]] = defaultdict(list)
    for layer, cells in zip(level.layers, level.cells, strict=True):
        for tile in np.flatnonzero(game.tile_roles(layer, level.tiles) & Role.WARP.value).tolist():
            found = patches((cells == tile).astype(np.int32))
            twins[level.tiles[tile]] += [found == first for first in np.unique(found[found >= 0])[:3]]
    for item in level.objects:
        if Role.WARP in game.object_role(item.layer, item.type):
            named = dict(item.properties).get(game.objects.destination_property or "")
            if not item.links and not named:
                twins[item.type or item.layer].append(_cells(item, level))
            elif other := next((o for o in level.objects if o is not item and _is_end(o, item, named, level)), None):
                yield _cells(item, level), _cells(other, level)
    for places in twins.values():
        if len(places) == 2:
            yield from permutations(places, 2)


def _is_end(other: LevelObject, warp: LevelObject, named: str | None, level: Level) -> bool:
    """A name is an object's own, or the value of one of its properties. It may follow a level's name and a colon."""
    if not named:
        return other.key in warp.links
    where, _, name = named.rpartition(":")
    values = (value for key, value in other.properties if (key, value) not in warp.properties)
    return (not where or is_called(level.name, where)) and name in (*labels(other.type), *values)


def _cells(item: LevelObject, level: Level) -> Flags:
    cells = np.zeros((level.height, level.width), bool)
    cells[cells_of(item, level.width, level.height)] = True
    return cells

"""Put redrawn columns back into a level."""

import math
from itertools import pairwise

import numpy as np

from ..arrays import Flags, Ints, run_edges
from ..level import Level, LevelObject, clip
from .catalogue import Catalogue
from .pieces import covered, is_divisible, linked, merged


def spliced(level: Level, catalogue: Catalogue, draft: Ints, free: Flags) -> Level:
    """The level with its free columns replaced by the draft's. All else stays as it was, down to objects' keys."""
    direction = catalogue.game.direction
    level = direction.turned(level)
    drawn = direction.turned(catalogue.decode(draft, height=level.height))
    layers = level.layers + tuple(
        layer for layer, grid in zip(drawn.layers, drawn.cells, strict=True) if layer not in level.layers and grid.any()
    )
    tiles = tuple(dict.fromkeys((*level.tiles, *drawn.tiles)))
    places = {tile: number for number, tile in enumerate(tiles)}
    cells = np.array([places[tile] for tile in drawn.tiles])[drawn.cells[[drawn.layers.index(name) for name in layers]]]
    cells[: len(level.layers), :, ~free] = level.cells[:, :, ~free]

    edges = run_edges(free).tolist()
    bounds = [-math.inf, *edges[1:-1], math.inf]
    kept = [span for span, first in zip(pairwise(bounds), edges, strict=False) if not free[first]]
    objects: list[LevelObject] = []
    for item in level.objects:
        if is_divisible(item, catalogue.game):
            objects += [part for span in kept if (part := clip(item, *span))]
        elif not free[covered(item.x, item.width, level.width)].all():
            objects.append(item)
    new = [
        item for item in catalogue.objects(draft, level.height) if free[covered(item.x, item.width, level.width)].all()
    ]
    # What is left of an area that was cut joins the new ones beside it.
    originals = set(level.objects)
    stumps = [item for item in objects if item.area and item not in originals]
    objects = [item for item in objects if item in originals]
    whole = linked([*objects, *merged([*stumps, *new], catalogue.game)])
    shapes = {**drawn.tile_shapes, **level.tile_shapes}
    return direction.upright(Level(tiles, cells, layers, whole, level.name, level.source, shapes))

"""All that game.toml can give a role or a tag to: the levels' tiles, object types and layers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from undertile.levels.game import Game
from undertile.levels.guessing.names import short_name
from undertile.levels.level import NOTHING, Level, LevelObject, moved

Kind = Literal["tiles", "objects", "layers"]

LARGEST_SAMPLE = 4
"""Cells, along each side of an object's picture."""


@dataclass
class Swatch:
    kind: Kind
    name: str
    """What is written for it."""
    layer: str
    """Where it was first seen."""
    sample: Level | None
    """It alone, to draw."""
    labels: set[str] = field(default_factory=set)
    """The whole names that it stands for, such as those of a tile's flips."""


def palette_of(levels: Sequence[Level], game: Game) -> list[Swatch]:
    found: dict[tuple[Kind, str], Swatch] = {}
    for level in levels:
        for number, (layer, cells) in enumerate(zip(level.layers, level.cells, strict=True)):
            for tile in (tile for tile in map(level.tiles.__getitem__, np.unique(cells)) if tile != NOTHING):
                if ("tiles", name := short_name(tile)) not in found:
                    found["tiles", name] = Swatch("tiles", name, layer, _tile_alone(level, number, tile))
                found["tiles", name].labels.add(tile)
        for item in level.objects:
            type = game.objects.type_of(item.type) or item.layer
            if ("objects", name := short_name(type)) not in found:
                found["objects", name] = Swatch("objects", name, item.layer, _object_alone(level, item))
            found["objects", name].labels.add(type)
        if NOTHING in level.tiles or len(level.layers) > 1 or level.objects:
            for layer in {*level.layers, *(item.layer for item in level.objects)}:
                found.setdefault(("layers", layer), Swatch("layers", layer, layer, None, {layer}))
    return sorted(found.values(), key=lambda swatch: re.sub(r"\d+", lambda id: id[0].zfill(9), swatch.name))


def _tile_alone(level: Level, layer: int, tile: str) -> Level:
    cells = np.array(np.arange(len(level.layers)) == layer, np.int32)[:, None, None]
    return replace(level, tiles=(NOTHING, tile), cells=cells, objects=())


def _object_alone(level: Level, item: LevelObject) -> Level:
    """With half a cell round it, since art may stand out from its box."""
    size = [min(max(math.ceil(side), 1), LARGEST_SAMPLE) + 1 for side in (item.height, item.width)]
    alone = replace(moved(item, 0.5 - item.x, 0.5 - item.y), links=())
    return replace(level, tiles=(NOTHING,), cells=np.zeros((len(level.layers), *size), np.int32), objects=(alone,))

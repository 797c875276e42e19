"""Painted tiles as names, and back.

"Cave:48" is tile 48 of the tileset Cave. In full, "Cave:48h@8,0~0.5" is flipped horizontally, lies 8 pixels right of
its cell's corner and is half transparent. `+` joins the tiles of a finer grid, and labels follow after `|`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from undertile.errors import UndertileError
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.int_grids import Names
from undertile.formats.ldtk.schema import Json
from undertile.levels.arrays import Flags
from undertile.levels.level import NOTHING, Shape

FLIPS = ("", "h", "v", "hv")
DEEPEST_STACK = 64

_NAME = re.compile(r"(\w*):(\d+)(h?v?)(?:@(-?\d+),(-?\d+))?(?:~([\d.e-]+))?")


class Part(NamedTuple):
    tileset: str
    id: int
    flips: int
    right: int
    down: int
    alpha: float


def read_tiles(instance: Json, definitions: Definitions, shape: tuple[int, int]) -> dict[str, Names]:
    """A layer's planes, back first. Tiles that are stacked on others go into "Layer/2", "Layer/3" and so on."""
    name, cell = definitions.layers[instance["layerDefUid"]]["identifier"], definitions.cell
    tileset = (definitions.tileset_of(instance) or {}).get("identifier", "")
    planes: defaultdict[str, Names] = defaultdict(lambda: np.full(shape, NOTHING, object))
    planes[name].fill(NOTHING)
    depths: Counter[tuple[int, int]] = Counter()
    for tile in instance["gridTiles"]:
        (left, top), (y, x) = tile["px"], _cell_of(tile, cell, shape)
        text = f"{tileset}:{tile['t']}{FLIPS[tile['f']]}"
        text += "" if (left, top) == (x * cell, y * cell) else f"@{left - x * cell},{top - y * cell}"
        text += "" if (alpha := tile.get("a", 1)) == 1 else f"~{alpha}"
        depths[left, top] += 1
        if (depth := depths[left, top]) > DEEPEST_STACK:
            raise UndertileError(f"more than {DEEPEST_STACK} tiles are stacked in one cell")
        plane = planes[name if depth == 1 else f"{name}/{depth}"]
        plane[y, x] += f"+{text}" if plane[y, x] else text
    for plane in planes.values():
        labelled = {text: _labelled(text, definitions) for text in set(plane.flat) - {NOTHING}}
        plane.flat[:] = [labelled.get(text, text) for text in plane.flat]
    return planes


def write_tiles(
    planes: Mapping[str, Names], changed: Flags, instance: Json, definitions: Definitions, lost: Counter[str]
) -> Json:
    """The instance with the tiles in the changed cells replaced, and with the tileset that most of them need."""
    layer, cell = definitions.layers[instance["layerDefUid"]], definitions.cell
    name, grid, tileset = layer["identifier"], layer["gridSize"], definitions.tileset_of(instance)
    tiles = [tile for tile in instance["gridTiles"] if not changed[_cell_of(tile, cell, changed.shape)]]
    parts = list(_placed(planes, changed, cell))
    tilesets = Counter(part.tileset for _, _, part in parts if part.tileset)
    if unknown := tilesets.keys() - definitions.tileset_named.keys():
        raise UndertileError(f"the project has no tileset named {min(unknown)}")
    if tilesets and not tiles and (wanted := definitions.tileset_named[tilesets.most_common()[0][0]]) is not tileset:
        tileset, instance = wanted, instance | {"overrideTilesetUid": wanted["uid"]}
    if tileset:
        others = tilesets.total() - tilesets[tileset["identifier"]]
        lost[f"tiles of {name} that now use {tileset['identifier']}, as a layer has one tileset"] += others
    for left, top, part in parts:
        column, row = (
            min(max(left // grid, 0), instance["__cWid"] - 1),
            min(max(top // grid, 0), instance["__cHei"] - 1),
        )
        at, origin = [column * grid, row * grid], [row * instance["__cWid"] + column]
        lost[f"tiles of {name} that were moved onto its {grid}-pixel grid"] += at != [left, top]
        source = corner(tileset, part.id)
        tiles.append({"px": at, "src": source, "f": part.flips, "t": part.id, "d": origin, "a": part.alpha})
    return instance | {"gridTiles": sorted(tiles, key=lambda tile: tile["d"][0])}


def shapes_of(name: str, instance: Json, definitions: Definitions, offset: tuple[int, int]) -> tuple[Shape, ...]:
    """What a value or a painted tile fills, if it is larger than its cell or lies some pixels off it."""
    layer, tileset, cell = (
        definitions.layers[instance["layerDefUid"]],
        definitions.tileset_of(instance),
        definitions.cell,
    )
    side = tileset["tileGridSize"] if tileset and layer["__type"] == "Tiles" else 0
    squares = [(0.0, 0.0, cell)]
    if side > cell:
        right, down = (layer[pivot] * (layer["gridSize"] - side) for pivot in ("tilePivotX", "tilePivotY"))
        squares = [(part.right + right, part.down + down, side) for part in _parts(name)]
    elif not any(offset):
        return ()
    return tuple(
        Shape(tuple(((offset[0] + x + across) / cell, (offset[1] + y + down) / cell) for across, down in corners))
        for x, y, size in squares
        for corners in [((0, 0), (size, 0), (size, size), (0, size))]
    )


def corner(tileset: Json | None, tile: int) -> list[int]:
    """Where a tile begins in its image."""
    if not tileset:
        return [-1, -1]
    row, column = divmod(tile, max(tileset["__cWid"], 1))
    return [tileset["padding"] + place * (tileset["tileGridSize"] + tileset["spacing"]) for place in (column, row)]


def _placed(planes: Mapping[str, Names], changed: Flags, cell: int) -> Iterator[tuple[int, int, Part]]:
    for plane in sorted(planes, key=lambda name: (len(name), name)):  # From back to front.
        wanted = changed & (planes[plane] != NOTHING)
        for (y, x), name in zip(np.argwhere(wanted).tolist(), planes[plane][wanted], strict=True):
            for part in _parts(name):
                yield x * cell + part.right, y * cell + part.down, part


@lru_cache(maxsize=65536)
def _parts(name: str) -> tuple[Part, ...]:
    parts = []
    for text in name.split("|")[0].split("+"):
        if not (found := _NAME.fullmatch(text)):
            raise UndertileError(f"{name!r} is not the name of an LDtk tile")
        tileset, tile, flips, right, down, alpha = found.groups()
        opacity = float(alpha) if alpha else 1
        parts.append(Part(tileset, int(tile), FLIPS.index(flips), int(right or 0), int(down or 0), opacity))
    return tuple(parts)


def _labelled(name: str, definitions: Definitions) -> str:
    """game.toml may name a tile without its flips, or by an enum tag from its tileset."""
    labels = [name]
    for part in _parts(name):
        labels += [f"{part.tileset}:{part.id}", *definitions.tags.get((part.tileset, part.id), ())]
    return "|".join(dict.fromkeys(labels))


def _cell_of(tile: Json, cell: int, shape: tuple[int, ...]) -> tuple[int, int]:
    left, top = tile["px"]
    return min(max(top // cell, 0), shape[0] - 1), min(max(left // cell, 0), shape[1] - 1)

"""Painted and baked tiles as names, and back.

"Cave:48" is tile 48 of the tileset Cave. In full, "Cave:48h@3,0~0.5/74@-16,0" is flipped horizontally, lies 3 pixels
right of its cell, is half transparent, and was baked by rule 74 for the cell 16 pixels to its left. `+` joins a stack.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from undertile.errors import UndertileError
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.int_grids import Names
from undertile.formats.ldtk.shapes import Json
from undertile.levels.level import NOTHING

FLIPS = ("", "h", "v", "hv")
DEEPEST_STACK = 64

_OFFSET = r"(?:@(-?\d+),(-?\d+))?"
_NAME = re.compile(rf"(\w*):(\d+)(h?v?){_OFFSET}(?:~([\d.e-]+))?(?:/(-?\d+){_OFFSET})?")


class Part(NamedTuple):
    """One tile of a stack."""

    tileset: str
    id: int
    flips: int
    offset: tuple[int, int]
    alpha: float
    rule: int | None
    origin: tuple[int, int]


def key_of(layer: Json) -> str:
    return "gridTiles" if layer["__type"] == "Tiles" else "autoLayerTiles"


def read_tiles(instance: Json, definitions: Definitions, shape: tuple[int, int]) -> dict[str, Names]:
    """A layer's planes, back first: one for each group of rules, or for each depth of painted tiles."""
    layer, rules = definitions.layers[instance["layerDefUid"]], definitions.rules[instance["layerDefUid"]]
    tileset = (definitions.tileset_of(instance) or {}).get("identifier", "")
    name, grid, cell, painted = layer["identifier"], layer["gridSize"], definitions.cell, layer["__type"] == "Tiles"
    planes: defaultdict[str, Names] = defaultdict(lambda: np.full(shape, NOTHING, object))
    planes.update({plane: planes[plane] for plane in ([name] if painted else (r.plane for r in rules.values()))})
    depths: Counter[tuple[int, ...]] = Counter()
    for tile in instance[key_of(layer)]:
        (left, top), (y, x) = tile["px"], _cell_of(tile, grid, cell, shape)
        text = f"{tileset}:{tile['t']}{FLIPS[tile['f']]}{_offset(left - x * cell, top - y * cell)}"
        text += "" if (alpha := tile.get("a", 1)) == 1 else f"~{alpha}"
        if painted:
            depths[left, top] += 1
            if (depth := depths[left, top]) > DEEPEST_STACK:
                raise UndertileError(f"more than {DEEPEST_STACK} tiles are stacked in one cell")
            plane = name if depth == 1 else f"{name}/{depth}"
        else:
            rule, (row, column) = tile["d"][0], divmod(tile["d"][-1], instance["__cWid"])
            text += f"/{rule}{_offset(column * grid - left, row * grid - top)}"
            plane = rules[rule].plane if rule in rules else f"{name}/"
        planes[plane][y, x] += f"+{text}" if planes[plane][y, x] else text
    if painted:
        for names in planes.values():
            labelled = {text: _labelled(text, definitions) for text in set(names.flat) - {NOTHING}}
            names.flat[:] = [labelled.get(text, text) for text in names.flat]
    return planes


def write_tiles(
    planes: Mapping[str, Names],
    changed: NDArray[np.bool_],
    instance: Json,
    definitions: Definitions,
    lost: Counter[str],
) -> Json:
    """The instance with the tiles in the changed cells replaced, and with the tileset and the rules that they need."""
    layer, rules = definitions.layers[instance["layerDefUid"]], definitions.rules[instance["layerDefUid"]]
    key, grid, cell, painted = key_of(layer), layer["gridSize"], definitions.cell, layer["__type"] == "Tiles"
    tiles = [tile for tile in instance[key] if not changed[_cell_of(tile, grid, cell, changed.shape)]]
    parts = list(_placed(planes, changed, cell))
    if not parts:
        return instance | {key: tiles}
    tilesets = Counter(part.tileset for _, _, part in parts)
    if unknown := tilesets.keys() - {"", *definitions.tileset_named}:
        raise UndertileError(f"the project has no tileset named {min(unknown)}")
    tileset = definitions.tileset_of(instance) if tiles else definitions.tileset_named.get(tilesets.most_common()[0][0])
    if tileset is not None and tileset is not definitions.tileset_of(instance):
        instance = instance | {"overrideTilesetUid": tileset["uid"]}
    if tileset and (others := len(parts) - tilesets[tileset["identifier"]]):
        lost[f"tiles of {layer['identifier']} now use {tileset['identifier']}, as a layer has one tileset"] += others

    columns, rows = instance["__cWid"], instance["__cHei"]
    for left, top, part in parts:
        column = min(max((left + part.origin[0]) // grid, 0), columns - 1)
        row = min(max((top + part.origin[1]) // grid, 0), rows - 1)
        if painted and (left, top) != (column * grid, row * grid):
            left, top = column * grid, row * grid
            lost[f"tiles of {layer['identifier']} were moved onto its {grid}-pixel grid"] += 1
        origin = [row * columns + column] if painted else [part.rule, row * columns + column]
        source = corner(tileset, part.id) if tileset else [0, 0]
        tiles.append({"px": [left, top], "src": source, "f": part.flips, "t": part.id, "d": origin, "a": part.alpha})
    orders = {uid: rule.order for uid, rule in rules.items()}
    tiles.sort(key=lambda tile: (0 if painted else orders.get(tile["d"][0], -1), tile["d"][-1]))

    # The editor hides the tiles of an optional group that the level has not turned on.
    groups = [rules[uid].group for uid in sorted(rules.keys() & {part.rule for _, _, part in parts})]
    optional = [*instance["optionalRules"], *(group["uid"] for group in groups if group.get("isOptional"))]
    return instance | {key: tiles, "optionalRules": list(dict.fromkeys(optional))}


def corner(tileset: Json, tile: int) -> list[int]:
    """Where a tile begins in its image."""
    row, column = divmod(tile, max(tileset["__cWid"], 1))
    return [tileset["padding"] + place * (tileset["tileGridSize"] + tileset["spacing"]) for place in (column, row)]


def _placed(planes: Mapping[str, Names], changed: NDArray[np.bool_], cell: int) -> Iterator[tuple[int, int, Part]]:
    for plane in sorted(planes, key=lambda name: (len(name), name)):  # Painted tiles must go from back to front.
        wanted = changed & (planes[plane] != NOTHING)
        for (y, x), name in zip(np.argwhere(wanted).tolist(), planes[plane][wanted], strict=True):
            for part in _parts(name):
                yield x * cell + part.offset[0], y * cell + part.offset[1], part


@lru_cache(maxsize=65536)
def _parts(name: str) -> tuple[Part, ...]:
    parts = []
    for text in name.split("|")[0].split("+"):
        if not (found := _NAME.fullmatch(text)):
            raise UndertileError(f"{name!r} is not the name of an LDtk tile")
        tileset, tile, flips, right, down, alpha, rule, from_x, from_y = found.groups()
        offset, origin = (int(right or 0), int(down or 0)), (int(from_x or 0), int(from_y or 0))
        opacity, baker = float(alpha) if alpha else 1, int(rule) if rule else None
        parts.append(Part(tileset, int(tile), FLIPS.index(flips), offset, opacity, baker, origin))
    return tuple(parts)


def _labelled(name: str, definitions: Definitions) -> str:
    """game.toml may name a painted tile without its flips, or by an enum tag from its tileset."""
    labels = [name]
    for part in _parts(name):
        labels += [f"{part.tileset}:{part.id}", *definitions.tags.get((part.tileset, part.id), ())]
    return "|".join(dict.fromkeys(labels))


def _cell_of(tile: Json, grid: int, cell: int, shape: tuple[int, ...]) -> tuple[int, int]:
    """A tile belongs where it shows, and not where its rule matched, so that seams are judged by the picture."""
    half, (left, top) = min(grid, cell) // 2, tile["px"]
    return min(max((top + half) // cell, 0), shape[0] - 1), min(max((left + half) // cell, 0), shape[1] - 1)


def _offset(right: int, down: int) -> str:
    return f"@{right},{down}" if right or down else ""

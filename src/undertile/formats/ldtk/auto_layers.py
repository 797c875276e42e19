"""The tiles that LDtk bakes from rules. They follow from the IntGrid, so the model never sees them: they are kept
with a level's source, and put on again when a level is written or drawn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.donors import NONE, Donors, in_order
from undertile.formats.ldtk.json_text import compact
from undertile.formats.ldtk.schema import BakedArt, Json
from undertile.formats.ldtk.tiles import corner
from undertile.formats.source import DAMAGED
from undertile.levels.arrays import Flags, Ints
from undertile.validation import adapter

PAINTED_OVER = 1 << 28
"""Added to the value of a cell whose baked tiles give way to a painted one."""

Stack = list[list[Any]]
"""The tiles that were baked for one cell, each as its offset right and down, its id, flips, alpha and rule."""


def baked_art(level: Json, definitions: Definitions) -> str:
    """What each auto-layer of a level shows, and for which values, as JSON."""
    art = {}
    for instance, layer, values in _auto_layers(level, definitions):
        stacks: defaultdict[tuple[int, int], list[tuple[Any, ...]]] = defaultdict(list)
        for tile in instance["autoLayerTiles"]:
            (left, top), (y, x), grid = tile["px"], _origin(tile, values), layer["gridSize"]
            stacks[y, x].append((left - x * grid, top - y * grid, tile["t"], tile["f"], tile.get("a", 1), tile["d"][0]))
        numbers: dict[tuple[Any, ...], int] = {(): 0}
        cells = np.zeros_like(values)
        for cell, stack in stacks.items():
            cells[cell] = numbers.setdefault(tuple(stack), len(numbers))
        art[layer["identifier"]] = {"values": values.tolist(), "cells": cells.tolist(), "stacks": list(numbers)}
    return compact(art)


def with_art(level: Json, before: Json | None, art: tuple[str, ...], definitions: Definitions, whole: bool) -> Json:
    """The level with tiles from this art. Given what it was `before`, only round the cells that have changed."""
    old = {layer["uid"]: values for _, layer, values in _auto_layers(before, definitions)} if before else {}
    dressed, found = {}, dict[tuple[Donors, bytes], Ints]()
    for instance, layer, values in _auto_layers(level, definitions):
        groups = definitions.source_of(layer).get("intGridValues", ())
        examples = _examples(art, layer["identifier"], tuple((v["value"], v.get("groupUid", 0)) for v in groups))
        stale = _round_about(values != old[layer["uid"]]) if before else np.ones(values.shape, bool)
        if examples and stale.any():
            donors, stacks = examples
            if (key := (donors, values.tobytes())) not in found:
                found[key] = donors.chosen(values, whole)
            fresh = _tiles(
                np.where(stale, found[key], NONE), stacks, layer["gridSize"], definitions.tileset_of(instance)
            )
            dressed[layer["uid"]] = _merged(instance, fresh, stale, definitions)
    return level | {"layerInstances": [dressed.get(old["layerDefUid"], old) for old in level["layerInstances"]]}


def _auto_layers(level: Json, definitions: Definitions) -> Iterator[tuple[Json, Json, Ints]]:
    """Each layer that has rules, with its definition and the values that the rules read."""
    instances = {instance["layerDefUid"]: instance for instance in level["layerInstances"]}
    for uid, instance in instances.items():
        if definitions.rules[uid]:
            layer, values = definitions.layers[uid], np.zeros((instance["__cHei"], instance["__cWid"]), np.int64)
            if (source := instances.get(definitions.source_of(layer).get("uid"))) and source["intGridCsv"]:
                grid = np.reshape(source["intGridCsv"], (source["__cHei"], source["__cWid"]))
                values += grid.take(range(len(values)), 0, mode="clip").take(range(values.shape[1]), 1, mode="clip")
            for tile in instances.get(layer.get("autoTilesKilledByOtherLayerUid"), {}).get("gridTiles", ()):
                y, x = np.clip(np.array(tile["px"][::-1]) // layer["gridSize"], 0, np.array(values.shape) - 1)
                values[y, x] |= PAINTED_OVER
            yield instance, layer, values


@lru_cache(maxsize=64)
def _examples(
    art: tuple[str, ...], name: str, groups: tuple[tuple[int, int], ...]
) -> tuple[Donors, list[Stack]] | None:
    """A layer's donors, and the stack of each of their cells."""
    try:
        levels = map(adapter(dict[str, BakedArt]).validate_json, art)
        if not (layers := [level[name] for level in levels if name in level]):
            return None
        if any(np.shape(layer["cells"]) != np.shape(layer["values"]) for layer in layers):
            raise ValueError(name)
        stacks = [layer["stacks"][number] for layer in layers for number in in_order(np.array(layer["cells"])).tolist()]
    except (ValueError, IndexError) as error:
        raise UndertileError(f"{DAMAGED} in the art of the layer {name}") from error
    return _donors(tuple(tuple(map(tuple, layer["values"])) for layer in layers), groups), stacks


@lru_cache(maxsize=64)
def _donors(grids: tuple[tuple[tuple[int, ...], ...], ...], groups: tuple[tuple[int, int], ...]) -> Donors:
    """Most of a project's auto-layers read the same values, and so share one."""
    return Donors(list(map(np.array, grids)), dict(groups))


def _tiles(donors: Ints, stacks: list[Stack], grid: int, tileset: Json | None) -> Iterator[Json]:
    corners: dict[int, list[int]] = {}
    width = donors.shape[1]
    for place, donor in enumerate(donors.ravel().tolist()):
        if donor != NONE and (stack := stacks[donor]):
            left, top = place % width * grid, place // width * grid
            for right, down, tile, flips, alpha, rule in stack:
                source = corners.get(tile) or corners.setdefault(tile, corner(tileset, tile))
                yield {
                    "px": [left + right, top + down],
                    "src": source,
                    "f": flips,
                    "t": tile,
                    "d": [rule, place],
                    "a": alpha,
                }


def _merged(instance: Json, fresh: Iterable[Json], stale: Flags, definitions: Definitions) -> Json:
    """Fresh tiles in place of the stale cells' own. What shows in any other column neither comes nor goes."""
    grid, rules = definitions.layers[instance["layerDefUid"]]["gridSize"], definitions.rules[instance["layerDefUid"]]
    tiles, old = list(fresh), instance["autoLayerTiles"]
    if not stale.all():
        columns = np.asarray(stale.any(axis=0)).tolist()

        def reaching_out(tiles: list[Json]) -> set[tuple[int, ...]]:
            places = ((tile, min(max(tile["px"][0] // grid, 0), len(columns) - 1)) for tile in tiles)
            return {tuple(tile["d"]) for tile, column in places if not columns[column]}

        staying = reaching_out(old)
        barred = staying | reaching_out(tiles)
        kept = [tile for tile in old if not stale[_origin(tile, stale)] or tuple(tile["d"]) in staying]
        tiles = kept + [tile for tile in tiles if tuple(tile["d"]) not in barred]
    orders = {uid: order for order, uid in enumerate(rules)}
    tiles.sort(key=lambda tile: (orders.get(tile["d"][0], -1), tile["d"][-1]))
    # The editor hides the tiles of an optional group that the level has not turned on.
    groups = [rules[uid] for uid in sorted(rules.keys() & {tile["d"][0] for tile in tiles})]
    optional = [*instance["optionalRules"], *(group["uid"] for group in groups if group.get("isOptional"))]
    return instance | {"autoLayerTiles": tiles, "optionalRules": list(dict.fromkeys(optional))}


def _origin(tile: Json, grid: Ints | Flags) -> tuple[int, int]:
    """The row and column for which a tile was baked. The tiles of a stamp share one, and so travel together."""
    return divmod(min(max(int(tile["d"][-1]), 0), grid.size - 1), int(grid.shape[1]))


def _round_about(changed: Flags) -> Flags:
    """The cells of each changed column, and those that touch a changed cell."""
    padded, (height, width) = np.pad(changed, 1), changed.shape
    touching = np.any([padded[y : y + height, x : x + width] for y in range(3) for x in range(3)], axis=0)
    return np.asarray(touching | changed.any(axis=0))

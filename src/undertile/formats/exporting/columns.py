"""What each state of a stream shows in a game: one column of tiles, and its objects, ready to place."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from undertile.formats.ldtk import showing
from undertile.formats.ldtk.source import LdtkSource, template_of
from undertile.formats.ldtk.tiles import FLIPS
from undertile.formats.tiled import writing
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.source import TiledSource
from undertile.levels.arrays import Ints
from undertile.levels.level import Level, LevelObject
from undertile.levels.streaming.endless import Endless

CONTEXT = 2
"""LDtk's rules paint a column with this many of its likeliest neighbours on each side."""
BATCH = 200


class Column(NamedTuple):
    layers: dict[str, tuple[str, ...]]
    """Each layer's tiles, from the top or the left. A text level's one layer has no name."""
    objects: list[dict[str, Any]]


def columns_of(endless: Endless, states: Ints) -> tuple[list[Column], int]:
    """Each state's column, and a column's width in pixels."""
    graph, source, vertical = (
        endless.graph,
        endless.drawer.approved.source,
        endless.graph.catalogue.game.direction.vertical,
    )
    # What lies beyond a level's side comes with a column that can only be the last.
    keys = list(zip(graph.states.columns[states].tolist(), (~endless.live[states]).tolist(), strict=True))
    levels = {(column, last): endless.chunk(np.array([column]), last=last) for column, last in set(keys)}
    if isinstance(source, TiledSource):
        own = {key: _tiled(level) for key, level in levels.items()}
        return [own[key] for key in keys], Map.of(levels[keys[0]].source).cell[vertical]
    if isinstance(source, LdtkSource):
        cell, arts = template_of(levels[keys[0]]).definitions.cell, _auto_layers(endless, states)
        own = {key: _ldtk(level, cell) for key, level in levels.items()}
        return [Column(own[key].layers | art, own[key].objects) for key, art in zip(keys, arts, strict=True)], cell
    own = {key: Column({"": _strip(level.grid())}, []) for key, level in levels.items()}
    return [own[key] for key in keys], 1


def _strip(rows: list[list[str]]) -> tuple[str, ...]:
    return tuple(tile for row in rows for tile in row)


def _tiled(level: Level) -> Column:
    chunk = writing.chunk(level)
    return Column({name: _strip(rows) for name, rows in chunk["layers"].items()}, chunk["objects"])


def _ldtk(level: Level, cell: int) -> Column:
    def entity(item: LevelObject) -> dict[str, Any]:
        box = {key: round(getattr(item, key) * cell) for key in ("x", "y", "width", "height")}
        properties = [{"name": name, "value": value} for name, value in item.properties]
        return {"layer": item.layer, "type": item.type, **box, "properties": properties}

    unlabelled = (tuple(tile.partition("|")[0] for tile in _strip(level.grid(k))) for k in range(len(level.layers)))
    return Column(dict(zip(level.layers, unlabelled, strict=True)), list(map(entity, level.objects)))


def _auto_layers(endless: Endless, states: Ints) -> list[dict[str, tuple[str, ...]]]:
    """A game has no rules to run, so each state carries its art. A stamp's tiles stay with the cell that made them."""
    graph, direction, width = endless.graph, endless.graph.catalogue.game.direction, 2 * CONTEXT + 1
    before, after = np.tile(np.arange(len(endless.live)), (2, 1))
    order = np.argsort(graph.weights, kind="stable")
    before[graph.targets[order]], after[graph.sources[order]] = graph.sources[order], graph.targets[order]
    windows = [states]
    for _ in range(CONTEXT):
        windows = [before[windows[0]], *windows, after[windows[-1]]]

    arts: list[defaultdict[str, list[list[str]]]] = []
    for batch in np.array_split(np.column_stack(windows), len(states) // BATCH + 1):
        level, first = endless.chunk(graph.states.columns[batch.ravel()]), len(arts)
        definitions, cell = template_of(level).definitions, template_of(level).definitions.cell
        arts += [defaultdict(lambda: [[] for _ in range(endless.height)]) for _ in batch]
        for layer in reversed(showing.chunk(level)["layerInstances"]):
            tileset = (definitions.tileset_of(layer) or {}).get("identifier", "")
            for tile in layer["autoLayerTiles"]:
                y, x = (at * layer["__gridSize"] // cell for at in divmod(tile["d"][-1], layer["__cWid"]))
                column, across = direction.place(x, y, batch.size)
                if column % width == CONTEXT and column < batch.size and across < endless.height:
                    right = tile["px"][0] + layer["__pxTotalOffsetX"] - x * cell
                    down = tile["px"][1] + layer["__pxTotalOffsetY"] - y * cell
                    name = f"{tileset}:{tile['t']}{FLIPS[tile['f']]}" + f"@{right},{down}" * bool(right or down)
                    name += f"~{tile['a']}" * (tile.get("a", 1) != 1)
                    arts[first + column // width][f"{layer['__identifier']}/auto"][across].append(name)
    return [{layer: tuple(map("+".join, cells)) for layer, cells in art.items()} for art in arts]

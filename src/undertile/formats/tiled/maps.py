"""A map apart from its folder and its tile numbers: files go by keys, and objects' tiles by their names."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from undertile.errors import UndertileError, about
from undertile.formats.tiled import layer_data
from undertile.formats.tiled.assets import Assets
from undertile.formats.tiled.layer_data import Box, Gids
from undertile.formats.tiled.layers import Layer, add_layer, layers_of
from undertile.formats.tiled.objects import level_objects
from undertile.formats.tiled.tilesets import NUMBER_MASK, Tile
from undertile.formats.tiled.tree import Node, unpacked
from undertile.levels.level import LevelObject

MOST_CELLS = 20_000_000
"""In all of a map's tile layers together."""
MOST_LAYERS = 1_000
MOST_OBJECTS = 100_000


class Map:
    def __init__(self, root: Node, assets: Assets, names: list[str]) -> None:
        """`names` has one for each of the root's tilesets."""
        self.root, self.assets, self.names = root, assets, list(names)
        self.cell = root.whole("tilewidth"), root.whole("tileheight")
        self.infinite = root.get("infinite") == "1"
        self.layers = layers_of(root)
        if min(self.cell) < 1 or (not self.infinite and min(root.whole("width"), root.whole("height")) < 1):
            raise UndertileError("the map needs a width, height, tilewidth and tileheight of 1 or more")
        _check(len(self.layers), MOST_LAYERS, "layers")

    @classmethod
    def of(cls, source: Any) -> Map:
        try:
            root, definitions = unpacked(source["map"]), source["definitions"]
            # A new cave gets a cave's background and music.
            if properties := definitions.get(f"properties {Path(source.get('like', '')).name}"):
                others = [child for child in root.children if child.tag != "properties"]
                settings = int(bool(others) and others[0].tag == "editorsettings")
                root.children = [*others[:settings], *unpacked(properties).children, *others[settings:]]
            return cls(root, Assets(source["files"], definitions), source["tilesets"])
        except (KeyError, TypeError) as error:
            raise UndertileError("the map that it was to be written into is damaged") from error

    def layer(self, tag: str, name: str) -> Layer:
        """The layer of this kind and name. If the map lacks it, it is taken from a map that has it."""
        layer = next((layer for layer in self.layers if (layer.node.tag, layer.name) == (tag, name)), None)
        if layer is None:
            layer = add_layer(self.root, name, self.assets.defined(tag, name))
            named = {id(known.node): known for known in (*self.layers, layer)}
            self.layers = [named[id(other.node)] for other in layers_of(self.root)]
        return layer

    def layers_tagged(self, tag: str) -> list[Layer]:
        return [layer for layer in self.layers if layer.node.tag == tag]

    def tiles(self, gids: Iterable[int]) -> list[Tile]:
        """The tiles with these numbers."""
        ranges = sorted(zip((node.whole("firstgid", 1) for node in self.root.all("tileset")), self.names, strict=True))
        tiles = []
        for gid in gids:
            place = bisect_right(ranges, gid & NUMBER_MASK, key=lambda pair: pair[0])
            tile = Tile.numbered(gid, ranges[place - 1][1], ranges[place - 1][0]) if place else None
            if tile is None or not self.assets.tileset(tile.tileset).has(tile.id):
                raise UndertileError(f"tile number {gid & NUMBER_MASK} is in none of the map's tilesets")
            tiles.append(tile)
        return tiles

    @cached_property
    def objects(self) -> list[tuple[Node, LevelObject]]:
        """In the file's order, and placed from the map's origin."""
        found = [(node, layer) for layer in self.layers_tagged("objectgroup") for node in layer.node.all("object")]
        _check(len(found), MOST_OBJECTS, "objects")
        return list(zip((node for node, _ in found), level_objects(found, self.assets, self.cell), strict=True))

    @cached_property
    def bounds(self) -> Box:
        """The cells that the level covers. An infinite map ends where its tiles and objects do."""
        box = (0, 0, self.root.whole("width"), self.root.whole("height"))
        if self.infinite:
            edges = [(o.x, o.y, o.x + max(o.width, 1e-3), o.y + o.height) for _, o in self.objects]
            for gids, (x, y, _, _) in (block for blocks in self._blocks.values() for block in blocks):
                if len(cells := np.argwhere(gids) + np.array([y, x])):
                    edges.append((*cells.min(axis=0)[::-1], *cells.max(axis=0)[::-1] + 1))
            lefts, tops, rights, bottoms = zip(*edges or [(0, 0, 1, 1)], strict=True)
            left, top = math.floor(min(lefts)), math.floor(min(tops))
            box = left, top, math.ceil(max(rights)) - left, max(math.ceil(max(bottoms)) - top, 1)
        _check(box[2] * box[3] * max(len(self.layers_tagged("layer")), 1), MOST_CELLS, "cells in its layers")
        return box

    def gids(self, layer: Layer) -> Gids:
        """A tile layer's numbers, over the whole level."""
        left, top, width, height = self.bounds
        grid = np.zeros((height, width), np.uint32)
        for gids, (x, y, _, _) in self._blocks.get(layer.name, ()):
            part = grid[max(y - top, 0) :, max(x - left, 0) :]
            gids = gids[max(top - y, 0) :, max(left - x, 0) :][: part.shape[0], : part.shape[1]]
            part[: gids.shape[0], : gids.shape[1]] = gids
        return grid

    @cached_property
    def _blocks(self) -> dict[str, list[tuple[Gids, Box]]]:
        found: dict[str, list[tuple[Gids, Box]]] = {}
        cells = 0
        for layer in self.layers_tagged("layer"):
            with about(f"layer {layer.name!r}"):
                blocks = layer_data.blocks(layer.node, None if self.infinite else self.bounds)
                cells += sum(box[2] * box[3] for _, box in blocks)
                _check(cells, MOST_CELLS, "cells in its layers")
                data = layer.node.find("data") or Node("data")
                found[layer.name] = [(layer_data.decoded(data, block, box), box) for block, box in blocks]
        return found


def _check(count: int, most: int, what: str) -> None:
    if count > most:
        raise UndertileError(f"the map has {count:,} {what}, and the limit is {most:,}")

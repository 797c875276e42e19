"""A map apart from its folder and its tile numbers: files go by keys, and objects' tiles by their names."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from undertile.errors import UndertileError, about
from undertile.formats.grids import paste
from undertile.formats.source import DAMAGED
from undertile.formats.tiled import layer_data
from undertile.formats.tiled.assets import Assets
from undertile.formats.tiled.layer_data import Box, Gids
from undertile.formats.tiled.layers import Definition, Layer, add_layer, layers_of
from undertile.formats.tiled.objects import level_objects
from undertile.formats.tiled.shapes import in_cells, shifted, tile_shapes
from undertile.formats.tiled.tilesets import NUMBER_MASK, Tile
from undertile.formats.tiled.tree import Node, unpacked
from undertile.levels.level import LevelObject, Shape
from undertile.validation import validated

if TYPE_CHECKING:
    from undertile.formats.tiled.source import TiledSource

MOST_CELLS = 20_000_000
"""In all of a map's tile layers together."""
MOST_LAYERS = 1_000
MOST_OBJECTS = 100_000


class Map:
    def __init__(self, root: Node, assets: Assets, names: list[str], offsets: bool = True) -> None:
        """`names` has one for each of the root's tilesets. Without `offsets`, tile layers lie on the grid unmoved."""
        self.root, self.assets, self.names = root, assets, list(names)
        self.cell = root.whole("tilewidth"), root.whole("tileheight")
        self.offsets = offsets
        self.infinite = root.get("infinite") == "1"
        self.layers = layers_of(root)
        if min(self.cell) < 1 or (not self.infinite and min(root.whole("width"), root.whole("height")) < 1):
            raise UndertileError("the map needs a width, height, tilewidth and tileheight of 1 or more")
        _check(len(self.layers), MOST_LAYERS, "layers")

    @classmethod
    def of(cls, source: TiledSource) -> Map:
        root = unpacked(source.map)
        if len(root.all("tileset")) != len(source.tilesets):
            raise UndertileError(f"{DAMAGED}: its map has other tilesets than it lists")
        # A new cave gets a cave's background and music.
        if properties := source.definitions.get(f"properties {Path(source.like).name}"):
            others = [child for child in root.children if child.tag != "properties"]
            settings = int(bool(others) and others[0].tag == "editorsettings")
            root.children = [*others[:settings], *unpacked(properties).children, *others[settings:]]
        return cls(root, Assets(source), source.tilesets, source.version > 1)

    def layer(self, tag: str, name: str) -> Layer:
        """The layer of this kind and name. If the map lacks it, it is taken from a map that has it."""
        layer = next((layer for layer in self.layers if (layer.node.tag, layer.name) == (tag, name)), None)
        if layer is None:
            layer = self.add(name, self.assets.defined(tag, name))
        return layer

    def add(self, name: str, definition: Any) -> Layer:
        layer = add_layer(self.root, name, validated(Definition, definition, f"{DAMAGED} in the layer {name!r}"))
        named = {id(known.node): known for known in (*self.layers, layer)}
        if id(layer.node) not in (order := [id(other.node) for other in layers_of(self.root)]):
            raise UndertileError(f"{DAMAGED} in the layer {name!r}")
        self.layers = [named[node] for node in order]
        return layer

    def layers_tagged(self, tag: str) -> list[Layer]:
        return [layer for layer in self.layers if layer.node.tag == tag]

    def tiles(self, gids: Iterable[int]) -> list[Tile | None]:
        """The tiles with these numbers, or None for one that is in no tileset."""
        ranges, tiles = self._ranges, []
        for gid in gids:
            place = bisect_right(ranges, gid & NUMBER_MASK, key=lambda pair: pair[0])
            tile = Tile.numbered(gid, ranges[place - 1][1], ranges[place - 1][0]) if place else None
            tiles.append(tile if tile and self.assets.tileset(tile.tileset).has(tile.id) else None)
        return tiles

    @cached_property
    def _ranges(self) -> list[tuple[int, str]]:
        return sorted(zip((node.whole("firstgid", 1) for node in self.root.all("tileset")), self.names, strict=True))

    def shapes(self, tile: Tile) -> tuple[Shape, ...]:
        """What a tile in a layer fills. It stands on the bottom left corner of its cell."""
        tileset, (right, down) = self.assets.tileset(tile.tileset), tile.nudge
        size = self.cell if tileset.node.get("tilerendersize") == "grid" else tileset.size_of(tile.id)
        if size == self.cell and not (right or down or "d" in tile.flips) and tileset.fills_its_frame(tile.id):
            return ()
        return in_cells(shifted(tile_shapes(tileset, tile, size), right, down + self.cell[1]), self.cell, self.cell)

    def shift(self, layer: Layer) -> tuple[int, int]:
        """The whole cells in a layer's offset."""
        right, down = (math.floor(pixels / cell + 0.5) for pixels, cell in zip(layer.offset, self.cell, strict=True))
        return (right, down) if self.offsets else (0, 0)

    def nudge(self, layer: Layer) -> tuple[float, float]:
        """The pixels that are left of its offset."""
        right, down = (round(a - b * c, 6) for a, b, c in zip(layer.offset, self.shift(layer), self.cell, strict=True))
        return (right, down) if self.offsets else (0, 0)

    @cached_property
    def objects(self) -> list[tuple[Node, LevelObject]]:
        """In the file's order, and placed from the map's origin."""
        _check(len(nodes := self.object_nodes()), MOST_OBJECTS, "objects")
        return list(zip(nodes, level_objects(self.layers_tagged("objectgroup"), self.assets, self.cell), strict=True))

    def object_nodes(self) -> list[Node]:
        return [node for layer in self.layers_tagged("objectgroup") for node in layer.node.all("object")]

    @cached_property
    def bounds(self) -> Box:
        """The cells that the level covers.

        An infinite map ends where its tiles and objects do. A finite one is as wide as it says, from where its least
        offset layer of tiles or objects begins, and also has the rows into which other layers' tiles are moved.
        """
        drawn = []
        shifts = [self.shift(layer) for layer in self.layers_tagged("objectgroup") if layer.node.find("object")]
        for layer in self.layers_tagged("layer"):
            if boxes := self.filled(layer):
                drawn += boxes
                shifts.append(self.shift(layer))
        if self.infinite:
            drawn += [(o.x, o.y, o.x + max(o.width, 1e-3), o.y + o.height) for _, o in self.objects]
        else:
            x, y = (min(axis, key=abs) for axis in zip(*shifts or [(0, 0)], strict=True))
            right, bottom = x + self.root.whole("width"), y + self.root.whole("height")
            drawn = [(x, y, right, bottom), *((x, box[1], right, box[3]) for box in drawn)]
        lefts, tops, rights, bottoms = zip(*drawn or [(0, 0, 1, 1)], strict=True)
        left, top = math.floor(min(lefts)), math.floor(min(tops))
        width, height = math.ceil(max(rights)) - left, max(math.ceil(max(bottoms)) - top, 1)
        _check(width * height * max(len(self.layers_tagged("layer")), 1), MOST_CELLS, "cells in its layers")
        return left, top, width, height

    def corner(self, height: int) -> tuple[int, int]:
        """The top left cell of a level of this height. An infinite map keeps its floor."""
        left, top, _, own = self.bounds
        return (left, top + own - height) if self.infinite else (left, top)

    def filled(self, layer: Layer) -> list[tuple[float, float, float, float]]:
        """The left, top, right and bottom of the tiles in each of a layer's blocks, where its offset takes them."""
        (right, down), edges = self.shift(layer), list[tuple[float, float, float, float]]()
        for gids, (x, y, _, _) in self._blocks.get(layer.name, ()):
            if not self.infinite:
                gids = gids[: max(self.root.whole("height") - y, 0), : max(self.root.whole("width") - x, 0)]
            if gids.any():
                xs, ys = np.flatnonzero(gids.any(axis=0)) + x + right, np.flatnonzero(gids.any(axis=1)) + y + down
                edges.append((int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1))
        return edges

    def gids(self, layer: Layer, box: Box) -> Gids:
        """The numbers that a tile layer shows in these cells."""
        grid, (right, down) = np.zeros((box[3], box[2]), np.uint32), self.shift(layer)
        for gids, (x, y, _, _) in self._blocks.get(layer.name, ()):
            paste(grid, gids, x + right - box[0], y + down - box[1])
        return grid

    @cached_property
    def _blocks(self) -> dict[str, list[tuple[Gids, Box]]]:
        found: dict[str, list[tuple[Gids, Box]]] = {}
        cells, whole = 0, (0, 0, self.root.whole("width"), self.root.whole("height"))
        for layer in self.layers_tagged("layer"):
            with about(f"layer {layer.name!r}"):
                blocks = layer_data.blocks(layer.node, None if self.infinite else whole)
                cells += sum(box[2] * box[3] for _, box in blocks)
                _check(cells, MOST_CELLS, "cells in its layers")
                data = layer.node.find("data") or Node("data")
                found[layer.name] = [(layer_data.decoded(data, block, box), box) for block, box in blocks]
        return found


def _check(count: int, most: int, what: str) -> None:
    if count > most:
        raise UndertileError(f"the map has {count:,} {what}, and the limit is {most:,}")

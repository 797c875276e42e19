"""A Tiled map as a level."""

from pathlib import Path
from typing import Any

import numpy as np

from undertile.errors import UndertileError, about
from undertile.formats.tiled.assets import Assets
from undertile.formats.tiled.documents import absolute, load, paths_in, stamp
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.shapes import in_cells, shifted, tile_shapes
from undertile.formats.tiled.tilesets import Tile, Tileset, external
from undertile.formats.tiled.tree import Node
from undertile.levels.level import NOTHING, TEXT_LAYER, Level, Shape, moved


def read(path: Path) -> list[Level]:
    root = load(path, "map")
    with about(path):
        if (orientation := root.get("orientation", "orthogonal")) != "orthogonal":
            kind = "staggered isometric" if orientation == "staggered" else orientation
            raise UndertileError(f"this map is {kind}, and only orthogonal maps can be read as columns")
        map, identities = _detached(root, path.parent.resolve())
        left, top, width, height = map.bounds
        grids = {layer.name: map.gids(layer) for layer in map.layers_tagged("layer")}
        grids = grids or {TEXT_LAYER: np.zeros((height, width), np.uint32)}
        gids = np.union1d(np.array(list(grids.values())), np.zeros(1, np.uint32))
        tiles = [
            map.assets.tileset(tile.tileset).name_of(tile, map.assets.classes) for tile in map.tiles(gids[1:].tolist())
        ]
        objects = tuple(moved(item, -left, -top) for _, item in map.objects)
    map.assets.definitions[f"properties {path.name}"] = Node("map", children=root.all("properties")).packed()
    source = {
        "format": "tiled",
        "name": path.name,
        "map": root.packed(),
        "tilesets": map.names,
        "files": map.assets.files,
        "definitions": map.assets.definitions,
        "identities": identities,
    }
    # A map may list one tileset twice, so that two numbers are one tile.
    places = {tile: place for place, tile in enumerate(dict.fromkeys([NOTHING, *tiles]))}
    numbers = np.array([places[tile] for tile in (NOTHING, *tiles)], np.int32)
    cells = numbers[np.searchsorted(gids, np.array(list(grids.values())))]
    palette = tuple(places)
    used = (
        (layer, palette[tile]) for layer, grid in zip(grids, cells, strict=True) for tile in np.unique(grid) if tile
    )
    shapes = {(layer, tile): found for layer, tile in used if (found := _shapes(map, Tile.named(tile)))}
    return [Level(palette, cells, tuple(grids), objects, path.name, source, shapes)]


def _shapes(map: Map, tile: Tile) -> tuple[Shape, ...]:
    """A tile stands on the bottom left corner of its cell."""
    tileset = map.assets.tileset(tile.tileset)
    size = map.cell if tileset.node.get("tilerendersize") == "grid" else tileset.size_of(tile.id)
    return in_cells(shifted(tile_shapes(tileset, tile, size), 0, map.cell[1]), map.cell, map.cell)


def _detached(root: Node, folder: Path) -> tuple[Map, dict[str, str]]:
    """The map with keys for its paths and names for its objects' tiles, and the fingerprints of what it names."""
    files: dict[str, str] = {}
    definitions: dict[str, Any] = {}
    identities = {"the size of a cell": f"{root.get('tilewidth')} by {root.get('tileheight')}"}

    def key(path: Path, owner: str = "") -> str:
        """The end of a path is the same from any map, and wherever the game's folder is."""
        short, whole = owner + "/".join(path.parts[-2:]), path.as_posix()
        found = short if files.setdefault(short, whole) == whole else whole
        files[found] = whole
        return found

    names = []
    for node in root.all("tileset"):
        inline = not node.get("source")
        tileset = (
            Tileset(node, lambda to: absolute(to, folder)) if inline else external(absolute(node.get("source"), folder))
        )
        name, mark = tileset.name, tileset.fingerprint
        if identities.setdefault(f"the tileset named {name!r}", mark) != mark:
            name = f"{name} ({mark})".replace("|", "/")
        for file in tileset.files:
            key(file, f"{name}: ")
        for holder, attribute in paths_in(node):
            holder.attributes[attribute] = key(absolute(holder.get(attribute), folder), f"{name}: ")
        definitions.setdefault(f"tileset {name}", node.packed())
        names.append(name)
    for holder, attribute in paths_in(Node("map", children=[node for node in root.children if node.tag != "tileset"])):
        file = absolute(holder.get(attribute), folder)
        holder.attributes[attribute] = key(file)
        if holder.tag != "export" and (size := stamp(file)[0]):
            identities[f"the file {key(file)}"] = f"{size:,} bytes"

    map = Map(root, Assets(files, definitions), names)
    definitions |= {f"{layer.node.tag} {layer.name}": layer.definition() for layer in map.layers}
    for layer in map.layers_tagged("objectgroup"):
        with about(f"layer {layer.name!r}"):
            tiled = [node for node in layer.node.all("object") if node.get("gid")]
            for node, tile in zip(tiled, map.tiles(node.whole("gid") for node in tiled), strict=True):
                node.attributes["gid"] = str(tile)
    return map, identities

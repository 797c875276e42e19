"""A level as a Tiled map: a copy of the map that it came from, in which only what differs is replaced."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from undertile.errors import NotCarriedWarning, UndertileError, about
from undertile.formats.tiled import json_syntax, layer_data, xml_syntax
from undertile.formats.tiled.documents import SUFFIXES, is_json, paths_in, relative
from undertile.formats.tiled.layers import KINDS
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.objects import WAY, links_in, placed
from undertile.formats.tiled.properties import class_of
from undertile.formats.tiled.tilesets import Tile
from undertile.formats.tiled.tree import Node, unpacked
from undertile.levels.level import NOTHING, Level, moved

NAMES_A_MAP = re.compile(r"\.tm[xj]\b", re.IGNORECASE)


def encode(level: Level, path: Path) -> dict[Path, bytes]:
    """The path's suffix chooses between TMX and JSON."""
    with about(f"cannot write {path}"):
        if path.suffix.lower() not in SUFFIXES:
            raise UndertileError(f"a Tiled map's name must end in {' or '.join(SUFFIXES)}")
        map = Map.of(level.source)
        left, top, _, height = map.bounds
        corner = (left, top + height - level.height) if map.infinite else (0, 0)
        _fill_objects(map, level, corner)
        _fill_tiles(map, level, corner)
        if Path(level.name).stem != Path(level.source["name"]).stem:
            _forget_export(map.root)
        for node, attribute in paths_in(map.root):
            if file := map.assets.files.get(node.get(attribute)):
                node.attributes[attribute] = relative(file, path.parent.resolve())
        _report_foreign(map.root, is_json(path))
        return {path: (json_syntax if is_json(path) else xml_syntax).dump(map.root)}


def encode_all(levels: Sequence[Level], folder: Path) -> dict[Path, bytes]:
    paths = [folder / (level.name + Path(level.source["name"]).suffix) for level in levels]
    return {path: encode(level, path)[path] for level, path in zip(levels, paths, strict=True)}


def chunk(level: Level) -> dict[str, Any]:
    """Each layer's rows of tiles, and the objects as Tiled's JSON has them. Tiles go by name, not by number."""
    map = Map.of(level.source)
    tiles = np.array([tile and str(Tile.named(tile)) for tile in level.tiles], object)
    objects = []
    for item in level.objects:
        node = placed(item, map.layer("objectgroup", item.layer), map.assets, map.cell, (0, 0))
        _clear_links(node, set())
        for holder, attribute in paths_in(node):
            holder.attributes[attribute] = map.assets.locate(holder.get(attribute)).as_posix()
        tile = {"tile": node.attributes.pop("gid")} if node.get("gid") else {}
        objects.append({"layer": item.layer, **tile, **json_syntax.to_json(node)})
    return {"layers": dict(zip(level.layers, tiles[level.cells].tolist(), strict=True)), "objects": objects}


def _fill_objects(map: Map, level: Level, corner: tuple[int, int]) -> None:
    """Objects that are still there keep their elements, ids and order. New ones follow them."""
    originals = {item.key: (node, item) for node, item in map.objects}
    next_id = max([map.root.whole("nextobjectid", 1), *(node.whole("id") + 1 for node, _ in map.objects)])
    kept: set[int] = set()
    new: defaultdict[str, list[Node]] = defaultdict(list)
    for item in level.objects:
        node, original = originals.get(item.key, (None, None))
        if node and id(node) not in kept and moved(item, *corner) == original:
            kept.add(id(node))
            continue
        node = placed(item, map.layer("objectgroup", item.layer), map.assets, map.cell, corner)
        # Tiled 1.9 alone says "class".
        names = {"type": "class"} if map.root.get("version") == "1.9" else {}
        node.attributes = {"id": str(next_id)} | {names.get(key, key): text for key, text in node.attributes.items()}
        next_id += 1
        new[item.layer].append(node)
        _report_map_names(node, item.layer)
    for layer in map.layers_tagged("objectgroup"):
        staying = [child for child in layer.node.children if child.tag != "object" or id(child) in kept]
        layer.node.children = staying + new[layer.name]
    if any(new.values()):
        map.root.set(nextobjectid=next_id)
    gone = {node.get("id") for node, _ in map.objects if id(node) not in kept}
    unchanged = {link.get("value") for link in links_in(unpacked(level.source["map"]))} - gone
    _clear_links(Node("map", children=[node for node in map.root.children if node.tag != "tileset"]), unchanged)


def _clear_links(root: Node, valid: set[str]) -> None:
    for link in links_in(root):
        link.attributes.pop(WAY, None)
        if link.get("value") not in valid:
            link.attributes["value"] = "0"
            _report(
                f"the property {link.get('name')!r} linked to an object that was not carried over, and is now unset"
            )


def _report_map_names(node: Node, layer: str) -> None:
    for name, item in node.properties().items():
        if NAMES_A_MAP.search(item.get("value")):
            _report(
                f"the property {name!r} of {class_of(node) or layer!r} objects still names an approved map: check it"
            )


def _fill_tiles(map: Map, level: Level, corner: tuple[int, int]) -> None:
    used = {place: Tile.named(level.tiles[place]) for place in np.unique(level.cells) if level.tiles[place] != NOTHING}
    objects = [node for layer in map.layers_tagged("objectgroup") for node in layer.node.all("object")]
    tiled = [(node, Tile.named(node.get("gid"))) for node in objects if node.get("gid")]
    firsts = _first_gids(map, [*used.values(), *(tile for _, tile in tiled)])
    for node, tile in tiled:
        node.set(gid=tile.gid(firsts[tile.tileset]))
    numbers = np.zeros(len(level.tiles), np.uint32)
    numbers[list(used)] = [tile.gid(firsts[tile.tileset]) for tile in used.values()]

    grids = dict(zip(level.layers, numbers[level.cells], strict=True))
    before = {layer.name: map.gids(layer) for layer in map.layers_tagged("layer")}
    for name in dict.fromkeys([*before, *(name for name, gids in grids.items() if gids.any())]):
        gids = grids.get(name, np.zeros((level.height, level.width), np.uint32))
        if name not in before or not np.array_equal(gids, before[name]):
            layer_data.fill(map.layer("layer", name).node, gids, *corner, _chunk_size(map))
    if (level.width, level.height) != map.bounds[2:]:
        map.root.set(width=level.width, height=level.height)


def _chunk_size(map: Map) -> tuple[int, int] | None:
    size = next((size for node in map.root.all("editorsettings") for size in node.all("chunksize")), Node("chunksize"))
    width, height = (min(max(size.whole(side, 16), 1), 1024) for side in ("width", "height"))
    return (width, height) if map.infinite else None


def _first_gids(map: Map, tiles: Sequence[Tile]) -> dict[str, int]:
    """Add the tilesets that the map lacks. Those that it has keep their numbers, unless one has outgrown them."""
    highest: dict[str, int] = {}
    for tile in tiles:
        if not map.assets.tileset(tile.tileset).has(tile.id):
            raise UndertileError(f"tileset {tile.tileset!r} no longer has tile {tile.id}: fit the model again")
        highest[tile.tileset] = max(highest.get(tile.tileset, 0), tile.id)
    entries = sorted(zip(map.root.all("tileset"), map.names, strict=True), key=lambda pair: pair[0].whole("firstgid"))
    firsts: dict[str, int] = {}
    needed = free = 1
    for node, name in entries:
        if (first := node.whole("firstgid", 1)) < needed:
            node.set(firstgid=(first := free))
        firsts.setdefault(name, first)
        needed, free = first + highest.get(name, -1) + 1, first + max(map.assets.tileset(name).count, 1)
    for name in [name for name in highest if name not in firsts]:
        node = unpacked(map.assets.defined("tileset", name))
        node.set(firstgid=free)
        firsts[name], free = free, free + map.assets.tileset(name).count
        children = map.root.children
        children.insert(next((i for i, child in enumerate(children) if child.tag in KINDS), len(children)), node)
    return firsts


def _forget_export(root: Node) -> None:
    for settings in root.all("editorsettings"):
        if export := settings.find("export"):
            settings.children.remove(export)
            _report("new maps have no export target, since exporting them would overwrite an approved map's export")


def _report_foreign(root: Node, to_json: bool) -> None:
    """Where TMX and JSON maps are mixed, what undertile does not understand cannot cross between them."""
    lost = set()
    for node in root.walk():
        if to_json:
            lost |= json_syntax.unknown_children(node)
        else:
            lost |= json_syntax.drop_extra(node)
    if lost:
        _report(f"these parts were left out in changing between TMX and JSON: {', '.join(sorted(lost))}")


def _report(message: str) -> None:
    warnings.warn(NotCarriedWarning(message), stacklevel=1)

"""A level as a Tiled map: a copy of the map that it came from, in which only what differs is replaced."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from undertile.errors import NotCarriedWarning, UndertileError, about
from undertile.formats.paths import relative
from undertile.formats.tiled import json_syntax, xml_syntax
from undertile.formats.tiled.assets import PROJECT_FILE, Assets
from undertile.formats.tiled.changes import change
from undertile.formats.tiled.documents import SUFFIXES, is_json, paths_in
from undertile.formats.tiled.filling import fill_tiles
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.objects import BROKEN_LINK, WAY, links_in, place_of, placed
from undertile.formats.tiled.projects import name_project, project_of
from undertile.formats.tiled.properties import class_of
from undertile.formats.tiled.source import TiledSource
from undertile.formats.tiled.tilesets import Tile
from undertile.formats.tiled.tree import Node, unpacked
from undertile.levels.level import Level, LevelObject, moved

NAMES_A_MAP = re.compile(r"\.tm[xj]\b", re.IGNORECASE)


def encode(level: Level, path: Path) -> dict[Path, bytes]:
    """The path's suffix chooses between TMX and JSON."""
    with about(f"cannot write {path}"):
        if path.suffix.lower() not in SUFFIXES:
            raise UndertileError(f"a Tiled map's name must end in {' or '.join(SUFFIXES)}")
        source: TiledSource = level.source
        map = Map.of(source)
        _check_assets(level, map.assets)
        corner = map.corner(level.height)
        _fill_objects(map, level, corner)
        fill_tiles(map, level, corner)
        if Path(level.name).stem != Path(source.name).stem:
            _forget_export(map.root)
        _set_paths(map, path.parent)
        _report_foreign(map.root, is_json(path))
        content = (json_syntax if is_json(path) else xml_syntax).dump(map.root)
        return {path: content.replace(b"\n", source.newline.encode())}


def _set_paths(map: Map, folder: Path) -> None:
    """Replace keys by paths from a folder. A map that would not find its project from there names it."""
    from_here = cache(lambda file: relative(file, folder))
    for node, attribute in paths_in(map.root):
        if file := map.assets.files.get(node.get(attribute)):
            node.attributes[attribute] = from_here(file)
    if map.assets.classes and (project := map.assets.locate(PROJECT_FILE)).is_file():
        found = project_of(map.root, folder)
        if not found or not found.samefile(project):
            name_project(map.root, from_here(project.as_posix()))


def _check_assets(level: Level, assets: Assets) -> None:
    """A model's levels are written only while its tilesets are there, and mean what they did."""
    source: TiledSource = level.source
    if not source.learned:
        return
    for name in sorted({*source.tilesets, *(Tile.named(tile).tileset for tile in level.tiles if tile)}):
        tileset = assets.tileset(name)
        had_image = not source.identities.get(f"the tileset named {name!r}", "").endswith(" of 0 bytes")
        if had_image and tileset.sheet and tileset.sheet.get("source") in source.files:
            source.need(tileset.sheet.get("source"), "tileset's image")
    if difference := change([level]):
        raise UndertileError(difference)


def encode_all(levels: Sequence[Level], folder: Path) -> dict[Path, bytes]:
    paths = [folder / (level.name + Path(level.source.name).suffix) for level in levels]
    return {path: encode(level, path)[path] for level, path in zip(levels, paths, strict=True)}


def chunk(level: Level) -> dict[str, Any]:
    """Each layer's rows of tiles, and the objects as Tiled's JSON has them. Tiles go by name, not by number."""
    map = Map.of(level.source)
    _check_assets(level, map.assets)
    tiles = np.array(_on_grid(level.tiles), object)
    objects = []
    for item in level.objects:
        node = placed(item, map.layer("objectgroup", item.layer), map.assets, map.cell, (0, 0))
        _clear_links(node, {BROKEN_LINK})
        for holder, attribute in paths_in(node):
            holder.attributes[attribute] = map.assets.spelling(holder.get(attribute))
        tile = {"tile": node.attributes.pop("gid")} if node.get("gid") else {}
        objects.append({"layer": item.layer, **tile, **json_syntax.in_form_of(map.root, node)})
    return {"layers": dict(zip(level.layers, tiles[level.cells].tolist(), strict=True)), "objects": objects}


@lru_cache(maxsize=8)
def _on_grid(tiles: tuple[str, ...]) -> tuple[str, ...]:
    """Names without labels or offsets. All of a stream's chunks have the same ones."""
    return tuple(tile and str(Tile(*Tile.named(tile)[:3])) for tile in tiles)


def _fill_objects(map: Map, level: Level, corner: tuple[int, int]) -> None:
    """Objects that are still there keep their elements, ids and order. New ones follow them."""
    nodes = map.object_nodes()
    originals = {} if level.source.like else {item.key: (node, item) for node, item in map.objects}
    next_id = max([map.root.whole("nextobjectid", 1), *(node.whole("id") + 1 for node in nodes)])
    kept: set[int] = set()
    new: defaultdict[str, list[Node]] = defaultdict(list)
    written = []
    for item in level.objects:
        node, original = originals.get(item.key, (None, None))
        if node and id(node) not in kept and moved(item, *corner) == original:
            kept.add(id(node))
        else:
            node = placed(item, map.layer("objectgroup", item.layer), map.assets, map.cell, corner)
            # Tiled 1.9 alone says "class".
            names = {"type": "class"} if map.root.get("version") == "1.9" else {}
            node.attributes = {"id": str(next_id)} | {names.get(k, k): text for k, text in node.attributes.items()}
            next_id += 1
            new[item.layer].append(node)
            _report_map_names(node, item.layer)
        written.append((item, node))
    for layer in map.layers_tagged("objectgroup"):
        staying = [child for child in layer.node.children if child.tag != "object" or id(child) in kept]
        layer.node.children = staying + new[layer.name]
    if any(new.values()):
        map.root.set(nextobjectid=next_id)
    _join_links(written)
    gone = {BROKEN_LINK, *(node.get("id") for node in nodes if id(node) not in kept)}
    _clear_links(Node("map", children=[node for node in map.root.children if node.tag != "tileset"]), gone)


def _join_links(written: Sequence[tuple[LevelObject, Node]]) -> None:
    """A link holds if its target came along, at the same distance."""
    ids = {node.get("id") for _, node in written}
    linking = [(item, node) for item, node in written if WAY in item.data]
    places = {place_of(item): node.get("id") for item, node in written} if linking else {}
    for item, node in linking:
        for link, held in zip(links_in(node), links_in(unpacked(item.data)), strict=False):
            if link.get("value") not in ids and held.get(WAY):
                link.attributes["value"] = places.get(place_of(item, held.get(WAY)), BROKEN_LINK)


def _clear_links(root: Node, gone: set[str]) -> None:
    for holder in root.walk():
        for link in links_in(holder) if holder.tag == "property" else ():
            link.attributes.pop(WAY, None)
            if link.get("value") in gone:
                link.attributes["value"] = "0"
                name = holder.get("name")
                _report(f"the property {name!r} linked to an object that was not carried over, and is now unset")


def _report_map_names(node: Node, layer: str) -> None:
    for name, item in node.properties().items():
        if NAMES_A_MAP.search(item.get("value")):
            _report(
                f"the property {name!r} of {class_of(node) or layer!r} objects still names an approved map: check it"
            )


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

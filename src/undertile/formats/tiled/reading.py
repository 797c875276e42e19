"""A Tiled map as a level."""

import warnings
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undertile.errors import NotCarriedWarning, UndertileError, about
from undertile.formats.files import read_text
from undertile.formats.paths import absolute
from undertile.formats.source import VERSION, FileSource, newline_of
from undertile.formats.tiled.assets import PROJECT_FILE, TYPES_FILE, Assets
from undertile.formats.tiled.changes import note_shapes
from undertile.formats.tiled.documents import LARGEST_FILE, parse, paths_in, size_and_time
from undertile.formats.tiled.layers import Layer
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.projects import classes_of, project_of, types_file
from undertile.formats.tiled.properties import values_in
from undertile.formats.tiled.source import TiledSource
from undertile.formats.tiled.tilesets import NUMBER_MASK, Tileset, external
from undertile.formats.tiled.tree import Node
from undertile.levels.level import NOTHING, TEXT_LAYER, Level, Shape, moved


def read(path: Path) -> list[Level]:
    root = parse(text := read_text(path, LARGEST_FILE), path, "map")
    with about(path):
        if (orientation := root.get("orientation", "orthogonal")) != "orthogonal":
            kind = "staggered isometric" if orientation == "staggered" else orientation
            raise UndertileError(f"this map is {kind}, and only orthogonal maps can be read as columns")
        map, identities = _detached(root, path.parent.absolute())
        _name_objects_tiles(map, path)
        for template in sorted({node.get("template") for node in map.object_nodes()} - {""}):
            note_shapes(map, template)
        left, top, width, height = map.bounds
        palette: dict[str, int] = {NOTHING: 0}
        shapes: dict[tuple[str, str], tuple[Shape, ...]] = {}
        grids = {layer.name: _cells(map, layer, path, palette, shapes) for layer in map.layers_tagged("layer")}
        grids = grids or {TEXT_LAYER: np.zeros((height, width), np.int32)}
        objects = tuple(moved(item, -left, -top) if left or top else item for _, item in map.objects)
    map.assets.definitions[f"properties {path.name}"] = Node("map", children=root.all("properties")).packed()
    source = TiledSource(
        version=VERSION,
        name=path.name,
        map=root.packed(),
        tilesets=map.names,
        files=map.assets.files,
        definitions=map.assets.definitions,
        identities=identities,
        newline=newline_of(text),
    )
    return [Level(tuple(palette), np.array(list(grids.values())), tuple(grids), objects, path.name, source, shapes)]


def _cells(
    map: Map, layer: Layer, path: Path, palette: dict[str, int], shapes: dict[tuple[str, str], tuple[Shape, ...]]
) -> NDArray[np.int32]:
    """A layer's cells as places in the palette. Its tiles are added to that, and to the shapes."""
    grid, nudge = map.gids(layer, map.bounds), map.nudge(layer)
    gids = np.union1d(grid, np.zeros(1, np.uint32))
    numbers, strays = [0], []
    for gid, tile in zip(gids[1:].tolist(), map.tiles(gids[1:].tolist()), strict=True):
        name = NOTHING
        if tile is None:
            strays.append(gid)
        else:
            tile = tile._replace(nudge=nudge)
            name = map.assets.tileset(tile.tileset).name_of(tile, map.assets.classes)
            shapes |= {(layer.name, name): found} if (found := note_shapes(map, tile)) else {}
        numbers.append(palette.setdefault(name, len(palette)))
    if strays:
        (row, column), *others = np.argwhere(np.isin(grid, strays)).tolist()
        more = f", and so are {len(others):,} more of this kind" if others else ""
        place = f"{path}, layer {layer.name!r}, column {column}, row {row}"
        _report_stray(place, int(grid[row, column]), f"the cell is read as empty{more}")
    return np.array(numbers, np.int32)[np.searchsorted(gids, grid)]


def _name_objects_tiles(map: Map, path: Path) -> None:
    for layer in map.layers_tagged("objectgroup"):
        with about(f"layer {layer.name!r}"):
            tiled = [node for node in layer.node.all("object") if node.get("gid")]
            gids = {node.whole("gid") for node in tiled}
            tiles = {gid: tile for gid, tile in zip(gids, map.tiles(gids), strict=True) if tile}
            for gid in sorted(tiles):
                note_shapes(map, tiles[gid])
            for node in tiled:
                if tile := tiles.get(gid := node.whole("gid")):
                    node.attributes["gid"] = str(tile)
                    continue
                if gid:
                    _report_stray(f"{path}, object {node.get('id')}", gid, "the object is read as a rectangle")
                    node.set(y=node.number("y") - node.number("height"))
                del node.attributes["gid"]


def _report_stray(place: str, gid: int, outcome: str) -> None:
    message = f"{place}: tile number {gid & NUMBER_MASK} is in none of the map's tilesets, so {outcome}"
    warnings.warn(NotCarriedWarning(message), stacklevel=1)


def _type_members(root: Node, assets: Assets) -> None:
    """JSON gives the members of a class no types, which paths and links need."""
    for holder in values_in(root, "class"):
        known = assets.classes.get(holder.get("propertytype"), {})
        for name, member in holder.properties().items():
            if name in known:
                member.attributes |= {key: text for key in ("type", "propertytype") if (text := known[name].get(key))}


def _detached(root: Node, folder: Path) -> tuple[Map, dict[str, str]]:
    """The map with keys for its paths, and the fingerprints of what it names."""
    files: dict[str, str] = {}
    definitions: dict[str, Any] = {}
    identities = {"the size of a cell": f"{root.get('tilewidth')} by {root.get('tileheight')}"}

    home = Path.home().parts

    def key(path: Path, owner: str = "") -> str:
        """The end of a path is the same from any map, and wherever the game's folder is. It names no user."""
        parts = ("~", *path.parts[len(home) :]) if path.parts[: len(home)] == home else path.parts
        ends = (owner + "/".join(parts[-count:]) for count in range(2, len(parts) + 2))
        return next(end for end in ends if files.setdefault(end, path.as_posix()) == path.as_posix())

    @cache
    def named(reference: str, is_input: bool) -> str:
        name = key(file := absolute(reference, folder))
        if not PureWindowsPath(reference).root:
            definitions[f"path {name}"] = reference
        if is_input and (size := size_and_time(file)[0]):
            identities[f"the file {name}"] = f"{size:,} bytes"
        return name

    if project := project_of(root, folder):
        files[PROJECT_FILE] = project.as_posix()
        files |= {TYPES_FILE: types.as_posix()} if (types := types_file(project)) else {}
        definitions |= {f"class {name}": members for name, members in classes_of(project).items()}
    _type_members(root, assets := Assets(FileSource(files=files, definitions=definitions)))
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
        holder.attributes[attribute] = named(holder.get(attribute), holder.tag != "export")

    map = Map(root, assets, names)
    definitions |= {f"{layer.node.tag} {layer.name}": layer.definition() for layer in map.layers}
    return map, identities

"""Noticing that tilesets, templates or the project's classes are no longer what a model learned."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from undertile.errors import UndertileError
from undertile.formats.tiled.assets import PROJECT_FILE
from undertile.formats.tiled.documents import size_and_time
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.objects import form_of, labels_of
from undertile.formats.tiled.projects import classes_of
from undertile.formats.tiled.properties import joined, property_labels
from undertile.formats.tiled.shapes import rectangle
from undertile.formats.tiled.source import TiledSource
from undertile.formats.tiled.tilesets import Tile
from undertile.formats.tiled.tree import Node, unpacked
from undertile.formats.tiled.values import own_names
from undertile.levels.level import Level, Shape

DEFINING = (".tsx", ".tsj", ".tx", ".tj", ".json", ".xml", ".tiled-project")


def note_shapes(map: Map, owner: Tile | str) -> tuple[Shape, ...]:
    """What a tile fills, or the template with this key. The map's source keeps a checksum of it."""
    map.assets.definitions[f"shape {owner}"] = _checksum(shapes := _shapes(map, owner))
    return shapes


def change(levels: Sequence[Level]) -> str | None:
    """The first difference between these levels, which have one source, and the files as they are now."""
    with suppress(UndertileError):  # A file that is missing is reported where it is needed.
        for difference in _differences(levels):
            return f"{difference}: fit the model again"
    return None


def _differences(levels: Sequence[Level]) -> Iterator[str]:
    source: TiledSource = levels[0].source
    state = hash(tuple(size_and_time(file) for file in source.files.values() if file.lower().endswith(DEFINING)))
    tiles = {(state, name, "") for level in levels for name in level.tiles if name} - source.checked
    objects = {(state, o.type, o.data) for level in levels for o in level.objects if o.data} - source.checked
    if not tiles and not objects:
        return
    map = Map.of(_with_todays_classes(source))
    assets = map.assets
    for _, name, _ in sorted(tiles):
        tile = Tile.named(name)
        tileset = assets.tileset(tile.tileset)
        now = tileset.name_of(tile, assets.classes)
        if source.version == 1:  # The first release saw only a tile's own properties, and only those with a value.
            own = {key: item for key, item in tileset.tile(tile.id).properties().items() if item.get("value")}
            now = joined(tileset.labels(tile, property_labels(own, {})))
        if set(name.split("|")) != set(now.split("|")):
            yield f"the tile that the model knows as {name!r} is now {now!r}"
        yield from _reshaped(map, tile)
    for _, type, data in sorted(objects) if source.version > 1 else ():
        form = form_of(node := unpacked(data), assets)
        now = joined(labels_of(form, assets.classes)[0])
        # No file decides the object's own properties, which may have been moved or emptied since it was read.
        differing = set(type.split("|")) ^ set(now.split("|"))
        if {label.partition("=")[0] for label in differing} - {"", *own_names(node)}:
            yield f"the object that the model knows as {type!r} is now {now!r}"
        yield from _reshaped(map, form.tile[1]) if form.tile else ()
        yield from _reshaped(map, form.node.get("template"))
    source.checked.update(tiles, objects)


def _reshaped(map: Map, owner: Tile | str) -> Iterator[str]:
    known = map.assets.definitions.get(f"shape {owner}")
    if known is not None and known != _checksum(_shapes(map, owner)):
        yield f"{str(owner)!r} now has another shape"


def _shapes(map: Map, owner: Tile | str) -> tuple[Shape, ...]:
    if isinstance(owner, Tile):
        return map.shapes(owner)
    form = form_of(Node("object", {"template": owner}), map.assets)
    return rectangle(*form.size), *form.shapes


def _checksum(shapes: tuple[Shape, ...]) -> int:
    return zlib.crc32(json.dumps(shapes).encode()) if shapes else 0


def _with_todays_classes(source: TiledSource) -> TiledSource:
    if not (project := Path(source.files.get(PROJECT_FILE, ""))).is_file():
        return source
    others = {key: value for key, value in source.definitions.items() if not key.startswith("class ")}
    return replace(source, definitions=others | {f"class {name}": text for name, text in classes_of(project).items()})

"""Noticing that tilesets, templates or the project's classes are no longer what a model learned."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from undertile.errors import UndertileError
from undertile.formats.tiled.assets import PROJECT_FILE, Assets
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.objects import form_of, labels_of
from undertile.formats.tiled.projects import classes_of
from undertile.formats.tiled.properties import joined, property_labels
from undertile.formats.tiled.tilesets import Tile
from undertile.formats.tiled.tree import unpacked
from undertile.levels.level import NOTHING, Level


def change(levels: Sequence[Level]) -> str | None:
    """The first difference between these levels, which have one source, and the files as they are now."""
    with suppress(UndertileError):  # A file that is missing is reported where it is needed.
        for difference in _differences(levels):
            return f"{difference}: fit the model again"
    return None


def _differences(levels: Sequence[Level]) -> Iterator[str]:
    source = levels[0].source
    map = Map.of(source)
    if (project := map.assets.locate(PROJECT_FILE)).is_file():
        definitions = {key: value for key, value in source.definitions.items() if not key.startswith("class ")}
        definitions |= {f"class {name}": members for name, members in classes_of(project).items()}
        map.assets = Assets(replace(source, definitions=definitions))
    assets, shapes = map.assets, {tile: found for level in levels for (_, tile), found in level.tile_shapes.items()}
    for name in sorted({name for level in levels for name in level.tiles} - {NOTHING}):
        tile = Tile.named(name)
        tileset = assets.tileset(tile.tileset)
        now = tileset.name_of(tile, assets.classes)
        if source.version == 1:  # The first release saw only a tile's own properties, and only those with a value.
            own = {key: item for key, item in tileset.tile(tile.id).properties().items() if item.get("value")}
            now = joined(tileset.labels(tile, property_labels(own, {})))
        if set(name.split("|")) != set(now.split("|")):
            yield f"the tile that the model knows as {name!r} is now {now!r}"
        elif name in shapes and shapes[name] != map.shapes(tile):
            yield f"the tile {name!r} now has another shape"
    for type, data in sorted({(item.type, item.data) for level in levels for item in level.objects if item.data}):
        now = joined(labels_of(form_of(unpacked(data), assets), assets.classes)[0])
        if source.version > 1 and set(type.split("|")) != set(now.split("|")):
            yield f"the object that the model knows as {type!r} is now {now!r}"

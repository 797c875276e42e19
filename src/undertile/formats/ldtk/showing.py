"""A level as a game or the editor gets it: its layers for a stream, and its scene for a picture."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from undertile.errors import about
from undertile.formats.images import read_image
from undertile.formats.ldtk.building import Builder
from undertile.formats.ldtk.definitions import value_names
from undertile.formats.ldtk.offsets import Offsets
from undertile.formats.ldtk.schema import Json
from undertile.formats.ldtk.source import Template, template_of, without_art
from undertile.formats.ldtk.worlds import background_place
from undertile.formats.scene import Scene, Sprite, Stamp, Swatches
from undertile.levels.level import Level

ENTITY_OPACITY = 0.6

Box = tuple[float, float, float, float]
"""Left, top, width and height, in pixels."""


def chunk(level: Level) -> Json:
    data = _built(level, template_of(level))
    return {key: data[key] for key in ("pxWid", "pxHei", "layerInstances")}


def scene(level: Level) -> Scene:
    template = template_of(level)
    data, cell = _built(level, template), template.definitions.cell
    offsets = Offsets(data, template.definitions)
    stamps = [Stamp(sprite, *(pixels / cell for pixels in box)) for sprite, box in _background(data, template)]
    for instance in (instance for instance in reversed(data["layerInstances"]) if instance["visible"]):
        right, down = offsets.pixels(instance)
        for draw in (_values, _tiles, _entities):
            stamps += [
                Stamp(sprite, (x + right) / cell, (y + down) / cell, width / cell, height / cell)
                for sprite, (x, y, width, height) in draw(instance, template)
            ]
    return Scene(stamps, data["__bgColor"])


def swatches(levels: Sequence[Level]) -> Swatches:
    """The art of each painted tile, and the colour of each IntGrid value."""
    found = {}
    for level in levels:
        template = template_of(level)
        for instance in _built(without_art(level), template)["layerInstances"]:
            layer = template.definitions.layers[instance["layerDefUid"]]
            for value in layer["intGridValues"] if layer["__type"] == "IntGrid" else ():
                number = value["value"]
                found[layer["identifier"], number, value_names(layer)[number]] = _plain(value["color"], 1)
            for tile, (sprite, _) in zip(instance["gridTiles"], _tiles(instance, template), strict=False):
                name = (template.definitions.tileset_of(instance) or {})["identifier"]
                found[name, tile["t"], f"{name}:{tile['t']}"] = sprite
    return found


def _built(level: Level, template: Template) -> Json:
    with about(level.label):
        return Builder(template.definitions, "", map(str, count())).new(level, template, 0)


def _background(level: Json, template: Template) -> Iterator[tuple[Sprite, Box]]:
    if not (image := _image(level.get("bgRelPath"), template)) or not image.is_file():
        return
    size = read_image(image).size
    if level["bgPos"] == "Repeat":
        across, down = (
            range(int(level[pivot] * (level[room] - side)) % side - side, level[room], side)
            for pivot, room, side in zip(("bgPivotX", "bgPivotY"), ("pxWid", "pxHei"), size, strict=True)
        )
        yield from ((Sprite(image), (x, y, *size)) for x in across for y in down)
        return
    place = background_place(level, *size)
    (x, y, width, height), (wide, high), (left, top) = place["cropRect"], place["scale"], place["topLeftPx"]
    yield Sprite(image, (int(x), int(y), round(x + width), round(y + height))), (left, top, width * wide, height * high)


def _values(instance: Json, template: Template) -> Iterator[tuple[Sprite, Box]]:
    """An IntGrid layer without art of its own shows its values' colours."""
    layer, grid = template.definitions.layers[instance["layerDefUid"]], instance["__gridSize"]
    if not (instance["autoLayerTiles"] and _image(instance["__tilesetRelPath"], template)):
        sprites = {value["value"]: _plain(value["color"], instance["__opacity"]) for value in layer["intGridValues"]}
        for place, value in enumerate(instance["intGridCsv"]):
            if value in sprites:
                yield (
                    sprites[value],
                    (place % instance["__cWid"] * grid, place // instance["__cWid"] * grid, grid, grid),
                )


def _tiles(instance: Json, template: Template) -> Iterator[tuple[Sprite, Box]]:
    layer, tileset = template.definitions.layers[instance["layerDefUid"]], template.definitions.tileset_of(instance)
    if not tileset or not (image := _image(tileset["relPath"], template)):
        return
    side, sprites = tileset["tileGridSize"], {}
    spare = layer["gridSize"] - side if layer["__type"] == "Tiles" else 0
    right, down = layer["tilePivotX"] * spare, layer["tilePivotY"] * spare
    for tile in instance["gridTiles"] + instance["autoLayerTiles"]:
        if (look := (tile["t"], tile["f"], tile["a"])) not in sprites:
            (x, y), tint = tile["src"], (255, 255, 255, round(255 * tile["a"] * instance["__opacity"]))
            flips = tile["f"] & 1 > 0, tile["f"] & 2 > 0
            sprites[look] = Sprite(image, (x, y, x + side, y + side), flip_x=flips[0], flip_y=flips[1], tint=tint)
        yield sprites[look], (tile["px"][0] + right, tile["px"][1] + down, side, side)


def _entities(instance: Json, template: Template) -> Iterator[tuple[Sprite, Box]]:
    """An entity shows its tile, or else its colour. The editor's built-in icons are in no file."""
    for entity in instance["entityInstances"]:
        kind, width, height = template.definitions.entities[entity["defUid"]], entity["width"], entity["height"]
        tile = entity.get("__tile") or {}
        tileset = template.definitions.tilesets.get(tile.get("tilesetUid", -1), {})
        if (image := _image(tileset.get("relPath"), template)) and image.is_file() and tile["w"] and tile["h"]:
            sprite = Sprite(image, (tile["x"], tile["y"], tile["x"] + tile["w"], tile["y"] + tile["h"]))
            fit = min(width / tile["w"], height / tile["h"])
            scales = {"FitInside": fit, "FullSizeUncropped": 1, "FullSizeCropped": min(fit, 1)}
            if scale := scales.get(kind.get("tileRenderMode", "")):
                width, height = tile["w"] * scale, tile["h"] * scale
        else:
            sprite = _plain(kind["color"], ENTITY_OPACITY / (3 if kind.get("hollow") else 1))
        (x, y), (right, down) = entity["px"], entity["__pivot"]
        yield sprite, (x - right * width, y - down * height, width, height)


def _image(name: str | None, template: Template) -> Path | None:
    return Path(template.files[name]) if name and name in template.files else None


def _plain(colour: str, opacity: float) -> Sprite:
    red, green, blue = bytes.fromhex(colour[1:])
    return Sprite(None, tint=(red, green, blue, round(255 * opacity)))

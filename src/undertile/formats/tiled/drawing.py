"""Where Tiled draws each of a level's tiles, tile objects and images."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from undertile.errors import about
from undertile.formats.scene import Scene, Sprite, Stamp, Swatches
from undertile.formats.tiled.assets import Assets
from undertile.formats.tiled.layers import Layer
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.objects import Form, form_of
from undertile.formats.tiled.tilesets import Tile, Tileset, image_size
from undertile.formats.tiled.tree import Node, unpacked
from undertile.levels.level import NOTHING, Level, LevelObject

Colour = tuple[int, int, int, int]

MOST_REPEATS = 10_000


def scene(level: Level) -> Scene:
    with about(f"cannot draw {level.label}"):
        map = Map.of(level.source)
        form = cache(lambda data: form_of(unpacked(data) if data else Node("object"), map.assets))
        filled = np.array([tile != NOTHING for tile in level.tiles])[level.cells].any(axis=(1, 2))
        grids = {map.layer("layer", level.layers[i]).name: i for i in np.flatnonzero(filled).tolist()}
        objects: defaultdict[str, list[LevelObject]] = defaultdict(list)
        for item in level.objects:
            if form(item.data).tile:
                objects[item.layer].append(item)
        for name in objects:
            map.layer("objectgroup", name)

        stamps: list[Stamp] = []
        for layer in map.layers:
            if any(node.get("visible") == "0" for node in layer.lineage):
                continue
            if layer.node.tag == "imagelayer":
                stamps += _image_stamps(map, layer, level)
            elif layer.node.tag == "objectgroup":
                stamps += _object_stamps(map, layer, objects[layer.name], form)
            elif layer.name in grids:
                stamps += _tile_stamps(map, layer, level, grids[layer.name])
        background = _colour(map.root.get("backgroundcolor"))
        bare = tuple(place for place, item in enumerate(level.objects) if not form(item.data).tile)
    return Scene(stamps, f"#{bytes(background[:3]).hex()}" if background and background[3] else None, bare)


def swatches(levels: Sequence[Level]) -> Swatches:
    """The art of each tile that their layers or their objects use."""
    found = {}
    for level in levels:
        assets = Assets(level.source)
        tiles = [(assets.tileset((tile := Tile.named(name)).tileset), tile) for name in level.tiles if name]
        forms = (form_of(unpacked(data), assets) for data in {item.data for item in level.objects})
        for tileset, tile in [*tiles, *(form.tile for form in forms if form.tile)]:
            key = tile.tileset, tile.id, f"{tile.tileset}:{tile.id}"
            if key not in found and (sprite := _sprite(tileset, tile, (255, 255, 255, 255))):
                found[key] = sprite
    return found


def _tile_stamps(map: Map, layer: Layer, level: Level, number: int) -> Iterator[Stamp]:
    (across, down), cells, tint = map.cell, level.cells[number], _tint(layer)
    stamps: dict[int, Stamp] = {}
    for place in np.unique(cells).tolist():
        tile = Tile.named(level.tiles[place]) if level.tiles[place] != NOTHING else None
        if tile and (sprite := _sprite(tileset := map.assets.tileset(tile.tileset), tile, tint)) and sprite.box:
            width, height = sprite.box[2] - sprite.box[0], sprite.box[3] - sprite.box[1]
            if tileset.node.get("tilerendersize") == "grid":
                width, height = map.cell
            elif sprite.transposed:
                width, height = height, width
            # A tile stands on the bottom left corner of its cell.
            right, lower = tile.nudge if map.offsets else layer.offset
            left, top = right + tileset.offset[0], lower + tileset.offset[1] + down - height
            stamps[place] = Stamp(sprite, left / across, top / down, width / across, height / down)
    ys, xs = np.nonzero(np.isin(cells, list(stamps)))
    order = map.root.get("renderorder")
    order_drawn = np.lexsort((-xs if "left" in order else xs, -ys if "up" in order else ys))
    ys, xs = ys[order_drawn], xs[order_drawn]
    for y, x, place in zip(ys.tolist(), xs.tolist(), cells[ys, xs].tolist(), strict=True):
        stamp = stamps[place]
        yield Stamp(stamp.sprite, x + stamp.x, y + stamp.y, stamp.width, stamp.height)


def _object_stamps(map: Map, layer: Layer, objects: list[LevelObject], form: Callable[[str], Form]) -> Iterator[Stamp]:
    (across, down), tint = map.cell, _tint(layer)
    if layer.node.get("draworder") != "index":
        objects = sorted(objects, key=lambda item: item.y - form(item.data).box[1] / down)
    for item in objects:
        node, tile, (width, height), *_ = form(item.data)
        if tile and node.get("visible") != "0" and (sprite := _sprite(*tile, tint)):
            x = item.x + item.width / 2 + (tile[0].offset[0] - width / 2) / across
            y = item.y + item.height / 2 + (tile[0].offset[1] - height / 2) / down
            yield Stamp(sprite._replace(rotation=node.number("rotation")), x, y, width / across, height / down)


def _image_stamps(map: Map, layer: Layer, level: Level) -> Iterator[Stamp]:
    image = layer.node.find("image")
    if image is None or not image.get("source"):
        return
    sprite = _whole(image, map.assets.locate, _tint(layer))
    corner = map.bounds[:2]
    sizes = [max(pixels, 1) / cell for pixels, cell in zip(image_size(image, map.assets.locate), map.cell, strict=True)]
    places = []
    for axis, (name, extent) in enumerate((("x", level.width), ("y", level.height))):
        first, size = (layer.offset[axis] + layer.node.number(name)) / map.cell[axis] - corner[axis], sizes[axis]
        repeats = range(math.floor(-first / size), math.ceil((extent - first) / size))
        places.append([first + i * size for i in (repeats if layer.node.get(f"repeat{name}") == "1" else [0])])
    if len(places[0]) * len(places[1]) <= MOST_REPEATS:
        yield from (Stamp(sprite, x, y, *sizes) for x in places[0] for y in places[1])


def _sprite(tileset: Tileset, tile: Tile, tint: Colour) -> Sprite | None:
    cutout = tileset.cutout(tile.id)
    if cutout is None or not cutout.image.get("source"):
        return None
    box = cutout.left, cutout.top, cutout.left + cutout.width, cutout.top + cutout.height
    sprite = _whole(cutout.image, tileset.locate, tint)
    return sprite._replace(box=box, transposed="d" in tile.flips, flip_x="h" in tile.flips, flip_y="v" in tile.flips)


def _whole(image: Node, locate: Callable[[str], Path], tint: Colour) -> Sprite:
    transparent = _colour(image.get("trans"))
    return Sprite(locate(image.get("source")), tint=tint, transparent=transparent and transparent[:3])


def _tint(layer: Layer) -> Colour:
    tint = np.full(4, 255.0)
    for node in layer.lineage[1:]:
        tint *= np.array(_colour(node.get("tintcolor")) or 255) / 255
        tint[3] *= min(max(node.number("opacity", 1), 0), 1)
    red, green, blue, alpha = tint.round().astype(int).tolist()
    return red, green, blue, alpha


def _colour(text: str) -> Colour | None:
    """Tiled writes opacity first, if at all."""
    if found := re.fullmatch(r"#?([0-9a-fA-F]{2})?([0-9a-fA-F]{6})", text):
        red, green, blue, alpha = bytes.fromhex(found[2] + (found[1] or "ff"))
        return red, green, blue, alpha
    return None

"""Tiled's objects as a level holds them: a box in cells, and all else as text that is the same in any map."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from undertile.errors import UndertileError
from undertile.formats.paths import absolute
from undertile.formats.tiled.assets import Assets
from undertile.formats.tiled.documents import load, size_and_time
from undertile.formats.tiled.layers import Layer
from undertile.formats.tiled.properties import (
    Classes,
    Properties,
    class_of,
    joined,
    plain_values,
    property_labels,
    values_in,
)
from undertile.formats.tiled.shapes import Pair, in_cells, outline, rectangle, shifted, tile_shapes, turned
from undertile.formats.tiled.tilesets import Tile, Tileset, external
from undertile.formats.tiled.tree import Node, number, spelt, unpacked
from undertile.levels.level import LevelObject, Shape

SHAPES = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
DEFAULTS = {"name": "", "type": "", "rotation": "0", "visible": "1", "width": "0", "height": "0"}
INHERITED = "#layer"
"""Holds the properties of the layer that an object came from."""
BROKEN_LINK = "-1"
WAY = "#way"
"""Holds how many cells right and down a link's target is, and its type."""
SLANTED = re.compile("slope|slant|ramp|stair|diagonal", re.IGNORECASE)
"""Rectangles of such a type stand for triangles, which must not be cut or merged."""


class Form(NamedTuple):
    """An object with its template applied. Sizes are in pixels."""

    node: Node
    tile: tuple[Tileset, Tile] | None
    size: tuple[float, float]
    box: tuple[float, float, float, float]
    """Left, top, width and height of its outline, from its own position."""
    shapes: list[Shape]
    """What it fills, from its own position. If that is plainly its whole box, there are none."""


def form_of(node: Node, assets: Assets) -> Form:
    tile = None
    if node.get("template"):
        path = assets.need(node.get("template"), "template")
        base, tile = _template(path, size_and_time(path))
        own = node.attributes | ({"type": class_of(node)} if class_of(node) else {})
        inherited = [child for child in base.children if child.tag not in SHAPES or not node.find(*SHAPES)]
        node = Node("object", base.attributes | own, [*inherited, *node.children])
    if node.get("gid"):
        named = Tile.named(node.get("gid"))
        tile = assets.tileset(named.tileset), named
    width, height, rotation = node.number("width"), node.number("height"), node.number("rotation")
    if tile:
        width, height = (given or own for given, own in zip((width, height), tile[0].size_of(tile[1].id), strict=True))
        side = tile[0].node.get("objectalignment", "unspecified").replace("unspecified", "bottomleft")
        left = -width * (0 if "left" in side else 1 if "right" in side else 0.5)
        top = -height * (0 if "top" in side else 1 if "bottom" in side else 0.5)
        if not rotation and min(width, height) > 0 and tile[0].fills_its_frame(tile[1].id):
            return Form(node, tile, (width, height), (left, top, width, height), [])
        (frame,) = shifted([rectangle(width, height)], left, top)
        shapes = shifted(tile_shapes(*tile, (width, height)), left, top + height)
    elif not rotation and min(width, height) > 0 and not node.find(*SHAPES):
        return Form(node, None, (width, height), (0, 0, width, height), [])
    elif shape := outline(node):
        frame, shapes = shape if node.find("polygon", "polyline") else rectangle(width, height), [shape]
    else:  # A point that is snapped to the ground belongs to the cell above.
        frame, shapes = Shape(((0, -1), (0, 0))), []
    frame, *shapes = turned([frame, *shapes], rotation)
    xs, ys = zip(*frame.points, strict=True)
    return Form(node, tile, (width, height), (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)), shapes)


def level_objects(layers: Sequence[Layer], assets: Assets, cell: Pair) -> list[LevelObject]:
    """A map's objects, from its own origin. Their keys are their places in the list."""
    objects: list[LevelObject] = []
    by_id = {}
    for layer in layers:
        kinds: dict[tuple[object, ...], tuple[dict[str, Any], Form]] = {}
        right, down = layer.offset
        for node in layer.node.all("object"):
            alike = [pair for pair in node.attributes.items() if pair[0] not in ("id", "x", "y")]
            if (look := (*alike, *map(Node.packed, node.children))) not in kinds:
                form = form_of(node, assets)
                kinds[look] = _unplaced(node, form, layer, assets, cell), form
            fields, form = kinds[look]
            x, y = right + node.number("x") + form.box[0], down + node.number("y") + form.box[1]
            item = LevelObject(x=round(x / cell[0], 9), y=round(y / cell[1], 9), key=str(len(objects)), **fields)
            objects.append(item)
            by_id[node.get("id")] = item
    return [_with_links(item, by_id) if '"type":"object"' in item.data else item for item in objects]


def labels_of(form: Form, classes: Classes) -> tuple[list[str], Properties]:
    """All that game.toml may call an object, and its properties with those of its class and its tile."""
    tile = form.tile[0].tile(form.tile[1].id) if form.tile else Node("tile")
    own = form.node.properties()
    defaults = classes.get(class_of(form.node) or class_of(tile), {}) | tile.properties()
    inherited = property_labels({name: item for name, item in defaults.items() if name not in own}, classes)
    labels = [class_of(form.node), form.node.get("name"), *property_labels(own, classes)]
    return labels + (form.tile[0].labels(form.tile[1], inherited) if form.tile else inherited), defaults | own


def _unplaced(node: Node, form: Form, layer: Layer, assets: Assets, cell: Pair) -> dict[str, Any]:
    """The fields that objects have in common if they differ only in their place."""
    classes, (left, top, width, height) = assets.classes, form.box
    labels, properties = labels_of(form, classes)
    shared = classes.get(class_of(layer.node), {}) | layer.properties
    area = _is_rectangle(node) and min(form.size) > 0 and not SLANTED.search(joined([layer.name, *labels]))
    return {
        "layer": layer.name,
        "type": joined(labels),
        "width": round(width / cell[0], 9),
        "height": round(height / cell[1], 9),
        "data": _portable(node, form, layer, area),
        "area": area,
        "shapes": in_cells(shifted(form.shapes, -left, -top), cell, (width, height)),
        "properties": tuple(plain_values(shared | properties, classes).items()),
    }


def _with_links(item: LevelObject, by_id: dict[str, LevelObject]) -> LevelObject:
    """Ids differ from map to map, so a link is held as the way to its target."""
    node, keys = unpacked(item.data), []
    for link in links_in(node):
        if target := by_id.get(link.get("value")):
            keys.append(target.key)
            link.attributes[WAY] = _way(item, target)
        link.attributes["value"] = BROKEN_LINK
    return replace(item, data=node.packed(), links=tuple(keys))


def _way(item: LevelObject, target: LevelObject) -> str:
    return f"{spelt(target.x - item.x)} {spelt(target.y - item.y)} {target.type}"


def place_of(item: LevelObject, way: str = "") -> tuple[str, str, str]:
    """Where an object stands and what it is, or the same of what this way from it leads to."""
    right, down, type = way.split(" ", 2) if way.count(" ") > 1 else ("0", "0", item.type)
    return (
        f"{round(item.x + number(right, 'a link'), 3) + 0.0}",
        f"{round(item.y + number(down, 'a link'), 3) + 0.0}",
        type,
    )


def _is_rectangle(node: Node) -> bool:
    return not (node.get("gid") or node.get("template") or node.number("rotation") or node.find(*SHAPES))


def _portable(node: Node, form: Form, layer: Layer, area: bool) -> str:
    node = node.copy()
    if node.get("gid") and not node.get("template"):
        node.set(width=form.size[0], height=form.size[1])
    if kind := node.attributes.pop("class", ""):
        node.attributes["type"] = kind
    dropped = ("id", "x", "y", "width", "height") if area else ("id", "x", "y")
    defaults = {} if node.get("template") else DEFAULTS
    node.attributes = {k: v for k, v in sorted(node.attributes.items()) if k not in dropped and v != defaults.get(k)}
    if inherited := layer.properties:
        node.children.append(Node(INHERITED, children=[item.copy() for item in inherited.values()]))
    for item in node.walk():
        if item.tag == "property":
            if item.get("type") == "string":
                del item.attributes["type"]
            item.attributes = dict(sorted(item.attributes.items()))
    return node.packed()


def links_in(root: Node) -> list[Node]:
    """The properties that point to an object."""
    return [link for link in values_in(root, "object") if link.get("value") not in ("", "0")]


def placed(item: LevelObject, layer: Layer, assets: Assets, cell: Pair, corner: tuple[int, int]) -> Node:
    """A level's object as Tiled's, without an id. `corner` is the level's top left cell in the map."""
    node, (across, down), (x, y) = unpacked(item.data) if item.data else _plain(item), cell, layer.offset
    if _is_rectangle(node) and not node.get("width") and item.width:
        node.set(width=item.width * across, height=item.height * down)
    left, top, width, height = form_of(node, assets).box
    growth = max(abs(item.width - width / across), abs(item.height - height / down))
    if growth >= 1 and min(width, height) > 0 and not (item.shapes or node.number("rotation") or node.find(*SHAPES)):
        node.set(width=item.width * across, height=item.height * down)  # It has grown with its level.
        left, top, _, _ = form_of(node, assets).box
    node.set(x=(item.x + corner[0]) * across - x - left, y=(item.y + corner[1]) * down - y - top)
    order = ("template", "name", "type", "gid", "x", "y", "width", "height")
    node.attributes = {name: node.attributes[name] for name in order if name in node.attributes} | node.attributes
    _keep_inherited(node, layer)
    return node


def _plain(item: LevelObject) -> Node:
    """An object that was made in Python."""
    return Node("object", {"type": item.type} if item.type else {})


def _keep_inherited(node: Node, layer: Layer) -> None:
    """Games give an object its layer's properties. Those that its new layer lacks become its own."""
    if inherited := node.find(INHERITED):
        node.children.remove(inherited)
        own, shared = node.properties(), layer.properties
        for item in inherited.children:
            other = shared.get(item.get("name"))
            same = other and (other.get("value"), other.text) == (item.get("value"), item.text)
            if item.get("name") not in own and not same:
                if (properties := node.find("properties")) is None:
                    node.children.insert(0, properties := Node("properties"))
                properties.children.append(item)


@lru_cache(maxsize=1024)
def _template(path: Path, _: object) -> tuple[Node, tuple[Tileset, Tile] | None]:
    root = load(path, "template")
    node, reference = root.find("object"), root.find("tileset")
    if node is None or (node.get("gid") and reference is None):
        raise UndertileError(f"the template {path} lacks its object or its tileset")
    gid = node.whole("gid")
    node.attributes.pop("gid", None)
    if not gid or reference is None:
        return node, None
    tileset = external(absolute(reference.get("source"), path.parent))
    return node, (tileset, Tile.numbered(gid, tileset.name, reference.whole("firstgid", 1)))

"""Tiled's objects as a level holds them: a box in cells, and all else as text that is the same in any map."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from undertile.errors import UndertileError
from undertile.formats.tiled.documents import absolute, load, stamp
from undertile.formats.tiled.layers import Layer
from undertile.formats.tiled.tilesets import Tile, Tileset, class_of, external, joined, property_labels
from undertile.formats.tiled.tree import Node, number, unpacked
from undertile.levels.level import LevelObject

if TYPE_CHECKING:
    from undertile.formats.tiled.maps import Map

SHAPES = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
DEFAULTS = {"name": "", "type": "", "rotation": "0", "visible": "1", "width": "0", "height": "0"}
INHERITED = "#layer"
"""Holds the properties of the layer that an object came from."""
BROKEN_LINK = "-1"
SLANTED = re.compile("slope|slant|ramp|stair|diagonal", re.IGNORECASE)
"""Rectangles of such a type stand for triangles, which must not be cut or merged."""


class Form(NamedTuple):
    """An object with its template applied. Sizes are in pixels."""

    node: Node
    tile: tuple[Tileset, Tile] | None
    size: tuple[float, float]
    box: tuple[float, float, float, float]
    """Left, top, width and height of all that it covers, from its own position."""


def form_of(node: Node, map: Map) -> Form:
    tile = None
    if node.get("template"):
        path = map.locate(node.get("template"))
        base, tile = _template(path, stamp(path))
        node = Node("object", base.attributes | node.attributes, [*base.children, *node.children])
    if node.get("gid"):
        named = Tile.named(node.get("gid"))
        tile = map.tileset(named.tileset), named
    width, height = node.number("width"), node.number("height")
    left = top = 0.0
    if tile:
        cutout = tile[0].cutout(tile[1].id)
        width, height = width or (cutout.width if cutout else 0), height or (cutout.height if cutout else 0)
        side = tile[0].node.get("objectalignment", "unspecified").replace("unspecified", "bottomleft")
        left = -width * (0 if "left" in side else 1 if "right" in side else 0.5)
        top = -height * (0 if "top" in side else 1 if "bottom" in side else 0.5)
    corners = [(left + x, top + y) for x in (0, width) for y in (0, height)]
    if lines := node.all("polygon", "polyline"):
        points = (point.partition(",") for point in lines[-1].get("points").split())
        corners = [(number(x, "a point's x"), number(y, "a point's y")) for x, _, y in points] or corners
    elif not width and not height:  # A point that is snapped to the ground belongs to the cell above.
        corners = [(0, -1), (0, 0)]
    cos, sin = (f(math.radians(node.number("rotation"))) for f in (math.cos, math.sin))
    xs, ys = [x * cos - y * sin for x, y in corners], [x * sin + y * cos for x, y in corners]
    return Form(node, tile, (width, height), (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)))


def level_object(node: Node, layer: Layer, key: str, map: Map) -> LevelObject:
    """Its box is from the map's own origin."""
    form, (across, down), (x, y) = form_of(node, map), map.cell, layer.offset
    x, y = x + node.number("x") + form.box[0], y + node.number("y") + form.box[1]
    box = [round(value, 9) for value in (x / across, y / down, form.box[2] / across, form.box[3] / down)]
    labels = [class_of(form.node), form.node.get("name"), *property_labels(form.node.properties())]
    if form.tile:
        labels += form.tile[0].labels(form.tile[1])
    area = _is_rectangle(node) and min(form.size) > 0 and not SLANTED.search(joined([layer.name, *labels]))
    data = _portable(node, form, layer, area)
    return LevelObject(layer.name, joined(labels), box[0], box[1], box[2], box[3], data, area, key)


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
    for link in links_in(node):
        link.attributes["value"] = BROKEN_LINK
    return node.packed()


def links_in(root: Node) -> list[Node]:
    """The properties that point to an object."""
    found = (node for node in root.walk() if node.tag == "property" and node.get("type") == "object")
    return [link for link in found if link.get("value") not in ("", "0")]


def placed(item: LevelObject, layer: Layer, map: Map, corner: tuple[int, int]) -> Node:
    """A level's object as Tiled's, without an id. `corner` is the level's top left cell in the map."""
    node, (across, down), (x, y) = unpacked(item.data) if item.data else _plain(item), map.cell, layer.offset
    if _is_rectangle(node) and not node.get("width") and item.width:
        node.set(width=item.width * across, height=item.height * down)
    left, top, _, _ = form_of(node, map).box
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

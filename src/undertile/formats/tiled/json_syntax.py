"""Tiled's JSON, to and from the tree of its XML. What has no known place there rides along in the attribute EXTRA."""

import json
import re
from typing import Any

from undertile.errors import UndertileError
from undertile.formats.tiled import old_json
from undertile.formats.tiled.tree import DEEPEST, Node, number, too_deep

EXTRA = "#json"
OLD = "#old"
"""Marks a document from before Tiled 1.2."""

# fmt: off
NUMBERS = {
    "x", "y", "width", "height", "id", "gid", "firstgid", "tilewidth", "tileheight", "tilecount", "columns", "margin",
    "spacing", "offsetx", "offsety", "opacity", "parallaxx", "parallaxy", "parallaxoriginx", "parallaxoriginy",
    "rotation", "nextlayerid", "nextobjectid", "compressionlevel", "startx", "starty", "pixelsize", "probability",
    "tileid", "duration",
}
FLAGS = {
    "visible", "locked", "infinite", "repeatx", "repeaty", "wrap", "bold", "italic", "underline", "strikeout",
    "kerning",
}
WORDS = {
    "name", "type", "class", "source", "template", "orientation", "renderorder", "draworder", "backgroundcolor",
    "color", "tintcolor", "objectalignment", "tilerendersize", "fillmode", "version", "tiledversion", "propertytype",
    "fontfamily", "halign", "valign", "target", "format", "mode",
}
# fmt: on
LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "imagelayer": "imagelayer", "group": "group"}
LISTS = {"tilesets": "tileset", "tiles": "tile", "objects": "object"}
WRAPPED_LISTS = {"properties": "property", "animation": "frame"}
SINGLES = ("tileoffset", "grid", "editorsettings", "export", "chunksize", "objectgroup", "object", "tileset", "text")
MARKS = ("ellipse", "point", "capsule")
IMAGE = {"image": "source", "imagewidth": "width", "imageheight": "height", "transparentcolor": "trans"}

# Tiled's JSON spells out what its XML leaves to a default, and games' loaders count on that.
_LAYER = {"name": "", "x": 0, "y": 0, "opacity": 1, "visible": True}
DEFAULTS: dict[str, dict[str, Any]] = {
    "map": {"layers": [], "tilesets": []},
    "layer": _LAYER,
    "imagelayer": _LAYER | {"image": ""},
    "objectgroup": _LAYER | {"objects": []},
    "group": _LAYER | {"layers": []},
    "object": {"name": "", "type": "", "width": 0, "height": 0, "rotation": 0, "visible": True},
    "property": {"type": "string"},
    "item": {"type": "string"},
}


def loaded(text: str) -> Any:
    try:
        data = json.loads(text)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise UndertileError(f"its JSON is damaged: {error}") from error
    if _depth(data) > DEEPEST:
        raise too_deep()
    return data


def parse(text: str) -> Node:
    if not isinstance(data := loaded(text), dict):
        return Node("")
    kind = "map" if "layers" in data else "template" if "object" in data else "tileset" if "tilewidth" in data else ""
    old = old_json.upgrade(data)
    root = _node(kind, data)
    root.attributes |= {OLD: "1"} if old else {}
    return root


def dump(root: Node) -> bytes:
    """One key a line, and a layer's numbers on one."""
    text = json.dumps(in_form_of(root, root) | {"type": root.tag}, indent=1, sort_keys=True, ensure_ascii=False)
    text = re.sub(r"\[\n[\d,\s]+\]", lambda numbers: "".join(numbers[0].split()), text)
    return f"{text}\n".encode(errors="backslashreplace")


def in_form_of(root: Node, node: Node) -> dict[str, Any]:
    """A node's JSON, in the old form if this map had it."""
    data = to_json(node)
    if root.get(OLD):
        old_json.downgrade(data)
    return data


def property_of(data: Any, tag: str = "property") -> Node:
    """A property, or an item of a list."""
    if not isinstance(data, dict) or not isinstance(value := data.get("value"), dict | list):
        return _node(tag, data)
    node = _node(tag, {key: data[key] for key in data if key != "value"} | {"type": old_json.type_of(value)})
    if isinstance(value, list):
        node.children = [property_of(item, "item") for item in value]
    elif value:
        members = ({"name": name, "type": old_json.type_of(inner), "value": inner} for name, inner in value.items())
        node.children = [Node("properties", children=list(map(property_of, members)))]
    return node


def _depth(data: Any) -> int:
    depth, holders = -1, list[Any]([[data]])
    while holders:
        contents = [item.values() if isinstance(item, dict) else item for item in holders]
        # Most of a map is long lists of numbers.
        nested = (items for items in contents if not {dict, list}.isdisjoint(map(type, items)))
        depth, holders = depth + 1, [item for items in nested for item in items if isinstance(item, dict | list)]
    return depth


def _node(tag: str, data: Any) -> Node:
    if not isinstance(data, dict):
        raise UndertileError(f"its JSON has {json.dumps(data)[:40]} in place of a {tag}")
    node, rest = Node(tag), dict(data)
    if tag == "layer" and ("data" in rest or "chunks" in rest):
        node.children.append(_data(rest))
    elif tag in ("property", "item") and isinstance(rest.get("value"), str | int | float):
        node.attributes["value"] = value if isinstance(value := rest.pop("value"), str) else json.dumps(value)
    elif tag == "text":
        node.text = str(rest.pop("text", ""))
    if rest.get("image") and isinstance(rest["image"], str):
        node.children.append(Node("image", {IMAGE[key]: str(rest.pop(key)) for key in IMAGE if key in rest}))
    extra = {}
    for key, value in rest.items():
        if key in FLAGS and value in (True, False):
            node.attributes[key] = str(int(value))
        elif (key in WORDS and type(value) is str) or (key in NUMBERS and _is_number(value)):
            node.attributes[key] = str(value).removesuffix(".0" if key in NUMBERS else "")
        elif children := _children(key, value):
            node.children += children
        else:
            extra[key] = value
    if extra:
        node.attributes[EXTRA] = json.dumps(extra, sort_keys=True)
    node.children.sort(key=lambda child: {"editorsettings": 0, "properties": 1, "tileset": 2}.get(child.tag, 3))
    if tag == "map":
        node.attributes.pop("type", None)
    return node


def _is_number(value: Any) -> bool:
    """Tiled also takes one that is in quotes."""
    return type(value) in (int, float) or (type(value) is str and bool(re.fullmatch(r"-?\d+(\.\d+)?", value)))


def _children(key: str, value: Any) -> list[Node]:
    if key in MARKS and value is True:
        return [Node(key)]
    if key in SINGLES and isinstance(value, dict):
        return [_node(key, value)]
    if not value or not isinstance(value, list):
        return []
    if key in LISTS:
        return [_node(LISTS[key], item) for item in value]
    if key == "properties":
        return [Node(key, children=list(map(property_of, value)))]
    if key in WRAPPED_LISTS:
        return [Node(key, children=[_node(WRAPPED_LISTS[key], item) for item in value])]
    if key in ("polygon", "polyline"):
        points = [_node("point", point) for point in value]
        return [Node(key, {"points": " ".join(f"{point.get('x')},{point.get('y')}" for point in points)})]
    return [_layer(item) for item in value] if key == "layers" else []


def _layer(data: Any) -> Node:
    node = _node("layer", data)
    kind = node.attributes.pop("type", "")
    node.tag = next((tag for tag, name in LAYER_TYPES.items() if name == kind), "")
    if not node.tag:
        raise UndertileError(f"layer {node.get('name')!r} is of an unknown type, {kind!r}")
    return node


def _data(layer: dict[str, Any]) -> Node:
    """Take a layer's tiles out of its JSON."""

    def text(data: Any) -> str:
        return data if isinstance(data, str) else re.sub(r"\.0\b", "", json.dumps(data, separators=(",", ":"))[1:-1])

    form = {key: str(layer.pop(key)) for key in ("encoding", "compression") if layer.get(key) not in (None, "", "csv")}
    node = Node("data", {"encoding": "csv"} | form)
    if isinstance(layer.get("chunks"), list):
        for chunk in layer.pop("chunks"):
            data = text(chunk.pop("data", "")) if isinstance(chunk, dict) else ""
            node.children.append(Node("chunk", _node("chunk", chunk).attributes, text=data))
    else:
        node.text = text(layer.pop("data", ""))
    return node


def to_json(node: Node, infinite: bool = False) -> dict[str, Any]:
    data: dict[str, Any] = {} if node.get("template") else dict(DEFAULTS.get(node.tag, {}))
    data |= json.loads(node.get(EXTRA, "{}"))
    for key, text in node.attributes.items():
        if key not in (EXTRA, OLD):
            data[key] = text != "0" if key in FLAGS else _number(text) if key in NUMBERS and text else text
    if node.tag in ("property", "item"):
        return data | {"value": data["value"] if "value" in json.loads(node.get(EXTRA, "{}")) else _value(node)}
    if node.tag in LAYER_TYPES:
        data["type"] = LAYER_TYPES[node.tag]
    if node.tag == "text":
        data["text"] = node.text
    if layers := node.all(*LAYER_TYPES) if node.tag in ("map", "group") else None:
        data["layers"] = [to_json(layer, infinite or node.get("infinite") == "1") for layer in layers]
    for key, tag in LISTS.items():
        if items := node.all(tag):
            data[key] = [to_json(item) for item in items]
    for child in node.children:
        if child.tag not in LISTS.values() and not (layers and child.tag in LAYER_TYPES):
            data |= _keys(child, infinite=infinite or "startx" in data)
    return data


def _keys(child: Node, *, infinite: bool) -> dict[str, Any]:
    """What a child adds to its parent's JSON."""
    tag = child.tag
    if tag in MARKS:
        return {tag: True}
    if tag in SINGLES:
        return {tag: to_json(child)}
    if tag in WRAPPED_LISTS:
        return {tag: [to_json(item) for item in child.all(WRAPPED_LISTS[tag])]}
    if tag in ("polygon", "polyline"):
        points = (point.partition(",") for point in child.get("points").split())
        return {tag: [{"x": _number(x), "y": _number(y)} for x, _, y in points]}
    if tag == "image":
        image = to_json(child) | ({"trans": "#" + child.get("trans").lstrip("#")} if child.get("trans") else {})
        return {key: image[name] for key, name in IMAGE.items() if name in image}
    if tag != "data":
        return {}
    packed = child.get("encoding") == "base64"

    def tiles(node: Node) -> Any:
        gids = node.text.split(",") if child.get("encoding") else [tile.get("gid", "0") for tile in node.all("tile")]
        return node.text.strip() if packed else [int(gid) for gid in gids if gid.strip()]

    form: dict[str, Any] = dict(child.attributes) if packed else {}
    if infinite or child.find("chunk"):
        return form | {"chunks": [_box(chunk) | {"data": tiles(chunk)} for chunk in child.all("chunk")]}
    return form | {"data": tiles(child)}


def _box(chunk: Node) -> dict[str, Any]:
    return to_json(Node(chunk.tag, chunk.attributes))


def _value(property: Node) -> Any:
    kind, text = property.get("type"), property.get("value", property.text)
    if kind == "class":
        return {name: _value(member) for name, member in property.properties().items()}
    if kind == "list":
        return [to_json(item) for item in property.all("item")]
    if kind == "bool":
        return text == "true"
    if kind in ("int", "float", "object"):
        try:
            return json.loads(text or "0")
        except ValueError:
            return text
    return text


def _number(text: str) -> float:
    value = number(text, "a position or size")
    return int(value) if value.is_integer() else value


def unknown_children(node: Node) -> set[str]:
    """The elements in a node that `to_json` leaves out."""
    known = {*LAYER_TYPES, *LISTS.values(), *WRAPPED_LISTS, *WRAPPED_LISTS.values(), *SINGLES, *MARKS}
    return {child.tag for child in node.children} - known - {"polygon", "polyline", "image", "data", "chunk", "item"}


def drop_extra(node: Node) -> set[str]:
    """Take from a node what XML has no place for. Returns the keys that held something."""
    for name in ("startx", "starty", OLD):
        node.attributes.pop(name, None)
    extra = node.attributes.pop(EXTRA, None)
    return {key for key, value in json.loads(extra).items() if value} if extra else set()

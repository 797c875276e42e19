"""Reading and changing the properties that an object or a map has of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from undertile.formats.tiled.objects import INHERITED
from undertile.formats.tiled.tree import Node, unpacked
from undertile.levels.level import LevelObject
from undertile.levels.sources import OBJECT_NAME, Texts


@lru_cache(maxsize=4096)
def texts_in(packed: str) -> Texts:
    """Its text and file properties. What a text object says is its `text`."""
    root, texts = unpacked(packed) if packed else Node("object"), dict[str, list[str]]()
    for name, _, node in _values(root):
        for part in node.all("item") or [node]:
            if part.get("type", "string") in ("string", "file") and (text := part.get("value", part.text)):
                texts.setdefault(name, []).append(text)
    if (shown := root.find("text")) and shown.text:
        texts["text"] = [shown.text]
    return texts


def changed(packed: str, values: Mapping[str, str | None]) -> tuple[str, set[str]]:
    """With these values, or for None without the property, and the names of those that it had."""
    root, found = unpacked(packed), set()
    for name, group, node in list(_values(root)):
        if name in values:
            found.add(name)
            node.text, node.children = "", []
            if (value := values[name]) is None:
                group.children.remove(node)
            elif node.get("type") != "list":
                node.attributes["value"] = value
    if root.get("name") and OBJECT_NAME in values:
        root.attributes["name"] = values[OBJECT_NAME] or ""
    if (shown := root.find("text")) and "text" in values:
        shown.text = values["text"] or ""
    return root.packed(), found


def with_values(item: LevelObject, values: Mapping[str, str]) -> LevelObject:
    data, found = changed(item.data, values) if item.data else ("", set())
    labels = {
        f"{name}={text}": f"{name}={values[name]}".removesuffix("=") for name, text in item.properties if name in found
    }
    if OBJECT_NAME in values and item.data:
        labels[unpacked(item.data).get("name")] = values[OBJECT_NAME]
    return replace(
        item,
        type="|".join(labels.get(label, label) for label in item.type.split("|")),
        data=data,
        properties=tuple((name, values[name] if name in found else text) for name, text in item.properties),
    )


def own_names(holder: Node) -> list[str]:
    return [name for name, _, _ in _values(holder)]


def _values(holder: Node, prefix: str = "") -> Iterator[tuple[str, Node, Node]]:
    """Each property's name, group and node. The members of a class are "outer.inner"."""
    for group in holder.all("properties", INHERITED):
        for node in group.all("property"):
            if node.get("type") == "class":
                yield from _values(node, f"{prefix}{node.get('name')}.")
            else:
                yield prefix + node.get("name"), group, node

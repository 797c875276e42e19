"""Custom properties by Tiled's rules: the nearest one of a name wins, and a class gives the defaults."""

import re
from collections.abc import Iterator, Mapping

from undertile.formats.tiled.tree import Node

WORD = re.compile(r"[\w.-]{1,40}")

Properties = dict[str, Node]
Classes = Mapping[str, Properties]
"""The members of each class that the project defines."""


def class_of(node: Node) -> str:
    return node.get("type") or node.get("class")


def plain_values(properties: Properties, classes: Classes) -> dict[str, str]:
    """Each property's text, without paths and links. A class's members are "outer.inner", and a list has spaces."""
    return {name: text for name, _, text in _leaves(properties, classes, ())}


def property_labels(properties: Properties, classes: Classes) -> list[str]:
    """A true flag or a property without a value by its name, and one whose value is one word as "name=value"."""
    labels = []
    for name, kind, text in _leaves(properties, classes, ()):
        if text == "true" if kind == "bool" else kind == "string" and not text:
            labels.append(name)
        elif kind != "bool" and WORD.fullmatch(text):
            labels.append(f"{name}={text}")
    return labels


def values_in(root: Node, kind: str) -> Iterator[Node]:
    """The properties and list items of one type, such as "file", at any depth."""
    return (node for node in root.walk() if node.tag in ("property", "item") and node.get("type") == kind)


def joined(labels: list[str]) -> str:
    return "|".join(dict.fromkeys(label.replace("|", "/") for label in labels if label))


def _leaves(properties: Properties, classes: Classes, within: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    for name, item in properties.items():
        kind, own = item.get("type", "string"), item.get("propertytype")
        if kind == "class":
            members = (classes.get(own, {}) if own not in within else {}) | item.properties()
            for inner, inner_kind, text in _leaves(members, classes, (*within, own)):
                yield f"{name}.{inner}", inner_kind, text
        elif kind == "list":
            items = {str(place): child for place, child in enumerate(item.all("item"))}
            yield name, kind, " ".join(text for _, _, text in _leaves(items, classes, within))
        elif kind not in ("file", "object"):
            yield name, kind, item.get("value", item.text)

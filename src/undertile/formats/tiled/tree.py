"""A Tiled document, as a tree that keeps whatever it does not understand."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from undertile.errors import UndertileError

DEEPEST = 100
LARGEST_NUMBER = 2**32


@dataclass(slots=True)
class Node:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)
    text: str = ""

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    def number(self, name: str, default: float = 0.0) -> float:
        text = self.attributes.get(name)
        return number(text, f"the {name} of a {self.tag} element") if text else default

    def whole(self, name: str, default: int = 0) -> int:
        return int(self.number(name, default))

    def set(self, **numbers: float) -> None:
        self.attributes |= {name: spelt(value) for name, value in numbers.items()}

    def all(self, *tags: str) -> list[Node]:
        return [child for child in self.children if child.tag in tags]

    def find(self, *tags: str) -> Node | None:
        for child in self.children:
            if child.tag in tags:
                return child
        return None

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children[::-1]

    def copy(self) -> Node:
        return Node(self.tag, dict(self.attributes), [child.copy() for child in self.children], self.text)

    def properties(self) -> dict[str, Node]:
        return {item.get("name"): item for group in self.all("properties") for item in group.all("property")}

    def packed(self) -> str:
        """The tree as text that `unpacked` reads."""
        return _encode(self)


_encode = json.JSONEncoder(
    default=attrgetter("tag", "attributes", "children", "text"), separators=(",", ":"), check_circular=False
).encode


def unpacked(text: str) -> Node:
    def node(tag: str, attributes: dict[str, str], children: list[Any], text: str) -> Node:
        "".join([tag, text, *attributes.values()])  # Only text will join.
        return Node(tag, attributes, [node(*child) for child in children], text)

    try:
        return node(*json.loads(text))
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UndertileError("it is damaged: it holds something that did not come from a Tiled map") from error


def number(text: str, what: str) -> float:
    try:
        if abs(value := float(text)) <= LARGEST_NUMBER:
            return value
    except ValueError:
        pass
    raise UndertileError(f"{what} should be a number within ±{LARGEST_NUMBER:,}, not {text[:40]!r}")


def spelt(value: float) -> str:
    return f"{round(value, 6) + 0.0:.6f}".rstrip("0").removesuffix(".")


def too_deep() -> UndertileError:
    return UndertileError(f"it is nested deeper than the limit of {DEEPEST} levels")

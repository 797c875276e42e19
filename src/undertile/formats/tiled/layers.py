"""A map's layers, by the names that match them across maps."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from undertile.formats.tiled.tree import Node, unpacked

KINDS = ("layer", "objectgroup", "imagelayer", "group")

Definition = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Layer:
    name: str
    """Where a map has two of a kind with one name, a group or a number follows as another label."""
    lineage: tuple[Node, ...]
    """The map, the groups that hold the layer, and the layer."""

    @property
    def node(self) -> Node:
        return self.lineage[-1]

    @cached_property
    def properties(self) -> dict[str, Node]:
        return self.node.properties()

    @property
    def offset(self) -> tuple[float, float]:
        """In pixels, with that of its groups."""
        right = down = 0.0
        for node in self.lineage[1:]:
            right, down = right + node.number("offsetx"), down + node.number("offsety")
        return right, down

    def definition(self) -> Definition:
        """What it takes to add the layer to another map: each step down to it, with the names that come before."""
        steps = []
        for parent, node in zip(self.lineage, self.lineage[1:], strict=False):
            kept = [child for child in node.children if child.tag not in (*KINDS, "object")]
            shell = [Node("data", child.attributes) if child.tag == "data" else child for child in kept]
            earlier = parent.children[: _place(parent, node)]
            before = [other.get("name") for other in earlier if other.tag in KINDS][-8:]
            steps.append((Node(node.tag, node.attributes, shell).packed(), before))
        return steps


def layers_of(root: Node) -> list[Layer]:
    """From back to front, without the groups."""
    lineages = list(_lineages((root,)))
    names = Counter((lineage[-1].tag, lineage[-1].get("name")) for lineage in lineages)
    seen: Counter[tuple[str, str]] = Counter()
    layers = []
    for lineage in lineages:
        tag, name = lineage[-1].tag, lineage[-1].get("name")
        if names[tag, name] > 1:
            name = "|".join(node.get("name") for node in lineage[:0:-1])
        seen[tag, name] += 1
        layers.append(Layer(name if seen[tag, name] == 1 else f"{name}|#{seen[tag, name]}", lineage))
    return layers


def add_layer(root: Node, name: str, definition: Definition) -> Layer:
    """Add another map's layer, in its groups and after the layers that it followed there."""
    lineage = [root]
    for packed, before in definition:
        parent, node = lineage[-1], unpacked(packed)
        groups = parent.all("group") if node.tag == "group" else []
        if group := next((group for group in groups if group.get("name") == node.get("name")), None):
            lineage.append(group)
            continue
        if root.get("nextlayerid") or node.get("id"):
            taken = max((other.whole("id") for other in root.walk() if other.tag in KINDS), default=0)
            node.set(id=max(root.whole("nextlayerid"), taken + 1))
            root.set(nextlayerid=node.whole("id") + 1)
        siblings = parent.all(*KINDS)
        earlier = [other for other in siblings if other.get("name") in before]
        first = _place(parent, siblings[0]) if siblings else len(parent.children)
        parent.children.insert(_place(parent, earlier[-1]) + 1 if earlier else first, node)
        lineage.append(node)
    return Layer(name, tuple(lineage))


def _lineages(lineage: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
    for node in lineage[-1].all(*KINDS):
        yield from _lineages((*lineage, node)) if node.tag == "group" else [(*lineage, node)]


def _place(parent: Node, node: Node) -> int:
    return next(place for place, child in enumerate(parent.children) if child is node)

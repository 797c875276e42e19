"""What Tiled's objects and tiles fill. All is in pixels here, until `in_cells`."""

import math
from collections.abc import Callable, Iterable
from itertools import starmap

from undertile.formats.tiled.tilesets import Tile, Tileset
from undertile.formats.tiled.tree import Node, number
from undertile.levels.level import Shape

Pair = tuple[float, float]

ARC_SIDES = 8
"""The straight sides that stand for a quarter of an ellipse."""


def rectangle(width: float, height: float) -> Shape:
    return Shape(((0, 0), (width, 0), (width, height), (0, height)))


def outline(node: Node) -> Shape | None:
    """An object that is no tile, from its own position and before it is turned. A point has none."""
    width, height = node.number("width"), node.number("height")
    if (lines := node.all("polygon", "polyline")) and (points := lines[-1].get("points").split()):
        pairs = (point.partition(",") for point in points)
        corners = tuple((number(x, "a point's x"), number(y, "a point's y")) for x, _, y in pairs)
        return Shape(corners, lines[-1].tag == "polygon")
    if not width and not height:
        return None
    if node.find("ellipse"):
        return _rounded(width, height, width / 2, height / 2)
    if node.find("capsule"):
        return _rounded(width, height, min(width, height) / 2, min(width, height) / 2)
    return rectangle(width, height)


def tile_shapes(tileset: Tileset, tile: Tile, size: Pair) -> list[Shape]:
    """A tile that is drawn at this size, from its bottom left corner: its collision shapes, or else all of its art."""
    own = tileset.size_of(tile.id)
    scale = size[0] / own[0], size[1] / own[1]
    if tileset.node.get("fillmode") == "preserve-aspect-fit":
        scale = min(scale), min(scale)
    shapes = [
        shifted(turned([shape], node.number("rotation")), node.number("x"), node.number("y"))[0]
        for node in tileset.collision(tile.id)
        if (shape := outline(node))
    ]
    width, height = size[::-1] if "d" in tile.flips else size

    def drawn(x: float, y: float) -> Pair:
        x, y = (x - own[0] / 2) * scale[0], (y - own[1] / 2) * scale[1]
        x, y = (y, x) if "d" in tile.flips else (x, y)
        x, y = -x if "h" in tile.flips else x, -y if "v" in tile.flips else y
        return x + width / 2 + tileset.offset[0] * scale[0], y - height / 2 + tileset.offset[1] * scale[1]

    return _mapped(shapes or [rectangle(*own)], drawn)


def turned(shapes: Iterable[Shape], degrees: float) -> list[Shape]:
    if not degrees:
        return list(shapes)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return _mapped(shapes, lambda x, y: (x * cos - y * sin, x * sin + y * cos))


def shifted(shapes: Iterable[Shape], right: float, down: float) -> list[Shape]:
    return _mapped(shapes, lambda x, y: (x + right, y + down))


def in_cells(shapes: list[Shape], cell: Pair, box: Pair) -> tuple[Shape, ...]:
    """The shapes as a level holds them, which is none if they are just a box of this size in pixels."""
    if not shapes:
        return ()
    *found, whole = _mapped([*shapes, rectangle(*box)], lambda x, y: (round(x / cell[0], 6), round(y / cell[1], 6)))
    is_box = len(found) == 1 and found[0].closed and _sides(found[0]) == _sides(whole)
    return () if is_box else tuple(found)


def _sides(shape: Shape) -> set[frozenset[Pair]]:
    return {frozenset((point, shape.points[place - 1])) for place, point in enumerate(shape.points)}


def _mapped(shapes: Iterable[Shape], move: Callable[[float, float], Pair]) -> list[Shape]:
    return [Shape(tuple(starmap(move, shape.points)), shape.closed) for shape in shapes]


def _rounded(width: float, height: float, across: float, down: float) -> Shape:
    """A box whose corners are quarters of an ellipse with these radii."""
    middles = (width - across, height - down), (across, height - down), (across, down), (width - across, down)
    points = (
        (round(x + across * math.cos(angle), 6), round(y + down * math.sin(angle), 6))
        for quarter, (x, y) in enumerate(middles)
        for angle in (math.pi / 2 * (quarter + step / ARC_SIDES) for step in range(ARC_SIDES + 1))
    )
    return Shape(tuple(dict.fromkeys(points)))

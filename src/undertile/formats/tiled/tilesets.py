"""Tilesets, and the names of their tiles. A name does not depend on the map, as a number does."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from undertile.errors import UndertileError
from undertile.formats.paths import absolute
from undertile.formats.tiled.documents import load, paths_in, size_and_time
from undertile.formats.tiled.properties import Classes, Properties, class_of, joined, property_labels
from undertile.formats.tiled.tree import Node, spelt

FLIPS = {"h": 1 << 31, "v": 1 << 30, "d": 1 << 29, "r": 1 << 28}
"""A tile number's four flags: horizontal, vertical, diagonal, and the turn that only hexagonal maps use."""
NUMBER_MASK = (1 << 28) - 1
PLAIN = Node("tile")
REFERENCE = re.compile(r"([^|]*):(\d+)(?:~([hvdr]+))?(?:@(-?\d+(?:\.\d+)?),(-?\d+(?:\.\d+)?))?(?:\||$)")


class Tile(NamedTuple):
    tileset: str
    id: int
    flips: str = ""
    nudge: tuple[float, float] = (0, 0)
    """The pixels by which its layer's offset takes it off the grid."""

    def __str__(self) -> str:
        nudge = f"@{spelt(self.nudge[0])},{spelt(self.nudge[1])}" if any(self.nudge) else ""
        return f"{self.tileset}:{self.id}" + (f"~{self.flips}" if self.flips else "") + nudge

    @staticmethod
    @lru_cache(maxsize=65536)
    def named(name: str) -> Tile:
        if not (found := REFERENCE.match(name)):
            raise UndertileError(f"{name!r} is not a tile from a Tiled map")
        return Tile(found[1], int(found[2]), found[3] or "", (float(found[4] or 0), float(found[5] or 0)))

    @classmethod
    def numbered(cls, gid: int, tileset: str, first: int) -> Tile:
        return cls(tileset, (gid & NUMBER_MASK) - first, "".join(flip for flip, bit in FLIPS.items() if gid & bit))

    def gid(self, first: int) -> int:
        return first + self.id + sum(FLIPS[flip] for flip in self.flips)


class Cutout(NamedTuple):
    """Where a tile's art is."""

    image: Node
    left: int
    top: int
    width: int
    height: int


class Tileset:
    def __init__(self, node: Node, locate: Callable[[str], Path]) -> None:
        self.node, self.locate = node, locate
        self.name = node.get("name").replace("|", "/")
        self.tiles = {tile.whole("id"): tile for tile in node.all("tile")}
        self.sheet = node.find("image")
        self.size = node.whole("tilewidth"), node.whole("tileheight")
        if self.sheet and (min(self.size) < 1 or min(node.whole("spacing"), node.whole("margin")) < 0):
            raise UndertileError(f"tileset {self.name!r} has no valid tile size, spacing or margin")
        offset = node.find("tileoffset") or Node("tileoffset")
        self.offset = offset.number("x"), offset.number("y")
        self._sizes: dict[int, tuple[int, int]] = {}

    @cached_property
    def files(self) -> list[Path]:
        return [self.locate(node.get(name)) for node, name in paths_in(self.node)]

    @property
    def fingerprint(self) -> str:
        """Tells apart two tilesets of one name."""
        path = self._first_image
        return f"{path.name} of {size_and_time(path)[0]:,} bytes" if path else "no image file"

    @cached_property
    def _first_image(self) -> Path | None:
        image = self.sheet or next((image for tile in self.tiles.values() if (image := tile.find("image"))), None)
        return self.locate(image.get("source")) if image and image.get("source") else None

    @cached_property
    def count(self) -> int:
        """One more than the highest id."""
        columns, rows = self._grid
        return max(columns * rows, self.node.whole("tilecount"), max(self.tiles, default=-1) + 1)

    def has(self, id: int) -> bool:
        return 0 <= id < self.count if self.sheet else id in self.tiles

    def cutout(self, id: int) -> Cutout | None:
        if self.sheet:
            row, column = divmod(id, max(self._grid[0], 1))
            margin, spacing, (width, height) = self.node.whole("margin"), self.node.whole("spacing"), self.size
            left, top = margin + column * (width + spacing), margin + row * (height + spacing)
            return Cutout(self.sheet, left, top, width, height)
        if (tile := self.tiles.get(id)) and (image := tile.find("image")):
            width, height = image_size(image, self.locate)
            return Cutout(
                image, tile.whole("x"), tile.whole("y"), tile.whole("width", width), tile.whole("height", height)
            )
        return None

    def size_of(self, id: int) -> tuple[int, int]:
        if id not in self._sizes:
            cutout = None if self.sheet else self.cutout(id)
            width, height = (cutout.width, cutout.height) if cutout and cutout.width and cutout.height else self.size
            self._sizes[id] = max(width, 1), max(height, 1)
        return self._sizes[id]

    def fills_its_frame(self, id: int) -> bool:
        """Whether a tile fills just the rectangle that it is drawn in, at any size."""
        return not (any(self.offset) or self.collision(id) or self.node.get("fillmode") == "preserve-aspect-fit")

    def tile(self, id: int) -> Node:
        return self.tiles.get(id, PLAIN)

    def collision(self, id: int) -> list[Node]:
        """A tile's objects in the collision editor."""
        return [node for group in self.tile(id).all("objectgroup") for node in group.all("object")]

    def properties(self, id: int, classes: Classes) -> Properties:
        return classes.get(class_of(self.tile(id)), {}) | self.tile(id).properties()

    def labels(self, tile: Tile, properties: list[str]) -> list[str]:
        """All that game.toml may call a tile: its place, its class and the labels of these properties."""
        found = [str(tile), f"{tile.tileset}:{tile.id}", class_of(self.tile(tile.id)), *properties]
        return [*found, "has_collision"] if self.collision(tile.id) else found

    def name_of(self, tile: Tile, classes: Classes) -> str:
        return joined(self.labels(tile, property_labels(self.properties(tile.id, classes), classes)))

    @cached_property
    def _grid(self) -> tuple[int, int]:
        if self.sheet is None:
            return 0, 0
        margin, spacing = self.node.whole("margin"), self.node.whole("spacing")
        sides = zip(image_size(self.sheet, self.locate), self.size, strict=True)
        columns, rows = (max((side - margin + spacing) // (size + spacing), 0) for side, size in sides)
        return columns, rows


def external(path: Path) -> Tileset:
    return _external(path, size_and_time(path))


@lru_cache(maxsize=256)
def _external(path: Path, _: object) -> Tileset:
    return Tileset(load(path, "tileset"), lambda reference: absolute(reference, path.parent))


def image_size(image: Node, locate: Callable[[str], Path]) -> tuple[int, int]:
    """As in Tiled, the image itself decides. Without it, what the tileset remembers does."""
    path = locate(image.get("source"))
    return _image_size(path, size_and_time(path)) or (image.whole("width"), image.whole("height"))


@lru_cache(maxsize=4096)
def _image_size(path: Path, _: object) -> tuple[int, int] | None:
    from PIL import Image

    try:
        with Image.open(path if path.is_file() else "") as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None

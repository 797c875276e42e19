"""How an editor shows a level, as plain data for `pictures` to draw."""

from pathlib import Path
from typing import NamedTuple


class Sprite(NamedTuple):
    """Part of an image, turned in the order of these fields."""

    image: Path | None
    """Without one, the sprite is a plain box of its tint."""
    box: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom, in the image's pixels. By default, all of it."""
    transposed: bool = False
    flip_x: bool = False
    flip_y: bool = False
    rotation: float = 0.0
    """Degrees clockwise about its middle, after it is scaled."""
    tint: tuple[int, int, int, int] = (255, 255, 255, 255)
    """Multiplies red, green, blue and opacity."""
    transparent: tuple[int, ...] | None = None
    """A colour that stands for no colour."""


Swatches = dict[tuple[str, int, str], Sprite]
"""Tiles' art, by their tileset, their number in it and their name in game.toml."""


class Stamp(NamedTuple):
    """A sprite in its place. Sizes are in cells, from the level's top left corner."""

    sprite: Sprite
    x: float
    y: float
    width: float = 1.0
    height: float = 1.0


class Scene(NamedTuple):
    stamps: list[Stamp]
    """From back to front."""
    background: str | None = None
    bare: tuple[int, ...] = ()
    """The places in `Level.objects` of those that have no art. Pictures mark them by their role."""

"""A level from an editor, drawn with its own tilesets."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops

from undertile.errors import UndertileError
from undertile.formats.images import read_image
from undertile.formats.scene import Sprite, Stamp

MOST_PIXELS = 50_000_000
"""Of one sprite, as it is drawn."""


def paste_stamps(image: Image.Image, stamps: list[Stamp], cell: int) -> None:
    sized: dict[tuple[Sprite, int, int], Image.Image] = {}
    for sprite, x, y, width, height in stamps:
        left, top = round(x * cell), round(y * cell)
        size = max(round((x + width) * cell) - left, 1), max(round((y + height) * cell) - top, 1)
        if (picture := sized.get((sprite, *size))) is None:
            picture = sized[sprite, *size] = _picture(sprite, size, _changed(sprite.image))
        corner = left + (size[0] - picture.width) // 2, top + (size[1] - picture.height) // 2
        image.paste(picture, corner, picture)


def _changed(path: Path | None) -> int:
    """A part of each cache key, so that art that is edited meanwhile is read again."""
    try:
        return path.stat().st_mtime_ns if path else 0
    except OSError as error:
        raise UndertileError(f"cannot read the image {path}: {error.strerror}") from error


@lru_cache(maxsize=8192)
def _picture(sprite: Sprite, size: tuple[int, int], changed: int) -> Image.Image:
    if max(size) ** 2 > MOST_PIXELS if sprite.rotation else size[0] * size[1] > MOST_PIXELS:
        raise UndertileError(f"{sprite.image} is stretched to more than the {MOST_PIXELS:,} pixels that can be drawn")
    if sprite.image is None:
        return Image.new("RGBA", size, sprite.tint)
    picture = _sheet(sprite.image, sprite.transparent, changed).crop(sprite.box)
    turns = Image.Transpose.TRANSPOSE, Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM
    for wanted, turn in zip((sprite.transposed, sprite.flip_x, sprite.flip_y), turns, strict=True):
        if wanted:
            picture = picture.transpose(turn)
    picture = picture.resize(size, Image.Resampling.NEAREST if picture.width <= size[0] else Image.Resampling.BOX)
    picture = ImageChops.multiply(picture, Image.new("RGBA", size, sprite.tint))
    return picture.rotate(-sprite.rotation, expand=True)


@lru_cache(maxsize=128)
def _sheet(path: Path, transparent: tuple[int, ...] | None, changed: int) -> Image.Image:
    pixels = np.array(read_image(path))
    if transparent:
        pixels[(pixels[..., :3] == transparent).all(axis=2)] = 0
    return Image.fromarray(pixels)

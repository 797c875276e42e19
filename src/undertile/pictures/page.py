"""Lettering, stacking the parts of a picture into a page, and saving it."""

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath, check_replaceable, write_files
from undertile.pictures.palette import INK, PAPER

MARGIN = 24
SIGNATURE = "drawn by undertile"


@cache
def font(size: int, *, bold: bool = False) -> ImageFont.FreeTypeFont:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)


def line(text: str, *, size: int = 15, colour: str = INK, bold: bool = False) -> Image.Image:
    """One line of text, as a part of a page."""
    text, face = " ".join(text.split()), font(size, bold=bold)
    image = Image.new("RGB", (int(face.getlength(text)) + 2, size * 3 // 2), PAPER)
    ImageDraw.Draw(image).text((0, image.height / 2), text, colour, face, anchor="lm")
    return image


def stack(parts: Sequence[Image.Image], *, gap: int = 0, margin: int = 0) -> Image.Image:
    """The parts from top to bottom."""
    width, height = max(part.width for part in parts), sum(part.height + gap for part in parts) - gap
    page = Image.new("RGB", (width + 2 * margin, height + 2 * margin), PAPER)
    top = margin
    for part in parts:
        page.paste(part, (margin, top))
        top += part.height + gap
    return page


def beside(parts: Sequence[Image.Image], *, gap: int = 0) -> Image.Image:
    """The parts from left to right."""
    flip = Image.Transpose.TRANSPOSE
    return stack([part.transpose(flip) for part in parts], gap=gap).transpose(flip)


def save_picture(picture: Image.Image, path: AnyPath, *, overwrite: bool = False) -> None:
    """Write a PNG. It replaces an earlier picture from undertile; any other file, such as a tileset, only if told."""
    path = Path(path)
    if path.suffix.lower() != ".png":
        raise UndertileError(f"cannot write {path}: a picture's name must end in .png")
    if not overwrite:
        check_replaceable(path, rb"\x89PNG.*" + SIGNATURE.encode(), "picture")
    content, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text("Comment", SIGNATURE)
    picture.save(content, "PNG", pnginfo=notes)
    write_files({path: content.getvalue()}, overwrite=True)

"""A picture of the tiles that some levels use, each over the number or name by which game.toml knows it."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from undertile.errors import UndertileError
from undertile.formats.images import read_image
from undertile.formats.scene import Swatches

NAME = "tile-numbers.png"
ACROSS, SIDE, GAP, LINE = 20, 48, 8, 18
PAPER, BACKING, INK = "white", "#b8c4d0", "black"


def tile_sheet(swatches: Swatches) -> bytes:
    """A PNG with a heading for each tileset."""
    tilesets: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for tileset, id, name in sorted(swatches):
        tilesets[tileset].append((id, name))
    rows = [-(-len(ids) // ACROSS) for ids in tilesets.values()]
    height = GAP + sum(2 * LINE + count * (SIDE + LINE + GAP) for count in rows)
    sheet, top = Image.new("RGB", (GAP + ACROSS * (SIDE + GAP), height), PAPER), GAP
    pen, font, image = ImageDraw.Draw(sheet), ImageFont.load_default(14), cache(_image)
    for (tileset, ids), count in zip(tilesets.items(), rows, strict=True):
        pen.text((GAP, top + GAP), f'{tileset}, as in "{ids[0][1]}"', INK, font)
        top += 2 * LINE
        for place, (id, name) in enumerate(ids):
            x, y = GAP + place % ACROSS * (SIDE + GAP), top + place // ACROSS * (SIDE + LINE + GAP)
            sprite = swatches[tileset, id, name]
            pen.rectangle((x, y, x + SIDE - 1, y + SIDE - 1), BACKING if sprite.image else sprite.tint[:3])
            if sprite.image and (whole := image(sprite.image)) and all((art := whole.crop(sprite.box)).size):
                art = ImageOps.pad(art, (SIDE, SIDE), Image.Resampling.NEAREST)
                sheet.paste(art, (x, y), art)
            pen.text((x + SIDE / 2, y + SIDE + 2), name.rpartition(":")[2][:8], INK, font, anchor="ma")
        top += count * (SIDE + LINE + GAP)
    sheet.save(content := BytesIO(), "PNG")
    return content.getvalue()


def _image(path: Path) -> Image.Image | None:
    """The rules can be written without the art."""
    with suppress(UndertileError):
        return read_image(path)
    return None

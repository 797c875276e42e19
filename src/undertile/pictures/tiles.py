"""A level's own look: its game's art where there is some, and otherwise a plain sign for what each tile does."""

import base64
import io
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from undertile.errors import UndertileError
from undertile.formats.art import Art, art_of
from undertile.formats.level_files import scene_of
from undertile.levels.game import Game, Role, matches
from undertile.levels.level import NOTHING, Level, LevelObject
from undertile.pictures.page import font
from undertile.pictures.palette import BAD, FAINT, GOOD, ink_on, series_colour
from undertile.pictures.scenes import paste_stamps

CELL = 16
"""A cell's side in a picture, in pixels."""

MOST_CELLS = 500_000

SKY = "#e6f0fa"
STONE = "#4a5270"
WOOD = "#8c6239"
FRAMES = ((Role.START | Role.GOAL, GOOD), (Role.DEADLY, BAD), (Role.SOLID, STONE), (Role.ONE_WAY, WOOD))


def draw_level(level: Level, game: Game | None = None) -> Image.Image:
    """The level alone, at 16 pixels a cell. A level from an editor is drawn with its tilesets."""
    if level.width * level.height > MOST_CELLS:
        raise UndertileError(f"{level.label} has more than the {MOST_CELLS:,} cells that a picture can show")
    game = game or Game()
    if scene := scene_of(level):
        image = Image.new("RGB", (level.width * CELL, level.height * CELL), scene.background or SKY)
        paste_stamps(image, scene.stamps, CELL)
        _mark_bare(image, [level.objects[place] for place in scene.bare], game)
        return image
    art = art_of(game)
    empty = game.tiles.empty or level.tiles[np.bincount(level.cells.ravel()).argmax()]
    image = Image.new("RGB", (level.width * CELL, level.height * CELL), _background(art))
    for layer, cells in zip(level.layers, level.cells, strict=True):
        joins = _joins(cells)
        for number, tile in enumerate(level.tiles):
            if sprites := _art(art, tile) or (tile not in (empty, NOTHING) and [_tile_sign(game, layer, tile)]):
                for y, x in np.argwhere(cells == number).tolist():
                    sprite = sprites[joins[y, x] % len(sprites)]
                    image.paste(sprite, (x * CELL, y * CELL), sprite)
    for item in level.objects:
        sign = _sign(game.object_role(item.layer, item.type), _tag(game, item.type), "" if item.area else item.type[:1])
        for y in np.arange(item.y, item.y + max(item.height, 1)):
            for x in np.arange(item.x, item.x + max(item.width, 1)):
                image.paste(sign, (round(x * CELL), round(y * CELL)), sign)
    return image


def _mark_bare(image: Image.Image, objects: list[LevelObject], game: Game) -> None:
    """Objects that have no art, as thin frames in their roles' colours, so that they hide nothing."""
    draw = ImageDraw.Draw(image, "RGBA")
    for item in objects:
        role, tag = game.object_role(item.layer, item.type), _tag(game, game.objects.type_of(item.type))
        colour = next(
            (colour for roles, colour in FRAMES if role & roles), FAINT if tag is None else series_colour(tag)
        )
        left, top = item.x * CELL, item.y * CELL
        box = (left, top, left + max(item.width * CELL - 1, 3), top + max(item.height * CELL - 1, 3))
        draw.rectangle(box, f"{colour}18", f"{colour}90")


def _joins(cells: NDArray[np.int32]) -> NDArray[np.int64]:
    """Which neighbours are the same tile: 1 above, 2 right, 4 below, 8 left. A level goes on past its edges."""
    around = np.pad(cells, 1, mode="edge")
    neighbours = (around[:-2, 1:-1], around[1:-1, 2:], around[2:, 1:-1], around[1:-1, :-2])
    joins: NDArray[np.int64] = np.sum([(cells == other) << bit for bit, other in enumerate(neighbours)], axis=0)
    return joins


def _background(art: Art | None) -> tuple[int, ...]:
    try:
        return ImageColor.getrgb(art.background if art else SKY)[:3]
    except ValueError as error:
        raise UndertileError(f'[art] background should be a colour such as "{SKY}": {error}') from error


def _art(art: Art | None, tile: str) -> list[Image.Image]:
    """A tile's sprite, or its sixteen if it joins up, or none."""
    if art and tile in art.joined:
        return [_sprite(art, art.joined[tile] + joins) for joins in range(16)]
    return [_sprite(art, art.tiles[tile])] if art and tile in art.tiles else []


def _sprite(art: Art, index: int) -> Image.Image:
    sheet, size = _sheet(art.sheet), art.size
    if size < 1 or not 0 <= index < (sheet.width // size) * (sheet.height // size):
        raise UndertileError(f"[art] has no cell {index}: the sheet is {sheet.width} by {sheet.height}, size {size}")
    row, column = divmod(index, sheet.width // size)
    sprite = sheet.crop((column * size, row * size, (column + 1) * size, (row + 1) * size))
    return sprite.resize((CELL, CELL), Image.Resampling.NEAREST if size <= CELL else Image.Resampling.BOX)


@lru_cache(maxsize=4)
def _sheet(encoded: str) -> Image.Image:
    try:
        return Image.open(io.BytesIO(base64.b64decode(encoded)), formats=("PNG", "GIF", "BMP", "JPEG")).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise UndertileError("[art] sheet is not a PNG, GIF, BMP or JPEG image that can be read") from error


def _tag(game: Game, name: str) -> int | None:
    return next((index for index, names in enumerate(game.tags.values()) if matches(name, names)), None)


def _tile_sign(game: Game, layer: str, tile: str) -> Image.Image:
    return _sign(game.tile_role(layer, tile), _tag(game, tile), tile[0] if len(tile) <= 2 else "")


@cache
def _sign(role: Role, tag: int | None, letter: str) -> Image.Image:
    """A shape for each role, a colour for each tag, and the tile's own letter."""
    smooth = 4
    side = CELL * smooth
    image = Image.new("RGBA", (side, side))
    draw = ImageDraw.Draw(image)
    tint = None if tag is None else series_colour(tag)
    if role & Role.DEADLY:
        draw.polygon([(0, side), (side / 4, 8), (side / 2, side), (side * 3 / 4, 8), (side, side)], BAD)
    elif role & Role.ONE_WAY:
        draw.rectangle((0, 0, side, side / 3), tint or WOOD)
    else:
        if role & Role.SOLID:
            draw.rectangle((0, 0, side, side), tint or STONE, outline="#3a4059", width=2)
            ink = ink_on(tint) if tint else "#a3abc7"
        elif colour := GOOD if role else tint:
            draw.rounded_rectangle((2, 2, side - 2, side - 2), 6 if role else side / 2, colour)
            ink = ink_on(colour)
        else:
            draw.rectangle((0, 0, side, side), "#c9d5e6")
            ink = FAINT
        draw.text((side / 2, side / 2), letter, ink, font(side * 5 // 8, bold=True), anchor="mm")
    return image.reduce(smooth)

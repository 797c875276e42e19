import base64
import io

import numpy as np
import pytest
from PIL import Image

from undertile.errors import UndertileError
from undertile.levels.game import Game, Objects, Tiles
from undertile.levels.level import Level, LevelObject
from undertile.pictures.tiles import CELL, draw_level


def numbered_art(**table):
    """A sheet of 5 by 4 cells, each with its own number as its red."""
    reds = np.arange(20, dtype=np.uint8).reshape(4, 5).repeat(2, 0).repeat(2, 1)
    content = io.BytesIO()
    Image.fromarray(reds).save(content, "PNG")
    return {"sheet": base64.b64encode(content.getvalue()).decode(), "size": 2, "background": "#630000", **table}


def cells(image):
    pixels = np.asarray(image)
    return [pixels[:, left : left + CELL].tobytes() for left in range(0, image.width, CELL)]


def test_tiles_take_their_cells_and_join_their_own_kind():
    game = Game(art=numbered_art(tiles={"o": 19}, joined={"#": 0}))
    image = draw_level(Level.from_rows(["-----", "-##o-", "-#--#"]), game)
    assert np.asarray(image)[::CELL, ::CELL, 0].tolist() == [
        [99, 99, 99, 99, 99],
        [99, 2 + 4, 8, 19, 99],
        [99, 1 + 4, 99, 99, 2 + 4],
    ]


def test_without_art_every_tile_looks_different_even_in_grey():
    game = Game(Tiles(solid=("X", "Y"), one_way=("=",), deadly=("^",), start=("S",), empty="-"), tags={"enemy": ("E",)})
    assert len(set(cells(draw_level(Level.from_rows(["-XY=^SE,"]), game).convert("L")))) == 8


def test_objects_are_drawn_by_role_where_they_lie():
    level = Level.from_layers({"tiles": ["----"]}, [LevelObject("walls", "", 1, 0, 2, 1, area=True)])
    sky, left, right, beyond = cells(draw_level(level, Game(objects=Objects(solid_layers=("walls",)))))
    assert sky == beyond != left == right


@pytest.mark.parametrize(
    ("table", "message"),
    [({"tiles": {"o": 20}}, "no cell 20"), ({"background": "dusk"}, "background"), ({"sheet": "AAAA"}, "not a PNG")],
)
def test_bad_art_is_named(table, message):
    with pytest.raises(UndertileError, match=message):
        draw_level(Level.from_rows(["--o"]), Game(art=numbered_art(**{"tiles": {"o": 0}} | table)))

import numpy as np
import pytest
from PIL import Image, ImageColor

from undertile.errors import UndertileError
from undertile.examples import LEVELS
from undertile.formats.game_file import find_game
from undertile.formats.level_files import read_levels
from undertile.hmm import HMM
from undertile.levels.learning.fitting import fit_levels
from undertile.levels.level import Level
from undertile.pictures.page import MARGIN, save_picture
from undertile.pictures.palette import BAD, series_colour
from undertile.pictures.showing import show
from undertile.pictures.tiles import CELL


@pytest.fixture(scope="module")
def style():
    return fit_levels(read_levels(LEVELS), game=find_game(LEVELS))


def columns_in(picture, colour):
    """The columns of a one-strip picture in whose middle a colour appears."""
    middles = np.asarray(picture)[:, MARGIN + CELL // 2 :: CELL]
    return np.flatnonzero((middles == ImageColor.getrgb(colour)).all(axis=2).any(axis=0))


def test_the_band_shows_each_section_under_its_columns(style):
    picture = show(style, style.levels[4].crop(0, 100))  # The meadow gives way to a cave at column 63.
    assert columns_in(picture, series_colour(style.names.index("meadow"))).tolist() == list(range(63))
    assert columns_in(picture, series_colour(style.names.index("caves"))).tolist() == list(range(63, 100))


def test_a_fault_is_marked_at_its_columns(style):
    rows = style.levels[0].rows()
    assert not len(columns_in(show(style, style.levels[0]), BAD))
    picture = show(style, Level.from_rows([row[:50] + "-" * 10 + row[-40:] for row in rows], name="a"))
    marked = columns_in(picture.crop((0, MARGIN + 32, *picture.size)), BAD)  # Below the word "rejected".
    assert 45 <= marked.min() <= 50 < marked.max() <= 61


def test_a_long_level_wraps_and_a_tiny_one_is_drawn(style):
    long, tiny = show(style, style.generate(length=600)[0]), show(style, Level.from_rows(["?"]))
    assert long.width < 2000 < long.height
    assert len(columns_in(tiny, BAD))


def test_a_model_s_picture_has_every_section(style):
    picture = show(style)
    assert all(len(columns_in(picture, series_colour(section))) >= 24 for section in range(len(style.names)))


def test_a_bare_hmm_has_a_graph_but_shows_no_level():
    model = HMM([1, 0], [[0.5, 0.5], [0.5, 0.5]], [[1], [1]], states=[r"$\no such$", "b"])
    assert len(columns_in(show(model), series_colour(1)))
    with pytest.raises(UndertileError, match="fitted to levels"):
        show(model, Level.from_rows(["X"]))


def test_a_picture_replaces_only_a_picture_from_undertile(tmp_path):
    path, picture = tmp_path / "art.PNG", Image.new("RGB", (2, 2))
    picture.save(path)
    with pytest.raises(UndertileError, match="not an undertile picture"):
        save_picture(picture, path)
    save_picture(picture, path, overwrite=True)
    save_picture(picture.resize((3, 3)), path)
    assert Image.open(path).size == (3, 3)

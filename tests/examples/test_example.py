from itertools import combinations

from undertile.examples import LEVELS, TILED, copy_example
from undertile.formats.game_file import find_game
from undertile.formats.level_files import read_levels
from undertile.pictures.tiles import draw_level


def test_the_levels_are_whole_and_every_tile_has_art():
    levels, game = read_levels(LEVELS), find_game(LEVELS)
    for level in levels:
        text = "".join(level.rows())
        assert 100 <= level.width <= 200
        assert (text.count("S"), text.count("F")) == (1, 1)
    assert {tile for level in levels for tile in level.tiles} == {"-", *game.art["tiles"], *game.art["joined"]}


def test_no_two_levels_share_twelve_columns():
    def stretches(level):
        columns = list(zip(*level.rows(), strict=True))
        return {tuple(columns[first : first + 12]) for first in range(level.width - 11)}

    assert not any(one & other for one, other in combinations(map(stretches, read_levels(LEVELS)), 2))


def test_copying_again_keeps_what_was_edited(tmp_path):
    copy_example(tmp_path)
    (tmp_path / "game.toml").write_text("# mine")
    copy_example(tmp_path)
    assert (tmp_path / "game.toml").read_text() == "# mine"
    assert read_levels(tmp_path) == read_levels(LEVELS)


def test_the_tiled_project_shows_the_same_levels():
    game = find_game(LEVELS)
    for text, tiled in zip(read_levels(LEVELS), read_levels(TILED), strict=True):
        assert draw_level(tiled).tobytes() == draw_level(text, game).tobytes()
    assert (find_game(TILED).player, find_game(TILED).sections) == (game.player, game.sections)

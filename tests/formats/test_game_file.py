import re

import pytest

from undertile.errors import UndertileError
from undertile.formats.first_guess import init_game
from undertile.formats.game_file import find_game, read_game
from undertile.formats.level_files import read_levels
from undertile.levels.game import Role
from undertile.levels.guessing.game import guess_game


def read(tmp_path, content):
    (tmp_path / "game.toml").write_bytes(content.encode())
    return read_game(tmp_path / "game.toml")


def test_a_windows_file_is_read(tmp_path):
    game = read(tmp_path, '\ufeff[tiles]\r\nsolid = ["█"]\r\n[player]\r\njump_height = 3\r\njump_distance = 4\r\n')
    assert game.tiles.role("█") == Role.SOLID
    assert (game.player.jump_height, game.player.jump_distance) == (3, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[tiles]\none-way = ["="]', "tiles.one-way is not a known key; did you mean one_way?"),
        ("[Player]", "Player is not a known key; did you mean player?"),
        ("[tiles]\njump_height = 3", "tiles.jump_height is not a known key; does it belong under [player]?"),
        ("[player]\nspeed = 3", "the keys there are height, jumps, jump_height, jump_distance"),
        (
            '[sections.a]\nspans = [{level = "a", colums = [0, 9]}]',
            "sections.a.spans[0].colums is not a known key; did",
        ),
        ('[sections.a]\nspans = [{level = "a"}]', "sections.a.spans[0].columns is missing"),
        ('[tiles]\nsolid = "X"', "tiles.solid should be a list in [ ], not 'X'"),
        ("[tiles]\nsolid = [1]", "tiles.solid[0] should be text in quotes, not 1"),
        ("[player]\nheight = 2.5", "player.height should be a whole number"),
        ("[player]\njump_height = 3", "[player] needs either jumps, or both"),
        ("[tiles]\nsolid = [X]", "line 2, column 10"),
        ('[tiles]\nsolid =\xa0["X"]', r"solid =\xa0["),
        ('[art]\nsheet = "a.png"\nsize = 8\njoin = {}', "[art]: join is not a known key; did you mean joined?"),
    ],
)
def test_a_refusal_names_the_key(tmp_path, content, message):
    with pytest.raises(UndertileError, match=rf"game\.toml.*{re.escape(message)}"):
        read(tmp_path, content)


def test_the_game_beside_the_levels_is_found_unless_two_differ(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    for folder in (one, two):
        folder.mkdir()
        (folder / "a.txt").write_text("X")
    assert find_game(one) is None
    (one / "Game.TOML").write_text('tiles.solid = ["X"]')
    assert find_game([two, one / "a.txt"]).tiles.solid == ("X",)
    (two / "game.toml").write_text('tiles.solid = ["Y"]')
    with pytest.raises(UndertileError, match="differ"):
        find_game([one, two])


def test_init_writes_the_guess_whatever_the_tiles_are(tmp_path):
    (tmp_path / 'a "b".txt').write_text('$$$$$$$$\n$$$$$$$$\n$$$$$$$$\n"\\🌲"\\$""\n', encoding="utf-8")
    assert read_game(init_game(tmp_path)) == guess_game(read_levels(tmp_path))[0]


def test_the_examples_in_init_s_comments_are_valid(tmp_path):
    (tmp_path / "a.txt").write_text("----\n----\nXX-X\n")
    uncommented = re.sub(r"(?m)^# (?=\[[a-z]|(?!jumps)\w+ = )", "", init_game(tmp_path).read_text())
    game = read(tmp_path, uncommented)
    assert list(game.sections) == ["caves", "treasury"]
    with pytest.raises(UndertileError, match="exists already"):
        init_game(tmp_path)


@pytest.mark.parametrize("name", ["smb", "mario-land", "retux"])
def test_real_game_files_are_read(corpora, name):
    assert len(read_game(corpora / "data" / name / "game.toml").player.jumps) == 5

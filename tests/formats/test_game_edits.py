import tomllib

import pytest

import undertile as ut
from undertile.formats.game_edits import editing

TEXT = """# Our game
[tiles]
solid = [
  "#",  # earth
  "set:0-5",
  "ice*",
]

# How far it jumps
[player]
jump_height = 3  # measured
jump_distance = 4

# What can be steered
[tags]
coin = ["o"]
"""


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_values_change_and_comments_stay_where_they_are(tmp_path, newline, encoding):
    (file := tmp_path / "game.toml").write_text(TEXT, encoding, newline=newline)
    with editing(file) as game:
        game.set(("player", "jump_height"), 5)
        game.set(("player", "wall_jump"), True)
        game.add_names(("tags", "coin"), ["set:9", "o", "set:7", "set:8", "set:11", '"'])
    expected = TEXT.replace("= 3", "= 5").replace("= 4\n", "= 4\nwall_jump = true\n")
    expected = expected.replace('["o"]', '["o", "\\"", "set:7-9", "set:11"]')
    assert file.read_bytes() == expected.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize(("comment", "encoding"), [("épée", "cp1252"), ("правила игры", "cp1251")])
def test_a_comment_in_a_code_page_keeps_its_bytes(tmp_path, comment, encoding):
    (file := tmp_path / "game.toml").write_bytes(before := f"# {comment}\n{TEXT}".encode(encoding))
    with pytest.raises(ut.UndertileError, match="cannot hold 'ł': save the file as UTF-8"), editing(file) as game:
        game.add_names(("tags", "coin"), ["ł"])
    with editing(file) as game:
        game.set(("player", "jump_height"), 5)
    assert file.read_bytes() == before.replace(b"= 3", b"= 5")


def test_a_name_is_taken_out_of_a_range_or_a_wildcard(tmp_path):
    (file := tmp_path / "game.toml").write_text(TEXT)
    known = {name: name for name in ("#", "set:0", "set:2", "ice", "icecap")}
    with editing(file) as game:
        game.remove_names(("tiles", "solid"), ["set:2", "ice"], known)
    assert {*ut.read_game(file).tiles.solid} == {"#", "set:0", "set:1", "set:3-5", "icecap"}
    assert '"#",  # earth' in file.read_text()


@pytest.mark.parametrize("text", ["", TEXT, "passages = []\n", "player = { jump_height = 1, jump_distance = 1 }"])
def test_passages_come_and_go(tmp_path, text):
    (file := tmp_path / "game.toml").write_text(text)
    for columns in ((1, 5), (7, 9)):
        with editing(file) as game:
            game.add_passage("a.txt", columns)
    with editing(file) as game:
        game.remove_passage("a.txt", (1, 5))
        game.rename_level("a.txt", "b.txt")
    assert tomllib.loads(file.read_text()) == tomllib.loads(text) | {
        "passages": [{"level": "b.txt", "columns": [7, 9]}]
    }


def test_rules_come_and_go(tmp_path):
    (file := tmp_path / "game.toml").write_text(TEXT + "[rules]\n\n# Names\n")
    for kind, value in [("count", 5), ("every", [1, 9]), ("reachable", True), ("count", [1, 2]), ("every", None)]:
        with editing(file) as game:
            game.set_rule(kind, "coin", value)
    assert tomllib.loads(file.read_text())["rules"] == {"count": {"coin": [1, 2]}, "every": {}, "reachable": ["coin"]}
    assert file.read_text().endswith('["coin"]\n\n# Names\n')


def test_a_change_that_would_spoil_the_file_is_refused(tmp_path):
    (file := tmp_path / "game.toml").write_text(TEXT)
    with pytest.raises(ut.UndertileError, match="must be from 1"), editing(file) as game:
        game.set(("player", "jump_height"), 0)
    assert file.read_text() == TEXT

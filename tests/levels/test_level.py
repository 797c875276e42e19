import numpy as np
import pytest

from undertile import UndertileError
from undertile.levels.game import Forbid, Game, Objects, Player, Role, SectionHint, Tiles
from undertile.levels.level import Level, LevelObject


def test_equality_is_by_content():
    level = Level.from_rows(["-o", "XX"], name="a")
    other = Level(("X", "unused", "o", "-"), np.array([[[3, 2], [0, 0]]]), name="b")
    assert level == other
    assert len({level, other}) == 1
    assert level != Level.from_rows(["o-", "XX"])
    assert other.rows() == ["-o", "XX"]


def test_crop_cuts_areas_and_keeps_other_objects_whole():
    objects = [
        LevelObject("a", "", 0, 1, 6, 1, area=True),
        LevelObject("b", "x", 2.5, 0, 1, 1),
        LevelObject("b", "y", 5, 0),
    ]
    part = Level.from_layers({"main": ["abcdef", "ghijkl"]}, objects).crop(2, 5)
    assert part.rows() == ["cde", "ijk"]
    assert part.objects == (LevelObject("a", "", 0, 1, 3, 1, area=True), LevelObject("b", "x", 0.5, 0, 1, 1))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Level.from_rows(["ab", "c"]),
        lambda: Level.from_rows([]),
        lambda: Level(("a",), np.array([[[0, 1]]])),
        lambda: Level.from_rows(["ab"]).crop(1, 3),
        lambda: Player(),
        lambda: Player(jump_height=3),
        lambda: Player(jumps=(((1000, 0),),)),
        lambda: Game(sections={"caves": SectionHint()}),
        lambda: Game(forbid=Forbid(changes=(("a", "a"),))),
    ],
)
def test_nonsense_is_refused(make):
    with pytest.raises(UndertileError):
        make()


def test_only_a_star_in_a_longer_name_is_a_wildcard():
    game = Game(Tiles(solid=("*", "?", "[")), Objects(one_way=("slope_*",), solid_layers=("walls",)))
    assert [game.tile_role("", tile) for tile in "*?[a"] == [Role.SOLID] * 3 + [Role.NONE]
    assert game.object_role("walls", "slope_left") == Role.ONE_WAY
    assert game.object_role("walls", "") == Role.SOLID

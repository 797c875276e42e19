import pytest

import undertile as ut
from undertile.levels.direction import Direction
from undertile.levels.game import matches
from undertile.levels.guessing.game import guess_game
from undertile.levels.guessing.names import guess_by_names


def hurdles(height, gap, start="S", goal="F"):
    flat = ["-" * 7 + "X"] * 60
    ends = [["-" * 6 + marker + "X"] for marker in (start, goal)]
    columns = [*ends[0], *flat, ("X" * (height + 1)).rjust(8, "-"), *flat, *["-" * 8] * gap, *flat[:5], *ends[1]]
    return ut.Level.from_rows(list(zip(*columns, strict=True)))


def test_the_jump_is_the_smallest_that_finishes_as_many_levels_as_any():
    game, finished = guess_game([hurdles(2, 5), hurdles(4, 1), hurdles(1, 2), hurdles(1, 20)])
    assert (game.player.jump_height, game.player.jump_distance, finished) == (4, 5, 3)


def test_the_direction_goes_from_the_start_to_the_goal():
    levels = [hurdles(height, 2, "F", "S") for height in (1, 2, 3)]
    game, finished = guess_game(levels)
    assert (game.direction, game.tiles.start, finished) == (Direction.LEFT, ("S",), 3)
    shafts = [
        ut.Level.from_rows(["X-S--X", *["X----X", "XXX--X", "X----X", "X--XXX"] * n, "X-F--X", "XXXXXX"])
        for n in (40, 41, 42)
    ]
    game, finished = guess_game(shafts)
    assert (game.direction, finished) == (Direction.DOWN, 3)


def test_names_match_as_whole_words():
    names = ["SkillPoint", "Gemstone", "Wallpaper", "KillZone", "stone_wall2", "Spikes", "ladder", "MovingPlatform"]
    objects = [ut.LevelObject("things", name, x, 0, 1, 1) for x, name in enumerate(names)]
    roles = guess_by_names([ut.Level.from_layers({"art": [[""] * 8]}, objects)]).objects
    assert (roles.solid, roles.deadly) == (("stone_wall2",), ("KillZone", "Spikes"))
    assert (roles.climbable, roles.carrier) == (("ladder",), ("MovingPlatform",))


@pytest.mark.parametrize(
    ("tile", "found"), [("castle:0", True), ("castle:127~h|castle:127", True), ("castle:128", False), ("cave:5", False)]
)
def test_ids_take_ranges(tile, found):
    assert matches(tile, ["castle:0-127"]) == matches(tile, ["cas*:0-127"]) == found

"""Small sets whose levels share no art at any height."""

from itertools import groupby
from random import Random

import pytest

import undertile as ut
from tests.levels.worlds import touching
from undertile.levels.game import Game, Player, Tiles

GAME = Game(
    Tiles(solid=("dirt", "grass*"), start=("hero",), goal=("flag",)), player=Player(jump_height=2, jump_distance=2)
)


def meadow(number, floor):
    """Each level has grass of its own, which has touched only its own kind and the plain one at the level's ends."""
    rng, columns = Random(number), []
    for x in range(30):
        top = "grass" if x in (0, 1, 28, 29) else f"grass {number}"
        above = "hero" if x == 1 else "flag" if x == 28 else rng.choice(["", "", f"flower {number}"])
        columns.append(([""] * 12 + [above, top] + ["dirt"] * floor)[-12:])
    return ut.Level.from_layers({"ground": list(zip(*columns, strict=True))}, name=f"meadow {number}")


@pytest.fixture(scope="module")
def meadows():
    return ut.fit_levels([meadow(number, floor) for number, floor in enumerate([2, 3, 5, 6])], game=GAME, states=1)


def test_levels_join_at_other_heights_through_mended_art(meadows):
    levels = meadows.generate(20, 40)
    assert meadows.variety.mended
    assert meadows.variety.isolated == ()
    assert touching(levels) <= touching(meadows.levels)
    assert all(verdict.accepted and verdict.completable for verdict in meadows.judge_all(levels))
    grasses = [{tile for row in level.grid() for tile in row if tile.startswith("grass ")} for level in levels]
    assert sum(len(kinds) > 1 for kinds in grasses) >= 15


def test_a_stream_and_a_reroll_use_them_too(meadows):
    stream = meadows.stream(seed=1)
    assert touching([next(stream) for _ in range(5)]) <= touching(meadows.levels)
    assert touching([meadows.reroll(meadows.levels[0], (8, 22))]) <= touching(meadows.levels)


def test_a_stream_does_not_circle_in_a_few_columns(meadows):
    for seed in range(6):
        stream = meadows.stream(seed=seed, chunk=300)
        next(stream)
        assert len({tile for row in next(stream).grid() for tile in row if tile.startswith("grass ")}) > 1


def test_a_set_with_plenty_of_joins_is_drawn_from_its_own_columns(pipes):
    assert (pipes.variety.mended, pipes.variety.share > 0.9) == (False, True)


def test_a_level_that_joins_nothing_is_named(meadows):
    rows = [[{"dirt": "grass rock"}.get(tile, tile) for tile in row] for row in meadow(7, 2).grid()]
    rock = ut.Level.from_layers(
        {"ground": [["grass rock" if "grass" in tile else tile for tile in row] for row in rows]}, name="rock"
    )
    assert ut.fit_levels([*meadows.levels, rock], game=GAME, states=1).variety.isolated == ("rock",)


def cave(number):
    """Islands three wide, at three heights, and flowers on the floor in a layer of their own."""
    rng, ground, flowers = Random(number), [], []
    for x in range(36):
        if x % 6 == 0:
            row = rng.choice([2, 3, 5])
        top = "grass" if x in (0, 1, 34, 35) else f"grass {number}"
        ground.append(["dirt" * (y == row and x % 6 in (2, 3, 4)) for y in range(9)] + [top, "dirt"])
        above = "hero" if x == 1 else "flag" if x == 34 else rng.choice(["", f"flower {number}"])
        flowers.append([""] * 8 + [above, "", ""])
    layers = {"flowers": list(zip(*flowers, strict=True)), "ground": list(zip(*ground, strict=True))}
    return ut.Level.from_layers(layers, name=f"cave {number}")


def test_a_mended_join_leaves_no_sliver_of_an_island_and_no_flower_in_the_air():
    style = ut.fit_levels([cave(number) for number in range(4)], game=GAME, states=1)
    assert style.variety.mended
    levels = style.generate(10, 50)
    widths = [
        len(list(run)) for level in levels for row in level.grid(1)[:-2] for tile, run in groupby(row) if tile == "dirt"
    ]
    assert min(widths) > 1
    for level in levels:
        assert {y for y, row in enumerate(level.grid(0)) if any(row)} == {level.height - 3}


def orchard(number):
    """Trees of its own in two layers, so that no cut is clear of both, before a backdrop that repeats."""
    rng, width = Random(number), 61
    layers = {name: [[""] * width for _ in range(9)] for name in ("backdrop", "far", "near", "ground")}
    layers["backdrop"][0] = [f"cloud {x % 3}" for x in range(width)]
    for name, first, row in (("far", 3, 2), ("near", 6, 4)):
        for left in range(first, width - 8, 6):
            kind = rng.randrange(3)
            layers[name][row][left : left + 5] = [f"tree {number}{kind} {x}" for x in range(5)]
    layers["ground"][7][1], layers["ground"][7][-2], layers["ground"][8] = "hero", "flag", ["dirt"] * width
    return ut.Level.from_layers(layers, name=f"orchard {number}")


def test_scenery_that_a_join_would_cut_is_left_out_whole():
    style = ut.fit_levels([orchard(number) for number in range(4)], game=GAME, states=1)
    levels = style.generate(8, 91)
    assert touching(levels) <= touching(style.levels)
    trees = [
        [tile.split()[1:] for layer in (1, 2) for row in level.grid(layer) for tile in row if tile] for level in levels
    ]
    assert all([part for _, part in own] == list("01234") * (len(own) // 5) for own in trees)
    assert all(len({kind[0] for kind, _ in own}) > 1 for own in trees)


def themed(number, ground):
    """Two themes that could meet at any gap."""
    rng, columns = Random(number), []
    while len(columns) < 90:
        floor = rng.choice([2, 3])
        for _ in range(rng.randint(3, 6)):
            columns.append(([""] * 8 + [rng.choice(["", "", f"{ground} plant"])] + [ground] * floor)[-8:])
        columns += [[""] * 8] * rng.randint(1, 2)
    return ut.Level.from_layers({"ground": list(zip(*columns[:-2], strict=True))}, name=f"{ground} {number}")


def test_themes_with_art_of_their_own_meet_only_in_a_plan():
    game = Game(Tiles(solid=("ice", "sand")), player=Player(jump_height=2, jump_distance=4))
    style = ut.fit_levels([themed(i, ("ice", "sand")[i % 2]) for i in range(8)], game=game, states=2)

    def grounds(level):
        return frozenset(level.grid()[-1]) - {""}

    assert set(map(grounds, style.generate(60, 400))) == {frozenset(["ice"]), frozenset(["sand"])}
    assert grounds(style.generate(1, 100, sections=style.names)[0]) == {"ice", "sand"}

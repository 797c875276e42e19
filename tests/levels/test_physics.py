from itertools import pairwise
from random import Random

import pytest

from tests.levels.worlds import WORLD, level_of, walkable
from undertile.levels.alphabet import Alphabet
from undertile.levels.game import Game, Player, Tiles
from undertile.levels.level import Level
from undertile.levels.physics import Physics

TILES = Tiles(solid=("X",), one_way=("=",), deadly=("^",), start=("S",), goal=("G",))


def route(level, game):
    alphabet, (sequence,) = Alphabet(game, "-").encode([level])
    return Physics(game.player, alphabet).route(sequence, level.height)


def played(rows, tall=1, height=2, distance=3):
    return route(Level.from_rows(rows), Game(TILES, player=Player(tall, jump_height=height, jump_distance=distance)))


def test_random_levels_agree_with_a_plain_search():
    rng, results = Random(0), []
    for _ in range(300):
        noise = ["".join(rng.choices("-X", [2, 1], k=7)) for _ in range(14)]
        columns = ["------X", *noise]
        results.append(walkable(columns))
        assert route(level_of(columns), WORLD).completable == results[-1]
    assert 50 < sum(results) < 250


@pytest.mark.parametrize("height", range(1, 7))
@pytest.mark.parametrize("distance", range(1, 10))
def test_a_jump_is_exactly_as_high_and_as_far_as_said(height, distance):
    for more in (0, 1):
        gap = ["-" * (6 + distance + more), "XXX" + "-" * (distance + more) + "XXX"]
        ledge = ["------", *["---XXX"] * (height + more), "XXXXXX"]
        assert played(gap, 1, height, distance).completable == (not more)
        assert played(ledge, 1, height, distance).completable == (not more)


def test_headroom():
    tunnel = ["----X---"] * 5 + ["--------", "XXXXXXXX"]
    assert played(tunnel).completable
    assert played(tunnel, tall=2).stuck == (3, 5)


def test_a_ledge_is_jumped_up_through_and_not_fallen_through():
    rows = ["--------", "----XXXX", "{0}XXXX", "----XXXX", "XXXXXXXX"]
    assert played([row.format("====") for row in rows], height=2).completable
    assert not played([row.format("XXXX") for row in rows], height=2).completable
    assert not played(["S---", "====", "--G-", "XXXX"]).completable


def test_deadly_tiles_are_jumped_or_fatal():
    assert played(["---^^---", "XXXXXXXX"]).completable
    assert not played(["---^^^^^^---", "XXXXXXXXXXXX"]).completable


def test_the_player_starts_under_the_roof_and_not_on_it():
    assert not played(["---------", "XXXXXXXXX", "-----X---", "-----X---", "XXXXXXXXX"]).completable
    walled = ["-" * 12, "X" * 12, *["XXXX---X----"] * 10, "X" * 12]
    assert played(walled).stuck == (6, 11)


def test_the_route_runs_from_the_start_to_the_goal_even_leftward():
    rows = ["G------X--", "XX-----X--", "---XX--X--", "------SX--", "XXXXXXXXXX"]
    cells = played(rows).cells
    assert (cells[0], cells[-1]) == ((6, 3), (0, 0))
    assert all(max(abs(ax - bx), abs(ay - by)) == 1 for (ax, ay), (bx, by) in pairwise(cells))
    assert all(y < 0 or rows[y][x] != "X" for x, y in cells)


def test_tall_levels():
    assert played(["S---", "XX--", *["----"] * 200, "XXXX"]).completable

from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from tests.levels.movement.plain import TILES, Plain
from tests.levels.worlds import WORLD, level_of, walkable
from undertile.levels.game import Game, Levels, Objects, Player
from undertile.levels.level import Level, LevelObject, Shape
from undertile.levels.movement.course import Course
from undertile.levels.movement.routes import route_of


def course(rows, direction="right", wraps=False, objects=(), **player):
    rows = rows.split() if isinstance(rows, str) else rows
    roles = Objects(solid=("rock",), carrier=("lift",), warp=("pipe",), destination_property="to")
    player = Player(**{"jump_height": 2, "jump_distance": 3, **player})
    level = replace(Level.from_rows(rows, name="cave.tmx"), objects=tuple(objects))
    return Course(level, Game(TILES, roles, player=player, levels=Levels(direction, wraps)))


def played(rows, **options):
    return route_of(course(rows, **options))


def test_random_levels_agree_with_a_search_over_given_arcs():
    rng, results = Random(0), []
    for _ in range(300):
        columns = ["------X", *("".join(rng.choices("-X", [2, 1], k=7)) for _ in range(14))]
        results.append(walkable(columns))
        assert Course(level_of(columns), WORLD).completable == results[-1]
    assert 50 < sum(results) < 250


def test_every_move_agrees_with_a_plain_search():
    rng, won, trapped = Random(0), 0, 0
    for case in range(400):
        odds = [rng.choice([25, 50]), 14, *(rng.choice([0, 0, 3]) for _ in range(7))]
        grid = [rng.choices("-X=!H~^M?", odds, k=14) for _ in range(9)]
        grid[-1] = ["X"] * 14 if case % 2 else grid[-1]
        grid[rng.randrange(8)][0], grid[rng.randrange(8)][-1] = "S", "G"
        rows, wraps = ["".join(row) for row in grid], case % 5 == 0
        player = {
            "height": rng.choice([1, 1, 2]),
            "jump_height": rng.choice([1, 2, 2.5]),
            "jump_distance": rng.randint(1, 4),
        }
        player |= {"air_jumps": rng.choice([0, 0, 2]), "dash": rng.choice([0, 0, 3]), "wall_jump": case % 3 == 0}
        found = course(rows, "up" if wraps else "right", wraps, spring_height=4, **player)
        completable, traps = Plain(rows, found.player, wraps).explore()
        assert found.completable == completable, rows
        columns = {min(max(8 - y, 0), 8) if wraps else x for x, y in traps}
        assert {column for span in found.traps() for column in range(*span)} == columns, rows
        won, trapped = won + completable, trapped + bool(traps)
    assert 100 < won < 330
    assert trapped > 10


@pytest.mark.parametrize("height", range(1, 7))
@pytest.mark.parametrize("distance", range(1, 10))
def test_a_jump_is_exactly_as_high_and_as_far_as_said(height, distance):
    for more in (0, 1):
        gap = ["-" * (6 + distance + more), "XXX" + "-" * (distance + more) + "XXX"]
        ledge = ["------", *["---XXX"] * (height + more), "XXXXXX"]
        for rows in (gap, ledge):
            assert course(rows, jump_height=height, jump_distance=distance).completable == (not more)


def wall(height, beside, tile="-"):
    """A cliff, with a column of some tile at its foot."""
    return ["------", *(f"--{tile if row < beside else '-'}XXX" for row in reversed(range(height))), "XXXXXX"]


def gap(width, above="-", tile="-"):
    return [above * (6 + width), "-" * (6 + width), "XXX" + tile * width + "XXX", "-" * (6 + width)]


def shaft(roof):
    """There is no way past the spring, which throws the player at the roof."""
    return [f"X{roof}X", "X-X", "X-X", "S^G", "XXX"]


def chimney(left):
    return ["------", *[f"{left}--XXX"] * 9, f"{left}S-XXX", "XXXXXX"]


UP = {"direction": "up", "wraps": True}
NEEDS = {
    "a ladder": (wall(8, 6, "H"), wall(8, 5, "H"), {}, "climb"),
    "a ladder down": ("S--- XHXX XHXX ---G XXXX", "S--- X=XX XHXX ---G XXXX", {}, None),
    "water": (wall(8, 7, "~"), wall(8, 6, "~"), {}, "swim"),
    "a spring": (wall(6, 1, "^"), wall(7, 1, "^"), {"spring_height": 6}, "spring"),
    "a spring under spikes": (shaft("X"), shaft("!"), {"spring_height": 7}, "spring"),
    "a lift": (wall(8, 6, "M"), wall(8, 5, "M"), {}, "ride"),
    "a ferry": (gap(9, tile="M"), gap(9), {}, "ride"),
    "a breakable wall": ("XXXXX S-?-G XXXXX", "XXXXX S-X-G XXXXX", {}, None),
    "a breakable floor": ("S--- X?XX ---G XXXX", "S--- X=XX ---G XXXX", {}, None),
    "a breakable bridge": (gap(9, tile="?"), gap(9, tile="o"), {}, None),
    "a jump in the air": (wall(4, 0), wall(5, 0), {"air_jumps": 1}, "air jump"),
    "two jumps in the air": (wall(6, 0), wall(7, 0), {"air_jumps": 2}, "air jump"),
    "a dash": (gap(7), gap(8), {"dash": 4}, "dash"),
    "a wall jump": (chimney("X"), chimney("-"), {"wall_jump": True}, "wall jump"),
    "a warp": ("XXXXXXX S1-X1-G XXXXXXX", "XXXXXXX S1-X2-G XXXXXXX", {}, "shortcut"),
    "a slope in a tunnel": ("XXXX--G XXX-/XX S--/XXX XXXXXXX", "XXXX--G XXX-XXX S--XXXX XXXXXXX", {}, None),
    "a door": ("XXXXXXX S---D-X XXXXXXX", "XXXXXXX S--XD-X XXXXXXX", {}, None),
    "the last door": ("XXXXXXX SD---DX XXXXXXX", "XXXXXXX SD-X-DX XXXXXXX", {}, None),
    "going round": ("XXG XX- -X= SXX XXX", "XXG XX- -XX SXX XXX", UP, None),
}  # fmt: skip


@pytest.mark.parametrize(("rows", "near_miss", "options", "move"), NEEDS.values(), ids=NEEDS)
def test_a_level_that_needs(rows, near_miss, options, move):
    route = played(rows, **options)
    assert route.completable
    assert move in (None, *route.moves)
    assert not course(near_miss, **options).completable


def test_carriers_may_be_boxes_and_lines():
    def lift(*points):
        return LevelObject("things", "lift", 3, 2, 9, 0, shapes=(Shape(points, closed=False),))

    assert course(gap(9), objects=[LevelObject("things", "lift", 5, 2, 4, 1)]).completable
    assert not course(gap(9), objects=[LevelObject("things", "lift", 5, 2, 3, 1)]).completable
    assert course(gap(9), objects=[lift((0, 0), (2, -1), (8, 0))]).completable
    assert not course(gap(9), objects=[lift((0, 0), (3, 0))]).completable


@pytest.mark.parametrize(
    ("pipe", "linked"),
    [
        ({"links": ("far",)}, True),
        ({"properties": (("to", "out"),)}, True),
        ({"properties": (("to", "cave.tmx:out"),)}, True),
        ({"properties": (("to", "castle.tmx:out"),)}, False),
        ({}, False),
    ],
)
def test_a_warp_leads_where_it_points(pipe, linked):
    far = LevelObject("things", "spawn", 4, 1, 1, 1, key="far", properties=(("id", "out"),))
    objects = [LevelObject("things", "pipe", 1, 1, 1, 1, **pipe), far]
    assert course("XXXXXXX S--X--G XXXXXXX", objects=objects).completable == linked


def test_a_shape_counts_for_what_it_fills():
    def with_shape(rows, *points, **options):
        level = replace(Level.from_rows(rows.split()), tile_shapes={("tiles", "o"): (Shape(points),)})
        player = Player(**{"jump_height": 2, "jump_distance": 3, **options})
        return Course(level, Game(replace(TILES, solid=("X", "o")), player=player)).completable

    slab, ramp = ((0, 0.5), (1, 0.5), (1, 1), (0, 1)), ((0, 1), (1, 1), (1, 0))
    assert with_shape("XXXX--G XXX-oXX S--oXXX XXXXXXX", *ramp)
    assert not with_shape("XXXXX S-o-G XXXXX", *slab)  # Half a cell is no headroom.
    assert not with_shape("----- ---oo ---XX ---XX XXXXX", *slab)  # Nor is it nothing, on top of a wall.
    assert not with_shape("------- -----XX -----XX -----XX ooooooo XXXXXXX", *slab)  # It lifts a jump by no whole cell.
    sliver = ((0, 0), (0.25, 0), (0.25, 1), (0, 1))
    assert not with_shape("--------- XXXo---XX", *sliver)  # Too little to stand on, so the gap is four wide.


def test_headroom():
    tunnel = ["----X---"] * 5 + ["--------", "XXXXXXXX"]
    assert played(tunnel).completable
    assert played(tunnel, height=2).stuck == (3, 5)


def test_a_ledge_is_jumped_up_through_and_not_fallen_through():
    rows = ["--------", "----XXXX", "{0}XXXX", "----XXXX", "XXXXXXXX"]
    assert course([row.format("====") for row in rows]).completable
    assert not course([row.format("XXXX") for row in rows]).completable
    assert not course("S--- ==== --G- XXXX").completable


def test_deadly_tiles_are_jumped_or_fatal():
    assert course("---!!--- XXXXXXXX").completable
    assert not course("---!!!!!!--- XXXXXXXXXXXX").completable


def test_the_player_starts_under_the_roof_and_not_on_it():
    assert not course("--------- XXXXXXXXX -----X--- -----X--- XXXXXXXXX").completable
    assert played(["-" * 12, "X" * 12, *["XXXX---X----"] * 10, "X" * 12]).stuck == (6, 11)


def test_the_route_runs_from_the_start_to_the_goal_even_backward():
    rows = ["G------X--", "XX-----X--", "---XX--X--", "------SX--", "XXXXXXXXXX"]
    cells = played(rows).cells
    assert (cells[0], cells[-1]) == ((6, 3), (0, 0))
    assert all(max(abs(ax - bx), abs(ay - by)) == 1 for (ax, ay), (bx, by) in pairwise(cells))
    assert all(y < 0 or rows[y][x] != "X" for x, y in cells)


def test_the_route_walks_where_it_can_and_keeps_off_the_roof():
    assert played("---------- --===----- ---------- XXXXXXXXXX").moves == ["walk"]
    rows = ["-" * 20, "--" + "X" * 18, "X" + "-" * 19, "-" * 20, "-X" + "--X" * 6, "X" * 20]
    assert min(y for x, y in played(rows).cells if x > 2) > 1


@pytest.mark.parametrize(
    ("direction", "rows", "columns"),
    [
        ("left", "--X----- --X----- --X----- XXXXXXXX", (4, 6)),
        ("up", "---- XX-- ---- ---- ---- ---- XXXX", (1, 5)),
        ("down", "---- XX-X ---- XXXX ---- XXXX", (2, 4)),
    ],
)
def test_columns_count_along_the_direction(direction, rows, columns):
    assert course(rows, direction).obstacle().columns == columns


def test_a_trap_has_no_way_out_and_no_way_to_die():
    pit = "S------ XXX--XX XXX--XX XXX{}XX XXXXXXX"
    assert course(pit.format("--")).traps() == [(3, 5)]
    assert course(pit.format("-!")).traps() == course(pit.format("XX")).traps() == []


def test_tall_levels_and_great_jumps():
    assert course(["S---", "XX--", *["----"] * 200, "XXXX"]).completable
    assert course(wall(64, 0), jump_height=64, jump_distance=64).completable

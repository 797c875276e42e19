from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

import undertile as ut
from tests.levels.worlds import (
    FLAT,
    PIT,
    WORLD,
    columns_of,
    level_of,
    longest_copy,
    pipe_levels,
    touching,
    walkable,
)
from undertile.errors import FewerLevelsWarning
from undertile.levels.game import Forbid, Tiles


def count(levels, tiles):
    return sum(row.count(tile) for level in levels for row in level.rows() for tile in tiles)


def sound(levels, style):
    return touching(levels) <= touching(style.levels) and all(walkable(columns_of(level)) for level in levels)


def test_levels_are_whole_completable_and_no_copies(pipes):
    levels, approved = pipes.generate(40, 150), list(map(columns_of, pipes.levels))
    assert sound(levels, pipes)
    assert len(set(levels)) == 40
    assert max(longest_copy(columns_of(level), approved) for level in levels) <= pipes.copy_cap
    assert max(longest_copy(columns_of(level), approved) for level in pipes.generate(9, copy_cap=11)) <= 11


def test_levels_pass_and_have_one_start_and_one_goal(style):
    levels = style.generate(60, 120, seed=2)
    assert all(verdict.accepted and verdict.completable for verdict in style.judge_all(levels))
    assert touching(levels) <= touching(style.levels)
    for level in levels:
        assert count([level], "S") == count([level.crop(0, 8)], "S") == 1
        assert count([level], "F") == count([level.crop(110, 120)], "F") == 1


def test_no_column_repeats_more_than_in_the_approved_levels(pipes):
    levels = pipes.generate(50, 300, tags={"enemy": -3, "gap": -3}, copy_cap=7)
    runs = [len(list(run)) for level in levels for _, run in groupby(columns_of(level)[:-20])]
    assert max(runs) <= max(len(list(run)) for level in pipes.levels for _, run in groupby(columns_of(level)))


def test_a_finish_is_recognised_without_being_named(approved, game):
    style = ut.fit_levels(approved, game=replace(game, tiles=replace(game.tiles, start=(), goal=())), states=4)
    assert all(count([level], "SF") == 2 for level in style.generate(30))


@pytest.mark.parametrize("length", [13, 15, 16, 17, 31, 32, 33, 5000])
def test_any_length(pipes, length):
    levels = pipes.generate(3, length)
    assert [level.width for level in levels] == [length] * 3
    assert all(verdict.accepted for verdict in pipes.judge_all(levels))


@pytest.mark.parametrize("length", [1, 2, 3, 5, 8])
def test_a_batch_holds_no_two_equal_levels(pipes, length):
    with pytest.warns(FewerLevelsWarning, match="of the 500 levels differ"):
        levels = pipes.generate(500, length)
    assert len(set(levels)) == len(levels) > 1
    assert all(verdict.accepted and verdict.columns == length for verdict in pipes.judge_all(levels))


def test_a_level_depends_on_its_seed_and_place_alone(style):
    assert style.generate(130, seed=4)[:101] == style.generate(101, seed=4)
    assert style.generate(3, seed=4, sections=["caves"])[:1] == style.generate(1, seed=4, sections=["caves"])
    assert not set(style.generate(5, seed=4)) & set(style.generate(5, seed=2**40 + 4))


def test_the_way_is_not_over_the_roof():
    walled = [
        level_of(["-" + c for c in [*columns_of(level)[:50], "RXXXXXXX", *columns_of(level)[50:]]])
        for level in pipe_levels(4)[1::2]
    ]
    open_ = [level_of(["-" + column for column in columns_of(level)]) for level in pipe_levels(6, seed=1)]
    assert not any(
        "-RXXXXXXX" in columns_of(level) for level in ut.fit_levels([*walled, *open_], game=WORLD).generate(50)
    )


def test_a_plan_is_followed(style):
    for level in style.generate(10, 180, sections=[("caves", 2), ("treetops", 1)]):
        assert count([level.crop(0, 115)], "&|") == count([level.crop(138, 180)], "%") == 0
        assert (
            np.mean(np.array(style.names)[style.explain(level).sections] == ["caves"] * 120 + ["treetops"] * 60) >= 0.9
        )


def test_tags_and_curves(style, pipes):
    enemies = style.game.tags["enemy"]
    usual = count(style.generate(60), enemies)
    assert count(style.generate(60, more=["enemy"]), enemies) > 1.5 * usual
    assert count(style.generate(60, less=["enemy"]), enemies) < usual * 2 / 3
    rising = pipes.generate(40, tags={"gap": [-2, 1]})
    assert sound(rising, pipes)
    early, late = (sum(level.rows()[-1][part].count("-") for level in rising) for part in (slice(70), slice(-70, None)))
    assert late > 3 * early


def test_heat_brings_surprise(style):
    scores = [np.mean([v.per_column for v in style.judge_all(style.generate(30, temperature=t))]) for t in (0.5, 1, 3)]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("column", [0, 1, 40, 96, -4])
def test_pins_stand_where_they_are_put(pipes, column):
    piece = ["---o--EX", FLAT, "-----<[X", "----->]X"]
    for level in pipes.generate(5, 100, pins={column: level_of(piece)}):
        assert columns_of(level)[column % 100 :][:4] == piece
        assert sound([level], pipes)


def test_a_pinned_half_is_made_whole_and_a_long_pin_is_no_copy(pipes):
    (level,) = pipes.generate(pins={30: level_of(["-----<[X"]), 60: pipes.levels[0].crop(10, 90)})
    assert columns_of(level)[31] == "----->]X"
    assert level.crop(60, 140) == pipes.levels[0].crop(10, 90)


def test_pinned_markers_replace_the_drawn_ones(style):
    source = style.levels[0]
    (level,) = style.generate(pins={0: source.crop(0, 30), -30: source.crop(source.width - 30, source.width)})
    assert (count([level], "S"), count([level], "F")) == (1, 1)
    assert style.judge(level).completable


def test_a_reroll_changes_only_its_columns(pipes):
    for seed, level in enumerate(pipes.generate(10, 120) + pipe_levels(5, seed=8)):
        for spans in ([(50, 70)], [(0, 20)], [(100, level.width)], [(0, level.width)], [(10, 25), (60, 75)]):
            new = pipes.reroll(level, spans, seed=seed)
            changed = np.flatnonzero(np.array(columns_of(new)) != columns_of(level))
            assert len(changed)
            assert all(any(first <= x < stop for first, stop in spans) for x in changed)
            assert sound([new], pipes)
            assert new == pipes.reroll(level, spans, seed=seed)


def test_a_reroll_mends_a_level_and_keeps_its_markers(pipes, style):
    chasm = level_of([*columns_of(pipes.levels[0])[:50], *[PIT] * 12, *columns_of(pipes.levels[0])[62:]])
    assert sound([pipes.reroll(chasm, (48, 64))], pipes)
    elsewhere = pipes.reroll(chasm, (80, 100))
    assert elsewhere.crop(0, 80) == chasm.crop(0, 80)
    assert sound([elsewhere.crop(62, chasm.width)], pipes)
    with pytest.raises(ut.UndertileError, match=r"at column 53, .* nearest request that works is columns 50:63"):
        pipes.reroll(chasm, (53, 60))
    level = style.reroll(style.levels[4], (0, style.levels[4].width))
    assert count([level], "SF") == 2
    assert style.judge(level).completable


def test_what_is_forbidden_is_never_drawn_and_is_rejected(pipes):
    forbid = Forbid(tiles=("E",), beside=((">", "-"),), above=(("o", "X"),), changes=(("roofed", "flat"),))
    style = ut.fit_levels(pipe_levels(10), game=replace(WORLD, forbid=forbid), init=pipes)
    levels = style.generate(20, 1000, temperature=2)
    assert count(levels, "E>") == 0
    assert ("tiles", "above", "o", "X") not in touching(levels)
    assert not any("R" + "-" * 20 in level.rows()[0][:-30] for level in levels)
    assert len({r.message for r in style.judge(style.levels[0]).reasons if r.kind == "forbidden"}) == 3
    with pytest.raises(ut.UndertileError, match="forbids the plan's change"):
        style.generate(sections=forbid.changes[0])
    with pytest.raises(ut.UndertileError, match="forbids 'E'"):
        style.generate(pins={50: level_of(["------EX"])})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pins": {50: level_of([PIT] * 20)}}, "stuck at column .* 50:70"),
        ({"pins": {50: level_of([FLAT, "-----<[X", FLAT])}}, "51:53, a structure is broken"),
        ({"pins": {50: level_of(["<-------"])}}, "fits at column 51"),
        ({"pins": {199: level_of([FLAT] * 2)}, "length": 200}, "does not fit"),
        ({"pins": {9: level_of([FLAT] * 2), 10: level_of([FLAT])}}, "overlaps"),
        ({"sections": ["moon"]}, "no section 'moon'"),
        ({"more": ["dragon"]}, "no tag 'dragon'"),
        ({"more": ["enemy"], "less": ["enemy"]}, "two ways"),
        ({"tags": {"gap": float("nan")}}, "amounts"),
        ({"temperature": 0}, "temperature"),
        ({"copy_cap": 1}, "cap of 1"),
        ({"copy_cap": 0}, "cap"),
        ({"length": 10**9}, "length"),
        ({"count": 0}, "count"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_conflict(pipes, options, message):
    with pytest.raises(ut.UndertileError, match=message):
        pipes.generate(**options)


def test_no_room_for_the_markers(style):
    with pytest.raises(
        ut.UndertileError, match=r"from the opening to a finish. The nearest request that works is a length of 7"
    ):
        style.generate(length=5)
    with pytest.raises(ut.UndertileError, match="the pins have no start"):
        style.generate(pins={0: style.levels[0].crop(20, 30)})


def test_physics_that_allow_nothing_are_named():
    style = ut.fit_levels(pipe_levels(4), game=replace(WORLD, tiles=Tiles(solid=("?",))), states=1)
    with pytest.raises(ut.UndertileError, match="stuck"):
        style.generate()


def test_objects_travel_with_their_columns(rooms):
    levels = rooms.generate(20, 100)
    assert touching(levels) <= touching(rooms.levels)
    assert all(verdict.accepted for verdict in rooms.judge_all(levels))
    assert {level.height for level in levels} <= {8, 10, 11, 12}
    for level in levels:
        back, front, types = level.grid(0), level.grid(1), [item.type for item in level.objects]
        assert (types.count("hero"), types.count("door")) == (1, 1)
        signs = {(item.x, item.width, item.data) for item in level.objects if item.type == "sign"}
        assert signs == {(x, 3, '{"mood": "sign"}') for x, tile in enumerate(back[-2]) if tile == "hut<"}
        floors = [item for item in level.objects if item.area]
        assert {x for item in floors for x in range(int(item.x), int(item.x + item.width))} == {
            x for x, tile in enumerate(front[-1]) if tile
        }
        assert len(floors) == front[-1].count("edge<")


def test_a_reroll_leaves_other_objects_as_they_were(rooms):
    level = rooms.levels[2]
    new = rooms.reroll(level, (40, 70))
    outside = {(item, item.key) for item in level.objects if item.x + item.width <= 40 or item.x >= 70}
    assert outside <= {(item, item.key) for item in new.objects}
    assert new.crop(0, 36) == level.crop(0, 36)
    assert (new.name, new.source.definitions, new.height) == (level.name, level.source.definitions, level.height)
    assert rooms.judge(new).accepted


def test_a_long_empty_stretch_is_dull(pipes):
    columns = columns_of(pipes.generate(1, 200)[0])
    flat = next(x for x in range(60, 200) if columns[x] == FLAT != columns[x - 1])
    dull = level_of([*columns[:flat], *[FLAT] * 40, *columns[flat:]])
    (reason,) = pipes.judge(dull).reasons
    assert reason.columns[0] == flat
    assert "nothing changes" in reason.message


def indoors_for_good():
    """Levels that go under a roof and stay there, but for their last columns."""
    levels = []
    for i, level in enumerate(pipe_levels(24)[::2]):
        columns = columns_of(level)
        flat = next(x for x in range(55, 200) if columns[x - 1] == columns[x] == FLAT)
        first = [3, flat, len(columns)][i % 3]
        columns[first:-2] = ["R" + column[1:] for column in columns[first:-2]]
        levels.append(level_of(columns, f"{i}.txt"))
    return levels


def test_a_change_that_the_approved_levels_hardly_make_is_still_followed():
    style = ut.fit_levels(indoors_for_good(), game=WORLD, states=2)
    inside = style.names[style.explain(style.levels[0]).sections[50]]
    (outside,) = set(style.names) - {inside}
    roofs = np.array([list(level.rows()[0]) for level in style.generate(20, 120, sections={inside: 1, outside: 2})])
    assert (roofs[:, 8:38] == "R").mean() > 0.95
    assert (roofs[:, 50:] == "R").mean() < 0.02

    stream = style.stream(seed=1)
    for wanted, tile in ((inside, "R"), (outside, "-")):
        stream.steer(sections={wanted: 20})
        assert "".join([next(stream).rows()[0] for _ in range(8)][4:]).count(tile) > 100


@pytest.mark.parametrize(
    "call",
    [
        lambda style: ut.fit_levels("folder"),
        lambda style: ut.fit_levels(style.levels, game="game.toml"),
        lambda style: style.judge("level.txt"),
        lambda style: style.judge(style.levels),
        lambda style: style.reroll("level.txt", (2, 9)),
        lambda style: style.generate(pins={20: "piece.txt"}),
        lambda style: ut.compare([style, style], style.levels),
    ],
)
def test_paths_and_lists_in_the_wrong_place_are_refused(pipes, call):
    with pytest.raises(ut.UndertileError):
        call(pipes)


def test_a_level_needs_its_one_start_and_goal(style):
    level = style.generate(1, 120)[0]
    (start,), (goal,) = style.game.tiles.start, style.game.tiles.goal
    rows = [row.replace(goal, start) for row in level.rows()]
    messages = " ".join(reason.message for reason in style.judge(ut.Level.from_rows(rows)).reasons)
    assert "another start" in messages
    assert "no goal" in messages


def test_a_walled_in_player_does_not_start_on_the_roof():
    game = replace(WORLD, tiles=replace(WORLD.tiles, start=("@",)), player=replace(WORLD.player, height=2))
    style = ut.fit_levels(pipe_levels(4), game=game, states=1)
    assert style.judge(level_of(["------@X", *[FLAT] * 9])).completable
    assert not style.judge(level_of(["-----X@X", *[FLAT] * 9])).completable

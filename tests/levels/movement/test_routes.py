from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest

import undertile as ut
from tests.levels.movement.plain import TILES
from tests.levels.worlds import FLAT, PIT, WORLD, columns_of, level_of, pipe_levels
from undertile.levels.direction import Direction
from undertile.levels.game import Game, Levels, Player, Span
from undertile.levels.movement.course import Course
from undertile.levels.movement.junctions import junctions_of
from undertile.levels.movement.routes import legs_of, missing_passages

GAMES = Path(__file__).parents[3] / "benchmarks" / "games"


@pytest.mark.parametrize("direction", list(Direction))
@pytest.mark.parametrize("player", [{}, {"height": 2, "wall_jump": True}, {"air_jumps": 1, "dash": 3}])
def test_levels_that_are_joined_at_junctions_with_one_key_are_completable(direction, player):
    rng, found = Random(0), []
    rules = Player(**{"jump_height": 2, "jump_distance": 3, "spring_height": 4, **player})
    game = Game(TILES, player=rules, levels=Levels(direction, direction.vertical))
    while len(found) < 25:
        width, height = (7, 20) if direction.vertical else (20, 7)
        rows = [rng.choices("-X=!H~^M?", [60, 12, 4, 1, 2, 2, 1, 2, 2], k=width) for _ in range(height)]
        course = Course(level := ut.Level.from_rows([*rows, "X" * width]), game)
        if course.completable and (legs := legs_of(course))[0].finishes:
            found.append((direction.turned(level).grid(), junctions_of(course, legs)))
    joins = [
        (one, a, other, b)
        for (one, first), (other, second) in product(found, found)
        for (a, key), (b, other_key) in product(enumerate(first.leaving), enumerate(second.entering))
        if key and key == other_key and (one is not other or b != a + 1)
    ]
    assert len(joins) > 100
    for one, a, other, b in rng.sample(joins, 100):
        joined = ut.Level.from_rows([left[: a + 1] + right[b:] for left, right in zip(one, other, strict=True)])
        assert Course(direction.upright(joined), game).completable


def chasm(name):
    columns = columns_of(pipe_levels(1)[0])
    flat = next(x for x in range(40, 100) if columns[x - 1] == columns[x] == FLAT)
    return level_of([*columns[:flat], *["---o----"] * 7, *[PIT] * 8, *columns[flat:]], name), flat


def test_the_route_is_taken_up_again_and_the_passage_is_reported():
    level, first = chasm("ferry.txt")
    course = Course(level, WORLD)
    assert [leg.finishes for leg in legs_of(course)] == [False, True]
    assert missing_passages(course) == [(first - 1, first + 16)]
    style = ut.fit_levels([*pipe_levels(4)[1:], level], game=WORLD, states=1)
    assert style.report.passages == {"ferry.txt": [(first - 1, first + 16)]}
    assert not any("ooooo" in "".join(new.rows()) for new in style.generate(20))


def test_a_marked_passage_counts_where_it_is_whole_and_is_drawn_whole():
    level, first = chasm("ferry.txt")
    game = replace(WORLD, passages=(Span("ferry", (first - 1, first + 16)),))
    style = ut.fit_levels([*pipe_levels(4)[1:], level, chasm("unmarked.txt")[0]], game=game, states=1)
    assert list(style.report.stuck) == ["unmarked.txt"]
    levels, passage = style.generate(20), columns_of(level)[first - 1 : first + 16]
    found = [(new, x) for new in levels for x in range(200) if columns_of(new)[x : x + 2] == ["---o----"] * 2]
    whole = [new for new in levels for x in range(200) if columns_of(new)[x : x + 17] == passage]
    assert len(found) == 6 * len(whole) > 0
    assert all(verdict.completable for verdict in style.judge_all(levels))
    columns = columns_of(level)
    assert not style.judge(level_of([*columns[: first + 9], *columns[first + 8 :]])).completable


def test_a_trap_is_a_reason_only_where_the_approved_levels_have_none(pipes):
    well = ["------XX", "-----XXX", "----XXXX", "---XXXXX", FLAT, "---XXXXX", "-----XXX"]
    trapping = level_of([*[FLAT] * 4, *well, *columns_of(pipe_levels(1, seed=3)[0])])
    assert ("trap", (8, 9)) in [(reason.kind, reason.columns) for reason in pipes.judge(trapping).reasons]
    lenient = ut.fit_levels([*pipe_levels(3), trapping], game=WORLD, states=1)
    assert "trap" not in [reason.kind for reason in lenient.judge(trapping).reasons]


def real(corpora, name):
    folder = corpora / "data" / name
    if name == "retux":
        return ut.read_levels([folder / file for file in (folder / "fourteen-high.txt").read_text().split()])
    return ut.read_levels(folder / "maps" if name == "sienna" else folder)


@pytest.mark.parametrize(("name", "least"), [("retux", 20), ("sienna", 8), ("kid-icarus", 6)])
def test_real_games_can_be_finished_and_the_reported_passages_finish_the_rest(corpora, name, least):
    game, levels = ut.read_game(GAMES / f"{name}.toml"), real(corpora, name)
    courses = [Course(level, game) for level in levels]
    assert np.sum([course.completable for course in courses]) >= least
    for level, course in zip(levels, courses, strict=True):
        assert Course(level, game, passages=missing_passages(course)).completable


def test_new_towers_can_be_climbed(corpora):
    style = ut.fit_levels(real(corpora, "kid-icarus"), game=ut.read_game(GAMES / "kid-icarus.toml"))
    levels = style.generate(100, 150)
    assert {(level.width, level.height) for level in levels} == {(16, 150)}
    assert all(verdict.accepted and verdict.completable for verdict in style.judge_all(levels))
    assert style.judge(style.reroll(levels[0], (40, 70))).accepted
    assert (
        style.generate(1, 200, pins={50: Direction.UP.crop(style.levels[1], 60, 80)})[0].rows()[130:150]
        == style.levels[1].rows()[-80:-60]
    )

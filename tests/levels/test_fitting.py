from dataclasses import replace

import numpy as np
import pytest

import undertile as ut
from tests.levels.worlds import FLAT, PIT, WORLD, columns_of, level_of, pipe_levels
from undertile.levels.columns.approved import Approved
from undertile.levels.columns.copies import families
from undertile.levels.game import Forbid, SectionHint, Span
from undertile.levels.guessing.game import guess_game
from undertile.levels.learning.folds import folds_of


def section_of(style, level):
    return style.names[np.bincount(style.explain(level).sections).argmax()]


def with_sections(**hints):
    return replace(WORLD, sections=hints)


def test_two_themes_become_two_sections():
    told = []
    style = ut.fit_levels(pipe_levels(10), game=WORLD, states=range(1, 5), progress=lambda _, share: told.append(share))
    assert list(style.report.choices) == [1, 2, 3, 4]
    assert len(style.names) == 2
    assert [section_of(style, level) == "roofed" for level in pipe_levels(4, seed=3)] == [False, True] * 2
    assert style.report.held_out < style.report.training < 0
    assert told == sorted(told)
    assert (told[0], told[-1]) == (0, 1)
    assert all(set(example.rows()[0]) == {"R"} for example in style.examples()["roofed"])


@pytest.mark.parametrize("states", [range(1, 9), range(2, 9, 3)])
def test_merging_keeps_the_named_section_and_finds_the_other(states):
    game = with_sections(cave=SectionHint((Span("1", (0, 30)),)))
    style = ut.fit_levels(pipe_levels(10), game=game, states=states)
    assert list(style.report.choices) == list(states)
    assert len(style.names) == 2
    assert [section_of(style, level) == "cave" for level in pipe_levels(4, seed=3)] == [False, True] * 2


def test_a_fit_is_reproducible(pipes):
    assert ut.fit_levels(pipe_levels(10), game=WORLD, states=2).to_data() == pipes.to_data()


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    "game",
    [
        with_sections(cave=SectionHint((Span("1", (0, 30)),)), field=SectionHint((Span("0.txt", (20, 50)),))),
        with_sections(cave=SectionHint(tiles={"R": 3}), field=SectionHint(tiles={"R": 0})),
    ],
)
def test_marks_and_guesses_name_the_sections(game, plain):
    style = ut.fit_levels(pipe_levels(8), game=game, states=2, plain=plain)
    assert [section_of(style, level) for level in pipe_levels(2, seed=3)] == ["field", "cave"]


def test_a_refit_keeps_names_and_takes_new_ones(pipes):
    more = pipe_levels(13)
    assert ut.fit_levels(more, init=pipes).names == pipes.names
    renamed = ut.fit_levels(more, init=pipes, game=with_sections(cave=SectionHint((Span("3", (0, 30)),))))
    assert renamed.names == tuple("cave" if name == "roofed" else name for name in pipes.names)
    assert section_of(ut.fit_levels(more[::-1], init=renamed, game=WORLD), more[1]) == "cave"


def test_near_duplicates_are_held_out_together():
    levels = pipe_levels(6)
    twin = columns_of(levels[1])
    twin[40] = PIT
    approved = Approved([*levels, level_of(twin)], WORLD)
    for fold in folds_of(approved, families(approved)):
        assert fold.held_out.chosen[approved.offsets[1]] == fold.held_out.chosen[approved.offsets[6]]
    assert len(set(families(approved))) == 6


def test_the_report_names_levels_that_fail_and_marks_that_miss():
    levels = [*pipe_levels(3), level_of([FLAT] * 9 + [PIT] * 12 + [FLAT] * 9, "chasm")]
    game = with_sections(cave=SectionHint((Span("1", (0, 30)), Span("typo", (0, 5)))))
    report = ut.fit_levels(levels, game=game, states=2).report
    assert (report.stuck, report.unfound) == ({"chasm": 8}, ("typo",))


@pytest.mark.parametrize("levels", [pipe_levels(1), pipe_levels(1) * 3, pipe_levels(2)])
def test_one_level_is_enough(levels):
    style = ut.fit_levels(levels)
    assert not style.checks_completability
    assert all(v.accepted and v.completable is None for v in style.judge_all(style.generate(5, 100)))


def test_a_level_too_short_to_hold_any_out_can_still_score():
    style = ut.fit_levels([level_of([FLAT, PIT])])
    assert style.report.held_out is None
    assert np.isfinite(style.judge(pipe_levels(1)[0]).log_probability)


@pytest.mark.parametrize(
    ("levels", "options", "message"),
    [
        ([], {}, "no levels"),
        ([level_of([FLAT] * 50)], {}, "nothing to learn"),
        (pipe_levels(2), {"states": 0}, "number of states"),
        (pipe_levels(2), {"states": range(1, 10**9)}, "number of states"),
        (pipe_levels(2), {"game": with_sections(a=SectionHint((Span("0", (5, 999)),)))}, "5:999"),
        (pipe_levels(2), {"game": with_sections(a=SectionHint(tiles={"Z": 2}))}, "'Z'"),
        (pipe_levels(2), {"game": replace(WORLD, forbid=Forbid(changes=(("a", "b"),)))}, "'a'"),
    ],
)
def test_refusals(levels, options, message):
    with pytest.raises(ut.UndertileError, match=message):
        ut.fit_levels(levels, **options)


def test_the_first_guess(approved):
    guess, _ = guess_game(pipe_levels(10)[::2])
    assert (guess.tiles.empty, set(guess.tiles.solid)) == ("-", set("X<>[]"))
    assert guess.tags == {"enemy": ("E",), "coin": ("o",)}
    markers = guess_game(approved)[0].tiles
    assert (markers.start, markers.goal) == (("S",), ("F",))

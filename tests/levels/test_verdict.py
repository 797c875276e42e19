from random import Random

import pytest

import undertile as ut
from tests.levels.worlds import FLAT, PIT, WORLD, columns_of, level_of, pipe_levels

FRESH = pipe_levels(10, seed=7)


def reasons(style, columns):
    return [(reason.kind, reason.columns) for reason in style.judge(level_of(columns)).reasons]


def test_levels_of_the_same_kind_are_accepted(pipes):
    assert sum(verdict.accepted for verdict in pipes.judge_all(FRESH)) >= 9


def test_shuffled_upside_down_and_empty_levels_are_not(approved, game):
    style = ut.fit_levels(approved[::2], game=game)
    for columns in map(columns_of, approved[1::2]):
        assert reasons(style, Random(0).sample(columns, len(columns)))
        assert any("upside down" in reason.message for reason in style.judge(level_of(columns).flipped()).reasons)
        assert ("dull", (0, 100)) in reasons(style, columns[:1] * 100)


@pytest.mark.parametrize(
    ("inserted", "expected"),
    [
        (["-----<[X"], ("broken", (4, 6))),
        (["----->]X"], ("broken", (3, 5))),
        (["-----<-X", "----->-X"], ("broken", (4, 5))),
        (["---?---X"], ("broken", (4, 5))),
        ([PIT] * 12, ("stuck", (3, 10))),
        (["-XXXXXXX"], ("stuck", (3, 5))),
        ([FLAT] * 60, ("dull", (0, 65))),
    ],
)
def test_a_fault_is_found_in_its_place(pipes, inserted, expected):
    columns = columns_of(FRESH[0])
    assert reasons(pipes, columns) == []
    assert expected in reasons(pipes, [*columns[:4], *inserted, *columns[4:]])


def test_a_structure_cut_by_the_edge_is_broken(pipes):
    assert reasons(pipes, ["----->]X", *columns_of(FRESH[0])]) == [("broken", (0, 1))]


def test_the_margin_moves_the_thresholds(pipes):
    assert not pipes.judge(FRESH[0], margin=-6).accepted
    rng = Random(0)
    noisy = level_of(["-" + rng.choice("-o") + column[2:] for column in columns_of(FRESH[0])])
    assert [reason.kind for reason in pipes.judge(noisy).reasons] == ["surprising"]
    assert pipes.judge(noisy, margin=100).accepted


def test_compare(pipes):
    plain = ut.fit_levels(FRESH[:4], game=WORLD, plain=True, states=2)
    best, worst = ut.compare({"plain": plain, "default": pipes}, FRESH)
    assert (best.model, best.behind, best.trained_on) == ("default", 0, ())
    assert worst.trained_on == ("0.txt", "1.txt", "2.txt", "3.txt")
    assert worst.behind == pytest.approx(best.per_column - worst.per_column)
    assert 0 < 2 * worst.uncertainty < worst.behind
    assert best.log_probability == pytest.approx(sum(v.log_probability for v in pipes.judge_all(FRESH)))
    assert ut.compare({"default": pipes}, FRESH[:1])[0].uncertainty is None

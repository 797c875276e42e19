from itertools import product
from random import Random

import numpy as np
import pytest

import undertile as ut
from tests.levels.worlds import WORLD, level_of, pipe_levels


def tiny_style(**options):
    rng = Random(0)
    columns = ["-X", "-X", "-X", "XX", "--"]
    levels = [level_of(rng.choices(columns[: 4 + i % 2], k=30)) for i in range(4)]
    return ut.fit_levels(levels, states=2, **options)


def total_probability(style, before, length):
    """Of all ways on from some columns. "?" is the one tile that stands for every unknown one."""
    columns = ["".join(tiles) for tiles in product("-X?", repeat=2)]
    levels = [level_of([*before, *rest]) for rest in product(columns, repeat=length)]
    so_far = style.judge(level_of(before)).log_probability if before else 0
    return sum(np.exp(verdict.log_probability - so_far) for verdict in style.judge_all(levels))


@pytest.mark.parametrize(("before", "length"), [([], 1), ([], 3), (["-X", "XX", "X-"] * 4, 2), (["?X", "-X"] * 5, 1)])
def test_probabilities_sum_to_one_over_all_columns(before, length):
    assert total_probability(tiny_style(), before, length) == pytest.approx(1, abs=1e-12)


def test_a_score_is_the_sum_over_all_paths_of_sections(pipes):
    level = pipe_levels(1, seed=5)[0].crop(3, 11)
    rows = np.exp(pipes.model.log_rows(*pipes.approved.catalogue.encode([level])))
    start, transition = pipes.chain.start, pipes.chain.transition
    total = sum(
        start[path[0]] * transition[path[:-1], path[1:]].prod() * rows[range(8), path].prod()
        for path in product(range(2), repeat=8)
    )
    assert pipes.judge(level).log_probability == pytest.approx(np.log(total))
    assert pipes.explain(level).surprise.sum() == pytest.approx(-np.log2(total))


def test_an_unseen_column_costs_little_if_it_is_sensible(pipes):
    flat = ["-------X"] * 6
    sensible, nonsense = (pipes.explain(level_of([*flat, new])).surprise[-1] for new in ("--o----X", "]E>oX<[?"))
    assert sensible < 20
    assert 50 < nonsense < np.inf


def test_a_tall_column_of_nonsense_has_a_finite_score(pipes):
    assert np.isfinite(pipes.judge(level_of(["<]E?" * 100] * 3)).log_probability)


def test_a_score_does_not_depend_on_the_company(pipes):
    levels = [*pipe_levels(3, seed=9), level_of(["??-X"] * 9)]
    together = [verdict.log_probability for verdict in pipes.judge_all(levels)]
    assert together == pytest.approx([pipes.judge(level).log_probability for level in levels], rel=1e-12)


def test_the_plain_model_is_the_textbook_hmm(pipes):
    plain = ut.fit_levels(pipe_levels(10), game=WORLD, states=2, plain=True)
    hmm = ut.HMM(plain.record.start, plain.record.transition, plain.record.emission)
    assert plain.judge(plain.levels[0]).log_probability == pytest.approx(
        hmm.log_likelihood(plain.approved.sequences[0])
    )
    assert plain.report.held_out < pipes.report.held_out
    assert np.isfinite(plain.judge(level_of(["????????"])).log_probability)
    assert plain.generate(3, 50, seed=1)[:2] == plain.generate(2, 50, seed=1)
    assert not any(verdict.accepted for verdict in plain.judge_all(plain.generate(5)))
    with pytest.raises(ut.UndertileError, match="plain model"):
        plain.generate(more=["enemy"])

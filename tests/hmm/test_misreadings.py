"""Data that could be taken for something else is read as it was meant, or the call says why not."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import undertile as ut

STICKY = ut.HMM(
    [0.5, 0.3, 0.2],
    [[0.92, 0.05, 0.03], [0.1, 0.85, 0.05], [0.1, 0.1, 0.8]],
    [[0.7, 0.1, 0.05, 0.05, 0.1], [0.1, 0.1, 0.6, 0.1, 0.1], [0.05, 0.15, 0.1, 0.65, 0.05]],
)
SAMPLES = [STICKY.sample(150, seed=seed) for seed in range(8)]
PLAYS, PATHS = np.array([s.symbols for s in SAMPLES]), np.array([s.states for s in SAMPLES])


def case(name):
    return np.array(json.loads((Path(__file__).parent / "cases" / f"{name}.json").read_text()))


@pytest.fixture(scope="module")
def plain():
    return ut.fit(case("event_codes"), 3)


@pytest.mark.parametrize(
    "codes",
    [[1001, 1002, 2001, 3001, 9000], [5, 4, 3, 2, 1], [-2, -1, 0, 1, 2], [7, 2**60, 3, 90, 1], [3.0, 10.0, 4, 9, 1]],
)
def test_the_fit_is_the_same_under_any_renaming(codes, plain):
    fit = ut.fit(np.array(codes)[case("event_codes")], 3)
    assert fit.model.symbols == tuple(sorted(codes))
    assert_allclose(fit.model.emission, plain.model.emission[:, np.argsort(codes)], atol=1e-6)
    assert fit.held_out == pytest.approx(plain.held_out)
    assert set(fit.model.sample(500, seed=0).symbols) == set(codes)


def test_each_channels_integers_are_names():
    steps = np.column_stack([PLAYS[0] * 100, PATHS[0] + 1])
    for form in (steps, steps.tolist()):
        assert ut.fit([form], 1).model.alphabets == ((0, 100, 200, 300, 400), (1, 2, 3))


def test_declared_symbols_are_kept_and_minus_one_must_be_declared():
    assert ut.fit([[1, 3, 3]], 1, symbols=range(5)).model.symbols == (0, 1, 2, 3, 4)
    assert ut.fit([[-1, 0, 1]], 1, symbols=[-1, 0, 1]).model.symbols == (-1, 0, 1)
    with pytest.raises(ut.UndertileError, match="Write None for a missing symbol"):
        ut.fit([[0, 1, -1, -1]], 1)
    with pytest.raises(ut.UndertileError, match="None is no label"):
        ut.fit([[0, 1, 1]], labels=[[0, 1, -1]])


@pytest.mark.parametrize("names", [[1, 2, 3], [100, 200, 5000]])
def test_labels_are_names(names):
    right = ut.fit(PLAYS, labels=PATHS).model
    for states in (None, 3, names):
        model = ut.fit(PLAYS, states, labels=np.array(names)[PATHS]).model
        assert model.states == tuple(names)
        assert_allclose(model.transition, right.transition)
    assert ut.fit(PLAYS, 4, labels=np.array(names)[PATHS]).model.states == (0, *names)


def test_one_sequence_stood_on_end():
    column = case("one_column")[:, None]
    for form in (column, column.tolist(), ["ab"[step % 2] for step in PLAYS[0]]):
        with pytest.raises(ut.UndertileError, match=r"sequences of one step each.*write \[X\]"):
            ut.fit(form, 2)
    with pytest.raises(ut.UndertileError, match="one step each"):
        ut.baum_welch(STICKY, column[:3])
    with pytest.warns(UserWarning, match="one step each"):
        STICKY.log_likelihoods(column)
    assert "one step" in ut.baum_welch(STICKY, ut.Sequences(column)).warnings[0]
    assert np.diag(ut.fit([column], 2).model.transition).min() > 0.6


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series, pl.Series, lambda words: [" ".join(words)]])
def test_words_that_would_be_read_as_letters(form):
    with pytest.warns(UserWarning, match="read as a sequence of letters"):
        assert "letters" in ut.fit(form(["flat", "pit"] * 50), 1).warnings[0]


def test_letters_that_are_meant_pass_in_silence(recwarn):
    assert not ut.fit(ut.Sequences(["flat", "pit"] * 50), 1).warnings
    assert not ut.fit(["".join("abcde"[step] for step in play[:20]) for play in PLAYS] * 2, 1).warnings
    assert not recwarn


def test_hmmlearns_other_models_are_refused():
    from hmmlearn.hmm import GMMHMM, CategoricalHMM, MultinomialHMM

    counts = np.random.default_rng(0).multinomial(5, [0.2, 0.3, 0.5], 40)
    for other, message in [
        (MultinomialHMM(2, n_trials=5).fit(counts), "counts of several draws"),
        (GMMHMM(2), "not a GMMHMM"),
        (CategoricalHMM(2), "fit it first"),
    ]:
        with pytest.raises(ut.UndertileError, match=message):
            ut.from_hmmlearn(other)

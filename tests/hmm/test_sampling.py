"""Samples against their exact distributions."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import undertile as ut
from tests.hmm.oracle import AllPaths, random_model


def assert_drawn_from(draws, weights):
    counts, total = Counter(draws), sum(weights.values())
    assert set(counts) <= set(weights)
    expected = np.array([float(weight / total) for weight in weights.values()]) * counts.total()
    observed, rare = np.array([counts[key] for key in weights]), expected < 5
    if rare.any():
        observed, expected = (np.append(x[~rare], x[rare].sum()) for x in (observed, expected))
    assert chisquare(observed, expected).pvalue > 1e-3


@pytest.mark.parametrize("end", [False, True])
def test_posterior_paths(end):
    model, sequence = random_model(np.random.default_rng(1), 3, 3, end=end, zeros=0.15), [0, None, 2, 1]
    assert_drawn_from(map(tuple, model.sample_paths(sequence, 50_000, seed=0)), AllPaths(model, sequence).weights)


@pytest.mark.parametrize("end", [False, True])
@pytest.mark.parametrize(("pins", "state_pins"), [({}, {}), ({0: 1, 2: 0}, {}), ({-1: 1}, {1: 0})])
def test_pinned_samples(end, pins, state_pins):
    rng = np.random.default_rng(2)
    model, labels = random_model(rng, 2, 2, end=end), [state_pins.get(step) for step in range(3)]
    weights = {
        (symbols, path): weight
        for symbols in itertools.product(range(2), repeat=3)
        if all(symbols[step] == symbol for step, symbol in pins.items())
        for path, weight in AllPaths(model, symbols, labels=labels).weights.items()
    }
    samples = [model.sample(3, seed=rng, pins=pins, state_pins=state_pins) for _ in range(3000)]
    assert_drawn_from([(tuple(sample.symbols), tuple(sample.states)) for sample in samples], weights)


def test_a_model_with_an_end_chooses_the_length():
    model, rng = ut.HMM([1], [[0.997]], [[1]], end=[0.003]), np.random.default_rng(0)
    lengths = [len(model.sample(seed=rng).symbols) for _ in range(2000)]
    assert_drawn_from([(length - 1) // 100 for length in lengths], {k: 0.997 ** (100 * k) for k in range(100)})


def test_one_channel_can_be_pinned():
    model = ut.HMM([0.5, 0.5], np.eye(2), [np.eye(2), np.eye(2)], symbols=["ab", "xy"])
    assert model.sample(3, pins={1: (None, "y")}).symbols == [("b", "y")] * 3


def test_a_pin_far_away_and_unlikely():
    model = ut.HMM([1, 0], [[0.5, 0.5], [0, 1]], np.eye(2))
    assert not model.sample(3000, pins={2999: 0}).states.any()


def test_pins_that_cannot_be_met():
    with pytest.raises(ut.UndertileError, match="step 4"):
        ut.HMM([0.5, 0.5], np.eye(2), np.eye(2)).sample(5, pins={0: 0, 4: 1})


def test_long_run_shares_and_dwell_times():
    model = random_model(np.random.default_rng(3), 4, 2)
    states = model.sample(400_000, seed=0).states
    visits, stays = np.bincount(states), np.bincount(states[np.diff(states, prepend=-1) != 0])
    assert model.stationary() == pytest.approx(visits / visits.sum(), rel=0.02)
    assert model.dwell_times() == pytest.approx(visits / stays, rel=0.02)


@pytest.mark.parametrize(
    ("transition", "shares"),
    [
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [1 / 3] * 3),
        ([[0.6, 0.1, 0.3], [0, 1, 0], [0, 0, 1]], [0, 0.25, 0.75]),
        ([[1, 1e-200, 0], [3e-200, 1, 0], [0, 0, 1]], [0.75, 0.25, 0]),
    ],
)
def test_stationary_shares_of_awkward_chains(transition, shares):
    assert ut.Chain([1, 0, 0], transition).stationary() == pytest.approx(shares, abs=1e-12)

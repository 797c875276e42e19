"""Gaussian, Poisson and a caller's own emissions: against hmmlearn's EM, and against SciPy's densities."""

import pickle
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import undertile as ut
from tests.hmm.oracle import as_sparse, random_table
from undertile.hmm.learning.corpus import LocalCorpus

KINDS = ["diagonal", "full", "poisson"]


def emission_of(kind, rng, states, width):
    means, roots = rng.normal(0, 2, (states, width)), rng.normal(0, 0.5, (states, width, width))
    if kind == "poisson":
        return ut.Poisson(3 * np.exp(means / 2))
    full = roots @ roots.swapaxes(1, 2) + np.eye(width)
    return ut.Gaussian(means, full if kind == "full" else rng.uniform(0.5, 2, means.shape))


def model_of(kind, states=3, width=2, seed=0):
    rng = np.random.default_rng(seed)
    moves = 0.7 * np.eye(states) + 0.3 * random_table(rng, states, states)
    return ut.HMM(np.ones(states) / states, moves, emission_of(kind, rng, states, width))


def scipys_logs(emission, values):
    """Over the dimensions that each step has."""
    logs = np.zeros((len(values), len(emission.means)))
    for t, state in np.ndindex(logs.shape):
        if (known := ~np.isnan(values[t])).any():
            means, spread = emission.means[state][known], emission.variances[state]
            if isinstance(emission, ut.Poisson):
                logs[t, state] = stats.poisson.logpmf(values[t, known], means).sum()
            else:
                covariance = (spread if spread.ndim == 2 else np.diag(spread))[known][:, known]
                logs[t, state] = stats.multivariate_normal.logpdf(values[t, known], means, covariance)
    return logs


def with_gaps(values, rng):
    return np.where(rng.random(values.shape) < 0.3, np.nan, values)


def assert_same(model, other, **tolerance):
    assert_allclose(model.start, other.start, **tolerance)
    assert_allclose(model.transition, other.transition, **tolerance)
    assert_allclose(model.emission.means, other.emission.means, **tolerance)
    assert_allclose(model.emission.variances, other.emission.variances, **tolerance)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("states", "width", "lengths"),
    [(2, 1, [300]), (3, 2, [50, 1, 200]), (11, 3, [6000, 7, 900]), (3, 1, [30] * 300), (2, 2, [70_000])],
)
def test_em_is_hmmlearns_step_for_step(kind, states, width, lengths):
    model = model_of(kind, states, width)
    sequences = [model.sample(length, seed=seed).symbols for seed, length in enumerate(lengths)]
    other = ut.to_hmmlearn(model, n_iter=1, **({} if kind == "poisson" else {"covars_prior": 0}))
    column = np.concatenate(sequences)
    assert model.log_likelihoods(sequences).sum() == pytest.approx(other.score(column, lengths), rel=1e-11)
    assert np.array_equal(model.viterbi_paths(sequences).states, other.predict(column, lengths))
    assert_allclose(model.smooth(sequences[0]), other.predict_proba(sequences[0]), atol=1e-8)
    for steps in (1, 2, 3):
        fitted = ut.baum_welch(model, sequences, iterations=steps, tolerance=0).model
        assert_same(fitted, ut.from_hmmlearn(other.fit(column, lengths)), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_missing_values_are_left_out_of_each_step(kind):
    model = model_of(kind, width=3)
    values = with_gaps(model.sample(60, seed=0).symbols, np.random.default_rng(0))
    own, tracker = ut.Likelihoods.from_logs(scipys_logs(model.emission, values)), model.tracker(lag=3)
    as_lists = [None if np.isnan(row).all() else [None if np.isnan(x) else x for x in row] for row in values]
    for form in (values, as_lists, pd.DataFrame(values), pl.DataFrame(values), np.ma.masked_invalid(values)):
        assert model.log_likelihood(form) == pytest.approx(model.log_likelihood(own), rel=1e-12)
    for method in ("filter", "smooth", "step_log_likelihoods", "log_alpha", "log_beta", "pair_posteriors"):
        assert_allclose(getattr(model, method)(values), getattr(model, method)(own), atol=1e-10)
    assert_allclose([tracker.step(step) for step in values], model.filter(own), atol=1e-12)
    assert_allclose(tracker.smoothed(), model.smooth(own)[-4], atol=1e-12)
    assert_allclose(tracker.predict_mean(), model.filter(own)[-1] @ model.transition @ model.emission.means)


@pytest.mark.parametrize("kind", KINDS)
def test_em_with_missing_values_ends_where_no_change_helps(kind):
    model, rng = model_of(kind, 2, 3), np.random.default_rng(0)
    values = with_gaps(model.sample(400, seed=0).symbols, rng)
    fit = ut.baum_welch(model, [values], tolerance=1e-14)
    assert np.diff(fit.history).min() > -1e-9
    for _ in range(20):
        moved = {name: old * rng.normal(1, 1e-4, old.shape) for name, old in fit.model.emission.parameters.items()}
        if kind == "full":
            moved["variances"] = (moved["variances"] + moved["variances"].swapaxes(1, 2)) / 2
        emission = ut.Poisson(**moved) if kind == "poisson" else ut.Gaussian(**moved)
        assert ut.HMM(fit.model.start, fit.model.transition, emission).log_likelihood(values) < fit.log_likelihood


@pytest.mark.parametrize("length", [50, 9000])
@pytest.mark.parametrize("viterbi", [False, True])
def test_channels_of_any_kinds_with_labels_and_weights(length, viterbi):
    rng, plain = np.random.default_rng(0), model_of("full")
    emissions = [ut.Poisson([1, 4, 9]), random_table(rng, 3, 2), plain.emission]
    model = ut.HMM(plain.start, plain.transition, emissions, symbols=[None, "xy", None])
    sample = model.sample(length, seed=0)
    counts, symbols, points = map(np.array, zip(*sample.symbols, strict=True))
    labels = [state if t % 7 == 0 else None for t, state in enumerate(sample.names)]
    logs = stats.poisson.logpmf(counts[:, None], [1, 4, 9]) + np.log(emissions[1].T)[1 * (symbols == "y")]
    logs += ut.to_hmmlearn(plain)._compute_log_likelihood(points)
    flat = pd.DataFrame({"n": counts, "s": symbols, "x": points[:, 0], "y": points[:, 1]})
    for form in (sample.symbols, flat):
        assert model.log_likelihood(form) == pytest.approx(model.log_likelihood(ut.Likelihoods.from_logs(logs)))
    logs[::7] += np.where(np.eye(3)[sample.states[::7]], 0, -np.inf)
    own = ut.Likelihoods.from_logs(logs)
    gamma = np.eye(3)[model.viterbi(own).states] if viterbi else model.smooth(own)
    gamma /= gamma.sum(axis=0)
    data = ut.Sequences([sample.symbols, sample.symbols[:9]], labels=[labels, None], weights=[2, 0])
    rates, table, gaussian = ut.baum_welch(model, data, iterations=1, viterbi=viterbi).model.emissions
    assert_allclose(rates.rates, counts @ gamma)
    assert_allclose(table[:, 1], (symbols == "y") @ gamma, atol=1e-12)
    assert_allclose(gaussian.means, gamma.T @ points)


@pytest.mark.parametrize("form", [lambda model: model, as_sparse], ids=["table", "sparse"])
def test_a_state_that_falls_far_behind_comes_back(form):
    model = ut.HMM([0.5, 0.5], [[0.999, 0.001], [0, 1]], ut.Gaussian([[0], [5]], [[1], [1]]))
    values = np.random.default_rng(0).normal(np.repeat([5, 0, 5], [3000, 9000, 2000]))[:, None]
    other = ut.to_hmmlearn(model, n_iter=1, covars_prior=0)
    assert form(model).log_likelihood(values) == pytest.approx(other.score(values), rel=1e-11)
    fitted = ut.baum_welch(form(model), [values, values[-50:]], iterations=1).model
    assert_allclose(fitted.emission.means, other.fit(np.vstack([values, values[-50:]]), [14_000, 50]).means_, rtol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1_000_000), (10_000, 100)])
def test_memory_does_not_grow_with_steps_times_states(shape):
    model = ut.HMM(np.ones(32) / 32, np.ones((32, 32)) / 32, ut.Gaussian(np.arange(32), np.ones(32)))
    data = ut.Sequences(np.random.default_rng(0).uniform(0, 32, shape))
    ut.baum_welch(model, [np.arange(40_000.0) % 32], iterations=1)
    threads = ut.set_threads(2)
    tracemalloc.start()
    ut.baum_welch(model, data, iterations=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ut.set_threads(threads)
    assert peak < data.steps.total * 32 * 8 / 5


@pytest.mark.parametrize("kind", KINDS)
def test_statistics_from_other_processes_add_up(kind):
    model = model_of(kind)
    sequences = [model.sample(200, seed=seed).symbols for seed in range(6)]
    whole = LocalCorpus.of(ut.Sequences(sequences), model)
    parts = [pickle.loads(pickle.dumps(part)) for part in whole.split(0, 3)]
    first, second = (pickle.loads(pickle.dumps(part.counts(model)[0])) for part in parts)
    right = ut.baum_welch(model, sequences, iterations=1).model.emission
    for statistics in (first + second, LocalCorpus.joined(parts).counts(model)[0]):
        assert_allclose(model.emission.maximised(statistics["emission"], np.zeros(3)).variances, right.variances)


def test_the_same_model_with_any_number_of_threads():
    model, fits = model_of("full"), []
    for threads in (1, 3):
        old = ut.set_threads(threads)
        fits.append(ut.baum_welch(model, [model.sample(50_000, seed=0).symbols], iterations=2).model)
        ut.set_threads(old)
    assert fits[0] == fits[1]


@pytest.mark.parametrize("kind", KINDS)
def test_samples_pins_files_and_pickles(kind, tmp_path):
    model = model_of(kind)
    sample = model.sample(30_000, seed=0)
    drawn, spread = sample.symbols[sample.states == 0], model.emission.variances[0]
    assert_allclose(drawn.mean(axis=0), model.emission.means[0], atol=0.08)
    assert_allclose(np.cov(drawn.T), spread if kind == "full" else np.diag(spread), atol=0.15)
    pinned = model.sample(9, seed=0, pins={0: [3, 4], -1: (None, 2)}).symbols
    assert (pinned[0].tolist(), pinned[-1, 1]) == ([3, 4], 2)
    ut.save(model, tmp_path / "model.json")
    assert ut.load(tmp_path / "model.json") == model == pickle.loads(pickle.dumps(model))
    assert ut.from_hmmlearn(ut.to_hmmlearn(model)) == model == ut.align(model.reordered([2, 0, 1]), model)


def test_a_half_pinned_step_is_drawn_given_the_pin():
    model = ut.HMM([1], [[1]], ut.Gaussian([[0, 0]], [[[1, 0.8], [0.8, 1]]]))
    free = model.sample(1500, seed=0, pins=dict.fromkeys(range(1500), (2, None))).symbols[:, 1]
    assert (free.mean(), free.var()) == pytest.approx((1.6, 0.36), abs=0.05)


def test_a_tracker_of_densities_above_one_can_be_saved():
    model = ut.HMM([0.5, 0.5], np.full((2, 2), 0.5), ut.Gaussian([0, 0.01], [1e-4, 1e-4]))
    tracker, later = model.tracker(lag=1), model.tracker(lag=1)
    tracker.step(0.001), tracker.step(0.002)
    later.restore(tracker.save())
    assert later.smoothed().tolist() == tracker.smoothed().tolist()


@pytest.mark.parametrize("covariance", ["spherical", "tied"])
def test_hmmlearns_other_covariances_score_the_same(covariance):
    from hmmlearn.hmm import GaussianHMM

    values = model_of("full").sample(200, seed=0).symbols
    other = GaussianHMM(2, covariance, random_state=0).fit(values)
    assert ut.from_hmmlearn(other).log_likelihood(values) == pytest.approx(other.score(values))


@dataclass
class Exponential(ut.Emission):
    rates: np.ndarray

    def log_likelihoods(self, values):
        return np.log(self.rates) - values * self.rates

    def statistics(self, values, posteriors):
        return {"steps": posteriors.sum(axis=0), "time": values[:, 0] @ posteriors}

    def maximised(self, statistics, pseudocounts):
        return Exponential(statistics["steps"] / statistics["time"])

    def sample(self, states, rng):
        return rng.exponential(1 / self.rates[states])


def test_an_emission_of_ones_own(tmp_path):
    truth = ut.HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], Exponential(np.array([0.2, 3.0])))
    waits = truth.sample(8000, seed=0).symbols
    waits[::9] = np.nan
    guess = ut.HMM(truth.start, np.full((2, 2), 0.5), Exponential(np.array([1.0, 2.0])))
    assert_allclose(ut.fit([waits], init=guess).model.emission.rates, [0.2, 3], rtol=0.06)
    assert truth.tracker().step(10.0).argmax() == 0
    with pytest.raises(ut.UndertileError, match="pickle"):
        ut.save(truth, tmp_path / "model.json")
    with pytest.raises(ut.UndertileError, match="log_likelihoods gave nan"):
        ut.HMM([1], [[1]], Exponential(np.array([np.nan]))).log_likelihood([1.0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ut.Gaussian([0, 1], [1, 0]), r"variances\[1\] is 0"),
        (lambda: ut.Gaussian([0, np.nan], [1, 1]), "finite"),
        (lambda: ut.Gaussian([[0, 1]], [1, 1]), r"needs \(1, 2\)"),
        (lambda: ut.Gaussian([[0, 1]], [[[1, 2], [2, 1]]]), "positive definite"),
        (lambda: ut.Gaussian([[0, 1]], [[[1, 0.5], [0, 1]]]), "symmetric"),
        (lambda: ut.Poisson([1, -1]), r"rates\[1\] is -1"),
        (lambda: ut.HMM([1], [[1]], ut.Poisson([1, 2])), "for 2 states"),
        (
            lambda: model_of("poisson", width=1).log_likelihoods([[1], [2, 0.5]]),
            "sequence 1, step 1: 0.5 is not a count",
        ),
        (lambda: model_of("poisson", width=1).log_likelihood(np.array([1, -2])), "step 1: -2 is not a count"),
        (lambda: model_of("full").log_likelihood(np.array([[0, 1], [np.inf, 0]])), "step 1: inf"),
        (lambda: model_of("full").log_likelihood([(0, 1), (0, "1")]), "step 1"),
        (lambda: model_of("full").log_likelihood(np.ones((4, 3))), "2 values"),
        (lambda: model_of("full").log_likelihoods(np.ones((4, 2))), r"write \[sequence\]"),
        (lambda: model_of("full").tracker().step(1.0), "step 0"),
        (lambda: model_of("full").tracker().predict_symbols(), "predict_mean"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ut.UndertileError, match=message):
        call()

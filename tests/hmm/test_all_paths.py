"""Every algorithm against a sum over all paths, on models with zeros and with entries down to 1e-300."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import undertile as ut
from tests.hmm.oracle import AllPaths, as_sparse, log, random_model, stays_of, whole, with_durations

KINDS = {"dense": {}, "zeros": {"zeros": 0.4}, "tiny": {"tiny": 0.5}, "both": {"zeros": 0.25, "tiny": 0.5}}
CHAINS = [(numbers, form) for numbers in KINDS for form in ("table", "sparse", "durations")]
pytestmark = pytest.mark.parametrize("kind", CHAINS, ids=" ".join)


def model_of(kind, rng, states, sizes, end):
    numbers, form = KINDS[kind[0]], kind[1]
    model = random_model(rng, max(states, 2) if form == "durations" else states, sizes, end=end, **numbers)
    return (
        as_sparse(model)
        if form == "sparse"
        else with_durations(model, rng, **numbers)
        if form == "durations"
        else model
    )


@cache
def cases(kind):
    """Models of one or two channels, with and without an end, and sequences with missing symbols."""
    found = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sizes = [3, 2][: rng.integers(1, 3)]
        model = model_of(kind, rng, rng.integers(1, 4), sizes, seed % 3 == 0)
        steps = [
            tuple(None if rng.random() < 0.15 else int(rng.integers(size)) for size in sizes)
            for _ in range(rng.integers(1, 6))
        ]
        sequence = steps if len(sizes) > 1 else [step[0] for step in steps]
        found.append((model, sequence, AllPaths(model, sequence)))
    return found


def possible_cases(kind):
    found = [(model, sequence, paths) for model, sequence, paths in cases(kind) if paths.total]
    assert len(found) >= 10
    return found


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-100)


def test_likelihood(kind):
    for model, sequence, paths in cases(kind):
        assert model.log_likelihood(sequence) == pytest.approx(paths.log_likelihood, abs=1e-10)


def test_filter_tracker_and_alpha(kind):
    for model, sequence, _ in possible_cases(kind):
        prefixes = [AllPaths(model, sequence[: t + 1], ended=False) for t in range(len(sequence))]
        beliefs, tracker, lagging = (
            [prefix.smoothed()[-1] for prefix in prefixes],
            model.tracker(),
            model.tracker(lag=2),
        )
        for t, symbol in enumerate(sequence):
            lagging.step(symbol)
            close(lagging.smoothed(), prefixes[t].smoothed()[max(t - 2, 0)])
        close(model.filter(sequence), beliefs)
        close([tracker.step(symbol) for symbol in sequence], beliefs)
        assert_allclose(
            np.cumsum(model.step_log_likelihoods(sequence)), [p.log_likelihood for p in prefixes], atol=1e-10
        )
        alpha = [
            [log(sum(w for path, w in prefix.weights.items() if path[-1] == state)) for state in model.states]
            for prefix in prefixes
        ]
        assert_allclose(model.log_alpha(sequence), alpha, atol=1e-10)


def test_smoothing_beta_and_pairs(kind):
    for model, sequence, paths in possible_cases(kind):
        close(model.smooth(sequence), paths.smoothed())
        close(model.pair_posteriors(sequence), paths.pairs())
        close(np.exp(model.log_alpha(sequence) + model.log_beta(sequence) - paths.log_likelihood), paths.smoothed())


def test_prediction(kind):
    for model, sequence, _ in possible_cases(kind):
        tracker = model.tracker(lag=2)
        tracker.step(sequence[0])
        future = AllPaths(model, [*sequence[:3], None, None], ended=False)
        tracker.reset()
        for symbol in sequence[:3]:
            tracker.step(symbol)
        if future.total:
            close(tracker.predict_states(2), future.smoothed()[-1])
            close(tracker.predict_symbols(2), future.smoothed()[-1] @ model.emissions[0])


def test_best_paths(kind):
    for model, sequence, paths in possible_cases(kind):
        best = model.best_paths(sequence, 7)
        assert_allclose(
            [p.log_probability for p in best], sorted(map(log, paths.weights.values()))[::-1][:7], atol=1e-10
        )
        assert len({tuple(path.states) for path in best}) == len(best)
        assert model.viterbi(sequence).log_probability == pytest.approx(best[0].log_probability, abs=1e-10)
        for path in [*best, model.viterbi(sequence)]:
            assert log(paths.weights[tuple(path.states)]) == pytest.approx(path.log_probability, abs=1e-10)


def test_impossible_sequences_get_no_answer(kind):
    for model, sequence, paths in cases(kind):
        if paths.total:
            assert np.isfinite(model.smooth(sequence)).all()
            continue
        for method in (model.smooth, model.viterbi, model.pair_posteriors, model.sample_paths):
            with pytest.raises(ut.UndertileError, match="impossible"):
                method(sequence)


@pytest.mark.parametrize("end", [False, True])
def test_one_step_with_weights_labels_channels_and_a_prior(kind, end):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        model = model_of(kind, rng, 3, [3, 2], end)
        start, links = np.zeros(3), np.zeros((3, 4))
        emissions, stays = [np.zeros((3, 3)), np.zeros((3, 2))], np.zeros((3, 3))
        sequences, labels, weights = [], [], []
        for length in rng.integers(1, 5, size=20):
            sequence = [(int(rng.integers(3)), rng.choice([0, 1, None])) for _ in range(length)]
            label = [rng.choice([0, 1, 2, None, None, None, None, None]) for _ in range(length)]
            if not (paths := AllPaths(model, sequence, labels=label)).total:
                continue
            sequences.append(sequence), labels.append(label), weights.append(weight := rng.random() * 3)
            smoothed = weight * paths.smoothed()
            start += smoothed[0]
            links += np.column_stack([weight * paths.pairs().sum(axis=0), smoothed[-1] * end])
            for path, share in paths.posterior().items() if kind[1] == "durations" else ():
                for index, (state, steps) in enumerate(runs := stays_of(path), 1):
                    lengths = np.arange(1, 4) >= steps if index == len(runs) and not end else np.arange(1, 4) == steps
                    odds = model.durations[state] * lengths
                    stays[state] += weight * share * (odds / odds.sum())
            for step, posterior in zip(sequence, smoothed, strict=True):
                for table, symbol in zip(emissions, step, strict=True):
                    if symbol is not None:
                        table[:, symbol] += posterior
        if not sequences:
            continue

        new = ut.baum_welch(model, sequences, weights=weights, labels=labels, iterations=1, pseudocount=0.25).model

        def tables(m):
            links = np.column_stack([whole(m.transition), m.end if end else np.zeros(3)])
            return [m.start, links, *m.emissions, np.eye(3) if m.durations is None else m.durations]

        for actual, old, counts in zip(tables(new), tables(model), [start, links, *emissions, stays], strict=True):
            counts = (counts + 0.25) * (old > 0)
            close(actual, counts / counts.sum(axis=-1, keepdims=True))


def test_own_likelihoods_of_any_size(kind):
    for model, sequence, paths in possible_cases(kind):
        if len(model.emissions) == 1 and None not in sequence:
            shifts = np.random.default_rng(0).normal(0, 5000, size=(3, 1))
            with np.errstate(divide="ignore"):
                own = ut.Likelihoods.from_logs(np.log(model.emission.T) + shifts, sequence)
            chain = ut.Chain(model.start, model.transition, model.end, durations=model.durations)
            assert chain.log_likelihood(own) == pytest.approx(paths.log_likelihood + shifts[sequence].sum(), abs=1e-8)
            close(chain.smooth(own), paths.smoothed())
            close(
                whole(chain.expected_counts(own).transition), paths.pairs().sum(axis=0) * (whole(model.transition) > 0)
            )
            assert_allclose(chain.log_beta(own)[0], model.log_beta(sequence)[0] + shifts[sequence[1:]].sum(), atol=1e-8)


def test_sampled_paths(kind):
    for model, sequence, paths in possible_cases(kind)[:8]:
        drawn, posterior = Counter(map(tuple, model.sample_paths(sequence, 4000, seed=0).tolist())), paths.posterior()
        assert all(posterior[path] > 1e-8 for path in drawn)
        assert_allclose([drawn[path] / 4000 for path in posterior], list(posterior.values()), atol=0.035)

"""Blocks, pieces, seams and threads against hmmlearn's log mode."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import undertile as ut
from tests.hmm.oracle import peer, random_model, random_table


def with_transition(rng, transition, symbols=5):
    count = len(transition)
    return ut.HMM(
        np.eye(count)[0], transition / transition.sum(axis=1, keepdims=True), random_table(rng, count, symbols)
    )


MODELS = {
    "one state": lambda rng: random_model(rng, 1, 3),
    "dense": lambda rng: random_model(rng, 6, 12),
    "odd": lambda rng: random_model(rng, 19, 300),
    "wide": lambda rng: random_model(rng, 43, 7),
    "sparse": lambda rng: random_model(rng, 9, 6, zeros=0.5),
    "tiny": lambda rng: random_model(rng, 5, 6, tiny=0.5),
    "left to right": lambda rng: with_transition(rng, np.eye(4) + 1e-3 * np.eye(4, k=1)),
    "cycle": lambda rng: with_transition(rng, np.roll(np.eye(3), 1, axis=1)),
    "slow to forget": lambda rng: ut.HMM([0.5, 0.5], [[0.9999, 1e-4], [1e-4, 0.9999]], [[0.51, 0.49], [0.49, 0.51]]),
    "never forgets": lambda rng: ut.HMM([0.5, 0.5], np.eye(2), [[0.501, 0.499], [0.499, 0.501]]),
}
SHAPES = {"long": [30_001], "ragged": [9000, 1, 2, 4097, *range(3, 60, 3), 513, 16, 17]}


@pytest.fixture(params=[(m, s) for m in MODELS for s in SHAPES], ids=" ".join)
def case(request):
    name, shape = request.param
    rng = np.random.default_rng(len(name))
    model = MODELS[name](rng)
    scale = 4 if len(model.states) > 16 else 1
    return model, [np.array(model.sample(-(-length // scale), seed=rng).symbols) for length in SHAPES[shape]]


def test_inference(case):
    model, sequences = case
    other, columns = peer(model), [sequence[:, None] for sequence in sequences]
    assert_allclose(
        model.log_likelihoods(sequences), [other.score(column) for column in columns], rtol=1e-10, atol=1e-12
    )
    assert_allclose(model.smooth(sequences[0]), other.predict_proba(columns[0]), atol=1e-7)
    for t in (700, len(sequences[0]) - 1):
        assert_allclose(model.filter(sequences[0])[t], other.predict_proba(columns[0][: t + 1])[-1], atol=1e-7)
    for path, sequence, column in zip(model.viterbi_paths(sequences), sequences, columns, strict=True):
        states = path.states
        factors = [model.start[states[:1]], model.transition[states[:-1], states[1:]], model.emission[states, sequence]]
        assert path.log_probability == pytest.approx(other.decode(column)[0], rel=1e-10)
        assert path.log_probability == pytest.approx(np.log(np.concatenate(factors)).sum(), rel=1e-10)


def test_em_step(case):
    model, sequences = case
    other = peer(model)
    other.startprob_prior = other.transmat_prior = other.emissionprob_prior = 1.5
    other.fit(np.concatenate(sequences)[:, None], [len(sequence) for sequence in sequences])
    emission = np.where(model.emission > 0, other.emissionprob_, 0)  # hmmlearn's prior fills in zero emissions.
    fit = ut.baum_welch(model, sequences, iterations=1, pseudocount=0.5)
    assert_allclose(fit.model.start, other.startprob_, rtol=1e-6)
    assert_allclose(fit.model.transition, other.transmat_, rtol=1e-6)
    assert_allclose(fit.model.emission, emission / emission.sum(axis=1, keepdims=True), rtol=1e-6)
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihoods(sequences).sum(), rel=1e-12)


@pytest.mark.parametrize("states", [3, 8, 21])
def test_ragged_blocks_of_every_height(states):
    rng = np.random.default_rng(states)
    other = peer(model := random_model(rng, states, 5))
    for count in range(1, 15):
        lengths = rng.integers(15, 36, size=count)
        sequences = ut.Sequences(steps := rng.integers(5, size=lengths.sum()), lengths=lengths)
        assert model.log_likelihoods(sequences).sum() == pytest.approx(other.score(steps[:, None], lengths))
        best = other.decode(steps[:, None], lengths)
        assert np.array_equal(model.viterbi_paths(sequences).states, best[1])
        fitted, expected = ut.baum_welch(model, sequences, iterations=1).model, peer(model).fit(steps[:, None], lengths)
        assert_allclose(fitted.transition, expected.transmat_, rtol=1e-9)
        assert_allclose(fitted.emission, expected.emissionprob_, rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_data_that_the_model_does_not_suit(seed):
    """Long runs that favour one state after another push the others far below the smallest float."""
    rng = np.random.default_rng(seed)
    model = with_transition(rng, np.triu(random_table(rng, 4, 4, zeros=0.5, tiny=0.3)) + np.eye(4), symbols=3)
    sequences = [np.repeat(rng.integers(3, size=4), rng.integers(1, top, size=4)) for top in (15_000, 2000, 900, 5, 5)]
    other = peer(model)
    assert_allclose(model.log_likelihoods(sequences), [other.score(s[:, None]) for s in sequences], rtol=1e-10)
    for sequence in sequences:
        assert_allclose(model.smooth(sequence), other.predict_proba(sequence[:, None]), atol=1e-6)
        assert_allclose(model.filter(sequence)[-1], other.predict_proba(sequence[:, None])[-1], atol=1e-6)
    other.startprob_prior = other.transmat_prior = other.emissionprob_prior = 2
    other.fit(np.concatenate(sequences)[:, None], list(map(len, sequences)))
    fitted = ut.baum_welch(model, sequences, iterations=1, pseudocount=1).model
    assert_allclose(fitted.transition, other.transmat_, rtol=1e-5)
    assert_allclose(fitted.emission, other.emissionprob_, rtol=1e-5)


def test_log_space_in_several_chunks():
    model = ut.HMM([0.5, 0.5], [[1, 0], [1e-3, 0.999]], [[0.9, 0.1], [0.1, 0.9]])
    sequence = np.repeat([0, 1, 0], [1000, 140_000, 140_000])
    other = peer(model)
    assert_allclose(model.smooth(sequence), other.predict_proba(sequence[:, None]), atol=1e-6)
    fitted = ut.baum_welch(model, [sequence], iterations=1).model
    assert_allclose(fitted.transition, other.fit(sequence[:, None]).transmat_, rtol=1e-5)

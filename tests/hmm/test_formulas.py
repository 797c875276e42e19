"""The kernels against the textbook recursions, with enough states and steps to fill tiles and windows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import undertile as ut
from tests.hmm.oracle import AllPaths, random_model, whole
from undertile.hmm import reference
from undertile.hmm.engine.evidence import evidence_from_logs, padded


def test_the_textbook_is_the_sum_over_all_paths():
    model, sequence = random_model(np.random.default_rng(0), 3, 4), [0, 3, 1, 1, 2]
    gamma, xi = reference.posteriors(model.start, model.transition, model.emission[:, sequence].T)
    assert_allclose(gamma, AllPaths(model, sequence).smoothed())
    assert_allclose(xi, AllPaths(model, sequence).pairs())


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("states", [1, 2, 5, 8, 9, 17, 40])
def test_the_kernels_are_the_textbook(states, form):
    dense = random_model(np.random.default_rng(states), states, 6, zeros=0.2 * (states > 5))
    pi, A, B = dense.start, dense.transition, dense.emission
    model, symbols = ut.HMM(pi, form(A), B), np.array(dense.sample(70, seed=0).symbols)
    b = B[:, symbols].T
    alpha, (gamma, xi) = reference.forward(pi, A, b), reference.posteriors(pi, A, b)
    assert model.log_likelihood(symbols) == pytest.approx(np.log(alpha[-1].sum()), rel=1e-13)
    assert_allclose(np.exp(model.log_alpha(symbols)), alpha, rtol=1e-11)
    assert_allclose(np.exp(model.log_beta(symbols)), reference.backward(A, b), rtol=1e-11)
    assert_allclose(model.filter(symbols), alpha / alpha.sum(axis=1, keepdims=True), rtol=1e-11)
    assert_allclose(model.smooth(symbols), gamma, rtol=1e-11)
    assert_allclose(model.pair_posteriors(symbols), xi, rtol=1e-11)
    fitted = ut.baum_welch(model, [symbols], iterations=1).model
    tables = fitted.start, whole(fitted.transition), fitted.emission
    for found, right in zip(tables, reference.reestimate(pi, A, B, symbols), strict=True):
        assert_allclose(found, right, rtol=1e-11)


def test_the_kernels_exponential_is_numpys():
    logs = np.append(-np.geomspace(1e-18, 707, 20_000), [0, -710, -1e300, -np.inf])
    rows = evidence_from_logs(None, lambda: padded(np.column_stack([0 * np.isfinite(logs), logs])), 2).rows
    assert_allclose(rows[:, 1], np.where(logs < -708, 0, np.exp(logs)), rtol=5e-16, atol=0)

"""The worked example of the two articles on the forward algorithm and Baum-Welch: every number that they print."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import undertile as ut

LEVEL = ["flat", "pit", "flat"]


@pytest.fixture
def model():
    return ut.HMM(
        [0.8, 0.2], [[0.7, 0.3], [0.6, 0.4]], [[0.9, 0.1], [0.2, 0.8]], states=["run", "gap"], symbols=["flat", "pit"]
    )


def printed(actual, expected, decimals):
    assert_allclose(actual, expected, rtol=0, atol=0.5 * 10.0**-decimals)


def test_forward(model):
    printed(np.exp(model.log_likelihood(LEVEL)), 0.151504, 12)
    printed(np.exp(model.log_alpha(LEVEL)), [[0.72, 0.04], [0.0528, 0.1856], [0.133488, 0.018016]], 12)
    printed(model.filter(LEVEL), [[0.947, 0.053], [0.221, 0.779], [0.881, 0.119]], 3)
    printed(model.filter(LEVEL)[0], [0.9474, 0.0526], 4)


def test_scale_factors(model):
    scales = np.exp(model.step_log_likelihoods(LEVEL))
    printed(scales, [0.76, 0.313684, 0.635503], 6)
    printed(model.filter(LEVEL)[1] * scales[1], [0.069474, 0.244211], 6)
    printed(np.log(scales), [-0.2744, -1.1594, -0.4533], 4)
    printed(model.log_likelihood(LEVEL), -1.8871, 4)


def test_best_path(model):
    path = model.viterbi(LEVEL)
    assert path.names == ["run", "gap", "run"]
    printed(np.exp(path.log_probability), 0.093312, 12)


def test_beta_gamma_and_xi(model):
    printed(np.exp(model.log_beta(LEVEL)), [[0.1971, 0.2398], [0.69, 0.62], [1, 1]], 12)
    printed(model.smooth(LEVEL), [[0.93669, 0.06331], [0.24047, 0.75953], [0.88109, 0.11891]], 5)
    xi = model.pair_posteriors(LEVEL).reshape(2, 4)
    printed(xi, [[0.22954, 0.70715, 0.01093, 0.05238], [0.21956, 0.02091, 0.66153, 0.09800]], 5)
    printed(xi * 0.151504, [[0.034776, 0.107136, 0.001656, 0.007936], [0.033264, 0.003168, 0.100224, 0.014848]], 12)


def test_one_step(model):
    fit = ut.baum_welch(model, [LEVEL], iterations=1, tolerance=0, pseudocount=0)
    printed(fit.model.start, [0.93669, 0.06331], 5)
    printed(fit.model.transition, [[0.3815, 0.6185], [0.8172, 0.1828]], 4)
    printed(fit.model.emission, [[0.8832, 0.1168], [0.1935, 0.8065]], 4)
    printed(np.exp(fit.log_likelihood), 0.331, 3)
    printed(fit.history, [-1.887, -1.105], 3)


def test_one_step_with_a_pseudocount(model):
    printed(ut.baum_welch(model, [LEVEL], iterations=1, pseudocount=1).model.transition[0, 0], 0.456, 3)


def test_convergence_follows_the_prior_too(model):
    """The bare likelihood falls on this example, which must not be taken for convergence."""
    fit = ut.baum_welch(model, [LEVEL], pseudocount=1)
    bare = [ut.baum_welch(model, [LEVEL], iterations=steps, pseudocount=1).log_likelihood for steps in range(5)]
    assert min(np.diff(bare)) < 0 < min(np.diff(fit.history))
    assert fit.stop_reason == "converged"
    assert len(fit.history) > 5

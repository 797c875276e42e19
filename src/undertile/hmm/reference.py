"""The textbook recursions, in the symbols of Rabiner (1989). The tests hold the kernels to them.

pi is the start, A[i, j] a transition, B[j, k] an emission, and b[t, j] the likelihood of step t in state j: for the
symbols O, that is `B[:, O].T`. Nothing is scaled, so these underflow after a few hundred steps.
"""

import numpy as np

from .kernels.arrays import Floats, Integers


def forward(pi: Floats, A: Floats, b: Floats) -> Floats:
    """alpha[t, j] = P(steps 0 to t, state j at t)."""
    alpha = np.empty(b.shape)
    alpha[0] = pi * b[0]
    for t in range(1, len(b)):
        alpha[t] = alpha[t - 1] @ A * b[t]
    return alpha


def backward(A: Floats, b: Floats) -> Floats:
    """beta[t, i] = P(the steps after t | state i at t)."""
    beta = np.ones(b.shape)
    for t in reversed(range(len(b) - 1)):
        beta[t] = A @ (b[t + 1] * beta[t + 1])
    return beta


def posteriors(pi: Floats, A: Floats, b: Floats) -> tuple[Floats, Floats]:
    """gamma[t, i] = P(state i at t | O), and xi[t, i, j] = P(state i at t, state j at t + 1 | O)."""
    alpha, beta = forward(pi, A, b), backward(A, b)
    likelihood = alpha[-1].sum()
    gamma = alpha * beta / likelihood
    xi = alpha[:-1, :, None] * A * (b * beta)[1:, None, :] / likelihood
    return gamma, xi


def reestimate(pi: Floats, A: Floats, B: Floats, symbols: Integers) -> tuple[Floats, Floats, Floats]:
    """One step of Baum-Welch: each probability becomes an expected count over the count of its occasions."""
    gamma, xi = posteriors(pi, A, B[:, symbols].T)
    moved = xi.sum(axis=0) / gamma[:-1].sum(axis=0)[:, None]
    emitted = gamma.T @ np.eye(B.shape[1])[symbols] / gamma.sum(axis=0)[:, None]
    return gamma[0], moved, emitted

"""The forward recursion in log space: slow, plain, and right on every input."""

import math
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload

from .arrays import Floats, Integers
from .jit import kernel, part
from .sparse import Edges, sum_over
from .wide import SMALL, from_log, to_log

FILTERED, PREDICTED = range(2)  # the rows of a log-space state
_SAFE_SUM = 1e-280  # Terms that underflow cannot matter to a sum above this.

Arrows = Floats | Edges  # a table of transitions, or the edges that lead into each state


@part
def _log_column(log_belief: Floats, links: Floats, j: int) -> float:
    best, total = -np.inf, 1.0
    for i in range(len(log_belief)):
        if links[i, j] > 0 and log_belief[i] > -np.inf:
            term = log_belief[i] + math.log(links[i, j])
            total = total * math.exp(best - term) + 1 if term > best else total + math.exp(term - best)
            best = max(best, term)
    return best + math.log(total)


def _predict_by_table(state: Floats, links: Any, belief: Floats) -> None:
    states = len(belief)
    for j in range(states):
        state[PREDICTED, j] = 0.0
    for i in range(states):
        for j in range(states):
            state[PREDICTED, j] += belief[i] * links[i, j]
    for j in range(states):
        mass = state[PREDICTED, j]
        state[PREDICTED, j] = math.log(mass) if mass > _SAFE_SUM else _log_column(state[FILTERED], links, j)


def _predict_by_edges(state: Floats, links: Any, belief: Floats) -> None:
    for i in range(len(belief)):  # The belief is in wide numbers for the while.
        if belief[i] <= SMALL:
            belief[i] = from_log(state[FILTERED, i])
    for j in range(len(belief)):
        state[PREDICTED, j] = to_log(sum_over(links, j, belief))
    for i in range(len(belief)):
        if belief[i] <= SMALL:
            belief[i] = math.exp(state[FILTERED, i])


def _predict(state: Floats, links: Arrows, belief: Floats) -> None:
    """Stands for one of the two above. The type of `links` decides which, when a kernel is compiled."""


overload(_predict, strict=False, jit_options={"error_model": "numpy", "forceinline": True, "_nrt": False})(
    lambda state, links, belief: _predict_by_table if isinstance(links, types.Array) else _predict_by_edges
)


@kernel
def log_step(state: Floats, links: Arrows, log_rows: Floats, number: int, belief: Floats) -> float:
    """Take in one step, and return its log-probability given the past. An impossible step changes nothing."""
    states = len(belief)
    best, total = -np.inf, 0.0
    for j in range(states):
        best = max(best, state[PREDICTED, j] + log_rows[number, j])
    if best == -np.inf:
        return best
    for j in range(states):
        state[FILTERED, j] = state[PREDICTED, j] + log_rows[number, j] - best
        belief[j] = math.exp(state[FILTERED, j])
        total += belief[j]
    log_total = math.log(total)
    for j in range(states):
        state[FILTERED, j] -= log_total
        belief[j] /= total
    _predict(state, links, belief)
    return best + log_total


@kernel
def log_forward(entering: Floats, links: Arrows, log_rows: Floats, numbers: Integers) -> tuple[Floats, Floats, Floats]:
    """Log beliefs, log predictions (one more) and log scales; the last scale is -inf if a step is impossible."""
    states, length = len(entering), len(numbers)
    filtered, predicted, scales = np.empty((length, states)), np.empty((length + 1, states)), np.empty(length)
    state, belief = np.empty((2, states)), np.empty(states)
    for j in range(states):
        predicted[0, j] = state[PREDICTED, j] = entering[j]
    for t in range(length):
        scales[t] = log_step(state, links, log_rows, numbers[t], belief)
        if scales[t] == -np.inf:
            return filtered[:t], predicted[: t + 1], scales[: t + 1]
        for j in range(states):
            filtered[t, j], predicted[t + 1, j] = state[FILTERED, j], state[PREDICTED, j]
    return filtered, predicted, scales


@kernel
def pair_counts(log_before: Floats, log_transition: Floats, log_after: Floats) -> Floats:
    """The sum over t of exp(log_before[t, i] + log_transition[i, j] + log_after[t, j])."""
    length, states = log_before.shape
    counts = np.zeros((states, states))
    for t in range(length):
        for i in range(states):
            for j in range(states):
                term = log_before[t, i] + log_transition[i, j] + log_after[t, j]
                if term > -746:  # exp gives 0 below this
                    counts[i, j] += math.exp(term)
    return counts

"""The recursion over edges, in wide numbers. It serves both directions:

    table[t, i] = likelihood row of step t [i] * sum over i's edges of weight * table[the step before, target]

Along the edges from the last step, that is beta times the likelihood. Against them from the first, it is alpha.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers
from .jit import inline, kernel, part
from .wide import SMALL, from_log, to_log

_DRIFT = 1e15  # A step is rescaled when its largest entry is further than this from 1.


class Edges(NamedTuple):
    """A sparse table by rows: state i leads to `targets[starts[i]:starts[i + 1]]`, with the weights in those places."""

    starts: Integers
    targets: Integers
    weights: Floats


def visiting_order(edges: Edges) -> Integers:
    """Nearby states, by their number of edges. The processor then foresees where each loop ends: twice the speed."""
    keys = np.arange(len(edges.starts) - 1) // 256 * 64 + np.minimum(np.diff(edges.starts), 63)
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable").astype(np.uint32)


@part
def log_sum_over(edges: Edges, i: int, values: Floats) -> float:
    """The log of the sum of weight * value over state i's edges, however small."""
    starts, targets, weights = edges
    best, total = -np.inf, 1.0  # The sum is total * exp(best).
    for edge in range(starts[i], starts[i + 1]):
        if weights[edge] > 0 and values[targets[edge]] > 0:
            term = to_log(values[targets[edge]]) + math.log(weights[edge])
            if best > -np.inf:
                total = total * math.exp(best - term) + 1 if term > best else total + math.exp(term - best)
            best = max(best, term)
    return best if total == 1 else best + math.log(total)


@part
def _rescale(values: Floats, largest: float) -> float:
    """Keep a step in range, and return the log of what it was divided by: -inf if it is all zeros."""
    if 1 / _DRIFT < largest < _DRIFT:
        return 0.0
    shift, factor = to_log(largest), 1 / max(largest, SMALL)
    for i in range(len(values)):
        if min(values[i], values[i] * factor) > SMALL:
            values[i] *= factor
        elif values[i] > 0:
            values[i] = from_log(to_log(values[i]) - shift)
    return shift


@inline
def _begin(entering: Floats, row: Floats, out: Floats) -> float:
    largest = 0.0
    for i in range(len(out)):
        out[i] = entering[i] * row[i]
        if out[i] <= SMALL and entering[i] > 0 and row[i] > 0:
            out[i] = from_log(math.log(entering[i]) + to_log(row[i]))
        largest = max(largest, out[i])
    return largest


@inline
def _step(edges: Edges, order: Integers, before: Floats, row: Floats, out: Floats) -> float:
    starts, targets, weights = edges
    largest = 0.0
    for i in order:
        value = 0.0
        if row[i] > 0:
            total, unweighted = 0.0, 0.0  # The second cannot underflow, so it tells whether any path goes on.
            edge, stop = np.uint64(starts[i]), np.uint64(starts[i + np.uint32(1)])
            while edge < stop:
                total += weights[edge] * before[targets[edge]]
                unweighted += before[targets[edge]]
                edge += np.uint64(1)
            value = total * row[i]
            if value <= SMALL and unweighted > 0:
                value = from_log(log_sum_over(edges, i, before) + to_log(row[i]))
            largest = max(largest, value)
        out[i] = value
    return largest


@kernel
def sweep(
    edges: Edges, order: Integers, entering: Floats, rows: Floats, numbers: Integers, direction: int, table: Floats
) -> Floats:
    """Fill `table` from its first step (direction 1) or its last (-1), and return the log of each step's divisor.

    That step is `entering` times its likelihoods; or, if `entering` is empty, it is already there.
    No weight, likelihood or entry of `entering` may be above 1. Only `rows` and `table` hold wide numbers.
    """
    shifts = np.zeros(len(table))
    t = 0 if direction > 0 else len(table) - 1
    for done in range(len(table)):
        if done:
            shifts[t] = _rescale(table[t], _step(edges, order, table[t - direction], rows[numbers[t]], table[t]))
        elif len(entering):
            shifts[t] = _rescale(table[t], _begin(entering, rows[numbers[t]], table[t]))
        t += direction
    return shifts

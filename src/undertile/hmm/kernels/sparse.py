"""The recursion over edges, in wide numbers. It serves both directions:

    table[t, i] = likelihood row of step t [i] * sum over i's edges of weight * table[the step before, target]

Along the edges from the last step, that is beta times the likelihood. Against them from the first, it is alpha.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers, signed, unsigned
from .floats import FLOOR
from .jit import inline, kernel, part
from .wide import SAFE, SMALL, from_log, product, share, to_log

_DRIFT = 1e15  # A step is rescaled when its largest entry is further than this from 1.


class Edges(NamedTuple):
    """A sparse table by rows: state i leads to `targets[starts[i]:starts[i + 1]]`, with the weights in those places."""

    starts: Integers
    targets: Integers
    weights: Floats


class Observed(NamedTuple):
    """At step t, state i has the likelihood `rows[numbers[t], columns[i]]`."""

    rows: Floats
    numbers: Integers
    columns: Integers


def visiting_order(edges: Edges, states: int) -> Integers:
    """Nearby states, by their number of edges. The processor then foresees where each loop ends: twice the speed."""
    keys = np.arange(states) // 256 * 64 + np.minimum(np.diff(edges.starts[: states + 1]), 63)
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable").astype(np.uint32)


@part
def _log_sum_of_terms(edges: Edges, i: int, values: Floats) -> float:
    starts, targets, weights = edges
    best, total = -np.inf, 1.0  # The sum is total * exp(best).
    for edge in range(starts[i], starts[i + 1]):
        if weights[edge] > 0 and values[targets[edge]] > 0:
            term = to_log(values[targets[edge]]) + to_log(weights[edge])
            if best > -np.inf:
                total = total * math.exp(best - term) + 1 if term > best else total + math.exp(term - best)
            best = max(best, term)
    return best if total == 1 else best + math.log(total)


@inline
def sum_over(edges: Edges, i: int, values: Floats, factor: float = 1.0) -> float:
    """`factor`, which is at most 1, times the sum of weight * value over state i's edges: all in wide numbers."""
    starts, targets, weights = edges
    total, unweighted = 0.0, 0.0  # The second cannot underflow, so it tells whether any path goes on.
    edge, stop = unsigned(starts[i]), unsigned(starts[i + np.uint32(1)])
    while edge < stop:
        total += weights[edge] * values[targets[edge]]
        unweighted += values[targets[edge]]
        edge += unsigned(1)
    if total * factor > SAFE or unweighted == 0:
        return total * factor
    return from_log(_log_sum_of_terms(edges, i, values) + to_log(factor))


@kernel
def log_sum_over(edges: Edges, i: int, values: Floats) -> float:
    return _log_sum_of_terms(edges, i, values)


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


@kernel
def sweep(
    edges: Edges, order: Integers, observed: Observed, direction: int, given: Floats, resumes: bool, table: Floats
) -> Floats:
    """Fill `table` from its first step (direction 1) or its last (-1), and return the log of each step's divisor.

    `given` is the step before, if this `resumes` a sweep. Otherwise it stands in for the first step's sums.
    All are wide numbers, and no weight or likelihood is above 1.
    """
    rows, numbers, columns = observed
    shifts = np.empty(len(table))
    for done in range(len(table)):
        t = done if direction > 0 else len(table) - 1 - done
        before, row, out, largest = table[t - direction] if done else given, rows[numbers[t]], table[t], 0.0
        if done or resumes:
            for i in order:
                out[i] = value = sum_over(edges, i, before, row[columns[i]]) if row[columns[i]] > 0 else 0.0
                largest = max(largest, value)
        else:
            for i in order:
                out[i] = product(before[i], row[columns[i]])
                largest = max(largest, out[i])
        shifts[t] = _rescale(out, largest)
    return shifts


@kernel
def follow(edges: Edges, ahead: Floats, counted: Observed, gamma: Floats, pairs: Floats) -> Floats:
    """Carry the posterior `gamma` on through the steps of `ahead`, which the backward sweep made, and return it.

        xi_t(i, j) = gamma_t(i) * weight(i, j) * ahead[t + 1, j] / (the sum of such terms over j)

    Each xi is added to `pairs`, by edge, and each gamma to the cell of `counted` that its likelihood came from.
    """
    starts, targets, weights = edges
    rows, numbers, columns = counted
    gamma, following = gamma.copy(), np.zeros(len(gamma))
    for t in range(len(ahead)):
        values, row = ahead[t], rows[numbers[t]]
        for i in range(len(gamma)):
            if gamma[i] > FLOOR:
                whole = sum_over(edges, i, values)
                edge, stop = unsigned(starts[i]), unsigned(starts[i + 1])
                while edge < stop:
                    xi = gamma[i] * share(weights[edge], values[targets[edge]], whole)
                    pairs[edge] += xi
                    following[targets[edge]] += xi
                    edge += unsigned(1)
            gamma[i] = 0.0
        for i in range(len(columns)):
            row[columns[i]] += following[i]
        gamma, following = following, gamma
    return gamma


@kernel
def climb(sources: Edges, observed: Observed, predicted: Floats, pointers: Integers) -> Floats:
    """Viterbi, all in logs, over the edges that lead into each state. Return the last step's delta.

    `predicted` moves on to the step after it. `pointers[t, j]` is the best state at t on the way to j at t + 1.
    """
    starts, origins, weights = sources
    rows, numbers, columns = observed
    delta = np.empty(len(predicted))
    for t in range(len(numbers)):
        for i in range(len(delta)):
            delta[i] = predicted[i] + rows[numbers[t], columns[i]]
        for j in range(len(delta)):
            best, origin = -np.inf, np.uint32(0)
            edge, stop = unsigned(starts[j]), unsigned(starts[j + 1])
            while edge < stop:
                score = delta[origins[edge]] + weights[edge]
                best, origin = (score, origins[edge]) if score > best else (best, origin)
                edge += unsigned(1)
            predicted[j], pointers[t, j] = best, origin
    return delta


@kernel
def trace_back(pointers: Integers, state: int, path: Integers) -> int:
    """Fill in the path that leads to `state` at the step after it, and return its first state."""
    for t in range(len(path) - 1, -1, -1):
        state = path[t] = signed(pointers[t, state])
    return state

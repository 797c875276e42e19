"""Drawing states and symbols. The caller brings the uniform numbers."""

import math

import numpy as np

from .arrays import START, Floats, Integers, signed, unsigned
from .jit import inline, kernel
from .sparse import Edges, sum_over
from .wide import share


@inline
def _pick(cumulative: Floats, first: int, size: int, uniform: float) -> int:
    """Of `size` running sums, the first above the drawn share of the last: never one of probability zero."""
    target = uniform * cumulative[first + size - 1]
    while size > 1:
        half = size // 2
        first += half * (cumulative[unsigned(first + half - 1)] <= target)
        size -= half
    return first


@kernel
def running_sums(edges: Edges) -> Edges:
    """The same edges, each with the sum of its state's weights so far."""
    starts, targets, weights = edges
    sums = weights.copy()
    for i in range(len(starts) - 1):
        for edge in range(starts[i] + 1, starts[i + 1]):
            sums[edge] += sums[edge - 1]
    return Edges(starts, targets, sums)


@kernel
def walk(cumulative: Edges, state: int, uniforms: Floats) -> Integers:
    """Follow the chain from `state`. The last state stands for the start and the end: on coming to it, stop early."""
    starts, targets, sums = cumulative
    path = np.empty(len(uniforms), np.int32)
    for t in range(len(uniforms)):
        first = signed(starts[state])
        state = path[t] = signed(targets[_pick(sums, first, starts[state + 1] - first, uniforms[t])])
        if state == len(starts) - 2:
            return path[:t]
    return path


@kernel
def emit(cumulative: Floats, path: Integers, uniforms: Floats) -> Integers:
    symbols = np.empty(len(path), np.int32)
    for t in range(len(path)):
        symbols[t] = _pick(cumulative[path[t]], 0, cumulative.shape[1], uniforms[t])
    return symbols


@kernel
def guided_walks(log_links: Floats, log_ahead: Floats, uniforms: Floats) -> Integers:
    """Paths from the posterior: from i, go to j in proportion to transition[i, j] * ahead[t, j]."""
    count, length = uniforms.shape
    states = len(log_links) - 2
    paths = np.empty((count, length), np.int32)
    cumulative, ready = np.empty((states + 1, states)), np.full(states + 1, -1)
    for t in range(length):
        for path in range(count):
            i = paths[path, t - 1] if t else len(log_links) + START
            if ready[i] != t:
                ready[i], best, total = t, -np.inf, 0.0
                for j in range(states):
                    best = max(best, log_links[i, j] + log_ahead[t, j])
                for j in range(states):
                    total += math.exp(log_links[i, j] + log_ahead[t, j] - best)
                    cumulative[i, j] = total
            paths[path, t] = _pick(cumulative[i], 0, states, uniforms[path, t])
    return paths


@kernel
def guided_edge_walks(edges: Edges, ahead: Floats, uniforms: Floats, states: Integers) -> Integers:
    """The same over edges, with `ahead` in wide numbers. Each path goes on from its entry of `states`."""
    starts, targets, weights = edges
    paths = np.empty(uniforms.shape, np.int32)
    cumulative, ready = np.empty(len(weights)), np.full(len(starts), -1)
    for t in range(len(ahead)):
        for path in range(len(states)):
            i = paths[path, t - 1] if t else states[path]
            first, stop = signed(starts[i]), signed(starts[i + 1])
            if ready[i] != t:
                ready[i], whole, total = t, sum_over(edges, i, ahead[t]), 0.0
                for edge in range(first, stop):
                    total += share(weights[edge], ahead[t, targets[edge]], whole)
                    cumulative[edge] = total
            paths[path, t] = targets[_pick(cumulative, first, stop - first, uniforms[path, t])]
    return paths

"""Drawing states and symbols. The caller brings the uniform numbers."""

import math

import numpy as np

from .arrays import START, Floats, Integers
from .jit import inline, kernel


@inline
def _pick(cumulative: Floats, row: int, uniform: float) -> int:
    """The first entry above the drawn share of the total, so never one of probability zero."""
    size = cumulative.shape[1]
    target, low = uniform * cumulative[row, size - 1], 0
    while size > 1:
        half = size // 2
        low += half * (cumulative[row, np.uint64(low + half - 1)] <= target)
        size -= half
    return low


@kernel
def walk(cumulative: Floats, state: int, uniforms: Floats) -> Integers:
    """Follow the chain from row `state`, and stop early on drawing a column that has no row: the end."""
    states = len(cumulative) - 1
    path = np.empty(len(uniforms), np.int32)
    for t in range(len(uniforms)):
        state = path[t] = _pick(cumulative, state, uniforms[t])
        if state == states:
            return path[:t]
    return path


@kernel
def emit(cumulative: Floats, path: Integers, uniforms: Floats) -> Integers:
    symbols = np.empty(len(path), np.int32)
    for t in range(len(path)):
        symbols[t] = _pick(cumulative, path[t], uniforms[t])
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
            paths[path, t] = _pick(cumulative, i, uniforms[path, t])
    return paths

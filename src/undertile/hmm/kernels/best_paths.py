"""The k best paths: Viterbi with a sorted list of k scores in each cell."""

import numpy as np

from .arrays import Floats, Integers
from .jit import inline, kernel
from .sparse import Edges, Observed


@inline
def _merge(scores: Floats, states: Integers, added: Floats, heads: Integers, best: Floats, origins: Integers) -> None:
    """The best of `scores[states[n], rank] + added[n]`, in order, with where each came from as `state * k + rank`."""
    k = len(best)
    for n in range(len(states)):
        heads[n] = 0
    for place in range(k):
        best[place], winner = -np.inf, 0
        for n in range(len(states)):
            if scores[states[n], heads[n]] + added[n] > best[place]:
                best[place], winner = scores[states[n], heads[n]] + added[n], n
        origins[place] = states[winner] * k + heads[winner] if len(states) else 0
        heads[winner] += 1


@kernel
def best_paths(sources: Edges, start: Floats, end: Floats, observed: Observed, k: int) -> tuple[Integers, Floats]:
    """Paths and their scores, best first; -inf where there are fewer than k. All is in logs."""
    starts, origins, weights = sources
    rows, numbers, columns = observed
    states, length = len(start), len(numbers)
    scores, following = np.full((states, k), -np.inf), np.empty((states, k))
    pointers, heads = np.empty((length, states, k), np.int32), np.zeros(states, np.int64)
    for j in range(states):
        scores[j, 0] = start[j] + rows[numbers[0], columns[j]]
    for t in range(1, length):
        for j in range(states):
            first, stop = starts[j], starts[j + 1]
            _merge(scores, origins[first:stop], weights[first:stop], heads, following[j], pointers[t, j])
            for place in range(k):
                following[j, place] += rows[numbers[t], columns[j]]
        scores, following = following, scores

    totals, last = np.empty(k), np.empty(k, np.int32)
    _merge(scores, np.arange(states).astype(np.uint32), end, heads, totals, last)
    paths = np.empty((k, length), np.int32)
    for place in range(k):
        cell = last[place]
        for t in range(length - 1, 0, -1):
            paths[place, t] = cell // k
            cell = pointers[t, cell // k, cell % k]
        paths[place, 0] = cell // k
    return paths, totals

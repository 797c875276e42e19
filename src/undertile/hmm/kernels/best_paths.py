"""The k best paths: Viterbi with a sorted list of k scores in each cell."""

import numpy as np

from .arrays import END, START, Floats, Integers
from .jit import kernel, part


@part
def _merge(scores: Floats, added: Floats, heads: Integers, best: Floats, origins: Integers) -> None:
    """The best of `scores[i, rank] + added[i]`, in order, with where each came from as `i * k + rank`."""
    states, k = scores.shape
    for i in range(states):
        heads[i] = 0
    for place in range(k):
        best[place], winner = -np.inf, 0
        for i in range(states):
            if scores[i, heads[i]] + added[i] > best[place]:
                best[place], winner = scores[i, heads[i]] + added[i], i
        origins[place] = winner * k + heads[winner]
        heads[winner] += 1


@kernel
def best_paths(log_links: Floats, log_rows: Floats, numbers: Integers, k: int) -> tuple[Integers, Floats]:
    """Paths and their log-probabilities, best first; -inf where there are fewer than k."""
    states, length = len(log_links) - 2, len(numbers)
    scores, following = np.full((states, k), -np.inf), np.empty((states, k))
    origins, heads, added = np.empty((length, states, k), np.int32), np.empty(states, np.int64), np.empty(states)
    for j in range(states):
        scores[j, 0] = log_links[START, j] + log_rows[numbers[0], j]
    for t in range(1, length):
        for j in range(states):
            for i in range(states):
                added[i] = log_links[i, j] + log_rows[numbers[t], j]
            _merge(scores, added, heads, following[j], origins[t, j])
        scores, following = following, scores

    totals, last = np.empty(k), np.empty(k, np.int32)
    _merge(scores, log_links[END], heads, totals, last)
    paths = np.empty((k, length), np.int32)
    for place in range(k):
        cell = last[place]
        for t in range(length - 1, 0, -1):
            paths[place, t] = cell // k
            cell = origins[t, cell // k, cell % k]
        paths[place, 0] = cell // k
    return paths, totals

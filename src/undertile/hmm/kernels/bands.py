"""Skipping the zeros above and below a band of transitions, as in a left-to-right chain."""

import numpy as np

from .arrays import Floats, Integers
from .jit import inline, kernel
from .tiles import WIDTH, load, total


@kernel
def bands_of(links: Floats) -> Integers:
    """For each vector of columns, the rows outside which it is all zeros."""
    states = len(links) - 2
    bands = np.empty((-(-states // WIDTH), 2), np.int64)
    for vector in range(len(bands)):
        first, stop = 0, states
        while first < stop and total(load(links, first, vector * WIDTH, 1, 1)) == 0:
            first += 1
        while first < stop and total(load(links, stop - 1, vector * WIDTH, 1, 1)) == 0:
            stop -= 1
        bands[vector, 0], bands[vector, 1] = first, stop
    return bands


@inline
def band(bands: Integers, j: int, span: int) -> tuple[int, int]:
    """The rows that matter to `span` vectors of columns from j on."""
    first, stop = bands[np.uint64(j // WIDTH), 0], 0
    for vector in range(j // WIDTH, j // WIDTH + span):
        first, stop = min(first, bands[np.uint64(vector), 0]), max(stop, bands[np.uint64(vector), 1])
    return first, stop

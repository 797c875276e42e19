"""Skipping the zeros above and below a band of transitions, as in a left-to-right chain."""

import numpy as np

from .arrays import Floats, Integers
from .jit import lean_kernel
from .slabs import WIDTH, load, total

FIRST, STOP = range(2)


@lean_kernel
def bands_of(links: Floats) -> Integers:
    """For each vector of columns: the first row that it or a later one uses, and where it and the earlier stop."""
    states = len(links) - 2
    bands = np.empty((-(-states // WIDTH), 2), np.int64)
    first, stop = states, 0
    for vector in range(len(bands)):
        mirror, top, bottom = len(bands) - 1 - vector, 0, states
        while top < first and total(load(links, top, mirror * WIDTH, 1, 1)) == 0:
            top += 1
        while bottom > stop and total(load(links, bottom - 1, vector * WIDTH, 1, 1)) == 0:
            bottom -= 1
        bands[mirror, FIRST], bands[vector, STOP] = first, stop = top, bottom
    return bands

"""The M-step of tables of probabilities: each distribution is its counts over their sum, or stays if it has none."""

import math

import numpy as np

from .arrays import END, START, Floats, Integers, empty_table, row_sum, set_row, zero_table
from .jit import lean_kernel
from .slabs import WIDTH, filled, if_greater, load, store


@lean_kernel
def reestimated_links(counts: Floats, old: Floats, has_end: bool) -> Floats:
    """The start, and each state's transitions together with its end."""
    states, width = len(old) - 2, old.shape[1]
    links = empty_table(len(old), states)
    set_row(links, len(old) + END, old, len(old) + END, width, 1.0, 0.0)
    for i in range(len(old) + START + 1):
        ends = has_end and i < states
        mass = row_sum(counts, i, states) + (counts[END, i] if ends else 0.0)
        for j in range(width):
            links[i, j] = counts[i, j] / mass if mass > 0 else old[i, j]
        if ends and mass > 0:
            links[END, i] = counts[END, i] / mass
    return links


@lean_kernel
def reestimated_symbols(counts: Floats, old: Floats) -> Floats:
    """A row for each symbol, and a last one for a missing symbol, which stays."""
    symbols, width = len(old) - 1, old.shape[1]
    table, zero = empty_table(len(old), width), filled(0.0, 1, 1)
    set_row(table, symbols, old, symbols, width, 1.0, 0.0)
    for j in range(0, width, WIDTH):
        masses = zero
        for k in range(symbols):
            masses = masses + load(counts, k, j, 1, 1)
        for k in range(symbols):
            share = load(counts, k, j, 1, 1) / masses
            store(table, k, j, if_greater(masses, zero, share, load(old, k, j, 1, 1)))
    return table


@lean_kernel
def counts_by_symbol(counts: Floats, codes: Integers, symbols: int) -> Floats:
    """Hand each likelihood row's counts to the symbol that it was made from."""
    result = zero_table(symbols, counts.shape[1])
    for row in range(len(codes)):
        for j in range(0, counts.shape[1], WIDTH):
            store(result, codes[row, 0], j, load(result, codes[row, 0], j, 1, 1) + load(counts, row, j, 1, 1))
    return result


@lean_kernel
def leap(points: Floats, reach: float) -> tuple[float, Floats]:
    """SQUAREM's step length, up to `reach`, and where it leads. `points` is three in a row of EM's, end to end."""
    size = len(points) // 3
    change, bend, speed, curvature = np.empty(size), np.empty(size), 0.0, 0.0
    for i in range(size):
        change[i] = points[size + i] - points[i]
        bend[i] = points[2 * size + i] - points[size + i] - change[i]
        speed, curvature = speed + change[i] * change[i], curvature + bend[i] * bend[i]
    length = min(math.sqrt(speed / max(curvature, 1e-290)), reach)
    for i in range(size):
        change[i] = points[i] + 2 * length * change[i] + length * length * bend[i]
    return length, change

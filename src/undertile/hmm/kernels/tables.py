"""Small jobs on whole tables. They are compiled because NumPy's overhead would outweigh a small E-step."""

import numpy as np

from .arrays import END, START, Floats, Integers, empty_table, row_sum, set_row, zero_table
from .floats import FLOOR, LARGEST_BETA, SMALLEST_SCALE
from .forward import LARGEST, LOG_LIKELIHOOD, SMALLEST
from .jit import kernel
from .tiles import WIDTH, filled, if_greater, load, store


@kernel
def normalised(counts: Floats, fallback: Floats, channels: Integers, has_end: bool) -> Floats:
    """The M-step: each distribution in a model's table is its counts over their sum, or `fallback`'s if it has none.

    Channel c's symbols are the rows from `channels[c]` to `channels[c + 1]`. The last row is for a missing symbol.
    """
    first = channels[0]
    states = first - 2
    table = empty_table(len(counts), states)
    set_row(table, first + END, fallback, first + END, table.shape[1], 1.0, 0.0)
    set_row(table, len(table) - 1, fallback, len(table) - 1, table.shape[1], 1.0, 0.0)
    for i in range(first + START + 1):
        ends = has_end and i < states
        mass = row_sum(counts, i, states) + (counts[first + END, i] if ends else 0.0)
        for j in range(table.shape[1]):
            table[i, j] = counts[i, j] / mass if mass > 0 else fallback[i, j]
        if ends and mass > 0:
            table[first + END, i] = counts[first + END, i] / mass

    zero = filled(0.0, 1, 1)
    for c in range(len(channels) - 1):
        for j in range(0, table.shape[1], WIDTH):
            masses = zero
            for k in range(channels[c], channels[c + 1]):
                masses = masses + load(counts, k, j, 1, 1)
            for k in range(channels[c], channels[c + 1]):
                share = load(counts, k, j, 1, 1) / masses
                store(table, k, j, if_greater(masses, zero, share, load(fallback, k, j, 1, 1)))
    return table


@kernel
def audit(report: Floats, weights: Floats, steps: int, doubtful: Integers) -> tuple[int, float, float]:
    """List the sequences whose scaled counts cannot be trusted.

    Return their number, the others' weighted log-likelihood, and the most that the floor can have added to a count.
    """
    found, total, largest = 0, 0.0, 0.0
    for sequence in range(len(weights)):
        weight = weights[sequence]
        if weight == 0:
            continue
        if report[SMALLEST, sequence] >= SMALLEST_SCALE and report[LARGEST, sequence] <= LARGEST_BETA * weight:
            total += weight * report[LOG_LIKELIHOOD, sequence]
            largest = max(largest, report[LARGEST, sequence])
        else:
            doubtful[found] = sequence
            found += 1
    return found, total, FLOOR * largest * steps


@kernel
def drop_below(table: Floats, noise: float) -> None:
    for row in range(len(table)):
        for j in range(0, table.shape[1], WIDTH):
            counts = load(table, row, j, 1, 1)
            store(table, row, j, if_greater(counts, filled(noise, 1, 1), counts, filled(0.0, 1, 1)))


@kernel
def counts_by_parameter(counts: Floats, codes: Integers, size: int) -> Floats:
    """Hand each likelihood row's counts to the rows of the model's table that it was made from."""
    first, width = len(counts) - len(codes), counts.shape[1]
    result = zero_table(size, width)
    for row in range(first):
        set_row(result, row, counts, row, width, 1.0, 0.0)
    for row in range(len(codes)):
        for code in codes[row]:
            for j in range(0, width, WIDTH):
                store(result, first + code, j, load(result, first + code, j, 1, 1) + load(counts, first + row, j, 1, 1))
    return result


@kernel
def sums_by_sequence(values: Floats, numbers: Integers, begins: Integers, ends: Integers) -> Floats:
    """For each sequence, the sum of `values` at its row numbers."""
    sums = np.zeros(len(begins))
    for sequence in range(len(begins)):
        total = 0.0
        for t in range(begins[sequence], ends[sequence]):
            total += values[numbers[t]]
        sums[sequence] = total
    return sums


@kernel
def count_paths(
    counts: Floats, states: int, path: Integers, numbers: Integers, begins: Integers, ends: Integers, weights: Floats
) -> None:
    """Add known paths to counts that have the shape of the links above the likelihood rows."""
    first_row = states + 2
    for sequence in range(len(begins)):
        previous = first_row + START
        for t in range(begins[sequence], ends[sequence]):
            counts[previous, path[t]] += weights[sequence]
            counts[first_row + np.int64(numbers[t]), path[t]] += weights[sequence]
            previous = path[t]
        if previous < states:
            counts[first_row + END, previous] += weights[sequence]

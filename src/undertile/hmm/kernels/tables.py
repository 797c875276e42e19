"""Small jobs on whole tables. They are compiled because NumPy's overhead would outweigh a small E-step."""

import math
from typing import Any

import numpy as np

from .arrays import END, START, Floats, Integers, signed, unsigned, zero_table
from .floats import FLOOR, LARGEST_BETA, SMALLEST_SCALE, TINY
from .forward import LARGEST, LOG_LIKELIHOOD, SMALLEST
from .jit import lean_kernel
from .slabs import WIDTH, exponential, filled, greatest, if_greater, load, maximum, store

_BLOCK = 64  # rows, which stay in the first cache


@lean_kernel
def scale_rows(logs: Floats, states: int, stay_logs: bool) -> Floats:
    """Lower each row of logs until its largest is 0, and take exponentials, in place. Return how far each row fell."""
    shifts, width = np.empty(len(logs)), logs.shape[1]
    padding = zero_table(1, states)
    for j in range(states, width):
        padding[0, j] = -np.inf
    for row in range(len(logs)):
        top, j = load(logs, row, 0, 1, 1) + load(padding, 0, 0, 1, 1), WIDTH
        while j < width:
            top, j = maximum(top, load(logs, row, j, 1, 1) + load(padding, 0, j, 1, 1)), j + WIDTH
        shifts[row] = greatest(top) if greatest(top) > -np.inf else 0.0
    for first in range(0, len(logs), _BLOCK):
        for j in range(0, width, WIDTH):
            unused = load(padding, 0, j, 1, 1)
            for row in range(first, min(first + _BLOCK, len(logs))):
                lowered = load(logs, row, j, 1, 1) + unused + filled(-shifts[unsigned(row)], 1, 1)
                store(logs, row, j, lowered if stay_logs else exponential(lowered))
    return shifts


@lean_kernel
def audit(report: Floats, weights: Floats, steps: int, counts: Floats) -> tuple[int, float, float]:
    """Clear the counts of noise, and mark the sequences whose counts cannot be trusted with a log-likelihood of NaN.

    Return their number, the others' weighted log-likelihood, and the noise: the most that the floor can have added.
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
            report[LOG_LIKELIHOOD, sequence] = np.nan
            found += 1
    drop_below(counts, FLOOR * largest * steps)
    return found, total, FLOOR * largest * steps


@lean_kernel
def drop_below(table: Floats, noise: float) -> None:
    for row in range(len(table)):
        for j in range(0, table.shape[1], WIDTH):
            counts = load(table, row, j, 1, 1)
            store(table, row, j, if_greater(counts, filled(noise, 1, 1), counts, filled(0.0, 1, 1)))


@lean_kernel
def weighted_sum(weights: Floats, values: Floats, of_logs: bool) -> float:
    """Of the values, or of their logs. What has weight 0 adds nothing, even if it is infinite."""
    total = 0.0
    for index in range(len(weights)):
        if weights[index]:
            total += weights[index] * (math.log(max(values[index], TINY)) if of_logs else values[index])
    return total


@lean_kernel
def gathered(table: Any, numbers: Integers, begins: Integers, ends: Integers, out: Any) -> None:
    """Fill `out` with the table's rows at these stretches of row numbers, end to end."""
    for column in range(table.shape[1]):
        at = unsigned(0)
        for stretch in range(len(begins)):
            for t in range(begins[stretch], ends[stretch]):
                out[at, column] = table[numbers[unsigned(t)], column]
                at += unsigned(1)


@lean_kernel
def sums_by_sequence(values: Floats, numbers: Integers, begins: Integers, ends: Integers) -> Floats:
    """For each sequence, the sum of `values` at its row numbers."""
    sums = np.zeros(len(begins))
    for sequence in range(len(begins)):
        total = 0.0
        for t in range(begins[sequence], ends[sequence]):
            total += values[numbers[unsigned(t)]]
        sums[sequence] = total
    return sums


@lean_kernel
def count_paths(
    counts: Floats, states: int, path: Integers, numbers: Integers, begins: Integers, ends: Integers, weights: Floats
) -> None:
    """Add known paths to counts that have the shape of the links above the likelihood rows."""
    first_row = states + 2
    for sequence in range(len(begins)):
        previous = first_row + START
        for t in range(begins[sequence], ends[sequence]):
            counts[previous, path[t]] += weights[sequence]
            counts[first_row + signed(numbers[t]), path[t]] += weights[sequence]
            previous = path[t]
        if previous < states:
            counts[first_row + END, previous] += weights[sequence]

"""Counting contexts, and blending the counts into probabilities."""

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel
from undertile.levels.arrays import Floats, Ints, Keys

from .hashing import fold

# A cell's neighbourhood: the tile, and all that is known of its surroundings when it is emitted.
TILE, PLANE, ROW, BELOW, BELOW_2, GROUND, BEHIND, UNCHANGED = range(8)
LEFT, LEFT_BELOW, LEFT_ABOVE, LEFT_ABOVE_2, LEFT_2, LEFT_2_BELOW = range(8, 14)
NEIGHBOURHOOD = 14
OUTSIDE = -1


@inline
def _cell(columns: Ints, column: int, plane: int, row: int) -> int:
    if column < 0 or row < 0:
        return OUTSIDE
    return int(columns[column, plane, row]) if row < columns.shape[2] else 0


@kernel
def describe_cells(columns: Ints, triples: Ints, keys: Keys, numbers: Ints, neighbourhoods: Ints) -> None:
    """Hash each cell's neighbourhood, for triples of (column, the one before, the one before that).

    Given the hashes' `numbers`, it writes the neighbourhoods out instead.
    """
    known = np.empty(NEIGHBOURHOOD, np.int64)
    for i in range(len(triples)):
        column, left, left_2 = triples[i, 0], triples[i, 1], triples[i, 2]
        cell = 0
        for plane in range(columns.shape[1]):
            ground, unchanged = 0, 1
            for row in range(columns.shape[2]):
                known[TILE], known[PLANE], known[ROW] = columns[column, plane, row], plane, row
                known[BELOW] = _cell(columns, column, plane, row - 1)
                known[BELOW_2] = _cell(columns, column, plane, row - 2)
                known[GROUND], known[UNCHANGED] = ground, unchanged
                known[BEHIND] = columns[column, plane - 1, row] if plane else OUTSIDE
                known[LEFT] = _cell(columns, left, plane, row)
                known[LEFT_BELOW] = _cell(columns, left, plane, row - 1)
                known[LEFT_ABOVE] = _cell(columns, left, plane, row + 1)
                known[LEFT_ABOVE_2] = _cell(columns, left, plane, row + 2)
                known[LEFT_2] = _cell(columns, left_2, plane, row)
                known[LEFT_2_BELOW] = _cell(columns, left_2, plane, row - 1)
                key = np.uint64(0)
                for j in range(NEIGHBOURHOOD):
                    if len(numbers):
                        neighbourhoods[numbers[i, cell], j] = known[j]
                    key = fold(key, known[j])
                keys[i, cell] = key
                cell += 1
                if known[TILE] != 0:
                    ground = known[TILE]
                if known[TILE] != known[LEFT]:
                    unchanged = 0


@kernel
def scatter_rows(numbers: Ints, mass: Floats, totals: Floats) -> None:
    """Add mass[i] to totals[n] for each n in numbers[i]."""
    for i in range(len(numbers)):
        for k in range(numbers.shape[1]):
            for section in range(mass.shape[1]):
                totals[numbers[i, k], section] += mass[i, section]


@kernel
def gather_rows(numbers: Ints, table: Floats, sums: Floats) -> None:
    """Add table[n] to sums[i] for each n in numbers[i]."""
    for i in range(len(numbers)):
        for k in range(numbers.shape[1]):
            for section in range(table.shape[1]):
                sums[i, section] += table[numbers[i, k], section]


@kernel
def count_so_far(contexts: Ints, outcomes: Ints, totals: Floats, hits: Floats, kinds: Floats) -> None:
    """For each step: how often its context came before, how often with this outcome, and with how many outcomes."""
    seen, seen_with = np.zeros(len(contexts), np.int64), np.zeros(len(contexts), np.int64)
    variety = np.zeros(len(contexts), np.int64)
    for i in range(len(contexts)):
        context, outcome = contexts[i], outcomes[i]
        totals[i], hits[i], kinds[i] = seen[context], seen_with[outcome], variety[context]
        variety[context] += seen_with[outcome] == 0
        seen[context] += 1
        seen_with[outcome] += 1

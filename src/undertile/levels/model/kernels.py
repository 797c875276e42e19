"""Counting contexts, and blending the counts into probabilities."""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Floats, Ints, Keys
from ..columns.hashing import GOLDEN, row_hash, slot_of

# A cell's neighbourhood: the tile, and all that is known of its surroundings when it is emitted.
TILE, PLANE, ROW, BELOW, BELOW_2, GROUND, BEHIND, CHANGES = range(8)
LEFT, LEFT_BELOW, LEFT_ABOVE, LEFT_ABOVE_2, LEFT_2, LEFT_2_BELOW, LEFT_HIGHER, STEADY, RUNS = range(8, 17)
NEIGHBOURHOOD = 17
OUTSIDE = -1


class KeyedRows(NamedTuple):
    """A row for each key, and a last one of zeros for any other."""

    slots: Ints
    keys: Keys
    rows: Floats


@inline
def _cell(columns: Ints, column: int, plane: int, row: int) -> int:
    if column < 0 or row < 0:
        return OUTSIDE
    return int(columns[column, plane, row]) if row < columns.shape[2] else 0


@kernel
def describe_cells(columns: Ints, triples: Ints, multipliers: Keys, neighbourhoods: Ints, keys: Keys) -> None:
    """Each cell's neighbourhood and its hash, for triples of (column, the one before, the one before that)."""
    cell = 0
    for i in range(len(triples)):
        column, left, left_2 = triples[i, 0], triples[i, 1], triples[i, 2]
        for plane in range(columns.shape[1]):
            ground = changes = runs = higher = 0
            for row in range(columns.shape[2]):
                higher += _cell(columns, left, plane, row) > 0
            for row in range(columns.shape[2]):
                known = neighbourhoods[cell]
                known[TILE], known[PLANE], known[ROW] = _cell(columns, column, plane, row), plane, row
                known[BELOW] = _cell(columns, column, plane, row - 1)
                known[BELOW_2] = _cell(columns, column, plane, row - 2)
                known[GROUND], known[CHANGES], known[RUNS] = ground, min(changes, 2), min(runs, 2)
                known[BEHIND] = _cell(columns, column, plane - 1, row) if plane else OUTSIDE
                known[LEFT] = _cell(columns, left, plane, row)
                known[LEFT_BELOW] = _cell(columns, left, plane, row - 1)
                known[LEFT_ABOVE] = _cell(columns, left, plane, row + 1)
                known[LEFT_ABOVE_2] = _cell(columns, left, plane, row + 2)
                known[LEFT_2] = _cell(columns, left_2, plane, row)
                known[LEFT_2_BELOW] = _cell(columns, left_2, plane, row - 1)
                higher -= known[LEFT] > 0
                known[LEFT_HIGHER], known[STEADY] = min(higher, 1), left == left_2
                cell += 1
                if known[TILE] != 0:
                    ground = known[TILE]
                    runs += known[BELOW] <= 0
                changes += known[TILE] != known[LEFT]
    for cell in range(len(keys)):
        keys[cell] = row_hash(neighbourhoods, cell, multipliers, 0)


@kernel
def scatter_rows(numbers: Ints, edges: Ints, mass: Floats, totals: Floats) -> None:
    """Add mass[i] to totals[n] for each n in list i, which is numbers[edges[i] : edges[i + 1]]."""
    for i in range(len(mass)):
        for section in range(mass.shape[1]):
            share = mass[i, section]
            if share != 0:
                for k in range(np.uint64(edges[i]), np.uint64(edges[i + 1])):
                    totals[np.uint32(numbers[k]), section] += share


@kernel
def gather_rows(numbers: Ints, edges: Ints, table: Floats, sums: Floats) -> None:
    """Set sums[i] to the sum of table[n] for each n in list i."""
    for i in range(len(sums)):
        for section in range(table.shape[1]):
            total = 0.0
            for k in range(np.uint64(edges[i]), np.uint64(edges[i + 1])):
                total += table[np.uint32(numbers[k]), section]
            sums[i, section] = total


@kernel
def sum_terms(
    events: Ints, multipliers: Keys, alone: KeyedRows, with_outcome: KeyedRows, above: Floats, below: Floats
) -> None:
    """Add up the rows that two tables hold for each event's contexts: alone to `below`, with its outcome to `above`."""
    contexts, outcomes = np.empty(len(multipliers), np.uint32), np.empty(len(multipliers), np.uint32)
    for i in range(len(events)):
        seen = 0
        for k in range(len(multipliers)):
            key = row_hash(events, i, multipliers, k) + np.uint64(k)
            context = alone.slots[slot_of(alone.slots, alone.keys, key)]
            if context >= 0:
                key += np.uint64(events[i, 0] + 1) * GOLDEN
                outcome = with_outcome.slots[slot_of(with_outcome.slots, with_outcome.keys, key)]
                contexts[seen], outcomes[seen] = context, outcome if outcome >= 0 else len(with_outcome.rows) - 1
                seen += 1
        for section in range(above.shape[1]):
            hits = totals = 0.0
            for k in range(seen):
                totals += alone.rows[contexts[k], section]
                hits += with_outcome.rows[outcomes[k], section]
            above[i, section], below[i, section] = hits, totals


@inline
def _entry(slots: Ints, keys: Keys, key: np.uint64, spare: int) -> int:
    slot = slot_of(slots, keys, key)
    if slots[slot] < 0:
        slots[slot], keys[spare] = spare, key
    return int(slots[slot])


@kernel
def count_so_far(events: Ints, lengths: Ints, multipliers: Keys, totals: Floats, hits: Floats, kinds: Floats) -> None:
    """How often each event's contexts came before in its level, how often with its outcome, and with how many."""
    first = 0
    for length in lengths:
        room = 4
        while room < 4 * length:
            room *= 2
        slots, keys = np.empty(room, np.int32), np.empty(2 * length, np.uint64)
        counts = np.empty((2 * length, 2), np.int32)
        for k in range(len(multipliers)):
            for slot in range(room):
                slots[slot] = -1
            for t in range(length):
                i = first + t
                counts[2 * t, 0] = counts[2 * t, 1] = counts[2 * t + 1, 0] = 0
                key = row_hash(events, i, multipliers, k)
                context = _entry(slots, keys, key, 2 * t)
                outcome = _entry(slots, keys, key + np.uint64(events[i, 0] + 1) * GOLDEN, 2 * t + 1)
                totals[i, k], hits[i, k], kinds[i, k] = counts[context, 0], counts[outcome, 0], counts[context, 1]
                counts[context, 1] += counts[outcome, 0] == 0
                counts[context, 0] += 1
                counts[outcome, 0] += 1
        first += length

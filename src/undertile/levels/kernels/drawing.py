"""Draw a level column by column, and back up a little wherever it goes wrong."""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel
from undertile.levels.arrays import Ints, Keys

from .choosing import NO_CONTEXT, OUTLINE, PLAIN_RUN, Brief, Draft, Followers, Stock, choose, count_use
from .hashing import fold, slot_of, uniform
from .reaching import FOOTING, FURTHEST, SIZE, UNREACHED, WON, Flood, Moves, new_flood, spread
from .seams import Seams

# How a draft ends, and where the player must get to.
DRAWN, NO_FIT, COPIED, STUCK = range(4)
UNCHECKED, LAST_COLUMN, LAST_FLOOR, GOAL = range(4)

BLOCK = 16
"""The player follows the drawing this many columns at a time."""
PATIENCE = 200
"""Failures in one place before a draft is given up."""
LONGEST_RETREAT = 64
BRANCH_TRIES = 3
"""Failures before a copy is cut short at a place where the approved levels do not branch."""
LONGEST_LOOP = 12
SLIP = 6
"""A change of section waits up to this many columns for plain ground."""


class Copies(NamedTuple):
    """The hashes of every approved run that is one column longer than the cap."""

    cap: int
    slots: Ints
    keys: Keys


@inline
def _copied(copies: Copies, stock: Stock, brief: Brief, columns: Ints, t: int) -> bool:
    """Do the columns up to t copy too much: of an approved level, or of themselves, going round a short loop?"""
    first, key = t - copies.cap, np.uint64(0)
    for i in range(first, t + 1):
        if i < 0 or brief.exempt[i]:
            return False
        key = fold(key, stock.looks[columns[i]])
    if columns[t] != columns[t - 1]:
        for period in range(2, min(LONGEST_LOOP, first) + 1):
            i = first
            while i <= t and columns[i] == columns[i - period]:
                i += 1
            if i > t:
                return True
    return bool(copies.slots[slot_of(copies.slots, copies.keys, key)] >= 0)


@inline
def _section(stock: Stock, brief: Brief, draft: Draft, t: int) -> int:
    if (
        t < SLIP
        or stock.repeats[draft.columns[t - 1]] >= PLAIN_RUN
        or brief.sections[t - SLIP] != draft.sections[t - 1]
    ):
        return int(brief.sections[t])
    return int(draft.sections[t - 1])


@inline
def _gets_through(flood: Flood, moves: Moves, brief: Brief, limit: int) -> bool:
    tally = flood.tally
    if tally[WON] >= 0 or limit <= brief.start[0]:
        return True
    if limit < len(brief.fixed):
        return bool(tally[FURTHEST] >= limit - moves.stride)
    lands = brief.finish == LAST_COLUMN or (brief.finish == LAST_FLOOR and tally[FOOTING] >= limit - 3)
    return bool(lands and tally[FURTHEST] == limit - 1)


@kernel
def draw(
    followers: Followers,
    seams: Seams,
    copies: Copies,
    stock: Stock,
    moves: Moves,
    brief: Brief,
    dice: Keys,
    columns: Ints,
) -> tuple[int, int]:
    """Fill `columns`. Returns DRAWN, or what went wrong and at which column."""
    length = len(columns)
    runs, options = np.empty(length, np.int64), np.empty(len(stock.usable), np.int64)
    uses = np.empty(len(options), np.int64)
    for column in range(len(options)):
        uses[column] = 0
    draft = Draft(columns, np.empty(length, np.int64), runs, uses, np.empty(len(options)), options, dice)
    flood = new_flood(length * stock.terrain.shape[1])
    tallies = np.empty((length // BLOCK + 2, len(flood.tally)), np.int64)  # At the start of each block.
    t = flooded = failures = worst = length - length  # Numba would compile each part again for a literal 0.
    while t < length:
        fault, barred, orders = DRAWN, -1, NO_CONTEXT + 1
        draft.sections[t] = _section(stock, brief, draft, t)
        for _ in range(2):
            column = brief.fixed[t]
            if column < 0:
                column = choose(followers, seams, stock, brief, draft, t, barred, orders, 1 + failures / 4)
            if column < 0:
                fault = max(fault, NO_FIT)
                break
            columns[t] = barred = column
            fault = COPIED if _copied(copies, stock, brief, columns, t) else DRAWN
            if fault == DRAWN:
                break
            if failures < BRANCH_TRIES or t > worst + BLOCK // 2:
                orders = OUTLINE
        trouble, span = t, copies.cap // 2 if fault == COPIED else 2
        if fault == DRAWN:
            runs[t] = runs[t - 1] + 1 if t > 0 and columns[t] == columns[t - 1] else 1
            count_use(draft, t, 1)
            t += 1
            if brief.finish == UNCHECKED or (t % BLOCK and t < length):
                continue
            for i in range(len(flood.tally)):
                tallies[flooded // BLOCK, i] = flood.tally[i]
            spread(stock.terrain, columns, moves, brief.start, flooded, t, brief.hasty, flood)
            flooded = t
            if _gets_through(flood, moves, brief, t):
                continue
            fault, trouble = STUCK, min(flood.tally[FURTHEST] + 1, t - 1)
            span += trouble - flood.tally[FOOTING]

        failures = max(failures - max(trouble - worst, 0) ** 2 // BLOCK, 0) + 1  # Progress forgives them.
        worst = max(worst, trouble)
        # Mostly a short way back, and now and then a long one: failures & -failures runs 1, 2, 1, 4, 1, 2, 1, 8.
        drawn, t = t, -1
        back = int(uniform(dice) * min(span + 3 * (failures & -failures), LONGEST_RETREAT))
        for i in range(trouble, -1, -1):  # Only columns that can change count toward the retreat.
            if brief.fixed[i] < 0:
                t, back = i, back - 1
                if back < 0:
                    break
        if t < 0 or failures > PATIENCE:
            return fault, trouble
        for i in range(drawn - 1, t - 1, -1):
            count_use(draft, i, -1)
        if t < flooded:
            flooded = t - t % BLOCK
            for i in range(tallies[flooded // BLOCK, SIZE], flood.tally[SIZE]):
                flood.came_from[flood.trail[i]] = UNREACHED
            for i in range(len(flood.tally)):
                flood.tally[i] = tallies[flooded // BLOCK, i]
    return DRAWN, length

"""Draw a level column by column, and back up a little wherever it goes wrong."""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel
from undertile.levels.arrays import Cells, Flags, Floats, Ints, Keys

from .hashing import fold, slot_of, uniform
from .reaching import FOOTING, FURTHEST, SIZE, UNREACHED, WON, Flood, Moves, new_flood, spread

# The contexts of a column, from the most telling to the least.
TWO_COLUMNS, ONE_COLUMN, OUTLINE, NO_CONTEXT = range(4)

# How a draft ends, and where the player must get to.
DRAWN, NO_FIT, COPIED, STUCK = range(4)
UNCHECKED, LAST_COLUMN, LAST_FLOOR, GOAL = range(4)

BLOCK = 16
"""The player follows the drawing this many columns at a time."""
PATIENCE = 200
"""Failures in one place before a draft is given up."""
LONGEST_RETREAT = 64


class Followers(NamedTuple):
    """What followed each context in the approved levels: columns[offsets[i]:offsets[i + 1]], with mass by section."""

    slots: Ints
    keys: Keys
    offsets: Ints
    columns: Ints
    mass: Floats
    escapes: Floats


class Seams(NamedTuple):
    """Which columns may stand side by side: their tiles may touch, and the same objects cross from one to the other."""

    faces: Ints
    may_touch: Flags
    leaving: Ints
    entering: Ints


class Copies(NamedTuple):
    """The hashes of every approved run that is one column longer than the cap."""

    cap: int
    slots: Ints
    keys: Keys


class Stock(NamedTuple):
    """The columns to draw from. `outlines` and `looks` are hashes of what each does and of how it looks."""

    outlines: Ints
    looks: Ints
    usable: Flags
    repeats: Ints  # How often each may come in a row.
    terrain: Cells


class Brief(NamedTuple):
    """What is asked of each column of one level."""

    sections: Ints
    fixed: Ints  # A column that must stand there, or -1.
    exempt: Flags  # The designer's own: not counted as copied.
    guide_of: Ints  # A row of `guides`, which favour the columns that lead to a fixed one, or -1.
    guides: Floats
    taste: Floats  # A factor for each column, all along the level.
    tagged: Flags  # (columns, tags)
    tilts: Floats  # (level's columns, tags)
    start: Ints
    finish: int
    hasty: bool  # A way through may be overlooked, as any column can be drawn again.


@inline
def fits(seams: Seams, left: int, right: int) -> bool:
    if seams.leaving[left] != seams.entering[right]:
        return False
    cell, cells = 0, seams.faces.shape[1]
    while cell < cells and seams.may_touch[seams.faces[left, cell], seams.faces[right, cell]]:
        cell += 1
    return bool(cell == cells)


@kernel
def fit_pairs(seams: Seams, lefts: Ints, rights: Ints, results: Flags) -> None:
    for i in range(len(results)):
        results[i] = fits(seams, lefts[i], rights[i])


@inline
def _context(followers: Followers, stock: Stock, order: int, last: int, before: int) -> int:
    """A context's number, or -1. The hash is that of the row (order, first, second) in `hash_subsets`."""
    if last < 0 and order != NO_CONTEXT:
        return -1
    first = 0 if order == NO_CONTEXT else stock.outlines[last] if order == OUTLINE else last
    key = fold(fold(fold(np.uint64(0), order), first), before if order == TWO_COLUMNS else 0)
    return int(followers.slots[slot_of(followers.slots, followers.keys, key)])


@inline
def _copied(copies: Copies, stock: Stock, brief: Brief, columns: Ints, t: int) -> bool:
    if t < copies.cap:
        return False
    key = np.uint64(0)
    for i in range(t - copies.cap, t + 1):
        if brief.exempt[i]:
            return False
        key = fold(key, stock.looks[columns[i]])
    return bool(copies.slots[slot_of(copies.slots, copies.keys, key)] >= 0)


@inline
def _choose(
    followers: Followers,
    seams: Seams,
    stock: Stock,
    brief: Brief,
    columns: Ints,
    t: int,
    barred: int,
    restless: float,
    sums: Floats,
    dice: Keys,
) -> int:
    """Draw column t, or -1. A context is used with the odds of its followers' weight against its escape."""
    last, before = columns[t - 1] if t > 0 else -1, columns[t - 2] if t > 1 else -1
    section, guide = brief.sections[t], brief.guide_of[t]
    chosen = -1
    for order in range(NO_CONTEXT + 1):
        context = _context(followers, stock, order, last, before)
        if context < 0:
            continue
        first, stop = followers.offsets[context], followers.offsets[context + 1]
        total = 0.0
        for i in range(first, stop):
            column, weight = followers.columns[i], followers.mass[section, i]
            weight *= brief.taste[column]
            if guide >= 0:
                weight *= brief.guides[guide, column]
            for tag in range(brief.tagged.shape[1]):
                if brief.tagged[column, tag]:
                    weight *= brief.tilts[t, tag]
            # Columns that really followed this one are known to fit it.
            if column != barred and stock.usable[column] and (order < OUTLINE or t == 0 or fits(seams, last, column)):
                total += weight
            sums[i - first] = total
        if total > 0:
            target, i = uniform(dice) * total, 0
            while sums[i] <= target and sums[i] < total:
                i += 1
            chosen = followers.columns[first + i]
            if uniform(dice) * (total + followers.escapes[order] * restless) < total:
                break
    return int(chosen)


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
    sums, repeats = np.empty(len(stock.usable)), np.empty(length, np.int64)
    flood = new_flood(length * stock.terrain.shape[1])
    tallies = np.empty((length // BLOCK + 2, len(flood.tally)), np.int64)  # At the start of each block.
    t = flooded = failures = worst = 0
    while t < length:
        barred = columns[t - 1] if t > 0 and repeats[t - 1] >= stock.repeats[columns[t - 1]] else -1
        fault = DRAWN
        for _ in range(2):  # If the first choice makes too long a copy, any other may do.
            column = brief.fixed[t]
            if column < 0:
                column = _choose(followers, seams, stock, brief, columns, t, barred, 1 + failures / 4, sums, dice)
            if column < 0:
                fault = max(fault, NO_FIT)
                break
            columns[t] = barred = column
            fault = COPIED if _copied(copies, stock, brief, columns, t) else DRAWN
            if fault == DRAWN:
                break
        trouble, span = t, 2
        if fault == DRAWN:
            repeats[t] = repeats[t - 1] + 1 if t > 0 and columns[t] == columns[t - 1] else 1
            t += 1
            if brief.finish == UNCHECKED or (t % BLOCK and t < length):
                continue
            for i in range(len(flood.tally)):
                tallies[flooded // BLOCK, i] = flood.tally[i]
            enough = t - 1 if brief.hasty and t < length else t
            spread(stock.terrain, columns, moves, brief.start, flooded, t, enough, flood)
            flooded = t
            if _gets_through(flood, moves, brief, t):
                continue
            fault, trouble = STUCK, min(flood.tally[FURTHEST] + 1, t - 1)
            span += trouble - flood.tally[FOOTING]

        failures = 1 if trouble > worst + BLOCK else failures + 1
        worst = max(worst, trouble)
        t, back = -1, int(uniform(dice) * min(span + 2 * failures, LONGEST_RETREAT))
        for i in range(trouble, -1, -1):  # Only columns that can change count toward the retreat.
            if brief.fixed[i] < 0:
                t, back = i, back - 1
                if back < 0:
                    break
        if t < 0 or failures > PATIENCE:
            return fault, trouble
        if t < flooded:
            flooded = t - t % BLOCK
            for i in range(tallies[flooded // BLOCK, SIZE], flood.tally[SIZE]):
                flood.came_from[flood.trail[i]] = UNREACHED
            for i in range(len(flood.tally)):
                flood.tally[i] = tallies[flooded // BLOCK, i]
    return DRAWN, length

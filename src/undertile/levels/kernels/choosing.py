"""Choose the next column of a level."""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline
from undertile.levels.arrays import Cells, Flags, Floats, Ints, Keys

from .hashing import fold, slot_of, uniform
from .seams import Seams, work_out

# The contexts of a column, from the most telling to the least.
TWO_COLUMNS, ONE_COLUMN, OUTLINE, NO_CONTEXT = range(4)

PLAIN_RUN = 5
"""A column that can come this often in a row is plain ground. A run of any other is part of a structure: its context
is its length and the column before it, so that the drawing knows which side of a tree it is on."""
IN_STRUCTURE = 0.25
"""Within a structure, a new join is this much less likely."""
RECENT, AGAIN = 200, 0.1
"""A column that has lately come as often as in any approved level is this much less likely: set pieces wear thin."""
BORROWED = 1e-4
"""New joins with less weight than this are all borrowed from other sections. A known follower is better."""


class Followers(NamedTuple):
    """What followed each context in the approved levels: columns[offsets[i]:offsets[i + 1]], with mass by section."""

    slots: Ints
    keys: Keys
    offsets: Ints
    columns: Ints
    mass: Floats
    escapes: Floats


class Stock(NamedTuple):
    """The columns to draw from. `outlines` and `looks` are hashes of what each does and of how it looks."""

    outlines: Ints
    looks: Ints
    usable: Flags
    repeats: Ints  # How often each may come in a row.
    quotas: Ints  # How often each may come in RECENT columns, before it is less likely.
    terrain: Cells


class Brief(NamedTuple):
    """What is asked of each column of one level."""

    sections: Ints
    fixed: Ints  # A column that must stand there, or -1.
    exempt: Flags  # The designer's own: not counted as copied.
    guide_of: Ints  # A row of `guides`, which favour the columns that lead to a fixed one, or -1.
    guides: Floats
    taste: Floats  # A factor for each column, all along the level.
    tagged: Flags  # (columns, steered tags)
    tilts: Floats  # (level's columns, tags): the odds of each tag.
    start: Ints
    finish: int
    hasty: bool  # A way through may be overlooked, as any column can be drawn again.


class Draft(NamedTuple):
    """A level being drawn, and room to work in."""

    columns: Ints
    sections: Ints
    runs: Ints  # How often each column has come in a row.
    uses: Ints  # How often each has come in the last RECENT columns.
    sums: Floats
    options: Ints
    dice: Keys


@inline
def _context(followers: Followers, stock: Stock, order: int, last: int, before: int) -> int:
    """A context's number, or -1. The hash is that of the row (order, first, second) in `hash_subsets`."""
    if last < 0 and order != NO_CONTEXT:
        return -1
    first = 0 if order == NO_CONTEXT else stock.outlines[last] if order == OUTLINE else last
    key = fold(fold(fold(np.uint64(0), order), first), before if order == TWO_COLUMNS else 0)
    return int(followers.slots[slot_of(followers.slots, followers.keys, key)])


@inline
def count_use(draft: Draft, t: int, change: int) -> None:
    """Count column t as drawn (1), or as taken back (-1)."""
    draft.uses[draft.columns[t]] += change
    if t >= RECENT:
        draft.uses[draft.columns[t - RECENT]] -= change


@inline
def choose(
    followers: Followers,
    seams: Seams,
    stock: Stock,
    brief: Brief,
    draft: Draft,
    t: int,
    barred: int,
    orders: int,
    restless: float,
) -> int:
    """Draw column t, or -1. A context is used with the odds of its followers' weight against its escape."""
    sums, options, dice, looks = draft.sums, draft.options, draft.dice, stock.looks
    last = before = worn = -1
    if t > 0:
        last = draft.columns[t - 1]
        restless *= 1 if stock.repeats[last] >= PLAIN_RUN else IN_STRUCTURE
        worn = last if draft.runs[t - 1] >= stock.repeats[last] else -1
        run = draft.runs[t - 1] if stock.repeats[last] < PLAIN_RUN else 1
        before = (draft.columns[t - 1 - run] if t > run else -1) * PLAIN_RUN + min(run, PLAIN_RUN - 1)
    section, guide = draft.sections[t], brief.guide_of[t]
    chosen = -1
    for order in range(orders):
        context = _context(followers, stock, order, last, before)
        if context < 0:
            continue
        # Columns that really followed the last one are known to fit it.
        unsure = order >= OUTLINE and last >= 0
        if unsure and not seams.worked_out[last]:
            work_out(seams, last)
        i, stop = followers.offsets[context], followers.offsets[context + 1]
        total, count = 0.0, 0
        while i < stop:
            column, weight = followers.columns[i], followers.mass[section, i]
            i += 1
            fitting = np.int64(seams.fitting[last, column >> 5]) >> (column & 31) if unsure else 1
            if not fitting & 1:
                if not fitting and order == NO_CONTEXT:  # Here the columns are all there, and in order.
                    i += 31 - (column & 31)
                continue
            if column == worn or not stock.usable[column] or (barred >= 0 and looks[column] == looks[barred]):
                continue
            stale = draft.uses[column] >= stock.quotas[column]
            if guide >= 0:
                weight *= brief.guides[guide, column]
            for tag in range(brief.tagged.shape[1]):
                if brief.tagged[column, tag]:
                    weight *= brief.tilts[t, tag]
                    stale &= brief.tilts[t, tag] <= 1
            if stale:
                weight *= AGAIN
            total += weight * brief.taste[column]
            sums[count], options[count] = total, column
            count += 1
        if total > (BORROWED if unsure and chosen >= 0 and guide < 0 else 0):
            target, i = uniform(dice) * total, 0
            while sums[i] <= target and sums[i] < total:
                i += 1
            chosen = options[i]
            if uniform(dice) * (total + followers.escapes[order] * restless) < total:
                break
    return int(chosen)

"""The walk, compiled. The runtimes repeat it."""

from typing import NamedTuple

import numpy as np

from undertile.chance import MASK, STRIDE, mixed
from undertile.hmm.engine.sparse import Edges
from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Flags, Floats, Ints
from ..rules.quotas import Quotas, breaks_a_rule
from .states import RARE

FURTHEST_BACK = 64
BASE = 0x01000193
"""Of the rolling hash of a run of columns."""
COPY, SHORT_SECTION, MONOTONY, RULE = 1, 2, 4, 8
"""The checks of a walk, as bits."""

_mixed = inline(mixed)


class Checks(NamedTuple):
    looks: Ints
    sections: Ints
    repeats: Ints
    """How often each state's look may come in a row."""
    vouched: Flags
    copies: Ints
    """An open hash table of the approved runs that are one longer than the cap."""
    cap: int
    firm: bool
    """Whether a walk that breaks the cap is given up."""
    shortest: int
    patience: int
    memory: int
    stale: float
    quotas: Quotas


@inline
def _copies(checks: Checks, hashes: Ints, drawn: Ints, power: int, t: int, state: int) -> bool:
    """Whether a state at column t would end a run that is longer than the cap, and that an approved level has."""
    if drawn[t] < checks.cap or checks.vouched[state]:
        return False
    run = hashes[t] * BASE + checks.looks[state] - hashes[t - checks.cap] * power & MASK
    slot = run
    while checks.copies[slot & len(checks.copies) - 1] not in (run, -1):
        slot += 1
    return bool(checks.copies[slot & len(checks.copies) - 1] == run)


@kernel
def walk(edges: Edges, ahead: Floats, rows: Ints, checks: Checks, given: int, counters: Ints, paths: Ints) -> Ints:
    """Draw each path on from its `given` first states. Returns for each where it last broke the cap, or -1.

    The step to column t goes by the edge's weight times `ahead[rows[t]]`. One policy serves all checks: back up, by k
    columns or more with a chance of 1/k, and in the end waive the check until it passes again.
    """
    (starts, targets, weights), length, power = edges, paths.shape[1], 1
    runs, tallies = np.zeros((4, length + 1), np.int64), np.zeros((length + 1, len(checks.quotas.limits), 2), np.int64)
    hashes, drawn, held, alike = runs[0], runs[1], runs[2], runs[3]
    failures, seen, sums = np.full(len(paths), -1), np.zeros(ahead.shape[1], np.int64), np.empty(ahead.shape[1])
    for _ in range(checks.cap + 1):
        power = power * BASE & MASK
    for number, path in enumerate(paths):
        counter, t, floor, furthest, stalls, waived = counters[number], 0, given, 0, 0, 0
        seen.fill(length)
        while t < length:
            if t >= given:
                first, total = starts[path[t - 1]], 0.0
                for edge in range(first, starts[path[t - 1] + 1]):
                    target, weight = targets[edge], weights[edge]
                    stale = t - checks.memory <= seen[target] < t and path[seen[target]] == target
                    if 4 * stalls > checks.patience or waived & COPY:  # The likely ways have failed.
                        weight = np.sqrt(weight) * (RARE if _copies(checks, hashes, drawn, power, t, target) else 1.0)
                    total += weight * ahead[rows[t], target] * (checks.stale if stale else 1.0)
                    sums[edge - first] = total
                counter, edge = counter + STRIDE & MASK, first
                while edge + 1 < starts[path[t - 1] + 1] and sums[edge - first] <= total * (_mixed(counter) / 2**32):
                    edge += 1
                path[t] = targets[edge]
            state, seen[path[t]] = path[t], t
            stays = t > 0 and checks.sections[state] == checks.sections[path[t - 1]]
            hashes[t + 1] = hashes[t] * BASE + checks.looks[state] & MASK
            drawn[t + 1], held[t + 1] = 0 if checks.vouched[state] else drawn[t] + 1, held[t] + 1 if stays else 1
            broken = SHORT_SECTION * (t > 0 and not stays and min(held[t], length - t) < checks.shortest)
            alike[t + 1] = alike[t] + 1 if drawn[t + 1] > 1 and checks.looks[state] == checks.looks[path[t - 1]] else 1
            broken |= MONOTONY * (alike[t + 1] > checks.repeats[state]) | COPY * _copies(
                checks, hashes, drawn, power, t, state
            )
            broken |= RULE * breaks_a_rule(checks.quotas, tallies, t, length, state)
            waived &= broken if t >= furthest else -1
            if t < given or not broken & ~waived:
                t, stalls, furthest = t + 1, stalls * (t < furthest), max(furthest, t + 1)
            elif stalls < checks.patience * (checks.patience if checks.firm or broken & RULE else 1):
                counter, stalls = counter + STRIDE & MASK, stalls + 1
                t = max(t + 1 - FURTHEST_BACK // (1 + _mixed(counter) % FURTHEST_BACK), floor)
            else:
                failures[number] = t if broken & COPY else failures[number]
                waived, t = waived | broken, length if broken & COPY and checks.firm else t + 1
                floor, furthest, stalls = t, t, 0  # There is no going back on a waiver, so every walk ends.
    return failures

"""The two compiled loops: the search for partners, and the walk."""

from typing import NamedTuple

import numpy as np

from undertile.chance import MASK, STRIDE, mixed
from undertile.hmm.engine.sparse import Edges
from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Flags, Floats, Ints
from ..columns.structure import Touching, fit
from ..rules.quotas import Quotas, breaks_a_rule
from .states import RARE, THEME_WIDTH, States

MOST_CANDIDATES, FURTHEST_BACK = 4096, 64
ROUGH, SMOOTH = RARE**4, RARE**3
"""A join that shows weighs so little that only a request calls for it. Any other weighs more than the second."""
MOST_UNLIKE = 3
"""Rows, between two outlines that are alike."""
BASE = 0x01000193
"""Of the rolling hash of a run of columns."""
COPY, SHORT_SECTION, MONOTONY, RULE = 1, 2, 4, 8
"""The checks of a walk, as bits."""

_mixed = inline(mixed)


class Affinity(NamedTuple):
    match: float
    new_join: float
    same_level: float
    theme: Floats
    may_follow: Flags
    kinship: Floats
    """A partner's factor by the sections on the left and on the right."""
    rough: float
    """And if the ground does not go on smoothly."""
    partners: int


@inline
def _likeness(states: States, left: int, right: int, affinity: Affinity) -> float:
    """A join takes the place of the step after `left`, and of that before `right`. The more alike these, the better."""
    looks = states.looks
    before = affinity.match if looks[left, 1] == looks[right, 0] else 1.0
    after = affinity.match if looks[left, 3] == looks[right, 2] else 1.0
    weight = before * after if looks[left, 2] == looks[right, 1] else max(after - 1, affinity.new_join) / affinity.match
    if states.level[left] == states.level[right]:  # A short way back would go round in circles.
        weight *= (
            affinity.rough if 0 <= states.origin[left] - states.origin[right] < THEME_WIDTH else affinity.same_level
        )
    weight *= 1.0 if _is_smooth(states.outlines, left, right) else affinity.rough
    return weight * float(affinity.kinship[states.section[left], states.section[right]])


@inline
def _is_smooth(outlines: Ints, left: int, right: int) -> bool:
    """Whether the ground goes on much as it did on one side of the join, with no new sliver or slit."""
    one, other = outlines[left, 1], outlines[right, 1]
    thin = (outlines[left, 0] ^ one) & ~(one ^ outlines[left, 2])
    thin |= (outlines[right, 2] ^ other) & ~(other ^ outlines[right, 0])
    return not thin & (one ^ other) and (_alike(one, outlines[right, 0]) or _alike(other, outlines[left, 2]))


@inline
def _alike(one: int, other: int) -> bool:
    """Whether two outlines have as many floors and ceilings, at nearly the same heights."""
    return _bits(one ^ other) <= MOST_UNLIKE and _bits(one ^ one >> 1) == _bits(other ^ other >> 1)


@inline
def _bits(number: int) -> int:
    count = 0
    while number:
        number, count = number & number - 1, count + 1
    return count


@kernel
def partners(
    states: States, these: Ints, those: Ints, ranges: Ints, onward: bool, touching: Touching, affinity: Affinity
) -> tuple[Ints, Floats]:
    """For each of `these`, draw partners by weight from its range of `those`.

    Some are in its section and have its column, and in each section there is one more, so that requests find a way.
    `these` are on the left of the join if `onward` is set, and otherwise on the right. A weight of 0 is no partner.
    """
    count, slots = affinity.partners, affinity.partners + len(affinity.may_follow)
    found, weights, luck = np.zeros((len(these), slots), np.int64), np.zeros((len(these), slots)), np.empty(slots)
    for i, this in enumerate(these):
        luck.fill(0)
        worst, first, size = 0, ranges[i, 0], ranges[i, 1] - ranges[i, 0]
        for place in range(min(size, MOST_CANDIDATES)):
            that = those[first + (place if size <= MOST_CANDIDATES else _mixed((this << 12 ^ place) & MASK) % size)]
            left, right = (this, that) if onward else (that, this)
            weight, slot = _likeness(states, left, right, affinity), count + states.section[that]
            if states.section[that] == states.section[this] and states.looks[left, 2] == states.looks[right, 1]:
                slot = worst
            chance = (_mixed((left * STRIDE + right) & MASK) + 0.5) / 2**32
            # The lot is the weight over -log(chance), which is at least 1 - chance, so most cannot win.
            fits = (
                weight > luck[slot] * (1 - chance) and affinity.may_follow[states.section[left], states.section[right]]
            )
            if fits and right != left + 1 and fit(touching, states.columns, left, right):
                distance = 0.0
                for k in range(len(affinity.theme)):
                    distance += affinity.theme[k] * (states.theme[left, k] - states.theme[right, k]) ** 2
                weight *= max(np.exp(-distance), RARE)
                lot = weight / -np.log(chance)
                if lot > luck[slot]:
                    luck[slot], found[i, slot], weights[i, slot] = lot, that, weight
                    for held in range(count):
                        worst = held if luck[held] < luck[worst] else worst
    return found, weights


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
            elif stalls < checks.patience * (checks.patience if checks.firm else 1):
                counter, stalls = counter + STRIDE & MASK, stalls + 1
                t = max(t + 1 - FURTHEST_BACK // (1 + _mixed(counter) % FURTHEST_BACK), floor)
            else:
                failures[number] = t if broken & COPY else failures[number]
                waived, t = waived | broken, length if broken & COPY and checks.firm else t + 1
                floor, furthest, stalls = t, t, 0  # There is no going back on a waiver, so every walk ends.
    return failures

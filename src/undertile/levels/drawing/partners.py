"""The search for each junction's partners, and what makes one better than another."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from undertile.chance import MASK, STRIDE, mixed
from undertile.hmm.engine.threads import in_order
from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Flags, Floats, Ints
from ..columns.approved import Approved
from ..columns.structure import Touching, fit
from .states import RARE, THEME_WIDTH, States

MOST_CANDIDATES = 512
"""How many are weighed for a junction, among those that have its column and again among the rest."""
PARTNERS = 4
"""How many are drawn for each side of a junction."""
MATCH, NEW_JOIN, SAME_LEVEL = 5.0, 0.02, 3.0
"""A partner's factor for each column round the join that agrees, if none does, and if it is in the same level."""
THEME_PULL = 5.0
"""Log-odds against a partner whose ground differs by its whole variance. From middle to end, three times that."""
SHARED_ART = 0.4
"""Sections whose tiles overlap less than this (by Bhattacharyya) meet only as they do in an approved level."""
ROUGH, SMOOTH = RARE**4, RARE**3
"""A join that shows weighs so little that only a request calls for it. Any other weighs more than the second."""
MOST_UNLIKE = 3
"""Rows, between two outlines that are alike."""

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


def affinity_of(approved: Approved, states: States, may_follow: Flags) -> Affinity:
    """`states` are the approved columns."""
    pull = THEME_PULL * np.array([3, 3, *[1 / max(states.theme[:, 2:].var(axis=0).sum(), RARE)] * 16])
    tiles = approved.structure.faces(approved.catalogue, approved.columns)
    counts = np.array(
        [
            np.bincount(tiles[states.section == i].ravel(), minlength=tiles.max(initial=0) + 1)[1:]
            for i in range(len(may_follow))
        ]
    )
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1))
    clash = (roots @ roots.T < SHARED_ART) & counts.any()
    kinship = np.where(np.eye(len(clash), dtype=bool), 1, np.where(clash, ROUGH, RARE))
    return Affinity(MATCH, NEW_JOIN, SAME_LEVEL, pull, may_follow, kinship, NEW_JOIN, PARTNERS)


class Joins(NamedTuple):
    lefts: Ints
    rights: Ints
    weights: Floats

    @classmethod
    def among(cls, states: States, touching: Touching, affinity: Affinity, known: int = 0) -> Joins:
        """Partners for each side of each junction, but for those of the first `known` states."""
        size, usable = len(states.columns), np.flatnonzero(states.usable)
        # A junction's key, and the look of the column before it.
        sides = (states.leaving, states.looks[:, 2]), (states.entering, states.looks[:, 1])

        def search(onward: bool) -> tuple[Ints, Floats]:
            (near, mine), (far, theirs) = sides if onward else sides[::-1]
            these = known + np.flatnonzero((states.usable & (near != 0))[known:])
            those, ranges = np.empty((2, len(usable)), np.int64), np.empty((len(these), 2, 2), np.int64)
            for kind, (wanted, keys) in enumerate(((near + mine, far + theirs), (near, far))):
                those[kind] = usable[np.argsort(keys[usable], kind="stable")]
                ranges[:, kind] = np.searchsorted(keys[those[kind]], wanted[these, None] + [0, 1])
            others, weights = _partners(states, these, those, ranges, onward, touching, affinity)
            this, other = these[weights.nonzero()[0]], others[weights > 0]
            return this * size + other if onward else other * size + this, weights[weights > 0]

        pairs, weights = map(np.concatenate, zip(*in_order(search, (True, False)), strict=True))
        pairs, places = np.unique(pairs, return_index=True)
        return cls(*np.divmod(pairs, size), weights[places].clip(max=1))

    def only(self, joins: Flags | Ints) -> Joins:
        return Joins._make(field[joins] for field in self)

    def plus(self, others: Joins) -> Joins:
        return Joins._make(map(np.append, self, others))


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
    sections = states.section[left], states.section[right]
    return weight * float(affinity.kinship[sections]) if affinity.may_follow[sections] else 0.0


@inline
def _likeness_of_ground(states: States, left: int, right: int, affinity: Affinity) -> float:
    distance = 0.0
    for k in range(len(affinity.theme)):
        distance += affinity.theme[k] * (states.theme[left, k] - states.theme[right, k]) ** 2
    return max(math.exp(-distance), RARE) * (1.0 if _is_smooth(states.outlines, left, right) else affinity.rough)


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
def _partners(
    states: States, these: Ints, those: Ints, ranges: Ints, onward: bool, touching: Touching, affinity: Affinity
) -> tuple[Ints, Floats]:
    """For each of `these`, draw partners by weight from its two ranges of `those`.

    Some are in its section and have its column, and in each section there is one more, so that requests find a way.
    `these` are on the left of the join if `onward` is set, and otherwise on the right. A weight of 0 is no partner.
    """
    count, slots = affinity.partners, affinity.partners + len(affinity.may_follow)
    found, weights, luck = np.zeros((len(these), slots), np.int64), np.zeros((len(these), slots)), np.empty(slots)
    for i, this in enumerate(these):
        luck.fill(0)
        worst = 0
        for kind in range(2):
            size = ranges[i, kind, 1] - ranges[i, kind, 0]
            tried, offset = min(size, MOST_CANDIDATES), _mixed(this & MASK)
            for place in range(tried):
                that = those[kind, ranges[i, kind, 0] + (place * size // tried + offset) % size]
                left, right = (this, that) if onward else (that, this)
                if (states.looks[left, 2] != states.looks[right, 1]) != kind or right == left + 1:
                    continue
                weight = _likeness(states, left, right, affinity)
                slot = count + states.section[that] if kind or states.section[that] != states.section[this] else worst
                chance = (_mixed((left * STRIDE + right) & MASK) + 0.5) / 2**32
                # The lot is the weight over -log(chance), which is at least 1 - chance, so most cannot win.
                if weight <= luck[slot] * (1 - chance):
                    continue
                weight *= _likeness_of_ground(states, left, right, affinity)
                lot = weight / -math.log(chance)
                if lot > luck[slot] and fit(touching, states.columns, left, right):
                    luck[slot], found[i, slot], weights[i, slot] = lot, that, weight
                    for held in range(count):
                        worst = held if luck[held] < luck[worst] else worst
    return found, weights

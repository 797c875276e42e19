"""How a walk keeps to the rules: tallies of what it has met, and a check at each column."""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline

from ..arrays import Floats, Ints
from ..game import Rules

LEAST, MOST, NEAREST, FURTHEST, KEY, BEFORE, AFTER = range(7)
"""A row of limits. `KEY` is the tally that must stay ahead of this one, or -1. The last two are how many columns lie
between a walk and the nearest mark, or its level's end, on each side."""
FREE = np.array([0, 1 << 40, 0, 1 << 40, -1, 0, 0])


class Quotas(NamedTuple):
    marks: Ints
    """(states, tallies)"""
    limits: Ints

    @classmethod
    def of(cls, rules: Rules, marks: Ints) -> "Quotas":
        tallies = rules.tallies
        limits = np.tile(FREE, (len(tallies), 1))
        for tag, span in rules.counts.items():
            limits[tallies.index((tag, False)), [LEAST, MOST]] = span
        for tag, span in rules.every.items():
            limits[tallies.index((tag, True)), [NEAREST, FURTHEST]] = span
        for key, door in rules.before.items():
            limits[tallies.index((door, True)), KEY] = tallies.index((key, False))
        return cls(marks, limits)

    def for_stretch(self, marks: Ints, stretch: slice) -> "Quotas":
        """What is left for a stretch of a level with these marks, of the rules that the level keeps now."""
        totals, limits = marks.sum(axis=0), np.tile(FREE, (len(self.limits), 1))
        held = (self.limits[:, LEAST] <= totals) & (totals <= self.limits[:, MOST])
        limits[held, :2] = (self.limits[:, :2] - (totals - marks[stretch].sum(axis=0))[:, None]).clip(0)[held]
        first, stop, _ = stretch.indices(len(marks))
        for own, whole, marked in zip(limits, self.limits, marks.T, strict=True):
            posts = np.union1d(np.flatnonzero(marked), [0, len(marks) - 1])
            if np.diff(posts).max(initial=0) <= whole[FURTHEST]:
                own[[NEAREST, FURTHEST]] = whole[[NEAREST, FURTHEST]]
                own[[BEFORE, AFTER]] = first - posts[posts <= first][-1], posts[posts >= stop - 1][0] - (stop - 1)
        return self._replace(limits=limits)

    def missed(self, path: Ints) -> int:
        """How many of the counts a path does not keep."""
        if not len(self.limits):
            return 0
        totals = self.marks[path].sum(axis=0)
        return int(((totals < self.limits[:, LEAST]) | (totals > self.limits[:, MOST])).sum())

    def likelihoods(self, length: int) -> Floats:
        """For each state, a lean toward what a level of this length would have too few of, and from too many."""
        usual, limits = self.marks.mean(axis=0) * length + 1e-9, self.limits.T
        least = np.maximum(limits[LEAST], length // limits[FURTHEST])
        most = np.minimum(limits[MOST], length / np.maximum(limits[NEAREST], 1e-9) + 1)
        return np.asarray(
            np.exp(self.marks @ np.log((np.clip(usual, least, np.maximum(most, 1e-9)) + 1e-9) / usual).clip(-20, 2))
        )


@inline
def breaks_a_rule(quotas: Quotas, tallies: Ints, t: int, length: int, state: int) -> bool:
    """Count a state at column t. `tallies[t]` has each total before that column, and the column of the last one.

    A count falls due evenly along the level, so that too few or too many show while backing up can still mend it.
    """
    broken = False
    for k in range(len(quotas.limits)):
        marks, limits, last = quotas.marks[state, k], quotas.limits[k], tallies[t, k, 1]
        last = last if t else -limits[BEFORE]
        total = tallies[t + 1, k, 0] = tallies[t, k, 0] + marks
        tallies[t + 1, k, 1] = t if marks else last
        broken |= total < limits[LEAST] * (t + 1) // length or t - last > limits[FURTHEST]
        broken |= total > min(limits[MOST] * (t + 1) // length + limits[MOST] // 4 + 1, limits[MOST])
        broken |= t == length - 1 and t + limits[AFTER] - tallies[t + 1, k, 1] > limits[FURTHEST]
        broken |= marks > 0 and total > marks and t - last < limits[NEAREST]
        broken |= limits[KEY] >= 0 and total > tallies[t, limits[KEY], 0]
    return broken

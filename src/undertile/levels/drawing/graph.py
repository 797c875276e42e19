"""The level graph. A state leads to the next of its level, or at a junction, to what follows a partner."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from undertile.hmm.engine.sparse import Edges

from ..arrays import Flags, Floats, Ints
from ..columns.approved import Approved
from ..columns.catalogue import Catalogue
from ..columns.forbidden import kept_apart
from .kernels import Affinity, partners
from .states import RARE, States

SWITCH = 0.65
"""The chance of leaving a level at a junction that has good partners."""
GENTLE = 4, 0.25
"""`unlike` and `switch` where mending lets nearly anything join: caves would open to the sky, and ground be ragged."""
PARTNERS = 4
"""How many are drawn for each side of a junction."""
MATCH, NEW_JOIN, SAME_LEVEL = 5.0, 0.02, 3.0
"""A partner's factor for each column round the join that agrees, if none does, and if it is in the same level."""
THEME_PULL = 5.0
"""Log-odds against a partner whose ground differs by its whole variance. From middle to end, three times that."""


class Graph(NamedTuple):
    catalogue: Catalogue
    affinity: Affinity
    states: States
    sources: Ints
    targets: Ints
    weights: Floats
    """Edges are in order of their sources."""

    @classmethod
    def of(
        cls, approved: Approved, catalogue: Catalogue, states: States, may_follow: Flags, cap: int, gentle: bool = False
    ) -> Graph:
        pull = THEME_PULL * np.array([3, 3, *[1 / max(states.theme[:, 2:].var(axis=0).sum(), RARE)] * 16])
        affinity, none = (
            Affinity(MATCH, NEW_JOIN, SAME_LEVEL, pull, may_follow, PARTNERS, *(GENTLE if gentle else (99, SWITCH))),
            np.empty(0, np.int64),
        )
        graph = cls(catalogue, affinity, states.part(slice(0)), none, none, np.empty(0)).extended(
            approved, catalogue, states
        )
        # What would have to be copied for longer than the cap is kept for where there is no other way.
        choices = np.flatnonzero((np.diff(graph.edges.starts) != 1) | states.vouched | ~states.onward)
        every = np.arange(len(states.columns))
        merit = np.where(choices[np.searchsorted(choices, every)] - every < cap, 1, RARE)
        weights = graph.balanced(merit[graph.targets] == 1, approved).weights * merit[graph.targets]
        return graph._replace(states=states._replace(opens=states.opens * merit), weights=weights).tempered(1)

    def extended(self, approved: Approved, catalogue: Catalogue, further: States) -> Graph:
        """The graph with further levels' states after its own."""
        states, touching = States.joined([self.states, further]), approved.structure.touching(catalogue)
        known, size, found = len(self.states.columns), len(states.columns), []
        for onward, near, far in ((True, states.leaving, states.entering), (False, states.entering, states.leaving)):
            these = known + np.flatnonzero((states.usable & (near != 0))[known:])
            those = np.flatnonzero(states.usable)[np.argsort(far[states.usable], kind="stable")]
            ranges = np.stack([np.searchsorted(far[those], near[these], side) for side in ("left", "right")], axis=1)
            others, weights = partners(states, these, those, ranges, onward, touching, self.affinity)
            this, other = these[weights.nonzero()[0]], others[weights > 0]
            found.append((this * size + other if onward else other * size + this, weights[weights > 0]))
        joins, places = np.unique(np.append(found[0][0], found[1][0]), return_index=True)
        (left, right), weights = np.divmod(joins, size), np.append(found[0][1], found[1][1])[places].clip(max=1)
        offers = np.array([np.bincount(ends, weights, size)[ends] for ends in (left, right)])
        offers = offers + NEW_JOIN * offers.sum() / max(offers.size, 1)  # Where all partners are poor, few are taken.

        switch = self.affinity.switch
        steps = known + np.flatnonzero(further.onward[:-1] & further.usable[:-1] & further.usable[1:])
        steps = steps[self.affinity.may_follow[states.section[steps], states.section[steps + 1]]]
        left, right = np.append(steps, left), np.append(steps + 1, right)
        weights = np.append(np.full(len(steps), 1 - switch), switch * weights / np.sqrt(offers[0] * offers[1]))
        order = np.argsort(left, kind="stable")
        order = order[~kept_apart(catalogue, states.columns[left[order]], states.columns[right[order]])]
        places = np.searchsorted(self.sources, left[order], "right")
        edges = (np.insert(old, places, new[order]) for old, new in zip(self[3:], (left, right, weights), strict=True))
        return Graph._make([catalogue, self.affinity, states, *edges])

    def balanced(self, among: Flags, approved: Approved) -> Graph:
        """Sinkhorn's scaling of the edges that are on no dead end, so that walks are in each state equally often."""
        core, sources, targets = np.flatnonzero(among), self.sources, self.targets
        while True:
            goes_on, is_reached = self.states.finishes == 1, self.states.opens > 0
            goes_on[sources[core]] = is_reached[targets[core]] = True
            if (kept := goes_on[targets[core]] & is_reached[sources[core]]).all():
                break
            core = core[kept]
        weights, flow, ends = self.weights.copy(), self.weights[core], (targets[core], sources[core])
        shares, kept_columns = np.ones(len(goes_on)), self.states.columns[goes_on & is_reached]
        for has in map(self.catalogue.tagged, approved.game.tags):  # What has a tag makes up for its like on dead ends.
            ratio = has[approved.columns].mean() * len(kept_columns) / max(has[kept_columns].sum(), 1)
            shares *= np.where(has[self.states.columns], np.clip(ratio, 1 / 4, 4), 1)
        # Overshooting settles in far fewer rounds. Where nothing can balance, as at a one-way join, the bounds hold.
        bounds = flow * RARE, flow / RARE**3
        for end, power in zip(ends * 100, [1.7] * 198 + [1, 1], strict=True):
            flow = (flow * ((shares / np.bincount(end, flow, len(shares)).clip(RARE**8)) ** power)[end]).clip(*bounds)
        weights[core] = flow
        return self._replace(weights=weights)

    def tempered(self, temperature: float) -> Graph:
        """Each state's edges sum to 1: more evenly above a temperature of 1, and less so below."""
        weights = (self.weights ** (1 / temperature)).clip(RARE**12)
        return self._replace(weights=weights / np.bincount(self.sources, weights)[self.sources])

    @property
    def edges(self) -> Edges:
        counts = np.bincount(self.sources, minlength=len(self.states.columns))
        return Edges(np.append(0, counts.cumsum()), self.targets, self.weights)

    def originals(self, approved: Approved) -> Ints:
        """Each state's column as it was approved. To move a stretch up or down makes it no less of a copy."""
        return np.where(self.states.origin < 0, self.states.columns, approved.columns[self.states.origin])

    def only(self, edges: Flags | Ints) -> Graph:
        return self._replace(sources=self.sources[edges], targets=self.targets[edges], weights=self.weights[edges])

    def reversed(self) -> Graph:
        return self._replace(sources=self.targets, targets=self.sources).only(np.argsort(self.targets, kind="stable"))

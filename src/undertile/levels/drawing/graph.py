"""The level graph. A state leads to the next of its level, or at a junction, to what follows a partner."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from undertile.hmm.engine.sparse import Edges

from ..arrays import Flags, Floats, Ints
from ..columns.approved import Approved
from ..columns.catalogue import Catalogue
from ..columns.forbidden import kept_apart
from .partners import ROUGH, SMOOTH, Affinity, Joins
from .states import RARE, States

SWITCH = 0.65
"""The chance of leaving a level at a junction that has good partners."""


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
        cls, approved: Approved, catalogue: Catalogue, states: States, affinity: Affinity, joins: Joins, cap: int
    ) -> Graph:
        none = np.empty(0, np.int64)
        graph = cls(catalogue, affinity, states, none, none, np.empty(0)).linked(joins, 0)
        # What would have to be copied for longer than the cap is kept for where there is no other way.
        smooth, every = graph.weights > SMOOTH, np.arange(len(states.columns))
        degrees = np.bincount(graph.sources[smooth], minlength=len(every))
        choices = np.flatnonzero((degrees != 1) | states.vouched | ~states.onward)
        merit = np.where(choices[np.searchsorted(choices, every)] - every < cap, 1, RARE)
        weights = graph.balanced(smooth & (merit[graph.targets] == 1), approved).weights * merit[graph.targets]
        return graph._replace(states=states._replace(opens=states.opens * merit), weights=weights).tempered(1)

    def extended(self, approved: Approved, catalogue: Catalogue, further: States) -> Graph:
        """The graph with further levels' states after its own."""
        states, known = States.joined([self.states, further]), len(self.states.columns)
        joins = Joins.among(states, approved.structure.touching(catalogue), self.affinity, known)
        return self._replace(catalogue=catalogue, states=states).linked(joins, known)

    def linked(self, joins: Joins, known: int) -> Graph:
        """With these joins, and with the steps along the levels that come after the first `known` states."""
        states, (left, right, weights) = self.states, joins
        offers = np.array([np.bincount(ends, weights)[ends] for ends in (left, right)])
        offers = offers + self.affinity.new_join  # Where all partners are poor, few are taken.
        steps = known + np.flatnonzero((states.onward[:-1] & states.usable[:-1] & states.usable[1:])[known:])
        steps = steps[self.affinity.may_follow[states.section[steps], states.section[steps + 1]]]
        weights = np.append(np.full(len(steps), 1 - SWITCH), SWITCH * weights / np.sqrt(offers[0] * offers[1]))
        return self.with_edges(np.append(steps, left), np.append(steps + 1, right), weights)

    def with_edges(self, sources: Ints, targets: Ints, weights: Floats) -> Graph:
        order, columns = np.argsort(sources, kind="stable"), self.states.columns
        order = order[~kept_apart(self.catalogue, columns[sources[order]], columns[targets[order]])]
        places, more = np.searchsorted(self.sources, sources[order], "right"), (sources, targets, weights)
        edges = (np.insert(old, places, new[order]) for old, new in zip(self[3:], more, strict=True))
        return Graph._make([*self[:3], *edges])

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
        """Each state's edges sum to 1, unless all are rough: more evenly above a temperature of 1, less so below."""
        weights = (self.weights ** (1 / temperature)).clip(RARE**12)
        sums = np.bincount(self.sources, weights)[self.sources]
        return self._replace(weights=weights / np.where(sums > SMOOTH ** (1 / temperature), sums, 1))

    @property
    def mended(self) -> bool:
        return self.affinity.rough == ROUGH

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

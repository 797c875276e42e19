"""A blend of counts from several contexts, with weights learned on held-out levels.

An expert looks at one context. Having seen it n times, with d distinct outcomes, and c times with the outcome in
hand, it has the gain g = exp(bias + a log(1 + n) + b log d). The blend of experts over a base distribution is

    P(outcome) = (base(outcome) + sum of g c) / (1 + sum of g n),

which sums to one over outcomes, since c sums to n.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Keys
from ..columns.index import Index, hashes, places_table
from .kernels import Table, add_terms, count_so_far
from .lists import Lists

Contexts = Sequence[tuple[int, ...]]
"""For each expert, the places of an event that it looks at. Place 0 is the outcome."""

Terms = tuple[Floats, Floats]
"""The sums of g c and of g n: (events, sections), or (events, 1) where the section makes no difference."""

USUAL_WEIGHTS = (0.0, -0.8, -1.0)
"""An expert's (bias, a, b) before any tuning."""


class Tallies(NamedTuple):
    """The n, c and d of some experts: (events, experts, sections or 1)."""

    totals: Floats
    hits: Floats
    kinds: Floats

    def terms(self, weights: Floats) -> Terms:
        gain = _gains(weights, self.totals, self.kinds)
        return np.einsum("eks,eks->es", gain, self.hits), np.einsum("eks,eks->es", gain, self.totals)


def _gains(weights: Floats, totals: Floats, kinds: Floats) -> Floats:
    bias, a, b = weights.T[..., None]
    gain: Floats = np.exp(a * np.log1p(totals) + (bias + b * np.log(np.maximum(kinds, 1))))
    return gain


def summed(parts: Sequence[Terms]) -> Terms:
    """An event's probability is (its base + the first) / the second."""
    above, below = zip(*parts, strict=True)
    return sum(above[1:], above[0]), sum(below[1:], 1 + below[0])


class ContextIndex:
    """The contexts that some experts see in the approved events, alone and with each outcome.

    Numbering them is the slow part of counting. An event's `mass` is its count in each section, which may be 0, so
    one index serves every fold and every guess at the sections.
    """

    def __init__(self, contexts: Contexts, events: Ints) -> None:
        self.contexts, self.alone, self.with_outcome = contexts, Index(), Index()
        keys = self._keys(events)
        alone, firsts = self.alone.add(next(keys))
        with_outcome, examples = self.with_outcome.add(next(keys))
        # Each table has a last row of zeros, which the number -1 of something unseen finds.
        self._outcomes = Lists.of(with_outcome, self.with_outcome.size + 1)
        self._context_of = Lists.of(np.append(alone.ravel()[examples], self.alone.size), self.alone.size + 1)
        self._expert_of = np.append(firsts % len(contexts), 0).astype(np.int8)

    def find(self, events: Ints) -> tuple[Ints, Ints]:
        keys = self._keys(events)
        return self.alone.find(next(keys)), self.with_outcome.find(next(keys))

    def tallies(self, mass: Floats, found: tuple[Ints, Ints]) -> Tallies:
        """Those of the events that `find` was given. They are many, and so in single precision."""
        (totals, hits, kinds), (alone, with_outcome) = (table.astype(np.float32) for table in self._counts(mass)), found
        return Tallies(totals.take(alone, axis=0), hits.take(with_outcome, axis=0), kinds.take(alone, axis=0))

    def weighted(self, mass: Floats, weights: Floats) -> "WeightedCounts":
        totals, hits, kinds = self._counts(mass)
        gain = _gains(weights[self._expert_of], totals, kinds)
        return WeightedCounts(
            places_table(self.contexts),
            Table(self.alone.slots, self.alone.keys, gain * totals),
            Table(self.with_outcome.slots, self.with_outcome.keys, gain[self._context_of.numbers] * hits),
        )

    def _counts(self, mass: Floats) -> tuple[Floats, Floats, Floats]:
        hits = self._outcomes.scatter(mass)
        seen = hits.any(axis=1, keepdims=True).astype(float)
        return self._context_of.scatter(hits), hits, self._context_of.scatter(seen)

    def _keys(self, events: Ints) -> Iterator[Keys]:
        yield hashes(events, self.contexts)
        yield hashes(events, [(*context, 0) for context in self.contexts])


class WeightedCounts(NamedTuple):
    """The g n of each context and the g c of each of its outcomes, from which any event is scored quickly."""

    places: Ints
    alone: Table
    with_outcome: Table

    def terms(self, events: Ints) -> Terms:
        above, below = np.zeros((2, len(events), self.alone.rows.shape[1]))
        add_terms(events, *self, above, below)
        return above, below


def recall(contexts: Contexts, events: Ints, lengths: Ints) -> Tallies:
    """Experts that count only the events before each one in its own level."""
    tallies = np.empty((3, len(events), len(contexts)))
    count_so_far(events, lengths, places_table(contexts), *tallies)
    return Tallies(*tallies[..., None])

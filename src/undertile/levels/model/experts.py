"""A blend of counts from several contexts, with weights learned on held-out levels.

An expert looks at one context. Having seen it n times, with d distinct outcomes, and c times with the outcome in
hand, it has the gain g = exp(bias + a log(1 + n) + b log d). The blend of experts over a base distribution is

    P(outcome) = (base(outcome) + sum of g c) / (1 + sum of g n),

which sums to one over outcomes, since c sums to n.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, Keys
from ..columns.hashing import GOLDEN, multipliers
from ..columns.index import Index
from .kernels import KeyedRows, count_so_far, sum_terms
from .lists import Lists

Contexts = Sequence[tuple[int, ...]]
"""For each expert, the places of an event that it looks at. Place 0 is the outcome."""

Tally = NDArray[np.floating[Any]]
Terms = tuple[Floats, Floats]
"""The sums of g c and of g n: (events, sections), or (events, 1) where the section makes no difference."""

USUAL_WEIGHTS = (0.0, -0.8, -1.0)
"""An expert's (bias, a, b) before any tuning."""


class Tallies(NamedTuple):
    """The n, c and d of some experts: (events, experts, sections or 1)."""

    totals: Tally
    hits: Tally
    kinds: Tally

    def terms(self, weights: Floats) -> Terms:
        gain = _gains(weights, self.totals, self.kinds)
        return np.einsum("eks,eks->es", gain, self.hits), np.einsum("eks,eks->es", gain, self.totals)


def _gains(weights: Floats, totals: Tally, kinds: Tally) -> Floats:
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
        self._multipliers, self._alone, self._with_outcome = (
            _multipliers(tuple(contexts), events.shape[1]),
            Index(),
            Index(),
        )
        keys = self._keys(events)
        alone, firsts = self._alone.add(next(keys))
        with_outcome, examples = self._with_outcome.add(next(keys))
        # Each table has a last row of zeros, which the number -1 of something unseen finds.
        self._outcomes = Lists.of(with_outcome, self._with_outcome.size + 1)
        self._context_of = Lists.of(np.append(alone.ravel()[examples], self._alone.size), self._alone.size + 1)
        self._expert_of = np.append(firsts % len(contexts), 0).astype(np.int8)

    def find(self, events: Ints) -> tuple[Ints, Ints]:
        keys = self._keys(events)
        return self._alone.find(next(keys)), self._with_outcome.find(next(keys))

    def tallies(self, mass: Floats, found: tuple[Ints, Ints]) -> Tallies:
        """Those of the events that `find` was given. They are many, and so in single precision."""
        (totals, hits, kinds), (alone, with_outcome) = (table.astype(np.float32) for table in self._counts(mass)), found
        return Tallies(totals.take(alone, axis=0), hits.take(with_outcome, axis=0), kinds.take(alone, axis=0))

    def weighted(self, mass: Floats, weights: Floats) -> "WeightedCounts":
        totals, hits, kinds = self._counts(mass)
        gain = _gains(weights[self._expert_of], totals, kinds)
        return WeightedCounts(
            self._multipliers,
            KeyedRows(self._alone.slots, self._alone.keys, gain * totals),
            KeyedRows(self._with_outcome.slots, self._with_outcome.keys, gain[self._context_of.numbers] * hits),
        )

    def _counts(self, mass: Floats) -> tuple[Floats, Floats, Floats]:
        hits = self._outcomes.scatter(mass)
        seen = hits.any(axis=1, keepdims=True).astype(float)
        return self._context_of.scatter(hits), hits, self._context_of.scatter(seen)

    def _keys(self, events: Ints) -> Iterator[Keys]:
        """Those of the contexts, and then in the same array with their outcomes, as `sum_terms` makes them."""
        keys = events.astype(np.uint64) @ self._multipliers.T
        keys += np.arange(len(self._multipliers), dtype=np.uint64)
        yield keys
        keys += (events[:, :1] + 1).astype(np.uint64) * GOLDEN
        yield keys


@cache
def _multipliers(contexts: Contexts, places: int) -> Keys:
    """For each expert, those that hash an event. They are 0 at the places that it does not look at."""
    table = multipliers(len(contexts) * places).reshape(-1, places)
    return np.where([np.isin(range(places), context) for context in contexts], table, np.uint64(0))


class WeightedCounts(NamedTuple):
    """The g n of each context and the g c of each of its outcomes, from which any event is scored quickly."""

    multipliers: Keys
    alone: KeyedRows
    with_outcome: KeyedRows

    def terms(self, events: Ints) -> Terms:
        above, below = np.empty((2, len(events), self.alone.rows.shape[1]))
        sum_terms(events, *self, above, below)
        return above, below


def recall(contexts: Contexts, events: Ints, lengths: Ints) -> Tallies:
    """Experts that count only the events before each one in its own level."""
    tallies = np.empty((3, len(events), len(contexts)))
    count_so_far(events, lengths, _multipliers(tuple(contexts), events.shape[1]), *tallies)
    return Tallies(*tallies[..., None])

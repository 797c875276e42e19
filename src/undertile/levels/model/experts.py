"""A blend of counts from several contexts, with weights learned on held-out levels.

An expert looks at one context. Having seen it n times, with d distinct outcomes, and c times with the outcome in
hand, it has the gain g = exp(bias + a log(1 + n) + b log d). The blend of experts over a base distribution is

    P(outcome) = (base(outcome) + sum of g c) / (1 + sum of g n),

which sums to one over outcomes, since c sums to n.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Keys
from ..columns.index import Index, hashes, places_table
from .kernels import Table, add_terms, count_so_far, gather_rows, scatter_rows

Contexts = Sequence[tuple[int, ...]]
"""For each expert, the places of an event that it looks at. Place 0 is the outcome."""

USUAL_WEIGHTS = (0.0, -0.8, -1.0)
"""An expert's (bias, a, b) before any tuning."""
TUNING_STEPS = 16
FIRMNESS = 0.5
"""The precision of a Gaussian prior about the usual weights."""


class Tallies(NamedTuple):
    """The n, c and d of each event and expert."""

    totals: Floats
    hits: Floats
    kinds: Floats

    def terms(self, weights: Floats) -> tuple[Floats, Floats]:
        """The sums of g c and of g n, as one column each."""
        gain = gains(weights, self.totals, self.kinds)
        return np.einsum("ek,ek->e", gain, self.hits)[:, None], np.einsum("ek,ek->e", gain, self.totals)[:, None]


def gains(weights: Floats, totals: Floats, kinds: Floats) -> Floats:
    bias, a, b = np.moveaxis(weights, -1, 0)
    gain: Floats = np.exp(bias + a * np.log1p(totals) + b * np.log(np.maximum(kinds, 1)))
    return gain


def scatter(numbers: Ints, mass: Floats, size: int) -> Floats:
    totals = np.zeros((size, mass.shape[1]))
    scatter_rows(np.ascontiguousarray(numbers, np.int32).reshape(len(mass), -1), np.ascontiguousarray(mass), totals)
    return totals


def gather(numbers: Ints, table: Floats) -> Floats:
    sums = np.zeros((len(numbers), table.shape[1]))
    gather_rows(numbers, np.ascontiguousarray(table), sums)
    return sums


def keys_of(events: Ints, contexts: Contexts) -> tuple[Keys, Keys]:
    """The hashes of each event's contexts, alone and with its outcome."""
    return hashes(events, contexts), hashes(events, [(*context, 0) for context in contexts])


class ContextCounts:
    """Experts that count events in the approved levels. An event's `mass` is its count in each section."""

    def __init__(self, contexts: Contexts, events: Ints, mass: Floats) -> None:
        self.contexts = contexts
        self._seen, self._seen_with = map(Index, keys_of(events, contexts))
        # Each table has a last row of zeros, which the number -1 of something unseen finds.
        self._totals = scatter(self._seen.numbers, mass, self._seen.size + 1)
        self._hits = scatter(self._seen_with.numbers, mass, self._seen_with.size + 1)
        self._context_of = np.append(self._seen.numbers.ravel()[self._seen_with.examples()], self._seen.size)
        self._kinds = np.bincount(self._context_of).astype(float)

    def evidence(self, events: Ints, sections: Ints | int = 0) -> Tallies:
        alone, with_outcome = keys_of(events, self.contexts)
        seen, seen_with = self._seen.find(alone), self._seen_with.find(with_outcome)
        section = np.reshape(sections, (-1, 1))
        return Tallies(self._totals[seen, section], self._hits[seen_with, section], self._kinds[seen])

    def weigh(self, weights: Floats) -> None:
        experts = np.append(self._seen.examples() % len(self.contexts), 0)
        gain = gains(weights[experts, None], self._totals, self._kinds[:, None])
        self._tables = (
            Table(self._seen.slots, self._seen.keys, gain * self._totals),
            Table(self._seen_with.slots, self._seen_with.keys, gain[self._context_of] * self._hits),
        )

    def terms(self, events: Ints) -> tuple[Floats, Floats]:
        """The sums of g c and of g n, for each event and section."""
        above, below = (np.zeros((len(events), self._totals.shape[1])) for _ in range(2))
        add_terms(events, places_table(self.contexts), *self._tables, above, below)
        return above, below


def recall(contexts: Contexts, events: Ints, lengths: Ints) -> Tallies:
    """Experts that count only the events before each one in its own level."""
    evidence = Tallies(*(np.empty((len(events), len(contexts))) for _ in range(3)))
    count_so_far(events, lengths, places_table(contexts), *evidence)
    return evidence


def tune(evidence: Tallies, base: Floats, repeats: Floats) -> Floats:
    """The weights that make held-out events likeliest, by damped Fisher scoring.

    The prior about the usual weights keeps them sane where there are few events.
    """
    totals, hits, kinds = evidence
    features = np.stack([np.ones_like(totals), np.log1p(totals), np.log(np.maximum(kinds, 1))], axis=2)

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        gain = np.exp(np.einsum("ekf,kf->ek", features, weights))
        above, below = base + (gain * hits).sum(axis=1), 1 + (gain * totals).sum(axis=1)
        score = repeats @ np.log(above / below) - FIRMNESS * np.square(weights - USUAL_WEIGHTS).sum() / 2
        return float(score), gain * (hits / above[:, None] - totals / below[:, None])

    weights = np.tile(USUAL_WEIGHTS, (totals.shape[1], 1))
    score, pull = evaluate(weights)
    for _ in range(TUNING_STEPS):
        slopes = (pull[:, :, None] * features).reshape(len(base), -1)
        information = (slopes.T * repeats) @ slopes + FIRMNESS * np.eye(weights.size)
        gradient = repeats @ slopes - FIRMNESS * (weights - USUAL_WEIGHTS).ravel()
        step = np.linalg.solve(information, gradient).reshape(weights.shape)
        step /= max(1.0, np.abs(step).max() / 2)
        for size in (1, 0.3, 0.1):
            if (trial := evaluate(weights + size * step))[0] > score:
                weights, (score, pull) = weights + size * step, trial
                break
        else:
            break
    return weights.round(4)

"""Where the climbs begin. Every start keeps the shape, the zeros and the frozen tables of the model it is made from.

Tables are made from made-up counts. Other emissions are fitted to the examples, shared out among the states.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from ..binding import UNLABELLED
from ..kernels.arrays import Floats, Integers
from ..model import HMM
from ..parts import Distributions
from .em import Point, Problem
from .measurements import Examples
from .prior import Pseudocounts

# Odds added to staying in a state, and the emissions' concentration: the lower, the more the states differ.
# Sticky starts find modes that last, and miss states that take turns; the others do the reverse.
_KINDS = (1, 1.0), (0, 0.3), (0, 0.1), (10, 0.3), (0, 1.0), (1, 0.3), (0, 0.1), (3, 3.0), (0, 0.3)
_CLUSTERINGS = "k-means", "k-means", "far apart", "by spread", "anywhere"
_MOST_SPLITS = 6


def random_starts(
    problem: Problem, shape: HMM, frequencies: dict[str, Floats], examples: Examples, rng: np.random.Generator
) -> Iterator[HMM]:
    """Endless starts, of each kind in turn."""
    count, points = len(shape.states), _points(examples)
    for (stickiness, spread), clustering in zip(cycle(_KINDS), cycle(_CLUSTERINGS)):
        tables = {name: np.zeros_like(shape._parts[name].table) for name in ("links", *frequencies)}
        start, moves, end = shape._links.split(tables["links"])
        start[:], moves[:], end[:] = 1, rng.dirichlet(np.ones(count), count) + stickiness * np.eye(count), 0.02
        for name, seen in frequencies.items():
            noise = rng.gamma(spread, size=(len(seen), count))[_ranks(seen)]
            tables[name][:-1, :count] = (seen[:, None] + 0.5) * (noise + 1e-3)
        parts = {name: shape._parts[name].like(table) for name, table in tables.items()}
        if examples.values:
            parts |= examples.fitted(shape, np.eye(count)[_clusters(points, examples.labels, count, clustering, rng)])
        yield problem.changed(shape, parts)


def smoothed(problem: Problem, point: Point, weak_prior: Pseudocounts) -> HMM:
    """An M-step made into a start: what was never counted must not become a zero that EM cannot leave."""
    return replace(problem, pseudocounts=weak_prior).maximise(point)


def reseeded(
    problem: Problem, shape: HMM, point: Point, examples: Examples, weak_prior: Pseudocounts, rng: np.random.Generator
) -> HMM:
    """A fitted model with two similar states merged, and another split in two.

    A poor optimum usually spends two states on one job and one state on two, and no small change mends that.
    """
    counts = _Counts(shape, point, examples)
    freed, kept = _similar_pair(counts.profiles(), rng)
    chances = np.sqrt(counts.visits) * (np.arange(len(counts.visits)) != freed)
    counts.merge(freed, kept)
    counts.split(int(rng.choice(len(chances), p=chances / chances.sum())), freed, rng)
    return problem.changed(shape, counts.parts(weak_prior))


def grown(
    problem: Problem, shape: HMM, point: Point, examples: Examples, weak_prior: Pseudocounts, rng: np.random.Generator
) -> Iterator[HMM]:
    """A fitted model with fewer states, with each of its busiest split in turn; and others, until it has enough."""
    visits = point.model._visits(point.statistics)
    for first in np.argsort(-visits, kind="stable")[:_MOST_SPLITS].tolist():
        counts = _Counts(shape, point, examples)
        for new in range(len(visits), len(shape.states)):
            counts.split(first if new == len(visits) else int(rng.integers(new)), new, rng)
        yield problem.changed(shape, counts.parts(weak_prior))


class _Counts:
    """A fitted model's counts, in a shape that may have more states, to be moved from one state to another."""

    def __init__(self, shape: HMM, point: Point, examples: Examples) -> None:
        self._shape, self._examples, count, known = shape, examples, len(shape.states), len(point.model.states)
        visits = point.model._visits(point.statistics) + 1e-9
        self.visits = np.pad(visits, (0, count - known), "mean")
        self._shares = np.pad(_shares(point.model, examples, visits), ((0, 0), (0, count - known)))
        self._tables = {n: np.zeros_like(p.table) for n, p in shape._parts.items() if isinstance(p, Distributions)}
        links = shape._links.split(self._tables["links"])
        for view, counted in zip(links, point.model._links.split(point.statistics["links"]["counts"]), strict=True):
            view[tuple(map(slice, counted.shape))] = counted
        self._moves, self._emitted = links[1], []
        for name, table in self._tables.items():
            if name != "links":
                table[:, :known] = point.statistics[name]["counts"][:, :known]
                self._emitted.append(table[:, :count])

    def profiles(self) -> Floats:
        """A row for each state: where it leads, and what it emits."""
        examples = self._shares * self.visits.sum() / max(len(self._shares), 1)
        return np.vstack([self._moves.T, *self._emitted, examples]).T

    def merge(self, freed: int, kept: int) -> None:
        for table in (*self._by_state(), self._shares):
            table[:, kept], table[:, freed] = table[:, kept] + table[:, freed], 0

    def split(self, state: int, empty: int, rng: np.random.Generator) -> None:
        def move(table: Floats, moved: Any) -> None:
            table[:, empty], table[:, state] = table[:, state] * moved, table[:, state] * (1 - moved)

        for table in self._by_state():
            move(table, rng.random(len(table))[_ranks(table.sum(axis=1))])
        if self._examples.values:
            along = (points := _points(self._examples)) @ rng.standard_normal(points.shape[1])
            move(self._shares, along > np.average(along, weights=self._shares[:, state] + 1e-30))

    def parts(self, weak_prior: Pseudocounts) -> dict[str, Any]:
        self._moves += 0.02 * self.visits[:, None] / len(self.visits)  # Open new ways between the states.
        parts = {name: self._shape._parts[name].like(table + weak_prior[name]) for name, table in self._tables.items()}
        return parts | self._examples.fitted(self._shape, self._shares)

    def _by_state(self) -> list[Floats]:
        return [self._tables["links"], self._moves.T, *self._emitted]


def _ranks(counts: Floats) -> Integers:
    """Random numbers are dealt to the symbols by how common they are, so that their names do not matter."""
    return np.argsort(np.argsort(counts.round(6), kind="stable"))


def _points(examples: Examples) -> Floats:
    """The examples' values side by side, each column in its own deviations from its mean."""
    if not examples.values:
        return np.empty((0, 0))
    values = np.ma.masked_invalid(np.hstack(list(examples.values.values())))
    return np.asarray(((values - values.mean(axis=0)) / values.std(axis=0)).filled(0))


def _clusters(points: Floats, labels: Integers, count: int, kind: str, rng: np.random.Generator) -> Integers:
    """A state for each point. Centres are drawn as in k-means++ (Arthur and Vassilvitskii, 2007), or anywhere."""

    def squares(centre: Floats) -> Floats:
        return np.asarray(np.square(points - centre).sum(axis=1))

    if kind == "by spread":  # for states that differ in variance alone
        points = np.sqrt(squares(np.median(points, axis=0)))[:, None]
    states, distances = labels, np.full((count, len(points)), np.inf)
    for _ in range(4 if kind == "k-means" else 1):
        for state in sorted(range(count), key=lambda state: state not in states):
            if state in states:
                distances[state] = squares(points[states == state].mean(axis=0))
            else:
                odds = np.ones(len(points)) if kind == "anywhere" else np.clip(distances.min(axis=0), 1e-30, 1e30)
                distances[state] = squares(points[rng.choice(len(points), p=odds / odds.sum())])
        states = np.where(labels == UNLABELLED, distances.round(9).argmin(axis=0), labels)
    return states


def _shares(model: HMM, examples: Examples, visits: Floats) -> Floats:
    """Each example's posterior, without its neighbours."""
    logs = np.log(visits) + np.zeros((len(examples.labels), 1))
    for name, values in examples.values.items():
        logs += np.maximum(model._emissions[name].log_table(values)[:, : len(visits)], -1e300)
    with np.errstate(under="ignore"):
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _similar_pair(profiles: Floats, rng: np.random.Generator) -> tuple[int, int]:
    """Two states that would lose little as one: by Ward's measure, on where they lead and what they emit."""
    count, profiles = len(profiles), profiles + 1e-12
    sizes = profiles.sum(axis=1)
    roots = np.sqrt(profiles / sizes[:, None])
    first, second = np.triu_indices(count, 1)
    losses = (1 - (roots @ roots.T)[first, second]) / (1 / sizes[first] + 1 / sizes[second])
    pair = np.argsort(losses)[min(rng.geometric(2 / count) - 1, len(losses) - 1)]
    return int(first[pair]), int(second[pair])

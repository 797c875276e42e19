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
    count, visits = len(shape.states), point.model._visits(point.statistics) + 1e-9
    tables = {n: point.statistics[n]["counts"].copy() for n, p in shape._parts.items() if isinstance(p, Distributions)}
    moves, shares = shape._links.split(tables["links"])[1], _shares(point.model, examples, visits)
    emitted = [table[:, :count] for name, table in tables.items() if name != "links"]
    freed, kept = _similar_pair(np.vstack([moves.T, *emitted, shares * visits.sum() / max(len(shares), 1)]).T, rng)
    chances = np.sqrt(visits) * (np.arange(count) != freed)
    split = int(rng.choice(count, p=chances / chances.sum()))

    def regroup(table: Floats, moved: Any) -> None:
        table[:, kept] += table[:, freed]
        table[:, freed], table[:, split] = table[:, split] * moved, table[:, split] * (1 - moved)

    for table in (tables["links"], moves.T, *emitted):
        regroup(table, rng.random(len(table))[_ranks(table.sum(axis=1))])
    moves += 0.02 * visits[:, None] / count  # Open new ways between the states.
    parts = {name: shape._parts[name].like(table + weak_prior[name]) for name, table in tables.items()}
    if examples.values:
        along, weights = _points(examples) @ rng.standard_normal(_points(examples).shape[1]), shares[:, split] + 1e-30
        regroup(shares, along > np.average(along, weights=weights))
        parts |= examples.fitted(shape, shares)
    return problem.changed(shape, parts)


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

"""Where the climbs begin. Every start keeps the shape, the zeros and the frozen tables of the model it is made from."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from ..kernels.arrays import END, START, Floats
from ..model import HMM
from .em import Problem

# Odds added to staying in a state, and the emissions' concentration: the lower, the more the states differ.
# Sticky starts find modes that last, and miss states that take turns; the others do the reverse.
_KINDS = (1, 1.0), (0, 0.3), (0, 0.1), (10, 0.3), (0, 1.0), (1, 0.3), (0, 0.1), (3, 3.0), (0, 0.3)


def random_starts(problem: Problem, shape: HMM, frequencies: Floats, rng: np.random.Generator) -> Iterator[HMM]:
    """Endless starts, of each kind in turn."""
    count = len(shape.states)
    for stickiness, spread in cycle(_KINDS):
        table = np.zeros_like(shape._table)
        links, emissions, _ = np.split(table[:, :count], [count + 2, -1])
        links[:START] = rng.dirichlet(np.ones(count), count) + stickiness * np.eye(count)
        links[START], links[END] = 1, 0.02
        emissions[:] = (frequencies[:, None] + 0.5) * (rng.gamma(spread, size=emissions.shape) + 1e-3)
        yield problem.normalise(shape, table * (shape._table > 0))


def from_counts(problem: Problem, shape: HMM, counts: Floats, weak_prior: Floats) -> HMM:
    """Counts made into a start, smoothed: what was never counted must not become a zero that EM cannot leave."""
    return problem.normalise(shape, (counts + weak_prior) * (shape._table > 0))


def reseeded(problem: Problem, shape: HMM, counts: Floats, weak_prior: Floats, rng: np.random.Generator) -> HMM:
    """A fitted model with two similar states merged, and another split in two.

    A poor optimum usually spends two states on one job and one state on two, and no small change mends that.
    """
    count = len(shape.states)
    table = counts.copy()
    visits = counts[count + 2 :, :count].sum(axis=0) + 1e-9
    freed, kept = _similar_pair(counts[:, :count], rng)
    table[:, kept] += table[:, freed]
    table[kept] += table[freed]

    chances = np.sqrt(visits) * (np.arange(count) != freed)
    split = int(rng.choice(count, p=chances / chances.sum()))
    share: Floats = rng.random(table[:, 0].shape)
    table[:, freed], table[:, split] = table[:, split] * share, table[:, split] * (1 - share)
    share = rng.random(table[0].shape)
    table[freed], table[split] = table[split] * share, table[split] * (1 - share)
    table[:count, :count] += 0.02 * visits[:, None] / count  # Open new ways between the states.
    return from_counts(problem, shape, table, weak_prior)


def _similar_pair(counts: Floats, rng: np.random.Generator) -> tuple[int, int]:
    """Two states that would lose little as one: by Ward's measure, on their symbols and on where they lead."""
    count = counts.shape[1]
    profiles = np.hstack([counts[:count], counts[count + 2 :].T]) + 1e-12
    sizes = profiles.sum(axis=1)
    roots = np.sqrt(profiles / sizes[:, None])
    first, second = np.triu_indices(count, 1)
    losses = (1 - (roots @ roots.T)[first, second]) / (1 / sizes[first] + 1 / sizes[second])
    pair = np.argsort(losses)[min(rng.geometric(2 / count) - 1, len(losses) - 1)]
    return int(first[pair]), int(second[pair])

"""Where the climbs begin. Every start keeps the shape, the zeros and the frozen tables of the model it is made from."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..kernels.arrays import END, START, Floats
from ..model import HMM
from .em import Problem

_SPREADS = 1.0, 0.3, 3.0  # Dirichlet concentrations of the emissions: the lower, the more the states differ
_STICKINESS = 0.0, 1.0, 10.0  # odds added to staying in a state


def random_starts(problem: Problem, shape: HMM, frequencies: Floats, rng: np.random.Generator) -> Iterator[HMM]:
    """Endless starts, which take each kind of chain with each kind of emissions in turn."""
    count = len(shape.states)
    while True:
        for spread, stickiness in product(_SPREADS, _STICKINESS):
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
    """A fitted model with one state given up, and a busy one split in two in its place.

    A poor optimum usually spends two states on one job and one state on two, and no small change mends that.
    """
    count = len(shape.states)
    table = counts.copy()
    visits = counts[count + 2 :, :count].sum(axis=0) + 1e-9
    split = int(rng.choice(count, p=visits / visits.sum()))
    freed = rng.choice(np.delete(np.arange(count), split))
    share: Floats = rng.random(len(table))
    table[:, freed], table[:, split] = table[:, split] * share, table[:, split] * (1 - share)
    share = rng.random(table[0].shape)
    table[freed], table[split] = table[split] * share, table[split] * (1 - share)
    table[:count, :count] += 0.02 * visits[:, None] / count  # Open new ways between the states.
    return from_counts(problem, shape, table, weak_prior)

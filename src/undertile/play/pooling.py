"""Most pairs of a context and a symbol never occur, and a fit need not spend a row on each.

Only the prior speaks of them, and it tells every state the same. So a context's unseen symbols can share one row, and
be parted again afterwards, with the same result.
"""

from dataclasses import dataclass

import numpy as np

from undertile.hmm import Categorical

from .baselines import Baseline
from .contexts import Conditional, Floats, Integers
from .rules import UNKNOWN


@dataclass(frozen=True)
class Pooling:
    """For one channel. For each state, a whole table has the baseline's cells, and a pooled one has these rows."""

    rows: Integers  # each cell's
    shares: Floats  # each cell's, of its row
    sizes: Integers  # how many rows each context has

    @classmethod
    def of(cls, baseline: Baseline) -> "Pooling":
        contexts, width = baseline.shape
        cells = np.arange(contexts * width)
        keys = cells // width * (width + 1) + np.where(np.isin(cells, baseline.cells), cells % width, width)
        kept, rows = np.unique(keys, return_inverse=True)
        chances = baseline.table[0]
        return cls(rows, chances / np.bincount(rows, chances)[rows], np.bincount(kept // (width + 1)))

    def rows_of(self, cells: Integers) -> Integers:
        """UNKNOWN stays so."""
        return np.append(self.rows, UNKNOWN).astype(np.min_scalar_type(-len(self.rows)))[cells]

    def log_shares(self, cells: Integers) -> Floats:
        """What a step's log-probability loses when its row is parted."""
        return np.asarray(np.log(self.shares[cells]) * (cells != UNKNOWN))

    def pooled(self, whole: Floats) -> Floats:
        return np.array([np.bincount(self.rows, own) for own in whole])

    def whole(self, pooled: Floats) -> Floats:
        return np.asarray(pooled[:, self.rows] * self.shares)

    def by_context(self, pooled: Floats) -> Floats:
        return np.asarray(np.add.reduceat(pooled, np.cumsum(self.sizes) - self.sizes, axis=1))

    def emission(self, weights: Floats) -> Categorical:
        """In proportion to pooled weights."""
        chances = weights / self.by_context(weights).repeat(self.sizes, axis=1)
        return Conditional(chances, self.sizes) if len(self.sizes) > 1 else Categorical(chances)

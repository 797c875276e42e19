"""What each section looks like at a glance: the tiles that it has in each row, whatever came before."""

import numpy as np

from ..arrays import Floats, Ints, Keys
from ..columns.catalogue import EMPTY, Catalogue
from ..columns.index import Index
from .lists import Lists

PRIOR_COLUMNS = 10.0
"""Each section starts from this many columns of the levels' overall mix."""

VOICE = 1.0
"""Neighbouring columns say much the same thing, so their evidence is tempered to this many nats a column."""


class Features:
    """The pairs of cell and symbol that the approved columns have. Tables have a last row for all others.

    Most cells are empty, so sums visit only the filled ones, and the empty ones get what is left.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self.columns, self._shape, self._index = len(catalogue), catalogue.columns.shape[1:], Index()
        cells = catalogue.columns.reshape(len(catalogue), -1)
        numbers, firsts = self._index.add(_keys(cells))
        filled, size = cells != EMPTY, len(firsts) + 1
        self._filled = Lists(numbers[filled], np.append(0, filled.sum(axis=1).cumsum()), size)
        self._cell_of = Lists.of(np.append(firsts % cells.shape[1], 0), cells.shape[1])
        self._empty = self._index.find(_keys(np.full_like(cells[:1], EMPTY)))[0]
        self._emptied = self._empty[self._cell_of.numbers]

    def counts(self, mass: Floats, total: Floats) -> Floats:
        """Each feature's count, from a mass for each column of the catalogue, and their total."""
        counts = self._filled.scatter(mass)
        counts[self._empty] = total - self._cell_of.scatter(counts)
        return counts

    def sums(self, table: Floats) -> Floats:
        """Each column's sum of a value for each feature."""
        sums = self._filled.gather(table - table.take(self._emptied, axis=0))
        sums += table[self._empty].sum(axis=0)
        return sums

    def sums_of(self, table: Floats, columns: Ints) -> Floats:
        """The same for columns of a larger catalogue."""
        cells = columns[:, : self._shape[0], : self._shape[1]].reshape(len(columns), -1)
        return Lists.of(self._index.find(_keys(cells)) % len(table), len(table)).gather(table)


def _keys(cells: Ints) -> Keys:
    return np.asarray((cells * np.int64(cells.shape[1]) + np.arange(cells.shape[1])).view(np.uint64))


class Profiles:
    """Section profiles, counted in some of the approved columns."""

    def __init__(self, features: Features, columns: Ints) -> None:
        self.features, self._columns = features, Lists.of(columns, features.columns)
        repeats = self._columns.scatter(np.ones((len(columns), 1)))
        self._overall = (features.counts(repeats, repeats.sum(axis=0)) + 0.5) / (len(columns) + 1)
        self._overall[-1] = 1
        entropy = -(features.sums(np.log(self._overall)) * repeats).sum() / len(columns)
        self._tempering = min(VOICE / max(entropy, 1e-9), 1.0)

    def table(self, memberships: Floats) -> Floats:
        """Tempered log-odds of each feature in each section, against the levels overall."""
        total = np.einsum("cs->s", memberships)
        counts = self.features.counts(self._columns.scatter(memberships), total)
        table: Floats = self._tempering * np.log((counts / self._overall + PRIOR_COLUMNS) / (total + PRIOR_COLUMNS))
        table[-1] = 0
        return table

    def log_odds(self, memberships: Floats, columns: Ints) -> Floats:
        """The log-odds of approved columns for each section."""
        return self.features.sums(self.table(memberships)).take(columns, axis=0)

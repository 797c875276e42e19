"""What each section looks like at a glance: the tiles that it has in each row, whatever came before."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, Keys
from ..columns.catalogue import Catalogue
from ..columns.index import Index
from .experts import gather, scatter

PRIOR_COLUMNS = 10.0
"""Each section starts from this many columns of the levels' overall mix."""

VOICE = 1.0
"""Neighbouring columns say much the same thing, so their evidence is tempered to this many nats a column."""


class Profiles:
    """Section profiles of a catalogue's first columns, which are the approved ones."""

    def __init__(self, catalogue: Catalogue, columns: Ints) -> None:
        self._size = len(catalogue)
        self._shape = catalogue.columns.shape[1:]
        self._marks = Index(self._keys(catalogue.columns))
        self._columns = columns
        repeats = np.bincount(columns, minlength=self._size).astype(float)[:, None]
        self._overall = (scatter(self._marks.numbers, repeats, self._marks.size) + 0.5) / (len(columns) + 1)
        entropy = -(gather(self._marks.numbers, np.log(self._overall)) * repeats).sum() / len(columns)
        self.tempering = min(VOICE / max(entropy, 1e-9), 1.0)

    def table(self, memberships: Floats) -> Floats:
        """Tempered log-odds of each (cell, symbol) in each section, against the levels overall."""
        mass = scatter(self._columns, memberships, self._size)
        counts = scatter(self._marks.numbers, mass, self._marks.size)
        odds = (counts / self._overall + PRIOR_COLUMNS) / (mass.sum(axis=0) + PRIOR_COLUMNS)
        return np.vstack([self.tempering * np.log(odds), np.zeros(mass.shape[1])])

    def evidence(self, table: Floats, catalogue: Catalogue | None = None, columns: Ints | None = None) -> Floats:
        """Each column's log-odds for each section. By default, those of the approved columns."""
        if catalogue is None or columns is None:
            return gather(self._marks.numbers, table)[self._columns]
        cells = catalogue.columns[columns, : self._shape[0], : self._shape[1]]
        return gather(self._marks.find(self._keys(cells)), table)

    @staticmethod
    def _keys(columns: Ints) -> Keys:
        cells = columns.reshape(len(columns), -1)
        places = cells.astype(np.int64) * cells.shape[1] + np.arange(cells.shape[1])
        return np.asarray(places.view(np.uint64))

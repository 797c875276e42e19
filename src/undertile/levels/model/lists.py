"""Sums over lists of numbers, with a column for each section."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .kernels import gather_rows, scatter_rows


class Lists(NamedTuple):
    """List i is `numbers[edges[i] : edges[i + 1]]`. The numbers run from 0 to below `size`."""

    numbers: Ints
    edges: Ints
    size: int

    @classmethod
    def of(cls, rows: Ints, size: int) -> "Lists":
        """A list for each row, or for each single number."""
        numbers = np.ascontiguousarray(rows, np.int32).ravel()
        return cls(numbers, np.arange(len(rows) + 1) * rows[:1].size, size)

    def scatter(self, mass: Floats) -> Floats:
        """Each number's total, from a mass for each list."""
        totals = np.zeros((self.size, mass.shape[1]))
        scatter_rows(self.numbers, self.edges, np.ascontiguousarray(mass), totals)
        return totals

    def gather(self, table: Floats) -> Floats:
        """Each list's sum, from a value for each number."""
        sums = np.empty((len(self.edges) - 1, table.shape[1]))
        gather_rows(self.numbers, self.edges, np.ascontiguousarray(table), sums)
        return sums

"""Scenery that a join would cut is left out whole: from the columns before the join, and from those after it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Ints
from ..columns.catalogue import EMPTY, Catalogue
from ..columns.patches import patches
from ..columns.structure import Structure

WIDEST = 12
"""Columns. Anything wider is a backdrop, which has to fit as it is."""


class Figures(NamedTuple):
    """The patches of scenery along some columns. Number 0 is none."""

    numbers: Ints
    """(columns, layers, rows)"""
    first: Ints
    last: Ints

    @classmethod
    def of(cls, structure: Structure, catalogue: Catalogue, sequence: Ints) -> "Figures":
        scenery = structure.scenery[structure.faces(catalogue, sequence)].astype(np.int32)
        layers = [patches(np.ascontiguousarray(grid)) + 1 for grid in scenery.swapaxes(0, 1)]
        numbers = np.stack([grid + layer * grid.size * (grid > 0) for layer, grid in enumerate(layers)], axis=1)
        first, last = np.full(numbers.size + 1, len(sequence), np.int32), np.zeros(numbers.size + 1, np.int32)
        columns = numbers.nonzero()[0].astype(np.int32)
        np.minimum.at(first, numbers[numbers > 0], columns)
        np.maximum.at(last, numbers[numbers > 0], columns)
        return cls(numbers * (last - first < WIDEST)[numbers], first, last)

    def reach(self, columns: Ints, way: int) -> Ints:
        """How many more columns to one side hold figures that go across the cut on the other side of each."""
        numbers, at = self.numbers[columns], columns[:, None, None]
        before, after = (at - self.first[numbers], self.last[numbers] - at)[::way]
        return np.asarray((after * (before > 0) * (numbers > 0)).max(axis=(1, 2), initial=0))

    def across(self, columns: Ints, cuts: Ints) -> Flags:
        """Which cells of each column are in a figure that goes across the cut after another column."""
        numbers, at = self.numbers[columns], cuts[:, None, None]
        return np.asarray((numbers > 0) & (self.first[numbers] <= at) & (at < self.last[numbers]))


def backdrop_layers(structure: Structure, catalogue: Catalogue, sequence: Ints) -> Flags:
    """The layers that are mostly one pattern, too wide to leave out. They fit as they are, and do not move."""
    faces, figures = structure.faces(catalogue, sequence), Figures.of(structure, catalogue, sequence)
    patterned = (structure.scenery & structure.rigid)[faces] & (figures.numbers == 0)
    return np.asarray(2 * patterned.sum(axis=(0, 2)) > (faces != EMPTY).sum(axis=(0, 2)))

"""Each column of each level is a state, which emits that column."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Ints, run_edges
from ..columns.catalogue import Catalogue
from ..game import FOOTING
from ..survey import Survey

SHORTEST_SECTION = 16
THEME_WIDTH = 50
"""A state's theme is the lie of the ground over this many columns each way, and how near it is to its level's ends."""
RARE = 1e-4
"""The weight of what is drawn only where there is no other way."""


class States(NamedTuple):
    columns: Ints
    level: Ints
    origin: Ints
    """Which of the approved columns it is, or was before it was shifted or mended, or else -1."""
    section: Ints
    lasting: Ints
    """The same, but a run that is too short to notice counts as its neighbour."""
    looks: Ints
    """Hashes of the two columns before, of its own, and of the next."""
    outlines: Ints
    """The rows that have ground or a hazard, as bits: in the column before, its own, and the next."""
    theme: Floats
    opens: Floats
    finishes: Floats
    leaving: Ints  # These six are as in a `Survey`.
    entering: Ints
    onward: Flags
    usable: Flags
    vouched: Flags
    marks: Ints

    @classmethod
    def of(
        cls, survey: Survey, catalogue: Catalogue, sequence: Ints, sections: Ints, level: int = -1, first: int = 0
    ) -> States:
        """`level` is the number of an approved one, and `first` that of its first column."""
        length, edge = len(sequence), [-2 - level]
        opens, finishes = np.zeros(length), np.where(survey.may_stop, RARE**3, 0.0)
        opens[0], finishes[-1] = survey.opens, survey.finishes
        near, ground = np.arange(length)[:, None] + range(4), catalogue.outlines[sequence] & FOOTING.value > 0
        looks = np.concatenate([edge, edge, catalogue.look_keys[sequence], edge])[near]
        filled = catalogue.outlines[sequence, :62] > 0
        outlines = (filled @ (1 << np.arange(filled.shape[1])))[(near[:, :3] - 1).clip(0, length - 1)]
        whence = np.full(length, level), first + np.arange(length) if level >= 0 else np.full(length, -1)
        fields = (sections, _lasting(sections), looks, outlines, _themes(ground), opens, finishes)
        return cls._make((sequence, *whence, *fields, *survey[:6]))

    @classmethod
    def joined(cls, parts: Sequence[Any]) -> States:
        return cls._make(np.concatenate(field) for field in zip(*parts, strict=True))

    def part(self, columns: slice) -> States:
        return States._make(field[columns].copy() for field in self)


def _lasting(sections: Ints) -> Ints:
    runs = list(pairwise(run_edges(sections).tolist()))
    firsts = [first for first, stop in runs if stop - first >= SHORTEST_SECTION] or [runs[len(runs) // 2][0]]
    return np.repeat(sections[firsts], np.diff([0, *firsts[1:], len(sections)]))


def _themes(ground: Flags) -> Floats:
    """How near each column is to each end, and then the ground round it in each of 16 rows. Higher ones fold down."""
    rows, columns = (
        ground @ (np.arange(ground.shape[1])[:, None] % 16 == np.arange(16)).astype(float),
        np.arange(len(ground)),
    )
    first, stop = np.maximum(columns - THEME_WIDTH, 0), np.minimum(columns + THEME_WIDTH + 1, len(ground))
    sums, near = np.vstack([0 * rows[0], rows.cumsum(axis=0)]), np.exp(-columns / SHORTEST_SECTION)
    return np.column_stack([near, near[::-1], (sums[stop] - sums[first]) / (stop - first)[:, None]])

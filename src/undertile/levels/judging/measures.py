"""Figures by which generated levels can be set beside the approved ones."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Ints, Keys, spans
from ..columns.approved import Approved
from ..columns.catalogue import Catalogue
from ..columns.copies import run_keys, runs_of
from ..game import FOOTING, GAP
from ..level import Level
from ..model.models import Fitted

LONGEST_COPY = 100
"""Longer copies count as this long."""


@dataclass(frozen=True)
class Measure:
    """One figure for each level."""

    name: str
    unit: str
    approved: list[float]
    generated: list[float]


def measure_levels(style: Fitted, generated: Sequence[Level]) -> list[Measure]:
    """Gaps, each tag, height changes and copying, in the style's approved levels and in these."""
    approved, known = style.approved, len(style.approved.levels)
    catalogue, new = approved.catalogue.encode(style.as_learned(generated))
    sequences = [*approved.sequences, *new]

    def measure(name: str, unit: str, values: list[float]) -> Measure:
        return Measure(name, unit, values[:known], values[known:])

    def rate(name: str, unit: str, counts: list[int]) -> Measure:
        rates = [100 * count / len(level) for count, level in zip(counts, sequences, strict=True)]
        return measure(name, unit, rates)

    gaps, floors = catalogue.tagged(GAP), _floors(catalogue)
    tags = {tag: catalogue.tagged(tag) for tag in approved.game.tags if tag != GAP}
    steps = [int(np.count_nonzero(np.diff(floors[level][floors[level] >= 0]))) for level in sequences]
    return [
        rate("gaps", "in 100 columns", [len(spans(gaps[level])) for level in sequences]),
        *(rate(tag, "% of columns", [int(has[level].sum()) for level in sequences]) for tag, has in tags.items()),
        rate("height changes", "in 100 columns", steps),
        measure("copying", "longest run, in columns", _longest_copies(approved, catalogue, sequences)),
    ]


def _floors(catalogue: Catalogue) -> Ints:
    """The row of each column's lowest surface to stand on, or -1 where it has none."""
    footing = catalogue.outlines & FOOTING > 0
    surfaces = footing & ~np.pad(footing[:, 1:], ((0, 0), (0, 1)))
    return np.where(surfaces.any(axis=1), surfaces.argmax(axis=1), -1)


def _longest_copies(approved: Approved, catalogue: Catalogue, sequences: Sequence[Ints]) -> list[float]:
    """The longest run that each level shares with an approved one other than itself. The approved ones come first."""

    @cache
    def approved_runs(length: int) -> tuple[Keys, Ints]:
        """Every run, and the number of approved levels that have it."""
        return np.unique(np.concatenate([np.unique(runs) for runs in runs_of(approved, length)]), return_counts=True)

    def longest(sequence: Ints, own: bool) -> int:
        def is_original(length: int) -> bool:
            runs, owners = approved_runs(length)
            return not np.isin(run_keys(catalogue, sequence, length), runs[owners > own]).any()

        return bisect(range(1, LONGEST_COPY + 1), False, key=is_original)

    return [longest(sequence, place < len(approved.levels)) for place, sequence in enumerate(sequences)]

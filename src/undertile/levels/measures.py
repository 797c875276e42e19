"""Figures by which generated levels can be set beside the approved ones."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from .alphabet import FOOTING, Alphabet
from .arrays import Ints, Keys
from .corpus import Corpus, run_keys, spans
from .game import GAP
from .level import Level
from .style import Style

LONGEST_COPY = 100
"""Longer copies count as this long."""


@dataclass(frozen=True)
class Measure:
    """One figure for each level."""

    name: str
    unit: str
    approved: list[float]
    generated: list[float]


def measure_levels(style: Style, generated: Sequence[Level]) -> list[Measure]:
    """Gaps, each tag, height changes and copying, in the style's approved levels and in these."""
    corpus, known = style.corpus, len(style.levels)
    alphabet, new = corpus.alphabet.encode(generated)
    sequences = [*corpus.sequences, *new]

    def measure(name: str, unit: str, values: list[float]) -> Measure:
        return Measure(name, unit, values[:known], values[known:])

    def rate(name: str, unit: str, counts: list[int]) -> Measure:
        rates = [100 * count / len(level) for count, level in zip(counts, sequences, strict=True)]
        return measure(name, unit, rates)

    gaps, floors = alphabet.tagged(GAP), _floors(alphabet)
    tags = {tag: alphabet.tagged(tag) for tag in style.tags if tag != GAP}
    steps = [int(np.count_nonzero(np.diff(floors[level][floors[level] >= 0]))) for level in sequences]
    return [
        rate("gaps", "in 100 columns", [len(spans(gaps[level])) for level in sequences]),
        *(rate(tag, "% of columns", [int(has[level].sum()) for level in sequences]) for tag, has in tags.items()),
        rate("height changes", "in 100 columns", steps),
        measure("copying", "longest run, in columns", _longest_copies(corpus, alphabet, sequences)),
    ]


def _floors(alphabet: Alphabet) -> Ints:
    """The row of each column's lowest surface to stand on, or -1 where it has none."""
    footing = alphabet.outlines & FOOTING > 0
    surfaces = footing & ~np.pad(footing[:, 1:], ((0, 0), (0, 1)))
    return np.where(surfaces.any(axis=1), surfaces.argmax(axis=1), -1)


def _longest_copies(corpus: Corpus, alphabet: Alphabet, sequences: Sequence[Ints]) -> list[float]:
    """The longest run that each level shares with an approved one other than itself. The approved ones come first."""

    @cache
    def approved_runs(length: int) -> tuple[Keys, Ints]:
        """Every run, and the number of approved levels that have it."""
        return np.unique(np.concatenate([np.unique(runs) for runs in corpus.runs(length)]), return_counts=True)

    def longest(sequence: Ints, own: bool) -> int:
        def is_original(length: int) -> bool:
            runs, owners = approved_runs(length)
            return not np.isin(run_keys(alphabet, sequence, length), runs[owners > own]).any()

        return bisect(range(1, LONGEST_COPY + 1), False, key=is_original)

    return [longest(sequence, place < len(corpus.levels)) for place, sequence in enumerate(sequences)]

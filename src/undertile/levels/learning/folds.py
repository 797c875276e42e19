"""Which levels to hold out together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Ints
from ..columns.approved import Approved

FOLDS, MOST_FOLDS = 5, 12
FOLD_COLUMNS = 40_000
"""Small sets get more folds, so that each is fitted to nearly all there is: as many as this many columns allow."""
SHORTEST_PART = 4


class Part(NamedTuple):
    """Some of the approved columns: which they are, and the sequences that they make."""

    chosen: Flags
    sequences: list[Ints]

    @property
    def lengths(self) -> Ints:
        return np.array([len(sequence) for sequence in self.sequences])


class Fold(NamedTuple):
    training: Part
    held_out: Part


def whole(approved: Approved) -> Part:
    return Part(np.ones(len(approved.columns), bool), approved.sequences)


def folds_of(approved: Approved, family: Ints) -> Iterator[Fold]:
    """Hold out whole families. Where there is only one, hold out each fifth of its levels in turn."""
    if family.max() > 0:
        count = min(max(FOLD_COLUMNS // len(approved.columns), FOLDS), MOST_FOLDS)
        parts = list(zip(approved.sequences, family % count, strict=True))
    else:
        count = max(min(FOLDS, int(approved.lengths.min()) // SHORTEST_PART), 1)
        parts = [(part, i) for level in approved.sequences for i, part in enumerate(np.array_split(level, count))]
    numbers = np.concatenate([np.full(len(part), number) for part, number in parts])
    for fold in range(numbers.max() + 1 if numbers.max() else 0):
        yield Fold(
            Part(numbers != fold, [part for part, number in parts if number != fold]),
            Part(numbers == fold, [part for part, number in parts if number == fold]),
        )

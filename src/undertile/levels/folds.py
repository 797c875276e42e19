"""Which levels to hold out together."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .alphabet import Alphabet
from .arrays import Flags, Ints
from .corpus import Corpus, run_keys

FOLDS, MOST_FOLDS = 5, 12
FOLD_COLUMNS = 40_000
"""Small sets get more folds, so that each is fitted to nearly all there is: as many as this many columns allow."""
PHRASE = 12
SHORTEST_PART = 4
COPY_CAPS = range(12, 25)
"""Below these, whole set pieces cannot be drawn. Above them, a player knows the place."""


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


def whole(corpus: Corpus) -> Part:
    return Part(np.ones(len(corpus.columns), bool), corpus.sequences)


def phrases(alphabet: Alphabet, sequence: Ints) -> set[int]:
    return set(run_keys(alphabet, sequence, min(PHRASE, len(sequence))).tolist())


def related(first: set[int], second: set[int]) -> bool:
    """Two levels are near-duplicates if one has most of the other's phrases."""
    return 2 * len(first & second) > min(len(first), len(second))


def families(corpus: Corpus) -> Ints:
    """A number for each level, which its near-duplicates share."""
    known = [phrases(corpus.alphabet, sequence) for sequence in corpus.sequences]
    family = np.arange(len(known))
    for i, j in combinations(range(len(known)), 2):
        if related(known[i], known[j]):
            family[family == family[j]] = family[i]
    return np.unique(family, return_inverse=True)[1]


def folds_of(corpus: Corpus, family: Ints) -> Iterator[Fold]:
    """Hold out whole families. Where there is only one, hold out each fifth of its levels in turn."""
    if family.max() > 0:
        count = min(max(FOLD_COLUMNS // len(corpus.columns), FOLDS), MOST_FOLDS)
        parts = list(zip(corpus.sequences, family % count, strict=True))
    else:
        count = max(min(FOLDS, int(corpus.lengths.min()) // SHORTEST_PART), 1)
        parts = [(part, i) for level in corpus.sequences for i, part in enumerate(np.array_split(level, count))]
    numbers = np.concatenate([np.full(len(part), number) for part, number in parts])
    for fold in range(numbers.max() + 1 if numbers.max() else 0):
        yield Fold(
            Part(numbers != fold, [part for part, number in parts if number != fold]),
            Part(numbers == fold, [part for part, number in parts if number == fold]),
        )


def natural_copy_cap(corpus: Corpus, family: Ints) -> int:
    """The longest run that two unrelated approved levels share, kept within `COPY_CAPS`."""
    if family.max() == 0:
        return COPY_CAPS[-1]
    for cap in COPY_CAPS:
        runs = corpus.runs(cap + 1)
        by_family = [
            np.unique(np.concatenate([runs[i] for i in np.flatnonzero(family == number)]))
            for number in range(family.max() + 1)
        ]
        if len(np.unique(np.concatenate(by_family))) == sum(map(len, by_family)):
            break
    return cap

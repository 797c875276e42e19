"""Runs of columns that levels have in common."""

from functools import lru_cache
from itertools import combinations, count

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Ints, Keys
from .approved import Approved
from .catalogue import Catalogue
from .hashing import row_hashes

PHRASE = 12
COPY_CAPS = range(12, 25)
"""Below these, whole set pieces cannot be drawn. Above them, a player knows the place."""


def run_keys(catalogue: Catalogue, sequence: Ints, length: int) -> Keys:
    """The hash of every run of this many columns, by how they look."""
    if len(sequence) < length:
        return np.empty(0, np.uint64)
    return row_hashes(sliding_window_view(catalogue.look_keys[sequence], length))


def runs_of(approved: Approved, length: int) -> list[Keys]:
    return [run_keys(approved.catalogue, sequence, length) for sequence in approved.sequences]


def phrases(catalogue: Catalogue, sequence: Ints) -> set[int]:
    return set(run_keys(catalogue, sequence, min(PHRASE, len(sequence))).tolist())


def related(first: set[int], second: set[int]) -> bool:
    """Two levels are near-duplicates if one has most of the other's phrases."""
    return 2 * len(first & second) > min(len(first), len(second))


def families(approved: Approved) -> Ints:
    """A number for each level, which its near-duplicates share."""
    known = [phrases(approved.catalogue, sequence) for sequence in approved.sequences]
    family = np.arange(len(known))
    for i, j in combinations(range(len(known)), 2):
        if related(known[i], known[j]):
            family[family == family[j]] = family[i]
    return np.unique(family, return_inverse=True)[1]


def natural_copy_cap(approved: Approved, family: Ints) -> int:
    """The longest run that two unrelated approved levels share, kept within `COPY_CAPS`."""
    if family.max() == 0:
        return COPY_CAPS[-1]
    for cap in COPY_CAPS:
        runs = runs_of(approved, cap + 1)
        by_family = [
            np.unique(np.concatenate([runs[i] for i in np.flatnonzero(family == number)]))
            for number in range(family.max() + 1)
        ]
        if len(np.unique(np.concatenate(by_family))) == sum(map(len, by_family)):
            break
    return cap


@lru_cache(maxsize=8)
def rolling_hashes(approved: Approved, length: int, base: int) -> Ints:
    """The 32-bit polynomial hashes of the approved runs of this length, each at or after its place in a table of -1."""
    powers = np.array([pow(base, k, 2**32) for k in reversed(range(length))])
    looks = (approved.catalogue.look_keys[sequence] for sequence in approved.sequences if len(sequence) >= length)
    runs = {run for own in looks for run in (sliding_window_view(own, length) @ powers % 2**32).tolist()}
    table = [-1] * (4 << len(runs).bit_length())
    for run in sorted(runs):
        slot = next(slot % len(table) for slot in count(run) if table[slot % len(table)] < 0)
        table[slot] = run
    return np.array(table)

"""Dense numbers for sparse things. Contexts are far too many for tables, so they are known by 64-bit hashes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..arrays import Ints, Keys
from .hashing import find_keys, hash_subsets, number_keys


class Index:
    """Numbers distinct keys from 0, in order of first appearance. `numbers` has the shape of the keys given."""

    def __init__(self, given: Keys) -> None:
        self.numbers = np.empty(given.shape, np.int32)
        self.keys = np.empty(0, np.uint64)
        done = self.size = 0
        room = 1 << min(given.size, 8191).bit_length()
        while True:
            self.slots = np.full(2 * room, -1, np.int32)
            self.keys = np.concatenate([self.keys, np.empty(room - len(self.keys), np.uint64)])
            done, self.size = number_keys(given.ravel(), done, self.size, self.slots, self.keys, self.numbers.ravel())
            if done == given.size:
                return
            room *= 4

    def find(self, given: Keys) -> Ints:
        """Each key's number, or -1."""
        numbers = np.empty(given.shape, np.int32)
        find_keys(given.ravel(), self.slots, self.keys, numbers.ravel())
        return numbers

    def examples(self) -> Ints:
        """For each number, a place where it stands among the keys given."""
        places = np.empty(self.size, np.int64)
        places[self.numbers.ravel()] = np.arange(self.numbers.size)
        return places


def places_table(subsets: Sequence[Sequence[int]]) -> Ints:
    return _places_table(tuple(subsets))


@lru_cache(maxsize=256)
def _places_table(subsets: tuple[Sequence[int], ...]) -> Ints:
    table = np.full((len(subsets), max(map(len, subsets))), -1)
    for row, subset in zip(table, subsets, strict=True):
        row[: len(subset)] = subset
    return table


def hashes(values: Ints, subsets: Sequence[Sequence[int]]) -> Keys:
    """A hash of each subset of the places in each row: (rows, subsets)."""
    keys = np.empty((len(values), len(subsets)), np.uint64)
    hash_subsets(np.ascontiguousarray(values, np.int64), places_table(subsets), keys)
    return keys


def row_hashes(values: Ints) -> Keys:
    return hashes(values, [range(values.shape[1])]).ravel()

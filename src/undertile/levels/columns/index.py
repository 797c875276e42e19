"""Dense numbers for sparse things. Contexts are far too many for tables, so they are known by 64-bit hashes."""

import numpy as np

from ..arrays import Ints, Keys
from .hashing import find_keys, number_keys

BATCH = 1 << 14
"""Keys are taken this many at a time, so that the table grows with the distinct ones alone."""


class Index:
    """Numbers distinct keys from 0, in order of first appearance."""

    def __init__(self) -> None:
        self.size = 0
        self.slots, self.keys, self._firsts = np.full(1, -1, np.int32), np.empty(0, np.uint64), np.empty(0, np.int64)

    def add(self, given: Keys) -> tuple[Ints, Ints]:
        """Each key's number, and where in the flattened keys each new one first stands."""
        keys, numbers, known = given.ravel(), np.empty(given.size, np.int32), self.size
        for first in range(0, len(keys), BATCH):
            batch, before = slice(first, first + BATCH), self.size
            self._make_room(before + len(keys[batch]))
            self.size = number_keys(keys[batch], before, self.slots, self.keys, numbers[batch], self._firsts)
            self._firsts[before : self.size] += first
        return numbers.reshape(given.shape), self._firsts[known : self.size].copy()

    def find(self, given: Keys) -> Ints:
        """Each key's number, or -1."""
        numbers = np.empty(given.shape, np.int32)
        find_keys(given.ravel(), self.slots, self.keys, numbers.ravel())
        return numbers

    def _make_room(self, size: int) -> None:
        if size <= len(self.keys):
            return
        room, keys, firsts = 1 << (size - 1).bit_length(), self.keys[: self.size], self._firsts
        self.slots = np.full(2 * room, -1, np.int32)
        self.keys, self._firsts = np.empty(room, np.uint64), np.empty(room, np.int64)
        if self.size:
            number_keys(keys, 0, self.slots, self.keys, np.empty(self.size, np.int32), self._firsts)
            self._firsts[: self.size] = firsts[: self.size]

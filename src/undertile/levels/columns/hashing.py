"""Hashes, and a table that numbers them. The hash of some values is their sum, each times a random multiplier."""

from functools import cache

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Ints, Keys

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@cache
def multipliers(count: int) -> Keys:
    return np.random.PCG64(int(GOLDEN)).random_raw(count) | np.uint64(1)


def row_hashes(values: Ints) -> Keys:
    return np.asarray(values, np.int64).view(np.uint64) @ multipliers(values.shape[1])


@inline
def row_hash(values: Ints, i: int, table: Keys, k: int) -> np.uint64:
    """That of values[i], with table[k] for multipliers."""
    key = np.uint64(0)
    for j in range(values.shape[1]):
        key += np.uint64(np.int64(values[i, j])) * table[k, j]
    return key


@inline
def slot_of(slots: Ints, keys: Keys, key: np.uint64) -> np.uint64:
    """Where a key's number is in the table, or the free slot (-1) where it would go."""
    mask = np.uint64(len(slots) - 1)  # Numba need not test an unsigned index for counting from the end.
    slot = (key ^ (key >> np.uint64(29))) * GOLDEN >> np.uint64(32) & mask
    while slots[slot] >= 0 and keys[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def number_keys(given: Keys, size: int, slots: Ints, keys: Keys, numbers: Ints, firsts: Ints) -> int:
    """Go on from `size` known keys, in order of first appearance. Returns the new size. There must be room for all."""
    for i in range(len(given)):
        slot = slot_of(slots, keys, given[i])
        if slots[slot] < 0:
            slots[slot], keys[size], firsts[size] = size, given[i], i
            size += 1
        numbers[i] = slots[slot]
    return size


@kernel
def find_keys(given: Keys, slots: Ints, keys: Keys, numbers: Ints) -> None:
    for i in range(len(given)):
        numbers[i] = slots[slot_of(slots, keys, given[i])]

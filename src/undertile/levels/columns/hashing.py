"""Hashes, a table that numbers them, and the random numbers that the same mixing gives."""

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Ints, Keys

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def fold(key: np.uint64, value: int) -> np.uint64:
    """A polynomial hash with one more value in it."""
    return (key + np.uint64(value + 2)) * GOLDEN


@inline
def mixed(key: np.uint64) -> np.uint64:
    """SplitMix64's scrambling of a word."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@inline
def uniform(dice: Keys) -> float:
    """The next random number in [0, 1). `dice` holds the generator's one word of state."""
    dice[0] += GOLDEN
    return float(mixed(dice[0]) >> np.uint64(11)) * 2.0**-53


@inline
def slot_of(slots: Ints, keys: Keys, key: np.uint64) -> int:
    """Where a key's number is in the table, or the free slot (-1) where it would go."""
    mask = len(slots) - 1
    slot = int(np.int64((key ^ (key >> np.uint64(29))) * GOLDEN >> np.uint64(32))) & mask
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & mask
    return slot


@inline
def subset_key(values: Ints, i: int, subsets: Ints, k: int) -> np.uint64:
    """A hash of k and of the places of values[i] that subsets[k] lists. A list ends early at -1."""
    key, j = np.uint64(k) << np.uint64(40), 0
    while j < subsets.shape[1] and subsets[k, j] >= 0:
        key = fold(key, values[i, subsets[k, j]])
        j += 1
    return key


@kernel
def hash_subsets(values: Ints, subsets: Ints, keys: Keys) -> None:
    for i in range(len(values)):
        for k in range(len(subsets)):
            keys[i, k] = subset_key(values, i, subsets, k)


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

"""Seeds: whatever NumPy takes as one."""

from collections.abc import Sequence

import numpy as np

from ..errors import UndertileError

Seed = (
    int
    | np.integer
    | Sequence[int]
    | np.ndarray
    | np.random.SeedSequence
    | np.random.BitGenerator
    | np.random.Generator
    | np.random.RandomState
    | None
)


def generator(seed: Seed) -> np.random.Generator:
    """A generator that is given is used, and moves on. None gives new numbers each time."""
    try:
        if isinstance(seed, np.random.RandomState):  # Older NumPy does not take one.
            seed = seed.randint(1 << 31, size=4)
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise UndertileError(
            f"a seed is a whole number from 0 up, a list of them, a NumPy generator or None, not {seed!r:.60}"
        ) from None


def whole_seed(seed: Seed, bits: int = 32) -> int:
    """Any seed as a whole number of `bits` bits, 64 at most. A whole number that fits stays as it is."""
    if isinstance(seed, int | np.integer) and 0 <= int(seed) < 1 << bits:
        return int(seed)
    return int(generator(seed).integers(1 << bits, dtype=np.uint64))

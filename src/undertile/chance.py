"""The one random generator of streams, levels and regimes.

It needs only 32-bit arithmetic, so any language can repeat it. Its state is a counter.
A draw adds `STRIDE` to that, and gives `mixed(counter) / 2**32`.
"""

MASK = 0xFFFFFFFF
STRIDE = 0x9E3779B9


def mixed(bits: int) -> int:
    """MurmurHash3's finaliser."""
    bits = (bits ^ bits >> 16) * 0x85EBCA6B & MASK
    bits = (bits ^ bits >> 13) * 0xC2B2AE35 & MASK
    return bits ^ bits >> 16


def counter_for(seed: int, *purposes: int) -> int:
    """A counter of its own for each use of a seed, such as one level of a batch."""
    counter = mixed(seed & MASK) ^ seed >> 32 & MASK
    for purpose in purposes:
        counter = mixed(counter + (purpose + 1) * STRIDE & MASK)
    return counter

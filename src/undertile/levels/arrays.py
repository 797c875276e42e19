"""Short names for the arrays that this package passes around, and their runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Cells = NDArray[np.unsignedinteger[Any]]
"""Roles, as bits."""


def run_edges(values: Ints | Flags) -> Ints:
    """Where each run of equal values begins, and where the last one ends."""
    return np.concatenate([[0], np.flatnonzero(np.diff(values)) + 1, [len(values)]])


def spans(flags: Flags) -> list[tuple[int, int]]:
    """Each run of true flags, as (first, stop)."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))

"""Which columns may stand side by side."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from undertile.hmm.kernels.jit import inline, kernel, part
from undertile.levels.arrays import Flags, Ints


class Seams(NamedTuple):
    """Two columns fit if their tiles may touch, the same objects cross between them, and their openings meet."""

    faces: Ints
    may_touch: Flags
    leaving: Ints
    entering: Ints
    # A bit for each column that fits on the right of a column, worked out when it is first needed.
    fitting: NDArray[np.uint32]
    worked_out: Flags
    openings: Ints  # In caves, a bit for each row that the player fits in. 0 meets anything.


@inline
def fits(seams: Seams, left: int, right: int) -> bool:
    if seams.leaving[left] != seams.entering[right]:
        return False
    if seams.openings[left] and seams.openings[right] and not seams.openings[left] & seams.openings[right]:
        return False
    cell, cells = 0, seams.faces.shape[1]
    while cell < cells and seams.may_touch[seams.faces[left, cell], seams.faces[right, cell]]:
        cell += 1
    return bool(cell == cells)


@part
def work_out(seams: Seams, left: int) -> None:
    for right in range(len(seams.faces)):
        if fits(seams, left, right):
            seams.fitting[left, right >> 5] |= 1 << (right & 31)
    seams.worked_out[left] = True


@kernel
def fit_pairs(seams: Seams, lefts: Ints, rights: Ints, results: Flags) -> None:
    for i in range(len(results)):
        results[i] = fits(seams, lefts[i], rights[i])

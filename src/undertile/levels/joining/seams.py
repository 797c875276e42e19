"""New art for the two columns at a join: each cell does what it did, and new neighbours are typical ones."""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import kernel

from ..arrays import Flags, Floats, Ints

MOST_CHOICES = 10
REACH = 3
"""A tile may change only within this many rows of one that does not fit."""


class Palette(NamedTuple):
    """Tiles by their faces."""

    beside: Flags
    above: Flags
    may_be_alone: Flags
    choices: Ints
    """For each layer and face, the faces that could take its place: itself first, then the commonest, and then -1."""
    uses: Ints
    """The kinds of cell in which each has been seen, as bits, so that no flower comes to hang in the air."""
    kinds: Ints
    """That of each cell of each state."""
    costs: Floats


@kernel
def mend(palette: Palette, faces: Ints, kinds: Ints, fours: Ints) -> tuple[Flags, Ints]:
    """Which runs of four columns can be mended, and the new faces of their middle two."""
    mended, pairs = np.ones(len(fours), np.bool_), np.empty((len(fours), 2, faces.shape[1], faces.shape[2]), np.int64)
    grid = np.empty((4, faces.shape[2]), np.int64)
    for i, four in enumerate(fours):
        for layer in range(faces.shape[1]):
            for x, y in np.ndindex(grid.shape):
                grid[x, y] = faces[four[x], layer, y]
            mended[i] = mended[i] and _mend(palette, layer, grid, kinds[four[1]], kinds[four[2]])
            for x, y in np.ndindex(2, grid.shape[1]):
                pairs[i, x, layer, y] = grid[x + 1, y]
    return mended, pairs


@kernel
def _mend(palette: Palette, layer: int, faces: Ints, left_kinds: Ints, right_kinds: Ints) -> bool:
    """Choose the middle two of four columns again, changing as little as will do: Viterbi's algorithm, up the rows."""
    rows, most = faces.shape[1], MOST_CHOICES**2
    pairs, costs = np.zeros((rows, most, 2), np.int64), np.full((rows, most), np.inf)
    came, counts = np.zeros((rows, most), np.int64), np.zeros(rows, np.int64)
    options = np.ones(rows, np.int64)
    for y in range(rows):
        if not palette.beside[faces[1, y], faces[2, y]]:
            options[max(y - REACH, 0) : y + REACH + 1] = palette.choices.shape[2]
    for y in range(rows):
        rights = _fitting(
            palette, palette.choices[layer, faces[2, y], : options[y]], right_kinds[y], faces[3, y], False
        )
        for left in _fitting(
            palette, palette.choices[layer, faces[1, y], : options[y]], left_kinds[y], faces[0, y], True
        ):
            for right in rights:
                lonely = (left != faces[0, y] and not palette.may_be_alone[left]) or (
                    right != faces[3, y] and not palette.may_be_alone[right]
                )
                if not palette.beside[left, right] or (lonely and left != right):
                    continue
                k, best = counts[y], np.inf if y else 0.0
                for below in range(counts[y - 1] if y else 0):
                    under = pairs[y - 1, below]
                    if (
                        costs[y - 1, below] < best
                        and (palette.above[under[0], left] or (under[0], left) == (faces[1, y - 1], faces[1, y]))
                        and (palette.above[under[1], right] or (under[1], right) == (faces[2, y - 1], faces[2, y]))
                    ):
                        best, came[y, k] = costs[y - 1, below], below
                if best < np.inf:
                    best += palette.costs[left] * (left != faces[1, y]) + palette.costs[right] * (right != faces[2, y])
                    pairs[y, k, 0], pairs[y, k, 1], costs[y, k], counts[y] = left, right, best, k + 1
        if not counts[y]:
            return False
    k = costs[rows - 1].argmin()
    for y in range(rows - 1, -1, -1):
        faces[1, y], faces[2, y], k = pairs[y, k, 0], pairs[y, k, 1], came[y, k]
    return True


@kernel
def _fitting(palette: Palette, choices: Ints, kind: int, neighbour: int, on_its_left: bool) -> Ints:
    found, count = np.empty(MOST_CHOICES, np.int64), 0
    for face in choices:
        if face < 0 or count == MOST_CHOICES:
            break
        fits = palette.beside[neighbour, face] if on_its_left else palette.beside[face, neighbour]
        if face == choices[0] or (fits and palette.uses[face] & kind):
            found[count], count = face, count + 1
    return found[:count]

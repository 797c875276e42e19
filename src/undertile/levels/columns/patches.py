"""Patches: cells of one value that join side by side or one above another."""

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Ints


@inline
def _root(parents: Ints, cell: int) -> int:
    while parents[cell] != cell:
        parents[cell] = parents[parents[cell]]
        cell = parents[cell]
    return cell


@kernel
def patches(grid: Ints) -> Ints:
    """For each cell, the place in the flattened grid of its patch's first cell. Cells of 0 are in none, and get -1."""
    rows, columns = grid.shape
    parents = np.empty(grid.size, np.int32)
    for y in range(rows):
        for x in range(columns):
            cell = y * columns + x
            parents[cell] = cell if grid[y, x] else -1
            if grid[y, x] and x and grid[y, x - 1] == grid[y, x]:
                parents[cell] = _root(parents, cell - 1)
            if grid[y, x] and y and grid[y - 1, x] == grid[y, x]:
                one, other = _root(parents, cell), _root(parents, cell - columns)
                parents[max(one, other)] = min(one, other)
    for cell in range(grid.size):
        if parents[cell] >= 0:
            parents[cell] = parents[parents[cell]]
    return parents.reshape(rows, columns)

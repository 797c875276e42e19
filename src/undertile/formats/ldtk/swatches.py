"""Baked auto-layer tiles for a new IntGrid, taken from approved levels. No rule is run.

Each column takes the tiles of the approved column that it came from. Where a new join gives a cell other neighbours
than it had there, it takes those of the approved cell whose neighbours are most like its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from undertile.levels.arrays import Flags, Ints

REACH = 3
NEAR = [
    [1, 2, 8, 2, 1],
    [2, 100, 1000, 100, 2],
    [8, 1000, 100_000, 1000, 8],
    [2, 100, 1000, 100, 2],
    [1, 2, 8, 2, 1],
]
WEIGHTS = np.pad(10 * np.array(NEAR), 1, constant_values=1).ravel()
"""How much it matters that each cell round about is alike. Rules for the depths of a wall look three cells out."""

RINGS = [np.flatnonzero(least <= WEIGHTS) for least in (1000, 1_000_000)]
"""Look among the cells that agree in all eight neighbours, and failing that, among all of the same value."""

NONE = -1


class Swatches:
    """One layer of the approved levels. Their cells are numbered in one row: by level, by column, from the floor up."""

    def __init__(self, grids: Sequence[Ints], groups: Mapping[int, int]) -> None:
        self._groups = groups
        self._heights = np.concatenate([np.full(grid.shape[1], len(grid)) for grid in grids])
        self._floors = self._heights.cumsum() - self._heights
        self._lasts = np.isin(np.arange(len(self._heights)), np.cumsum([grid.shape[1] for grid in grids]) - 1)
        self._outlines: dict[bytes, int] = {}
        outlines = (outline for grid in grids for outline in _outlines(grid))
        self._columns = np.array([self._outlines.setdefault(outline, len(self._outlines)) for outline in outlines])

        self._windows, self._window_of = _distinct(np.concatenate([_windows(grid) for grid in grids]))
        self._kinds = self._kind(self._windows)
        self._by_window = np.argsort(self._window_of, kind="stable")
        self._counts = np.bincount(self._window_of)
        self._firsts = self._counts.cumsum() - self._counts
        self._alike: defaultdict[bytes, list[int]] = defaultdict(list)
        for ring in RINGS:
            for number, part in enumerate(self._windows[:, ring]):
                self._alike[part.tobytes()].append(number)
        self._nearest: dict[bytes, tuple[int, int]] = {}

    def donors(self, grid: Ints, whole: bool) -> Ints:
        """For each cell of a grid, the approved cell whose tiles it takes, or NONE. A chunk is not `whole`."""
        height, width = grid.shape
        columns, rows = self._runs(grid)[:, None], np.arange(height)
        donors = np.where((columns >= 0) & (rows < self._heights[columns]), self._floors[columns] + rows, NONE).ravel()
        windows, theirs = _windows(grid), self._windows[self._window_of[donors]]
        inside = _inside(height, width) | whole
        doubtful = np.flatnonzero((donors == NONE) | ((windows != theirs) & inside).any(axis=1))
        if len(doubtful):
            distinct, places = _distinct(windows[doubtful])
            best, least = np.array([self._nearest_to(window) for window in distinct])[places].T
            costs = self._costs(windows[doubtful], self._window_of[donors[doubtful]])
            # Approved cells with the same neighbours differ by chance, so each gets its turn.
            turns = np.random.PCG64(0).random_raw(len(donors))[doubtful].astype(np.uint32) % self._counts[best]
            found = np.where(best == NONE, NONE, self._by_window[self._firsts[best] + turns])
            stays = (donors[doubtful] != NONE) & (costs <= least)
            donors[doubtful] = np.where(stays, donors[doubtful], found)
        return np.asarray(donors.reshape(width, height).T[::-1])

    def _runs(self, grid: Ints) -> Ints:
        """The approved column that each column is, in runs that are as long as can be."""
        wanted = [self._outlines.get(outline, NONE) for outline in _outlines(grid)]
        found, first = np.full(len(wanted), NONE), 0
        while first < len(wanted):
            ends, stop = np.flatnonzero(self._columns == wanted[first]), first + 1
            while stop < len(wanted):
                nexts = ends[~self._lasts[ends]] + 1
                if not len(nexts := nexts[self._columns[nexts] == wanted[stop]]):
                    break
                ends, stop = nexts, stop + 1
            if len(ends):
                found[first:stop] = range(ends[0] + 1 - (stop - first), ends[0] + 1)
            first = stop
        return found

    def _nearest_to(self, window: Ints) -> tuple[int, int]:
        """The approved window that is most like this one, and how unlike it is."""
        if (key := window.tobytes()) not in self._nearest:
            self._nearest[key] = NONE, 0
            if alike := next(filter(None, (self._alike.get(window[ring].tobytes()) for ring in RINGS)), None):
                costs = self._costs(window, np.array(alike))
                self._nearest[key] = alike[costs.argmin()], int(costs.min())
        return self._nearest[key]

    def _costs(self, windows: Ints, others: Ints) -> Ints:
        """Stone for dirt matters less than stone for a ladder or for air."""
        values, kinds = self._windows[others] != windows, self._kinds[others] != self._kind(windows)
        return np.asarray((values + 3 * kinds) @ WEIGHTS)

    def _kind(self, values: Ints) -> Ints:
        kinds = np.minimum(values, 1)
        for value, group in self._groups.items():
            kinds[values == value] = 1 + group
        return kinds


def in_order(grid: Ints) -> Ints:
    """A grid's cells, in the order in which `Swatches` numbers them."""
    return grid[::-1].T.ravel()


def _windows(grid: Ints, beyond: str = "edge") -> Ints:
    padded = np.pad(grid[::-1].T.astype(np.int32), REACH, beyond)  # type: ignore[call-overload]
    return sliding_window_view(padded, (2 * REACH + 1,) * 2).reshape(grid.size, -1)


@lru_cache(maxsize=4)
def _inside(height: int, width: int) -> Flags:
    """Which places of each cell's window lie in the grid."""
    return _windows(np.ones((height, width), np.int64), "constant") > 0


def _distinct(windows: Ints) -> tuple[Ints, Ints]:
    rows = np.ascontiguousarray(windows).view(f"V{windows[0].nbytes}").ravel()
    _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)
    return windows[firsts], places


def _outlines(grid: Ints) -> list[bytes]:
    """Each column without the repeats of its top cell, so that more sky or more roof changes nothing."""
    repeats = np.cumprod(grid == grid[0], axis=0).sum(axis=0) - 1
    return [column[skip:].tobytes() for column, skip in zip(grid.T.astype(np.int32), repeats, strict=True)]

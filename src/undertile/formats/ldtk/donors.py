"""Baked auto-layer tiles for a new IntGrid, taken from approved levels. No rule is run.

Each column takes the tiles of the approved column that it came from. Where a new join gives a cell other neighbours
than it had there, it takes those of the approved cell whose neighbours are most like its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from undertile.levels.arrays import Flags, Ints

REACH = 3
NEAR = [
    [1, 2, 8, 2, 1],
    [2, 100, 1000, 100, 2],
    [8, 1000, 100_000, 1000, 8],
    [2, 100, 1000, 100, 2],
    [1, 2, 8, 2, 1],
]
PLACES = np.pad(10 * np.array(NEAR), 1, constant_values=1).ravel()
"""How much it matters that each cell round about is alike. Rules for the depths of a wall look three cells out."""
WEIGHTS = np.hstack([PLACES, 3 * PLACES])
"""For values and then for their kinds: stone for dirt matters less than stone for a ladder or for air."""
HEAVIEST = np.argsort(-WEIGHTS)

RINGS = [np.flatnonzero(least <= PLACES) for least in (1000, 1_000_000)]
"""Look among the cells that agree in all eight neighbours, and failing that, among all of the same value."""

NONE = -1


class Donors:
    """One layer of the approved levels. Their cells are numbered in one row: by level, by column, from the floor up."""

    def __init__(self, grids: Sequence[Ints], groups: Mapping[int, int]) -> None:
        self._groups = groups
        self._heights = np.concatenate([np.full(grid.shape[1], len(grid)) for grid in grids])
        self._floors = self._heights.cumsum() - self._heights
        self._lasts = np.isin(np.arange(len(self._heights)), np.cumsum([grid.shape[1] for grid in grids]) - 1)
        self._outlines: dict[bytes, int] = {}
        outlines = (outline for grid in grids for outline in _outlines(grid))
        self._columns = np.array([self._outlines.setdefault(outline, len(self._outlines)) for outline in outlines])

        self._windows, self._window_of = _distinct(np.concatenate([self._windows_of(grid) for grid in grids]))
        self._by_window = np.argsort(self._window_of, kind="stable")
        self._counts = np.bincount(self._window_of)
        self._firsts = self._counts.cumsum() - self._counts
        self._alike = {key: own for ring in RINGS for key, own in _grouped(self._windows[:, ring]).items()}

    def chosen(self, grid: Ints, whole: bool) -> Ints:
        """For each cell of a grid, the approved cell whose tiles it takes, or NONE. A chunk is not `whole`."""
        height, width = grid.shape
        columns, rows = self._runs(grid)[:, None], np.arange(height)
        donors = np.where((columns >= 0) & (rows < self._heights[columns]), self._floors[columns] + rows, NONE).ravel()
        windows = self._windows_of(grid)
        unlike = windows != self._windows[self._window_of[donors]]
        doubtful = np.flatnonzero((donors == NONE) | (unlike & (_inside(height, width) | whole)).any(axis=1))
        if len(doubtful):
            distinct, places = _distinct(windows[doubtful])
            best = self._nearest(distinct)[places]
            least = np.where(best == NONE, 0, (self._windows[best] != windows[doubtful]) @ WEIGHTS)
            # Approved cells with the same neighbours differ by chance, so each gets its turn.
            turns = np.random.PCG64(0).random_raw(len(donors))[doubtful].astype(np.uint32) % self._counts[best]
            found = np.where(best == NONE, NONE, self._by_window[self._firsts[best] + turns])
            stays = (donors[doubtful] != NONE) & (unlike[doubtful] @ WEIGHTS <= least)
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

    def _nearest(self, windows: Ints) -> Ints:
        """For each window, the approved one that is most like it, or NONE."""
        from undertile.formats.ldtk.kernels import nearest  # Reading a project needs no Numba.

        best, rest = np.full(len(windows), NONE), np.arange(len(windows))
        for ring in RINGS:
            order = HEAVIEST[~np.isin(HEAVIEST % len(PLACES), ring)]
            for key, own in _grouped(windows[rest][:, ring]).items():
                if key in self._alike:
                    nearest(windows, rest[own], self._windows, self._alike[key], order, WEIGHTS, best)
            rest = rest[best[rest] == NONE]
        return best

    def _windows_of(self, grid: Ints) -> Ints:
        """For each cell, the values round it and then their kinds."""
        kinds = np.minimum(grid, 1)
        for value, group in self._groups.items():
            kinds[grid == value] = 1 + group
        return np.hstack([_windows(grid), _windows(kinds)])


def in_order(grid: Ints) -> Ints:
    """A grid's cells, in the order in which `Donors` numbers them."""
    return grid[::-1].T.ravel()


def _windows(grid: Ints, beyond: str = "edge") -> Ints:
    padded = np.pad(grid[::-1].T.astype(np.int32), REACH, beyond)  # type: ignore[call-overload]
    return sliding_window_view(padded, (2 * REACH + 1,) * 2).reshape(grid.size, -1)


@lru_cache(maxsize=4)
def _inside(height: int, width: int) -> Flags:
    """Which places of each cell's window lie in the grid."""
    return np.tile(_windows(np.ones((height, width), np.int64), "constant") > 0, 2)


def _as_bytes(rows: Ints) -> NDArray[np.void]:
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()


def _distinct(windows: Ints) -> tuple[Ints, Ints]:
    _, firsts, places = np.unique(_as_bytes(windows), return_index=True, return_inverse=True)
    return windows[firsts], places


def _grouped(rows: Ints) -> dict[bytes, Ints]:
    """Where each different row is."""
    places = defaultdict(list)
    for place, row in enumerate(_as_bytes(rows).tolist()):
        places[row].append(place)
    return {row: np.array(own) for row, own in places.items()}


def _outlines(grid: Ints) -> list[bytes]:
    """Each column without the repeats of its top cell, so that more sky or more roof changes nothing."""
    repeats = np.cumprod(grid == grid[0], axis=0).sum(axis=0) - 1
    return [column[skip:].tobytes() for column, skip in zip(grid.T.astype(np.int32), repeats, strict=True)]

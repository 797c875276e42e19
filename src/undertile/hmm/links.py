"""A chain's start, transitions and ends: as a whole table, or as edges."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import UndertileError
from . import checks
from .engine.dense import Dense
from .engine.edges import sources_of, sums_by
from .engine.evidence import padded
from .engine.sparse import Sparse
from .kernels.arrays import END, START, Floats, Integers, zero_table
from .kernels.reestimation import reestimated_links
from .kernels.sparse import Edges
from .kernels.wide import widened
from .parts import Distributions, read_only


class Links(Distributions):
    """Without ends, each state's is 1. The methods that take a `table` take any in the shape of this one."""

    states: int
    has_end: bool
    engine: Dense | Sparse

    @property
    @abstractmethod
    def cells(self) -> tuple[Integers, Integers]:
        """The from-state and the to-state of the moves."""

    @abstractmethod
    def split(self, table: Floats) -> tuple[Floats, Floats, Floats]:
        """Views of the start, the moves and the ends."""

    @abstractmethod
    def square(self, table: Floats) -> Any:
        """The moves, N by N."""

    @abstractmethod
    def by_edge(self, edges: Floats, ends: Floats) -> Floats:
        """A table from a number for each of the engine's edges, and one for each end."""

    @property
    def free_parameters(self) -> int:
        return sum(int(np.count_nonzero(view)) for view in self.split(self.table)[: 2 + self.has_end]) - 1 - self.states

    def sums(self, moves: Floats, side: int) -> Floats:
        """By from-state (side 0) or by to-state (1)."""
        return sums_by(np.broadcast_to(self.cells[side], moves.shape).ravel(), moves.ravel(), self.states)

    def keeping(self, old: Self, start: bool, transition: bool) -> Self:
        """With the old one's start, or its transitions and ends."""
        table = self.table.copy()
        for is_kept, view, kept in zip(
            (start, transition, transition), *map(self.split, (table, old.table)), strict=True
        ):
            if is_kept:
                view[:] = kept
        return self.with_table(table)


class DenseLinks(Links):
    """The table is the kernels': the transition rows, the start and the ends, padded."""

    def __init__(self, table: Floats, has_end: bool) -> None:
        self.table, self.has_end, self.states, self.engine = table, has_end, len(table) - 2, Dense(table)

    def __reduce__(self) -> tuple[Any, ...]:
        return _dense_links, (self.table, self.has_end)

    @property
    def cells(self) -> tuple[Integers, Integers]:
        return np.arange(self.states)[:, None], np.arange(self.states)[None]

    def split(self, table: Floats) -> tuple[Floats, Floats, Floats]:
        return table[START, : self.states], table[:START, : self.states], table[END, : self.states]

    def square(self, table: Floats) -> Any:
        return table[:START, : self.states]

    def by_edge(self, edges: Floats, ends: Floats) -> Floats:
        table = zero_table(*self.table.shape)
        table[sources_of(self.engine.edges), self.engine.edges.targets], table[END, : self.states] = edges, ends
        return table

    def with_table(self, table: Floats) -> Self:
        return type(self)(table, self.has_end)

    def normalised(self, counts: Floats) -> Self:
        return type(self)(reestimated_links(counts, self.table, self.has_end), self.has_end)

    def reordered(self, order: list[int]) -> Self:
        table = padded(self.table[:, order])
        table[:START] = table[order]
        return self.with_table(table)


class SparseLinks(Links):
    """The table is flat: the moves in the order of their edges, the start, and the ends."""

    def __init__(self, starts: Integers, targets: Integers, table: Floats, has_end: bool) -> None:
        """The start counts as one more state here, with an edge to each of the others."""
        self.starts, self.targets, self.table, self.has_end = starts, targets, table, has_end
        self.states = len(starts) - 2

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseLinks, (self.starts, self.targets, self.table, self.has_end)

    @cached_property
    def engine(self) -> Sparse:  # type: ignore[override]
        weights, end = np.split(widened(self.table), [-self.states])
        return Sparse(Edges(self.starts, self.targets, weights), end)

    @cached_property
    def cells(self) -> tuple[Integers, Integers]:
        return np.repeat(np.arange(self.states), np.diff(self.starts[:-1])), self.targets[: -self.states]

    @property
    def parameters(self) -> dict[str, Any]:
        start, moves, end = self.split(self.table)
        return {"start": start, "moves": moves[moves > 0], "cells": np.array(self.cells)[:, moves > 0], "end": end}

    def split(self, table: Floats) -> tuple[Floats, Floats, Floats]:
        return table[-2 * self.states : -self.states], table[: -2 * self.states], table[-self.states :]

    def square(self, table: Floats) -> Any:
        from scipy.sparse import csr_array

        indices = self.targets[: -self.states].astype(np.int32), self.starts[:-1].astype(np.int32)
        return csr_array((self.split(table)[1].copy(), *indices), shape=(self.states, self.states))

    def by_edge(self, edges: Floats, ends: Floats) -> Floats:
        return np.concatenate([edges, ends])

    def with_table(self, table: Floats) -> Self:
        return type(self)(self.starts, self.targets, table, self.has_end)

    def normalised(self, counts: Floats) -> Self:
        start, moves, end = self.split(counts)
        leaving = self.sums(moves, 0) + end * self.has_end
        masses = np.concatenate([leaving[self.cells[0]], np.full(self.states, start.sum()), leaving * self.has_end])
        with np.errstate(under="ignore"):
            return self.with_table(np.divide(counts, masses, out=self.table.copy(), where=masses > 0))

    def reordered(self, order: list[int]) -> Self:
        start, _, end = self.split(self.table)
        moves = self.square(self.table)[order][:, order].sorted_indices()
        return type(self)(*_edge_lists(moves), np.concatenate([moves.data, start[order], end[order]]), self.has_end)


def links_of(start: Any, transition: Any, end: Any) -> Links:
    """From a caller's tables, checked."""
    start, is_sparse = checks.numbers("start", start, None), hasattr(transition, "tocsr")
    count = checks.states(len(start), is_sparse)
    moves = _checked_edges(transition, count) if is_sparse else checks.numbers("transition", transition, count, count)
    end = None if end is None else checks.numbers("end", end, count)
    checks.distributions("start", start)
    checks.distributions("transition", moves, end)
    ends = np.ones(count) if end is None else end
    if is_sparse:
        return SparseLinks(*_edge_lists(moves), np.concatenate([moves.data, start, ends]), end is not None)
    return _dense_links(np.vstack([moves, start, ends]), end is not None)


def public_square(links: Links) -> Any:
    """The transitions, in a form that cannot be used to change the model."""
    square = links.square(links.table)
    return read_only(square) if isinstance(square, np.ndarray) else square


def _dense_links(table: Floats, has_end: bool) -> DenseLinks:
    return DenseLinks(padded(table), has_end)


def _checked_edges(transition: Any, count: int) -> Any:
    from scipy.sparse import csr_array

    if transition.shape != (count, count):
        raise UndertileError(f"transition has shape {transition.shape}, but needs ({count}, {count})")
    if transition.dtype.kind not in "biuf" or transition.nnz > checks.MOST_PARAMETERS:
        raise UndertileError(f"transition must hold real numbers, {checks.MOST_PARAMETERS:,} at most")
    moves = csr_array(transition, dtype=np.float64, copy=True)
    try:
        moves.check_format()
    except ValueError as error:
        raise UndertileError(f"transition is not a valid sparse array: {error}") from None
    moves.sum_duplicates()
    moves.eliminate_zeros()
    for bad in np.flatnonzero(~((moves.data > 0) & (moves.data < np.inf))):
        place = [int(np.searchsorted(moves.indptr, bad, "right")) - 1, int(moves.indices[bad])]
        raise UndertileError(f"transition{place} is {moves.data[bad]}, but must be a finite number, 0 or more")
    return moves


def _edge_lists(moves: Any) -> tuple[Integers, Integers]:
    count = moves.shape[0]
    starts, targets = np.append(moves.indptr, moves.nnz + count), np.append(moves.indices, np.arange(count))
    return starts.astype(np.uint32), targets.astype(np.uint32)

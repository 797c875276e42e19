"""How long each state lasts. A state becomes a row of stages, one for each step of a stay, on the sparse engine."""

from typing import Any, Self

import numpy as np

from ..errors import UndertileError
from . import checks
from .engine.edges import edges_from, sums_by
from .engine.evidence import logs_of
from .engine.sparse import Sparse
from .kernels.arrays import Floats
from .kernels.floats import FLOOR
from .kernels.wide import wide_logs, widened
from .links import Links
from .parts import Distributions, Statistics

MOST_EDGES = 1 << 24


class Durations(Distributions):
    """`table[i, d - 1]` is the probability that a stay in state i lasts d steps."""

    def __init__(self, table: Floats) -> None:
        self.table = table

    @classmethod
    def of(cls, table: Any, links: Links) -> "Durations":
        """From a caller's table, checked."""
        table = checks.numbers("durations", table, links.states, None).copy()
        checks.distributions("durations", table)
        moves, (sources, targets) = links.split(links.table)[1], links.cells
        for state in np.flatnonzero(staying := links.sums(moves * (sources == targets), 0)):
            raise UndertileError(
                f"transition[{state}, {state}] is {staying[state]:g}, but must be 0 with durations: they say how long "
                "a state lasts, and its transition row says which other state comes next"
            )
        if (edges := int(np.count_nonzero(moves) + links.states) * table.shape[1]) > MOST_EDGES:
            raise UndertileError(f"durations so long would take {edges:,} edges, past the limit of {MOST_EDGES:,}")
        return cls(table)

    @property
    def means(self) -> Floats:
        return np.asarray((self.table * np.arange(1, self.table.shape[1] + 1)).sum(axis=1))

    @property
    def free_parameters(self) -> int:
        return int(np.count_nonzero(self.table)) - len(self.table)

    def with_table(self, table: Floats) -> Self:
        return type(self)(table)

    def normalised(self, counts: Floats) -> Self:
        masses = counts.sum(axis=1, keepdims=True)
        with np.errstate(under="ignore"):
            return type(self)(np.divide(counts, masses, out=self.table.copy(), where=masses > 0))

    def reordered(self, order: list[int]) -> Self:
        return type(self)(self.table[order])


class Stages:
    """Stage (i, a) is the a-th step of a stay in state i. It leads on to (i, a + 1), or the stay ends there.

    Stages count up, so that each path through them is exactly one path through the states.
    """

    def __init__(self, links: Links, durations: Durations) -> None:
        self._links, self._table = links, durations.table
        self._lasting = lasting = np.cumsum(self._table[:, ::-1], axis=1)[:, ::-1]  # P(a stay has a steps or more)
        self._owners, self._ages = owners, ages = np.nonzero(lasting)
        (starts, targets, weights), size = links.engine.edges, len(owners)
        reached = np.log(
            lasting[owners, ages]
        )  # Chances are logs here, as a product of two may be too small for a float.
        ending = logs_of(self._table[owners, ages]) - reached

        # Each stage at which a stay can end has its state's edges. The start comes last, as a stage that always ends.
        starts, self._leaving = starts.astype(np.int64), np.append(np.flatnonzero(ending > -np.inf), size)
        states = np.append(owners, links.states)[self._leaving]
        degrees = np.diff(starts)[states]
        self._copied = np.arange(degrees.sum()) + np.repeat(starts[states + 1] - np.cumsum(degrees), degrees)
        self._leaving, onward = np.repeat(self._leaving, degrees), np.flatnonzero(ages)

        self._sources = np.concatenate([self._leaving, onward - 1])
        self._order = order = np.argsort(self._sources, kind="stable")
        chances = np.append(ending, 0)[self._leaving] + wide_logs(weights)[self._copied]
        chances = _from_logs(np.append(chances, reached[onward] - reached[onward - 1]))
        end = _from_logs(ending + wide_logs(links.engine.end)[owners]) if links.has_end else np.ones(size)
        to = np.concatenate([np.flatnonzero(ages == 0)[targets[self._copied]], onward])
        self.engine = Sparse(edges_from(self._sources[order], to[order], chances[order], size + 1), end, owners)

    def statistics(self, counts: Floats) -> Statistics:
        """The engine's counts as those of the links and the durations."""
        links, size, by_edge = self._links, len(self._owners), np.empty(len(self._order))
        by_edge[self._order], last = counts[:-size], counts[-size:]
        exits, stays, unfinished = by_edge[: len(self._leaving)], np.zeros_like(self._table), np.zeros_like(self._table)
        stays[self._owners, self._ages] = sums_by(self._leaving, exits, size + 1)[:size]
        unfinished[self._owners, self._ages] = last
        visits = ((stays + unfinished) * np.arange(1, stays.shape[1] + 1)).sum(axis=1)
        if links.has_end:
            stays += unfinished
        else:  # A last stay that was cut short is shared among the lengths that it might have reached.
            with np.errstate(under="ignore"):
                stays += self._table * np.cumsum(unfinished / np.maximum(self._lasting, FLOOR), axis=1)
        moves = sums_by(self._copied, exits, len(links.engine.edges.weights))
        return Statistics(
            links={"counts": links.by_edge(moves, unfinished.sum(axis=1))},
            durations={"counts": stays, "visits": visits},
        )


def _from_logs(logs: Floats) -> Floats:
    with np.errstate(under="ignore"):
        return widened(np.exp(logs), logs)

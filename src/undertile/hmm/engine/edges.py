"""Making and turning `Edges`, in the types that the kernels are compiled for."""

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.sparse import Edges
from ..kernels.wide import widened


def edges_from(sources: Integers, targets: Integers, weights: Floats, states: int) -> Edges:
    """`sources` are in rising order."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(sources, minlength=states))])
    return Edges(starts.astype(np.uint32), targets.astype(np.uint32), np.require(weights, np.float64, ("C", "W")))


def edges_of(table: Floats) -> Edges:
    sources, targets = np.nonzero(table)
    return edges_from(sources, targets, widened(table[sources, targets]), len(table))


def sources_of(edges: Edges) -> Integers:
    return np.repeat(np.arange(len(edges.starts) - 1), np.diff(edges.starts))


def first_rows(edges: Edges, states: int) -> Edges:
    stop = edges.starts[states]
    return Edges(edges.starts[: states + 1], edges.targets[:stop], edges.weights[:stop])


def reversed_edges(edges: Edges) -> Edges:
    """The edges that lead into each state, lowest source first."""
    order = np.argsort(edges.targets, kind="stable")
    return edges_from(edges.targets[order], sources_of(edges)[order], edges.weights[order], len(edges.starts) - 1)


def sums_by(groups: Integers, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(groups, values, count), np.float64)

"""Inference on a chain that is given by its edges."""

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.floats import TINY
from ..kernels.sparse import Edges as Edges
from ..kernels.sparse import sweep, visiting_order
from ..kernels.wide import SMALL, STAND_IN


def look_ahead(edges: Edges, rows: Floats, ids: Integers, last: Floats) -> Floats:
    """(T, N): `rows[ids[t], i]` times beta_t(i), where beta at the final step is `last`. No row need sum to 1.

    Each step has its own scale. An entry is 0 exactly where no path goes on to the end. Entries below 1e-200 keep
    their order but not their proportions: they are the stand-ins of kernels/wide.py, about 1e-243.
    """
    starts, targets, weights = edges
    states, numbers = len(starts) - 1, np.ascontiguousarray(ids, np.int64)
    rows, last, weights = _at_most_one(rows), _at_most_one(last), _at_most_one(weights)
    edges = Edges(np.ascontiguousarray(starts, np.uint32), np.ascontiguousarray(targets, np.uint32), weights)
    if rows.shape[1:] != (states,) or last.shape != (states,) or not edges.starts.max() == len(targets) == len(weights):
        raise ValueError("the edges, the rows and the last vector do not agree in size")
    if (len(targets) and edges.targets.max() >= states) or not ((numbers >= 0) & (numbers < len(rows))).all():
        raise ValueError("an edge leads to no state, or a step names no row")
    table = np.empty((len(numbers), states))
    sweep(edges, visiting_order(edges), last, _widened(rows), numbers, -1, table)
    return table


def _at_most_one(values: Floats) -> Floats:
    values = np.require(values, np.float64, ("C", "W"))
    largest = values.max(initial=0)
    if largest <= 1:
        return values
    with np.errstate(under="ignore"):
        return np.where(values > 0, np.maximum(values / largest, 5e-324), 0.0)


def _widened(values: Floats) -> Floats:
    small = (values > 0) & (values <= SMALL)
    if not small.any():
        return values
    wide = values.copy()
    wide[small] = np.maximum(STAND_IN / -np.log(values[small]), TINY)
    return wide

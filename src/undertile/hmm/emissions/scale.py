"""The scale of measurements, found before any state is, so that limits and priors follow the data's units."""

import numpy as np

from ..kernels.arrays import Floats

_SAMPLE = 2048
_FINEST = 1e-8  # of the data's spread: values that are closer differ by rounding alone


def grain(column: Floats, states: int) -> tuple[float, float]:
    """The narrowest span that holds an eighth of one state's share of the distinct values; and the share not missing.

    That is about 0.2 deviations of the tightest state, or the step of rounded data. Outliers, repeats and the
    distances between states do not move it, as they would move the variance of the whole. It is 0 for a constant.
    """
    sample = np.sort(_spread_out(column))
    known = sample[: np.searchsorted(sample, np.nan)]
    share = len(known) / max(len(sample), 1)
    if not len(known) or known[0] == known[-1]:
        known = np.unique(column[~np.isnan(column)])
        if len(known) < 2:
            return 0.0, share
    spread = known[-1 - len(known) // 10] - known[len(known) // 10] or known[-1] - known[0]
    cells = np.rint((known - known[len(known) // 2]) / (_FINEST * spread))
    is_new = np.concatenate([[True], cells[1:] != cells[:-1], [True]])
    distinct, seen_once = known[is_new[:-1]], np.count_nonzero(is_new[:-1] & is_new[1:])
    gaps = max(
        len(distinct) // (8 * states), min(int(seen_once) // 4, 5), 1
    )  # In few data, two values may be close by luck.
    return float((distinct[gaps:] - distinct[:-gaps]).min(initial=known[-1] - known[0])), share


def correlations(values: Floats) -> Floats:
    """Kept a little short of 1, so that the table is positive definite."""
    sample = _spread_out(values)
    known = ~np.isnan(sample)
    sample = np.where(known, sample, 0)
    centred = np.where(known, sample - sample.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    products = centred.T @ centred
    lengths = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
    table: Floats = products / np.outer(lengths, lengths) * 0.9999
    np.fill_diagonal(table, 1)
    return table


def _spread_out(values: Floats) -> Floats:
    """Some from all through the data, at steps of the golden ratio, with which no rhythm in the data keeps time."""
    return values if len(values) <= _SAMPLE else values[(_PLACES * len(values)).astype(np.int64)]


_PLACES = np.sort(np.arange(_SAMPLE) * (5**0.5 - 1) / 2 % 1)

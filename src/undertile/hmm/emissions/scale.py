"""The scale of measurements, found before any state is, so that limits and priors follow the data's units."""

import math

import numpy as np

from ..kernels.arrays import Floats
from ..kernels.jit import kernel

_SAMPLE = 2048
_PLACES = np.sort(np.arange(_SAMPLE) * (5**0.5 - 1) / 2 % 1)  # No rhythm in the data keeps time with the golden ratio.
_FINEST = 1e-8  # of the data's spread: values that are closer differ by rounding alone


def grain(column: Floats, states: int) -> tuple[float, float]:
    """The narrowest span that holds an eighth of one state's share of the distinct values; and the share not missing.

    That is about 0.2 deviations of the tightest state, or the step of rounded data. Outliers, repeats and the
    distances between states do not move it, as they would move the variance of the whole. It is 0 for a constant.
    """
    span, share = _narrowest(np.sort(_spread_out(column)), states)
    return span or _narrowest(np.sort(column), states)[0], share  # The sample may have missed all that varies.


def correlations(values: Floats) -> Floats:
    """Kept a little short of 1, so that the table is positive definite."""
    return _correlations(_spread_out(values).T.copy())


def _spread_out(values: Floats) -> Floats:
    return values if len(values) <= _SAMPLE else values[(_PLACES * len(values)).astype(np.int64)]


@kernel
def _narrowest(values: Floats, states: int) -> tuple[float, float]:
    """`values` are sorted, with NaN last, and are used up."""
    known = len(values)
    while known and math.isnan(values[known - 1]):
        known -= 1
    if not known or values[0] == values[known - 1]:
        return 0.0, known / max(len(values), 1)
    span, bulk = values[known - 1] - values[0], values[known - 1 - known // 10] - values[known // 10]
    least_gap, distinct, repeated, is_repeat = _FINEST * (bulk or span), 1, 0, False
    for index in range(1, known):
        if values[index] - values[distinct - 1] > least_gap:
            values[distinct], distinct, is_repeat = values[index], distinct + 1, False
        elif not is_repeat:
            repeated, is_repeat = repeated + 1, True
    gaps = max(distinct // (8 * states), min((distinct - repeated) // 4, 5), 1)  # In few data, two are close by luck.
    for first in range(distinct - gaps):
        span = min(span, values[first + gaps] - values[first])
    return span, known / len(values)


@kernel
def _correlations(columns: Floats) -> Floats:
    """`columns` are used up. A missing value counts as its column's mean."""
    for column in columns:
        total, known = 0.0, 0
        for value in column:
            if not math.isnan(value):
                total, known = total + value, known + 1
        for row in range(len(column)):
            column[row] = 0.0 if math.isnan(column[row]) else column[row] - total / known
    table = np.empty((len(columns), len(columns)))
    for a in range(len(columns)):
        for b in range(a + 1):
            both, first, second = 0.0, 0.0, 0.0
            for row in range(columns.shape[1]):
                x, y = columns[a, row], columns[b, row]
                both, first, second = both + x * y, first + x * x, second + y * y
            share = both / math.sqrt(first) / math.sqrt(second) if both else 0.0
            table[a, b] = table[b, a] = 1.0 if a == b else 0.9999 * share
    return table

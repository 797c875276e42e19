"""Wide numbers: probabilities that cannot underflow, and cost no more than floats until they would.

Above SMALL a wide number is itself, and 0 is 0. Anything between is kept as a stand-in: `SMALL / -log(value)`. That
sorts where its value would, and gives its logarithm back. Neither it nor its value matters to a sum above SAFE.
"""

import math

import numpy as np

from .arrays import Floats
from .floats import TINY
from .jit import inline

SMALL = 1e-240
SAFE = 1e-200
_LOG_SMALL, _LEAST_PLAIN = math.log(SMALL), math.nextafter(SMALL, 1)


@inline
def from_log(log: float) -> float:
    if log > _LOG_SMALL:
        return max(math.exp(log), _LEAST_PLAIN)
    return max(SMALL / -log, TINY) if log > -math.inf else 0.0


@inline
def to_log(wide: float) -> float:
    return math.log(wide) if wide > SMALL else -SMALL / wide


@inline
def product(a: float, b: float) -> float:
    """Of two wide numbers that are at most 1."""
    return a * b if a * b > SMALL or a == 0 or b == 0 else from_log(to_log(a) + to_log(b))


@inline
def share(weight: float, value: float, whole: float) -> float:
    """`weight * value / whole` as a plain float, where that is a term of the sum `whole`."""
    if min(weight, value, whole) > SMALL:
        return value * (1 / whole) * weight
    return math.exp(to_log(value) + to_log(weight) - to_log(whole)) if value > 0 else 0.0


def widened(values: Floats, logs: Floats | None = None) -> Floats:
    """An array as wide numbers. Its `logs` are needed if some of it has underflowed."""
    small = (values <= SMALL) & (values > 0 if logs is None else logs > -np.inf)
    if not small.any():
        return values
    wide = values.copy()
    with np.errstate(under="ignore"):
        wide[small] = np.maximum(SMALL / -(np.log(values[small]) if logs is None else logs[small]), TINY)
    return wide


def wide_logs(wide: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.where(wide > SMALL, np.log(wide), -SMALL / wide)

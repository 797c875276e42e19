"""Wide numbers: probabilities that cannot underflow, and cost no more than floats until they would.

From SMALL up, a wide number is itself, and 0 is 0. Anything between is kept as a stand-in: `STAND_IN / -log(value)`.
A stand-in is too small to matter in a sum above SMALL, sorts where its value would, and gives its logarithm back.
"""

import math

from .floats import TINY
from .jit import inline

SMALL = 1e-200
STAND_IN = 1e-240
LOG_SMALL = math.log(SMALL)


@inline
def from_log(log: float) -> float:
    if log > LOG_SMALL:
        return math.exp(log)
    return max(STAND_IN / -log, TINY) if log > -math.inf else 0.0


@inline
def to_log(wide: float) -> float:
    return math.log(wide) if wide > STAND_IN else -STAND_IN / wide

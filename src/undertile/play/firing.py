"""Where a rule fires, in many sequences at once. The director's `Watch` does the same one step at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .contexts import Floats, Integers
from .guess import Trigger

Flags = NDArray[np.bool_]


def trigger_steps(trigger: Trigger, belief: Floats, lengths: Integers) -> Integers:
    ready = runs(belief > trigger.above, lengths) >= trigger.steps
    return firing_steps(ready, belief <= trigger.rearms_at, trigger.cooldown, lengths)


def runs(holds: Flags, lengths: Integers) -> Integers:
    """For how many steps in a row, up to each, something has held."""
    steps, firsts = np.arange(len(holds)), np.repeat(np.cumsum(lengths) - lengths, lengths)
    return np.asarray(steps - np.maximum.accumulate(np.where(holds, firsts - 1, steps)))


def firing_steps(ready: Flags, released: Flags, cooldown: int, lengths: Integers) -> Integers:
    """A rule fires where it is ready, and again once it has been released and has cooled down."""
    chances, ends = np.flatnonzero(ready), np.cumsum(lengths)
    free = np.maximum(next_after(released, chances), chances + cooldown)
    onward = np.searchsorted(chances, np.minimum(free, ends[np.searchsorted(ends, chances, side="right")]))
    fired, at = [], 0
    while at < len(chances):
        fired.append(at)
        at = onward.item(at)
    return chances[fired]


def next_after(flags: Flags, steps: Any) -> Integers:
    """The first flagged step after each of these; the number of steps if there is none."""
    flagged = np.append(np.flatnonzero(flags), len(flags))
    return np.asarray(flagged[np.searchsorted(flagged, steps, side="right")])

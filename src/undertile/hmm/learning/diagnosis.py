"""What may be wrong with a fitted model, and what to do about it."""

import numpy as np

from ..alignment import distances
from ..checks import MOST_STATES
from ..kernels.arrays import Floats
from ..model import HMM

_ALIKE = 0.05  # total variation
_FEWEST_VISITS = 1.0


def diagnose(model: HMM, visits: Floats, training: float, held_out: float | None) -> list[str]:
    found, unit = [], sum(emission.log_unit for emission in model._emissions.values())
    if held_out is not None and training - held_out > max(0.05, 0.1 * abs(training + unit)):
        found.append(
            f"Held-out data scores {held_out:.3f} a step, far below the training data's {training:.3f}: "
            "the model may have memorised. Use fewer states, a larger pseudocount or more data."
        )
    used = visits >= min(_FEWEST_VISITS, 0.01 * visits.mean()) + 1e-4 * visits.mean()
    if len(model.states) > MOST_STATES:  # Such a model is a graph, whose states are not meant to differ or be busy.
        return found
    for state in np.flatnonzero(~used).tolist():
        found.append(
            f"State {model.states[state]!r} is unused ({visits[state]:.2g} expected visits). Use fewer states."
        )
    for state, by_channel in enumerate(zip(*map(distances, model._emissions.values()), strict=True)):
        for twin in np.flatnonzero((sum(by_channel) < _ALIKE) & used[:state] & used[state])[:1]:
            found.append(
                f"States {model.states[twin]!r} and {model.states[state]!r} are near-duplicates: they emit almost the "
                f"same {'symbols' if all(model.alphabets) else 'values'}. Use fewer states, unless you mean them to "
                "differ in timing alone."
            )
    return found

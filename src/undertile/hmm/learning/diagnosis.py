"""What may be wrong with a fitted model, and what to do about it."""

import numpy as np

from ..kernels.arrays import Floats
from ..model import HMM

_ALIKE = 0.05  # total variation
_FEWEST_VISITS = 1.0


def diagnose(model: HMM, visits: Floats, training: float, held_out: float | None) -> list[str]:
    found = []
    if held_out is not None and training - held_out > max(0.05, 0.1 * abs(training)):
        found.append(
            f"Held-out data scores {held_out:.3f} a step, far below the training data's {training:.3f}: "
            "the model may have memorised. Use fewer states, a larger pseudocount or more data."
        )
    used = visits >= min(_FEWEST_VISITS, 0.01 * visits.mean()) + 1e-4 * visits.mean()
    for state in np.flatnonzero(~used):
        found.append(
            f"State {model.states[state]!r} is unused ({visits[state]:.2g} expected visits). Use fewer states."
        )
    for state in np.flatnonzero(used):
        distance = sum(np.abs(emission[:state] - emission[state]).sum(axis=1) / 2 for emission in model.emissions)
        for twin in np.flatnonzero((distance < _ALIKE) & used[:state])[:1]:
            found.append(
                f"States {model.states[twin]!r} and {model.states[state]!r} are near-duplicates: they emit almost the "
                "same symbols. Use fewer states, unless you mean them to differ in timing alone."
            )
    return found

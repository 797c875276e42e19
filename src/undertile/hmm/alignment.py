"""Matching the states of two models."""

import numpy as np

from ..errors import UndertileError
from .model import HMM


def matching(model: HMM, reference: HMM) -> list[int]:
    """For each state of `reference`, the one of `model` that plays its part: by emissions, and then by timing."""
    from scipy.optimize import linear_sum_assignment

    if len(model.states) != len(reference.states) or model.alphabets != reference.alphabets:
        raise UndertileError("only models with the same symbols and the same number of states can be aligned")
    likeness = sum(np.sqrt(a) @ np.sqrt(b).T for a, b in zip(reference.emissions, model.emissions, strict=True))
    for a, b in ((reference.start, model.start), (np.diag(reference.transition), np.diag(model.transition))):
        likeness = likeness - 0.01 * np.abs(np.subtract.outer(a, b))
    return list(linear_sum_assignment(likeness, maximize=True)[1].tolist())


def align(model: HMM, reference: HMM) -> HMM:
    """`model` with its states in the order, and under the names, of their counterparts in `reference`."""
    return model.reordered([model.states[state] for state in matching(model, reference)], names=reference.states)

"""Comparing states, and matching those of two models."""

from collections.abc import Iterator

import numpy as np

from ..errors import UndertileError
from . import checks
from .emissions.categorical import Categorical
from .emissions.emission import Emission
from .kernels.arrays import Floats
from .model import HMM

_DRAWS = 200


def matching(model: HMM, reference: HMM) -> list[int]:
    """For each state of `reference`, the one of `model` that plays its part: by emissions, and then by timing."""
    kinds = [[(type(e) is Categorical, e.width) for e in each._emissions.values()] for each in (model, reference)]
    if len(model.states) != len(reference.states) or model.alphabets != reference.alphabets or kinds[0] != kinds[1]:
        raise UndertileError("only models with the same channels, symbols and number of states can be aligned")
    if len(model.states) > checks.MOST_STATES:
        raise UndertileError(f"aligning compares all pairs of states, so it takes {checks.MOST_STATES:,} at most")
    likeness = sum(map(_likeness, reference._emissions.values(), model._emissions.values()))
    for a, b in ((reference.start, model.start), (1 / reference.dwell_times(), 1 / model.dwell_times())):
        likeness = likeness - 0.01 * np.abs(np.subtract.outer(a, b))
    if len(set(likest := np.argmax(likeness, axis=1).tolist())) == len(likest):
        return list(likest)
    from scipy.optimize import linear_sum_assignment  # It takes longer to import than most fits take.

    return list(linear_sum_assignment(likeness, maximize=True)[1].tolist())


def align(model: HMM, reference: HMM) -> HMM:
    """`model` with its states in the order, and under the names, of their counterparts in `reference`."""
    return model.reordered([model.states[state] for state in matching(model, reference)], names=reference.states)


def distances(emission: Emission) -> Iterator[Floats]:
    """For each state, its total variation from each of those before it."""
    if isinstance(emission, Categorical):
        table = emission.probabilities
        return (np.abs(table[:state] - row).sum(axis=1) / 2 for state, row in enumerate(table))
    ratios = _log_ratios(emission, emission)
    return (-np.expm1(np.minimum(logs[:, :state], 0)).mean(axis=0) for state, logs in enumerate(ratios))


def _likeness(a: Emission, b: Emission) -> Floats:
    if isinstance(a, Categorical) and isinstance(b, Categorical):
        return np.asarray(np.sqrt(a.probabilities) @ np.sqrt(b.probabilities).T)
    return np.array([np.maximum(logs, -1e12).mean(axis=0) for logs in _log_ratios(a, b)])  # minus the divergence


def _log_ratios(a: Emission, b: Emission) -> Iterator[Floats]:
    """For each state of `a`, over some draws from it: the log of each state of `b`'s likelihood over its own."""
    for state in range(a.states):
        drawn = a.sample(np.full(_DRAWS, state, np.int32), np.random.default_rng(0))
        values = np.asarray(drawn, np.float64).reshape(_DRAWS, -1)
        yield b.log_likelihoods(values) - a.log_likelihoods(values)[:, [state]]

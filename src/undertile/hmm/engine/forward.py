"""Scoring and filtering.

With the floor, the scaled pass bounds the truth from above, and without it from below. Where no prediction is tiny, the
floor cannot matter. Elsewhere both passes run, and a sequence on which they differ is redone in log space.
"""

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.floats import FLOOR
from ..kernels.forward import LOG_LIKELIHOOD, forward
from .evidence import Evidence
from .logspace import LogSpace
from .pieces import plan_for
from .seams import Seams
from .threads import run_all

NOTHING = np.empty((0, 0))


def log_likelihoods(links: Floats, evidence: Evidence) -> Floats:
    result, is_exact = _forward(links, evidence, FLOOR)
    if not is_exact:
        lower = _forward(links, evidence, 0.0)[0]
        doubtful = np.flatnonzero(~_agree(result, lower))
        if len(doubtful):
            result[doubtful] = list(map(LogSpace(links, evidence).log_likelihood, doubtful.tolist()))
    return evidence.shifted(result)


def beliefs(links: Floats, evidence: Evidence) -> Floats:
    """The belief after each step of a lone sequence."""
    shape = evidence.steps.total, len(links) - 2
    least, is_exact = _forward(links, evidence, 0.0, lower := np.empty(shape))
    if is_exact:
        return lower
    most, _ = _forward(links, evidence, FLOOR, upper := np.empty(shape))
    if _agree(most, least).all() and np.allclose(upper, lower, 1e-11, 1e-100):
        return lower
    space = LogSpace(links, evidence)
    filtered = space.forward(0).filtered
    if len(filtered) < shape[0]:
        raise space.refusal(0)
    with np.errstate(under="ignore"):
        return np.exp(filtered)


class ForwardSweep:
    """The forward kernel, waiting for pieces."""

    def __init__(
        self, links: Floats, evidence: Evidence, floor: float, report: Floats, direction: int = 1, out: Floats = NOTHING
    ) -> None:
        self._before, self._after = (*evidence.steps.as_bytes(), direction, links, evidence.rows, floor), (report, out)
        self.is_exact = True

    def __call__(self, pieces: Integers, entering: Floats = NOTHING, leaving: Floats = NOTHING) -> None:
        if forward(pieces, *self._before, entering, leaving, *self._after) < 1e30 * FLOOR:
            self.is_exact = False


def _forward(links: Floats, evidence: Evidence, floor: float, out: Floats = NOTHING) -> tuple[Floats, bool]:
    """Each sequence's log-likelihood, and whether the floor was surely too small to matter."""
    states = len(links) - 2
    plan = plan_for(evidence.steps, states, remember=False)
    report = plan.blank_report(len(evidence.steps))
    sweep = ForwardSweep(links, evidence, floor, report, 1, out)
    if plan.seams:
        Seams(plan, plan.pieces, states, sweep).settle()
    else:
        run_all(sweep, plan.shares)
    return plan.by_sequence(report)[LOG_LIKELIHOOD], sweep.is_exact


def _agree(upper: Floats, lower: Floats) -> np.ndarray:
    return np.asarray(np.abs(upper - lower) <= 1e-13 + 1e-15 * np.abs(upper))

"""Scoring and filtering.

With the floor, the scaled pass bounds the truth from above, and without it from below. Where no transition is tiny, the
floor cannot matter. Elsewhere both passes run, and a sequence on which they differ is redone in log space.
"""

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.floats import FLOOR
from ..kernels.forward import LOG_LIKELIHOOD, forward
from ..kernels.tables import floor_may_matter
from .evidence import Evidence
from .logspace import LogSpace
from .pieces import plan_for
from .seams import Sweep, settle
from .threads import run_all

NOTHING = np.empty((0, 0))


def log_likelihoods(links: Floats, evidence: Evidence) -> Floats:
    report = _forward(links, evidence, FLOOR)
    result: Floats = report[LOG_LIKELIHOOD]
    if floor_may_matter(links, report):
        lower = _forward(links, evidence, 0.0)[LOG_LIKELIHOOD]
        doubtful = np.flatnonzero(~_agree(result, lower))
        if len(doubtful):
            result[doubtful] = list(map(LogSpace(links, evidence).log_likelihood, doubtful.tolist()))
    return evidence.shifted(result)


def beliefs(links: Floats, evidence: Evidence) -> Floats:
    """The belief after each step of a lone sequence."""
    shape = evidence.steps.total, len(links) - 2
    report = _forward(links, evidence, 0.0, lower := np.empty(shape))
    if not floor_may_matter(links, report):
        return lower
    upper_report = _forward(links, evidence, FLOOR, upper := np.empty(shape))
    if _agree(upper_report[LOG_LIKELIHOOD], report[LOG_LIKELIHOOD]).all() and np.allclose(upper, lower, 1e-11, 1e-100):
        return lower
    space = LogSpace(links, evidence)
    filtered = space.forward(0).filtered
    if len(filtered) < shape[0]:
        raise space.refusal(0)
    with np.errstate(under="ignore"):
        return np.exp(filtered)


def sweeper(
    links: Floats, evidence: Evidence, floor: float, report: Floats, direction: int = 1, out: Floats = NOTHING
) -> Sweep:
    steps, size = evidence.steps.as_bytes()

    def sweep(pieces: Integers, entering: Floats, leaving: Floats) -> None:
        forward(pieces, steps, size, direction, links, evidence.rows, floor, entering, leaving, report, out)

    return sweep


def _forward(links: Floats, evidence: Evidence, floor: float, out: Floats = NOTHING) -> Floats:
    states = len(links) - 2
    plan = plan_for(evidence.steps, states, remember=False)
    report = plan.blank_report(len(evidence.steps))
    sweep = sweeper(links, evidence, floor, report, out=out)
    if plan.seams:
        settle(plan, plan.pieces, states, sweep)
    else:
        run_all(lambda share: sweep(share, NOTHING, NOTHING), plan.shares)
    return plan.by_sequence(report)


def _agree(upper: Floats, lower: Floats) -> np.ndarray:
    return np.asarray(np.abs(upper - lower) <= 1e-13 + 1e-15 * np.abs(upper))

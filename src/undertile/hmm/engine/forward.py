"""Scoring and filtering.

With the floor, the scaled pass bounds the truth from above, and without it from below. Where no prediction is tiny, the
floor cannot matter. Elsewhere both passes run, and a sequence on which they differ is redone in log space.
"""

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.blocks import Crossings, Results
from ..kernels.floats import FLOOR
from ..kernels.forward import LOG_LIKELIHOOD, forward
from .evidence import AnyEvidence, Evidence, LazyEvidence
from .logspace import LogLinks, LogSpace
from .pieces import schedule_for
from .seams import Seams
from .threads import run_all

NOTHING = np.empty((0, 0))
NO_SEAMS = NOTHING, NOTHING


def log_likelihoods(links: Floats, evidence: AnyEvidence) -> Floats:
    upper, is_exact = _forward(links, evidence, FLOOR)
    result = evidence.shifted(upper)
    if not is_exact:
        doubtful = np.flatnonzero(~_agree(upper, _forward(links, evidence, 0.0)[0]))
        if len(doubtful):
            result[doubtful] = list(map(LogSpace(LogLinks.of(links), evidence).log_likelihood, doubtful.tolist()))
    return result


def beliefs(links: Floats, evidence: Evidence) -> Floats:
    """The belief after each step of a lone sequence."""
    shape = evidence.steps.total, len(links) - 2
    least, is_exact = _forward(links, evidence, 0.0, lower := np.empty(shape))
    if is_exact:
        return lower
    most, _ = _forward(links, evidence, FLOOR, upper := np.empty(shape))
    if _agree(most, least).all() and np.allclose(upper, lower, 1e-11, 1e-100):
        return lower
    space = LogSpace(LogLinks.of(links), evidence)
    filtered = space.forward(0).filtered
    if len(filtered) < shape[0]:
        raise space.refusal(0)
    with np.errstate(under="ignore"):
        return np.exp(filtered)


class ForwardSweep:
    """The forward kernel, waiting for pieces."""

    def __init__(self, links: Floats, evidence: AnyEvidence, floor: float, results: Results, direction: int) -> None:
        self._links, self._evidence, self._floor = links, evidence, floor
        self._results, self._direction = results, direction
        self.is_exact = True

    def __call__(self, pieces: Integers, seams: Crossings = NO_SEAMS) -> None:
        evidence, direction, results = self._evidence, self._direction, self._results
        for made, batch in evidence.batches(pieces, direction, results[0]):
            feed = made.steps.feed(made.rows, direction)
            if forward(batch, feed, self._links, self._floor, seams, results) < 1e30 * FLOOR:
                self.is_exact = False


def _forward(links: Floats, evidence: AnyEvidence, floor: float, out: Floats = NOTHING) -> tuple[Floats, bool]:
    """Each sequence's log-likelihood, and whether the floor was surely too small to matter."""
    states = len(links) - 2
    schedule = schedule_for(evidence.steps, states, remember=isinstance(evidence, LazyEvidence))
    report = schedule.blank_report(len(evidence.steps))
    sweep = ForwardSweep(links, evidence, floor, (report, out), 1)
    if schedule.seams:
        Seams(schedule, schedule.pieces, states, sweep).settle()
    else:
        run_all(sweep, schedule.shares)
    return schedule.by_sequence(report)[LOG_LIKELIHOOD], sweep.is_exact


def _agree(upper: Floats, lower: Floats) -> np.ndarray:
    return np.asarray(np.abs(upper - lower) <= 1e-13 + 1e-15 * np.abs(upper))

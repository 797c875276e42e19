"""The most likely path of each sequence."""

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.forward import LOG_LIKELIHOOD
from ..kernels.viterbi import trace, viterbi
from .evidence import Evidence
from .forward import NOTHING
from .logspace import LogSpace
from .pieces import plan_for
from .seams import Seams
from .threads import run_all

_NO_TRAIL = np.empty((0, 0), np.uint16)


def decode(links: Floats, log_links: Floats, evidence: Evidence) -> tuple[Integers, Floats]:
    """The state at each position of the evidence's numbers, and each path's log-probability."""
    steps, states, log_rows = evidence.steps, len(links) - 2, evidence.log_rows()
    plan = plan_for(steps, states, remember=True)
    report = plan.blank_report(len(steps))
    path = np.empty(len(steps.numbers), np.int32)
    trail = np.empty((len(path), links.shape[1]), np.uint16) if plan.seams else _NO_TRAIL
    numbers, size = steps.as_bytes()

    def sweep(pieces: Integers, entering: Floats = NOTHING, leaving: Floats = NOTHING) -> None:
        viterbi(
            pieces, numbers, size, links, log_links, log_rows, entering, leaving, report[LOG_LIKELIHOOD], path, trail
        )

    if plan.seams:
        Seams(plan, plan.pieces, states, sweep, logs=True).settle()
        trace(steps.begins, steps.ends, trail, path)
    else:
        run_all(sweep, plan.shares)
    scores = plan.by_sequence(report)[LOG_LIKELIHOOD]
    if len(scores) and scores.min() == -np.inf:
        raise LogSpace(links, evidence).refusal(int(scores.argmin()))
    return path, evidence.shifted(scores)

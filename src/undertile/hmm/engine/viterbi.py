"""The most likely path of each sequence."""

from itertools import pairwise

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.blocks import EXIT, Crossings
from ..kernels.forward import LOG_LIKELIHOOD
from ..kernels.viterbi import join_paths, viterbi
from .evidence import BATCH_CELLS, AnyEvidence, Evidence
from .forward import NO_SEAMS
from .pieces import schedule_for
from .seams import Seams
from .threads import run_all

_NO_TRAIL = np.empty((0, 0), np.uint16)


def decode(links: Floats, log_links: Floats, evidence: AnyEvidence) -> tuple[Integers, Floats]:
    """The state at each position of the evidence's numbers, and each path's log-probability: -inf if there is none."""
    if isinstance(evidence, Evidence):
        return _decode(links, log_links, evidence)
    steps = evidence.steps
    path, scores = np.empty(len(steps.numbers), np.int32), np.empty(len(steps))
    groups = np.cumsum(steps.ends - steps.begins) * links.shape[1] // (4 * BATCH_CELLS)
    for first, stop in pairwise([*np.flatnonzero(np.diff(groups, prepend=-1)).tolist(), len(steps)]):
        group = evidence.only(slice(first, stop))
        path[group.steps.positions()], scores[first:stop] = _decode(links, log_links, group.whole())
    return path, scores


def _decode(links: Floats, log_links: Floats, evidence: Evidence) -> tuple[Integers, Floats]:
    steps, states = evidence.steps, len(links) - 2
    schedule = schedule_for(steps, states, remember=True)
    if schedule.seams and not np.tril(links[:states], -1).any():  # From left to right, every guess would be wrong.
        schedule = schedule_for(steps, states, remember=True, forgets=False)
    report = schedule.blank_report(len(steps))
    path = np.empty(len(steps.numbers), np.int32)
    trail = np.empty((len(path), links.shape[1]), np.uint16) if schedule.seams else _NO_TRAIL
    feed, decoded = steps.feed(evidence.log_rows()), (report[LOG_LIKELIHOOD], path, trail)

    def sweep(pieces: Integers, seams: Crossings = NO_SEAMS) -> None:
        viterbi(pieces, feed, links, log_links, seams, decoded)

    if schedule.seams:
        Seams(schedule, schedule.pieces, states, sweep, logs=True).settle()
        before = schedule.pieces[np.argsort(-schedule.pieces[:, EXIT])[: schedule.seams]]
        join_paths(before, trail, path)
    else:
        run_all(sweep, schedule.shares)
    return path, evidence.shifted(schedule.by_sequence(report)[LOG_LIKELIHOOD])

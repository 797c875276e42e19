"""Expected counts and smoothing. Beta measures what the floor added, so each sequence's result checks itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.arrays import Floats, Integers, transposed, zero_table
from ..kernels.backward import BothWays, forward_backward
from ..kernels.blocks import EXIT, Results
from ..kernels.floats import FLOOR, LARGEST_BETA
from ..kernels.forward import LOG_LIKELIHOOD
from ..kernels.tables import audit, drop_below, sums_by_sequence
from .evidence import AnyEvidence, Evidence, RowCounter, added
from .forward import NO_SEAMS, NOTHING, ForwardSweep
from .logspace import LogLinks, LogSpace
from .pieces import schedule_for
from .seams import Seams, mirrored
from .threads import in_order

_NEITHER_WAY = NO_SEAMS, NO_SEAMS


@dataclass(slots=True)
class Expectation:
    links: Floats  # expected counts, in the links' shape
    emitted: Any  # the evidence's statistics of the counts by row
    log_likelihoods: Floats
    total: float  # their weighted sum


def posteriors(links: Floats, evidence: Evidence) -> Floats:
    states = len(links) - 2
    out = zero_table(evidence.steps.total, states)
    expect(links, evidence, out)
    return np.ascontiguousarray(out[:, :states])


def expect(links: Floats, evidence: AnyEvidence, out: Floats = NOTHING) -> Expectation:
    """The E-step. If `out` is not empty, it gets each step's posterior instead."""
    steps, first_row = evidence.steps, len(links)
    (counts, emitted), report = _scaled(links, evidence, steps.weights, out)
    if isinstance(evidence, Evidence) and evidence.shifts is not None:
        report[LOG_LIKELIHOOD] += sums_by_sequence(evidence.shifts, steps.numbers, steps.begins, steps.ends)
    found, total, noise = audit(report, steps.weights, steps.total, out if len(out) else counts)
    if found:  # Their counts are already mixed with the others', so count again without them.
        doubtful, trusted = np.flatnonzero(np.isnan(report[LOG_LIKELIHOOD]) & (steps.weights > 0)), steps.weights.copy()
        trusted[doubtful] = 0
        out.fill(0)
        counts.fill(0)
        counts, emitted = _scaled(links, evidence, trusted, out)[0] if trusted.any() else (counts, None)
        drop_below(out if len(out) else counts, noise)
    if isinstance(evidence, Evidence) and not len(out):
        emitted = evidence.statistics(counts[first_row:])

    log_likelihoods = report[LOG_LIKELIHOOD]
    if found:
        space, counter = LogSpace(LogLinks.of(links), evidence), RowCounter()
        for sequence in doubtful.tolist():
            log_likelihoods[sequence] = space.add_counts(sequence, counts[:first_row], out if len(out) else counter)
        emitted, total = added(emitted, counter.total()), steps.weighted_sum(log_likelihoods)
    return Expectation(counts[:first_row], emitted, log_likelihoods, total)


def _scaled(links: Floats, evidence: AnyEvidence, weights: Floats, out: Floats) -> tuple[tuple[Floats, Any], Floats]:
    """The counts of the links above those of the rows, or else the statistics of lazy rows; and the report."""
    states = len(links) - 2
    schedule = schedule_for(evidence.steps, states, remember=True)
    results = (report := schedule.blank_report(len(weights))), out
    if len(schedule.shares) == 1 and not schedule.seams:
        return _count(schedule.shares[0], links, evidence, weights, _NEITHER_WAY, results), report

    def count(seams: BothWays) -> tuple[Floats, Any]:
        if not schedule.shares:
            return zero_table(len(links) + len(evidence.whole().rows), states), None
        parts = in_order(lambda share: _count(share, links, evidence, weights, seams, results), schedule.shares)
        counts, emitted = next(parts)
        with np.errstate(all="ignore"):  # The audit deals with overflow.
            for more, more_emitted in parts:
                counts += more
                emitted = added(emitted, more_emitted)
        return counts, emitted

    if not schedule.seams:
        return count(_NEITHER_WAY), report

    def seams_for(links: Floats, pieces: Integers, floor: float, direction: int) -> Seams:
        sweep = ForwardSweep(links, evidence, floor, (report, NOTHING), direction)
        return Seams(schedule, pieces, states, sweep, direction=direction)

    rightward = seams_for(links, schedule.pieces[schedule.pieces[:, EXIT] > 0], FLOOR, 1)
    leftward = seams_for(transposed(links), mirrored(schedule.pieces), 0.0, -1)
    seams = rightward.crossings, leftward.crossings
    if rightward.look_right() and leftward.look_right():  # Then the E-step's own passes can check the guesses.
        counts = count(seams)
        if rightward.are_right() and leftward.are_right():
            return counts, schedule.by_sequence(report)
        out.fill(0)
    rightward.settle()
    leftward.settle()
    return count(seams), schedule.by_sequence(report)


def _count(
    pieces: Integers, links: Floats, evidence: AnyEvidence, weights: Floats, seams: BothWays, results: Results
) -> tuple[Floats, Any]:
    if isinstance(evidence, Evidence):
        return forward_backward(pieces, evidence.steps.feed(evidence.rows), links, weights, seams, results), None
    # A batch's counts become statistics before the audit, so they lose all that the floor could add and still pass.
    noise = FLOOR * LARGEST_BETA * evidence.steps.total * weights.max()
    link_counts, emitted = zero_table(*links.shape), None
    with np.errstate(all="ignore"):  # The audit deals with overflow.
        for made, batch in evidence.batches(pieces, 1, results[0]):
            counts = forward_backward(batch, made.steps.feed(made.rows), links, weights, seams, results)
            link_counts += counts[: len(links)]
            drop_below(counts[len(links) :], noise)
            emitted = added(emitted, made.statistics(counts[len(links) :]))
    return link_counts, emitted

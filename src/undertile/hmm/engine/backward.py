"""Expected counts and smoothing. Beta measures what the floor added, so each sequence's result checks itself."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Integers, transposed, zero_table
from ..kernels.backward import forward_backward
from ..kernels.blocks import EXIT
from ..kernels.floats import FLOOR
from ..kernels.forward import LOG_LIKELIHOOD
from ..kernels.tables import audit, drop_below
from .evidence import Evidence
from .forward import NOTHING, ForwardSweep
from .logspace import LogSpace
from .pieces import plan_for
from .seams import Seams, mirrored
from .threads import in_order


class Expectation(NamedTuple):
    counts: Floats  # in the shape of the links above the likelihood rows
    log_likelihoods: Floats
    total: float  # their weighted sum


def posteriors(links: Floats, evidence: Evidence) -> Floats:
    states = len(links) - 2
    out = zero_table(evidence.steps.total, states)
    expect(links, evidence, out)
    return np.ascontiguousarray(out[:, :states])


def expect(links: Floats, evidence: Evidence, out: Floats = NOTHING) -> Expectation:
    """The E-step. If `out` is not empty, it gets each step's posterior instead."""
    weights = evidence.steps.weights
    counts, report = _scaled(links, evidence, weights, out)
    doubtful = np.empty(len(weights), np.int64)
    found, total, noise = audit(report, weights, evidence.steps.total, doubtful)
    if found:  # Their counts are already mixed with the others', so count again without them.
        doubtful, trusted = doubtful[:found], weights.copy()
        trusted[doubtful] = 0
        out.fill(0)
        counts = _scaled(links, evidence, trusted, out)[0] if trusted.any() else zero_table(*counts.shape)
    drop_below(out if len(out) else counts, noise)

    log_likelihoods = report[LOG_LIKELIHOOD]
    if found:
        space = LogSpace(links, evidence)
        log_likelihoods[doubtful] = [space.add_counts(s, counts, out if len(out) else None) for s in doubtful.tolist()]
    if found or evidence.shifts is not None:
        log_likelihoods = evidence.shifted(log_likelihoods)
        total = evidence.steps.weighted_sum(log_likelihoods)
    return Expectation(counts, log_likelihoods, total)


def _scaled(links: Floats, evidence: Evidence, weights: Floats, out: Floats) -> tuple[Floats, Floats]:
    states = len(links) - 2
    plan = plan_for(evidence.steps, states, remember=True)
    report = plan.blank_report(len(weights))
    steps, size = evidence.steps.as_bytes()

    def count(seams: tuple[Floats, Floats, Floats, Floats]) -> Floats:
        def count_share(share: Integers) -> Floats:
            return forward_backward(share, steps, size, links, evidence.rows, weights, *seams, report, out)

        if len(plan.shares) == 1:
            return count_share(plan.shares[0])
        parts = in_order(count_share, plan.shares)
        counts = next(parts) if plan.shares else zero_table(len(links) + len(evidence.rows), states)
        with np.errstate(all="ignore"):  # The audit deals with overflow.
            for part in parts:
                counts += part
        return counts

    if not plan.seams:
        return count((NOTHING, NOTHING, NOTHING, NOTHING)), report

    rightward = Seams(plan, plan.pieces[plan.pieces[:, EXIT] > 0], states, ForwardSweep(links, evidence, FLOOR, report))
    leftward = Seams(
        plan, mirrored(plan.pieces), states, ForwardSweep(transposed(links), evidence, 0.0, report, -1), direction=-1
    )
    seams = rightward.entering, rightward.leaving, leftward.entering, leftward.leaving
    if rightward.look_right() and leftward.look_right():  # Then the E-step's own passes can check the guesses.
        counts = count(seams)
        if rightward.are_right() and leftward.are_right():
            return counts, plan.by_sequence(report)
        out.fill(0)
    rightward.settle()
    leftward.settle()
    return count(seams), plan.by_sequence(report)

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
from .forward import NOTHING, sweeper
from .logspace import LogSpace
from .pieces import plan_for, share_out
from .seams import mirrored, overlapping, settle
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
    shares, entering, exiting = plan.shares, NOTHING, NOTHING
    if plan.seams:
        before_seams, pieces = plan.pieces[plan.pieces[:, EXIT] > 0], overlapping(plan.pieces)
        entering = settle(plan, before_seams, states, sweeper(links, evidence, FLOOR, report))
        swept = report[LOG_LIKELIHOOD, -plan.seams :].copy()
        leftward = sweeper(transposed(links), evidence, 0.0, report, direction=-1)
        exiting = settle(plan, mirrored(pieces), states, leftward, direction=-1)
        shares = share_out(pieces, plan.cost, evidence.steps.total)
    steps, size = evidence.steps.as_bytes()

    def count(share: Integers) -> Floats:
        return forward_backward(share, steps, size, links, evidence.rows, weights, entering, exiting, report, out)

    parts = in_order(count, shares)
    counts = next(parts) if shares else zero_table(len(links) + len(evidence.rows), states)
    for part in parts:
        with np.errstate(all="ignore"):  # The audit deals with overflow.
            counts += part
    if plan.seams:
        report[LOG_LIKELIHOOD, -plan.seams :] = swept  # without the shared steps
    return counts, plan.by_sequence(report)

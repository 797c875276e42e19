"""The answers about a lone sequence that are worked out in log space."""

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.best_paths import best_paths as k_best
from ..kernels.sparse import Edges, Observed
from ..kernels.wide import wide_logs
from .edges import first_rows, sources_of
from .logspace import LogSpace, log_sum


def step_log_likelihoods(space: LogSpace) -> Floats:
    return _to_the_end(space.scales(0), space.steps.total)


def log_alpha(space: LogSpace) -> Floats:
    return space.links.by_owner(_alpha(space))


def log_beta(space: LogSpace) -> Floats:
    run, links = space.backward(0), space.links
    scales = np.cumsum(np.append(0, _to_the_end(run.scales, space.steps.total)))[:-1]
    beta = _unscaled(run.predicted, scales)[::-1]
    if links.owners is None:
        return beta
    alpha = _alpha(space)  # What follows depends on how long the stay has lasted, of which the past tells.
    return np.asarray(links.by_owner(alpha + beta) - np.maximum(links.by_owner(alpha), -1e308))


def pair_posteriors(space: LogSpace, edges: Edges, states: int) -> Floats:
    """xi, over the edges and then by pair of the caller's states."""
    edges, owners = first_rows(edges, space.states), _owners(space)
    sources, before, ahead = sources_of(edges), space.forward(0).filtered[:-1], space.backward(0).filtered[-2::-1]
    pairs = np.zeros((len(before), states * states))
    if len(before):
        joint = before.take(sources, axis=1) + wide_logs(edges.weights) + ahead.take(edges.targets, axis=1)
        with np.errstate(under="ignore"):
            xi, cells = np.exp(joint - log_sum(joint)[:, None]), owners[sources] * states + owners[edges.targets]
        if space.links.owners is None:
            pairs[:, cells] = xi
        else:
            np.add.at(pairs.T, cells, xi.T)
    return pairs.reshape(len(before), states, states)


def best_paths(space: LogSpace, log_sources: Edges, count: int) -> list[tuple[Integers, float]]:
    owners = _owners(space)
    evidence, numbers = space.evidence.stretch(int(space.steps.begins[0]), int(space.steps.ends[0]))
    observed = Observed(evidence.log_rows(), numbers, owners.astype(np.uint32))
    start, end = space.links.start.copy(), space.links.end.copy()
    paths, scores = k_best(log_sources, start, end, observed, count)
    if scores[0] == -np.inf:
        raise space.refusal(0)
    scores = scores[scores > -np.inf] + evidence.shifts_at(numbers).sum()
    return list(zip(owners.astype(np.int32)[paths], scores.tolist(), strict=False))


def _owners(space: LogSpace) -> Integers:
    return np.arange(space.states) if space.links.owners is None else space.links.owners


def _alpha(space: LogSpace) -> Floats:
    run = space.forward(0)
    return _unscaled(run.filtered, np.cumsum(_to_the_end(run.scales, space.steps.total)))


def _to_the_end(scales: Floats, length: int) -> Floats:
    """-inf for the steps that a pass did not reach."""
    return np.append(scales, np.full(length - len(scales), -np.inf))


def _unscaled(logs: Floats, scales: Floats) -> Floats:
    result = np.full((len(scales), logs.shape[1]), -np.inf)
    result[: len(logs)] = logs[: len(scales)] + scales[: len(logs), None]
    return result

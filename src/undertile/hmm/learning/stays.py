"""Learning durations: a plain model is fitted first, and its geometric stays are then set free.

Where changes of state are hard to place, the likeliest table of stays is a comb of spikes that says nothing true. So by
default a first, rough fit is smoothed into the prior of the last.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...errors import UndertileError
from ..durations import Durations
from ..kernels.arrays import Floats
from ..model import HMM
from .corpus import LocalCorpus
from .em import Problem, Run
from .prior import Prior, pseudocounts

LONGEST_STAY = 1000  # unless the caller says otherwise
_ROOM = 1.5  # times the longest stay that was seen, for the longer ones that new data will have
_ROUGH, _FINE = 1e-4, 1e-6  # tolerances

Climber = Callable[[Problem, HMM, float], Run]  # from a start, to no finer than a tolerance


class Stays(NamedTuple):
    longest: int | None  # None to follow the data
    pseudocount: Any  # None for the default

    def learn(self, problem: Problem, shape: HMM, plain: HMM, climb: Climber) -> Run:
        longest = self.longest or min(int(_ROOM * _longest_seen(problem, plain)) + 1, LONGEST_STAY)
        model = _with_geometric_stays(plain, shape, longest)
        if self.pseudocount is not None:
            return climb(_with_prior(problem, model, self.pseudocount), model, _FINE)
        rough = climb(_with_prior(problem, model, 1 / longest), model, _ROUGH).point
        stays = _smoothed(rough.statistics["durations"]["counts"])
        if self.longest is None:  # The plain model's paths join stays that this one tells apart.
            lasting = np.cumsum(stays.sum(axis=0)[::-1])
            stays = stays[:, : int(_ROOM * np.count_nonzero(lasting > 0.5)) + 1]
        prior = 2 * stays / np.sqrt(stays.sum(axis=1, keepdims=True) + 1) + 1 / stays.shape[1]
        model = rough.model._with({"durations": Durations(prior / prior.sum(axis=1, keepdims=True))})
        return climb(_with_prior(problem, model, prior), model, _FINE)


def _with_prior(problem: Problem, model: HMM, durations: Any) -> Problem:
    return replace(problem, pseudocounts=pseudocounts(Prior(durations=durations), model, problem.pseudocounts))


def _with_geometric_stays(plain: HMM, shape: HMM, longest: int) -> HMM:
    links, (sources, targets) = plain._links, plain._links.cells
    table = links.table + 1e-12 * (shape._links.table > 0)  # Even a state that was never left needs a way out.
    _, moves, end = links.split(table)
    moves *= sources != targets
    for state in np.flatnonzero(links.sums(moves, 0) + end * links.has_end == 0):
        raise UndertileError(f"state {plain.states[state]!r} is never left, so it cannot have durations")
    with np.errstate(under="ignore"):
        stays = (1 - 1 / np.maximum(plain.dwell_times(), 1))[:, None] ** np.arange(longest) + 1e-6
    links = links.normalised(table)
    return plain._with({"links": links, "durations": Durations.of(stays / stays.sum(axis=1, keepdims=True), links)})


def _longest_seen(problem: Problem, plain: HMM) -> int:
    assert isinstance(problem.corpus, LocalCorpus)
    steps, path, _ = problem.corpus.best_paths(plain)
    changes = np.diff(path[steps.positions()], prepend=-1, append=-1) != 0
    changes[np.cumsum(steps.ends - steps.begins)] = True
    return int(np.diff(np.flatnonzero(changes)).max())


def _smoothed(counts: Floats) -> Floats:
    """Each state's counts of stays, under a bell whose width is by Silverman's rule."""
    smooth = np.empty_like(counts)
    for own, out in zip(counts, smooth, strict=True):
        first, third = np.searchsorted(np.cumsum(own), own.sum() * np.array([0.25, 0.75]))
        width = max(0.9 * (third - first) / 1.34 * max(own.sum(), 1) ** -0.2, 0.25)
        reach = int(4 * width)
        bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
        out[:] = np.convolve(np.pad(own, reach, "symmetric"), bell / bell.sum(), "valid")
    return smooth

"""Learning durations: a plain model is fitted first, and its geometric stays are then set free."""

from typing import Any, NamedTuple

import numpy as np

from ...errors import UndertileError
from ..durations import Durations
from ..model import HMM
from .corpus import LocalCorpus
from .em import Problem
from .prior import Prior, pseudocounts

LONGEST_STAY = 1000  # unless the caller says otherwise


class Stays(NamedTuple):
    longest: int | None  # None to follow the data
    pseudocount: Any  # None for one count a state

    def start(self, problem: Problem, shape: HMM, plain: HMM) -> tuple[Problem, HMM]:
        """The model with durations that is nearest to a `plain` one, and its problem."""
        links, (sources, targets) = plain._links, plain._links.cells
        longest = self.longest or _longest_stay(problem, plain)
        table = links.table + 1e-12 * (shape._links.table > 0)  # Even a state that was never left needs a way out.
        _, moves, end = links.split(table)
        moves *= sources != targets
        for state in np.flatnonzero(links.sums(moves, 0) + end * links.has_end == 0):
            raise UndertileError(f"state {plain.states[state]!r} is never left, so it cannot have durations")
        staying = 1 - 1 / np.maximum(plain.dwell_times(), 1)
        with np.errstate(under="ignore"):
            stays = staying[:, None] ** np.arange(longest) + 1e-6
        links = links.normalised(table)
        model = plain._with(
            {"links": links, "durations": Durations.of(stays / stays.sum(axis=1, keepdims=True), links)}
        )
        added = pseudocounts(
            Prior(durations=1 / longest if self.pseudocount is None else self.pseudocount), model, problem.pseudocounts
        )
        return Problem(problem.corpus, added, problem.frozen), model


def _longest_stay(problem: Problem, plain: HMM) -> int:
    """Half as long again as the longest on the best paths, for the longer ones that new data will have."""
    assert isinstance(problem.corpus, LocalCorpus)
    steps, path, _ = problem.corpus.best_paths(plain)
    changes = np.diff(path[steps.positions()], prepend=-1, append=-1) != 0
    changes[np.cumsum(steps.ends - steps.begins)] = True
    return min(int(np.diff(np.flatnonzero(changes)).max()) * 3 // 2 + 1, LONGEST_STAY)

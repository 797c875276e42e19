"""The search for the best model of one shape: many climbs, of which only the leaders go on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..engine.pieces import step_cost
from ..kernels.arrays import Floats
from ..model import HMM
from .em import Problem, Run
from .measurements import Examples
from .prior import Pseudocounts
from .progress import Reporter
from .squarem import Squarem
from .starts import random_starts, reseeded, smoothed
from .stays import Stays

_FINALISTS = 4
_FIRST_HEAT = 6  # steps before any climb is dropped
_HEAT_TOLERANCE = 1e-6
SAME_HEIGHT = 0.5
_BUDGET = 3e7  # rough nanoseconds for one pass of all the starts


@dataclass(frozen=True)
class Search:
    problem: Problem
    shape: HMM
    is_guess: bool  # whether the shape is also a start
    frequencies: dict[str, Floats]  # of each channel's symbols
    examples: Examples
    weak_prior: Pseudocounts
    stays: Stays | None  # if durations are to be added
    restarts: int | None
    iterations: int
    tolerance: float
    starts: Sequence[HMM] = ()  # made from other fits. With such a lead, the search is brief.

    def run(self, rng: np.random.Generator, report: Reporter = lambda share: None) -> tuple[Run, list[Run]]:
        """The best climb, and all of them: random starts, then rounds of changes to the leader while those help."""
        problem, shape, count = self.problem, self.shape, len(self.shape.states)
        trial = self._trial()
        restarts = self.restarts
        if restarts is None:
            restarts = 1 if count == 1 else int(np.clip(_BUDGET / (trial.corpus.steps * step_cost(count, True)), 8, 27))

        drawn = islice(random_starts(problem, shape, self.frequencies, self.examples, rng), restarts)
        runs = self._race(trial, [*self.starts, *drawn])
        rounds, patience, changes = (1, 1, restarts) if self.starts else (restarts // 2, restarts // 4, 8)
        for done in range(rounds if count > 2 else 0):
            report((done + 1) / (rounds + 2))
            if not patience:
                break
            leader = _best(runs).point
            runs += self._race(
                trial, (reseeded(problem, shape, leader, self.examples, self.weak_prior, rng) for _ in range(changes))
            )
            patience = restarts // 4 if _best(runs).point.objective > leader.objective + SAME_HEIGHT else patience - 1

        if trial is not problem:  # Optima that are close on part of the data may change places on all of it.
            runs = [
                _begin(problem, smoothed(problem, run.point, self.weak_prior)) for run in _distinct(runs)[:_FINALISTS]
            ]
            for run in runs:
                self._climb(run, 1, self.tolerance)
        finalists = _distinct(runs)[:1]
        if self.is_guess:
            labelled = smoothed(problem, replace(problem, hard=True).evaluate(shape), self.weak_prior)
            guessed = [_begin(problem, shape), _begin(problem, labelled)]
            runs, finalists = guessed + runs, guessed + finalists
        for run in finalists:
            self._climb(run, self.iterations, self.tolerance)
        if self.stays is None or count == 1:
            return _best(finalists), runs
        lasting = self.stays.learn(problem, shape, _best(finalists).point.model, self._climb_from)
        return lasting, [*runs, lasting]

    def _trial(self) -> Problem:
        """The problem on as much of the data as it takes to compare starts."""
        steps = self.problem.corpus.steps
        share = 100 * max(steps**0.5, self.shape.free_parameters) / steps
        return self.problem if share > 0.5 else replace(self.problem, corpus=self.problem.corpus.thinned(share))

    def _race(self, problem: Problem, starts: Iterable[HMM]) -> list[Run]:
        """Successive halving: after each heat the worse half drops out, and the next heat is longer."""
        runs = leaders = [_begin(problem, start) for start in starts]
        steps = _FIRST_HEAT
        while leaders:
            for run in leaders:
                self._climb(run, steps if len(leaders) > 1 else self.iterations, max(self.tolerance, _HEAT_TOLERANCE))
            leaders = sorted(leaders, key=lambda run: -run.point.objective)[: len(leaders) // 2]
            steps += steps // 3
        return runs

    def _climb_from(self, problem: Problem, start: HMM, finest: float) -> Run:
        run = _begin(problem, start)
        run.finest = finest
        self._climb(run, self.iterations, self.tolerance)
        return run

    def _climb(self, run: Run, steps: int, tolerance: float) -> None:
        run.climb(min(steps, self.iterations + 1 - len(run.history)), tolerance)


def _begin(problem: Problem, start: HMM) -> Run:
    return problem.run_from(start, Squarem(problem))


def _best(runs: list[Run]) -> Run:
    return max(runs, key=lambda run: run.point.objective)


def _distinct(runs: list[Run]) -> list[Run]:
    """Best first, without those that have reached the same height as the one before."""
    ranked = sorted(runs, key=lambda run: -run.point.objective)
    heights = [np.inf, *(run.point.objective for run in ranked)]
    return [run for run, above in zip(ranked, heights, strict=False) if above - run.point.objective > SAME_HEIGHT]

"""The EM loop: expected statistics, then the parameters that suit them best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ...errors import UndertileError
from ..model import HMM
from ..parts import Statistics
from .corpus import Corpus
from .prior import Pseudocounts

StopReason = Literal["converged", "iteration limit"]


@dataclass(slots=True)
class Point:
    """A model, and what the data say of it."""

    model: HMM
    statistics: Statistics  # empty if no M-step is to follow
    log_likelihood: float
    objective: float  # with the log-prior: this is what never falls


@dataclass(slots=True)
class Problem:
    corpus: Corpus
    pseudocounts: Pseudocounts = field(default_factory=dict)
    frozen: frozenset[str] = frozenset()  # "start", "transition", and the names of other parts
    hard: bool = False  # Viterbi training
    _with_prior: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self._with_prior = [name for name, added in self.pseudocounts.items() if np.count_nonzero(added)]

    def evaluate(self, model: HMM, *, counts: bool = True) -> Point:
        """The E-step; or, if no M-step will follow, the cheaper forward pass."""
        if counts or self.hard:
            statistics, total = self.corpus.counts(model, hard=self.hard)
        else:
            statistics, total = Statistics(), self.corpus.log_likelihood(model)
        if not self.pseudocounts:
            return Point(model, statistics, total, total)
        parts, objective = model._parts, total
        for name in self._with_prior:
            objective += parts[name].log_prior(self.pseudocounts[name])
        return Point(model, statistics, total, objective)

    def maximise(self, point: Point) -> HMM:
        """The M-step: each part fits itself."""
        parts = point.model._parts.copy()
        for name, part in parts.items():
            if name not in self.frozen:
                parts[name] = part.maximised(point.statistics[name], self.pseudocounts.get(name))
        return self.changed(point.model, parts) if self.frozen else point.model._of(parts)

    def changed(self, model: HMM, parts: dict[str, Any]) -> HMM:
        """`model` with these new parts, but for what is frozen."""
        if frozen := self.frozen:
            parts = {name: part for name, part in parts.items() if name not in frozen}
            parts["links"] = parts["links"].keeping(model._links, "start" in frozen, "transition" in frozen)
        return model._with(parts)

    def step(self, point: Point, last: bool) -> Point:
        return self.evaluate(self.maximise(point), counts=not last)

    def run_from(self, model: HMM, step: Callable[[Point, bool], Point] | None = None) -> "Run":
        unit = 0.0
        for emission in model._emissions.values():
            unit += emission.log_unit
        return Run(self.evaluate(model), step or self.step, unit and unit * self.corpus.weight)


class Run:
    """One climb from one start, which can be paused and taken further.

    A density's size depends on the data's units. Adding `offset` frees the objective of them, and so the stop too.
    """

    def __init__(self, point: Point, step: Callable[[Point, bool], Point], offset: float) -> None:
        self.point, self.history, self._step, self._offset = point, [point.objective], step, offset
        self.finest = 0.0  # A finer tolerance counts as this.

    def stop_reason(self, tolerance: float) -> StopReason:
        return "converged" if self._has_converged(tolerance) else "iteration limit"

    def climb(self, steps: int, tolerance: float, *, final: bool = False) -> None:
        """Stop early when a step gains less than `tolerance` times the objective's size."""
        for left in reversed(range(steps)):
            if self._has_converged(tolerance):
                break
            self.point = self._step(self.point, final and not left)
            self.history.append(self.point.objective)

    def settle(self, steps: int, change: float) -> None:
        """For an M-step that need not climb: stop early when a step moves the log-likelihood by less than `change`."""
        for _ in range(steps):
            before = self.point.log_likelihood
            self.climb(1, 0)
            if abs(self.point.log_likelihood - before) < change:
                break

    def _has_converged(self, tolerance: float) -> bool:
        history, tolerance = self.history, tolerance and max(tolerance, self.finest)
        if tolerance <= 0 or len(history) < 2:
            return False
        return history[-1] - history[-2] <= tolerance * max(abs(history[-1] + self._offset), 1)


def frozen_parts(frozen: str | Iterable[str], model: HMM) -> frozenset[str]:
    """The caller's names as a `Problem` has them. End probabilities go with the transitions."""
    if not frozen:
        return frozenset()
    names = {frozen} if isinstance(frozen, str) else set(frozen)
    for name in names - {"start", "transition", "emission", "durations"}:
        raise UndertileError(f"frozen may name 'start', 'transition', 'emission' and 'durations', not {name!r}")
    return frozenset(names.union(model._emissions) if "emission" in names else names)

"""The EM loop: expected statistics, then the parameters that suit them best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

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


@dataclass(frozen=True, slots=True)
class Problem:
    corpus: Corpus
    pseudocounts: Pseudocounts = field(default_factory=dict)
    frozen: frozenset[str] = frozenset()  # "start", "transition", and the names of other parts
    hard: bool = False  # Viterbi training

    def evaluate(self, model: HMM, *, counts: bool = True) -> Point:
        """The E-step; or, if no M-step will follow, the cheaper forward pass."""
        if counts or self.hard:
            statistics, total = self.corpus.counts(model, hard=self.hard)
        else:
            statistics, total = Statistics(), self.corpus.log_likelihood(model)
        if not self.pseudocounts:
            return Point(model, statistics, total, total)
        parts = model._parts
        return Point(model, statistics, total, total + sum(parts[n].log_prior(c) for n, c in self.pseudocounts.items()))

    def maximise(self, point: Point) -> HMM:
        """The M-step: each part fits itself."""
        model, statistics, added = point.model, point.statistics, self.pseudocounts
        parts = {
            n: part.maximised(statistics[n], added.get(n)) for n, part in model._parts.items() if n not in self.frozen
        }
        return self.changed(model, parts)

    def changed(self, model: HMM, parts: dict[str, Any]) -> HMM:
        """`model` with these new parts, but for what is frozen."""
        if frozen := self.frozen:
            parts = {name: part for name, part in parts.items() if name not in frozen}
            parts["links"] = parts["links"].keeping(model._links, "start" in frozen, "transition" in frozen)
        return model._with(parts)

    def step(self, point: Point, last: bool) -> Point:
        return self.evaluate(self.maximise(point), counts=not last)

    def run_from(self, model: HMM, step: Callable[[Point, bool], Point] | None = None) -> "Run":
        unit = sum([emission.log_unit for emission in model._emissions.values()])
        return Run(self.evaluate(model), step or self.step, unit and unit * self.corpus.weight)


class Run:
    """One climb from one start, which can be paused and taken further.

    A density's size depends on the data's units. Adding `offset` frees the objective of them, and so the stop too.
    """

    def __init__(self, point: Point, step: Callable[[Point, bool], Point], offset: float) -> None:
        self.point, self.history, self._step, self._offset = point, [point.objective], step, offset

    def stop_reason(self, tolerance: float) -> StopReason:
        return "converged" if self._has_converged(tolerance) else "iteration limit"

    def climb(self, steps: int, tolerance: float, *, final: bool = False) -> None:
        """Stop early when a step gains less than `tolerance` times the objective's size."""
        for left in reversed(range(steps)):
            if self._has_converged(tolerance):
                break
            self.point = self._step(self.point, final and not left)
            self.history.append(self.point.objective)

    def _has_converged(self, tolerance: float) -> bool:
        history = self.history
        if tolerance <= 0 or len(history) < 2:
            return False
        return history[-1] - history[-2] <= tolerance * max(abs(history[-1] + self._offset), 1)


def frozen_parts(frozen: str | Iterable[str], model: HMM) -> frozenset[str]:
    """The caller's names as a `Problem` has them. End probabilities go with the transitions."""
    names = {frozen} if isinstance(frozen, str) and frozen else set(frozen or ())
    for name in names - {"start", "transition", "emission", "durations"}:
        raise UndertileError(f"frozen may name 'start', 'transition', 'emission' and 'durations', not {name!r}")
    return frozenset(names.union(model._emissions) if "emission" in names else names)

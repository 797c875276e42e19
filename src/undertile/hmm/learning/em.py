"""The EM loop: expected counts, then the tables that suit them best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...errors import UndertileError
from ..kernels.arrays import END, START, Floats
from ..kernels.floats import TINY
from ..kernels.tables import normalised
from ..model import HMM
from .corpus import Corpus

StopReason = Literal["converged", "iteration limit"]


@dataclass(slots=True)
class Point:
    """A model, and what the data say of it."""

    model: HMM
    counts: Floats | None
    log_likelihood: float
    objective: float  # with the log-prior: this is what never falls


@dataclass(frozen=True, slots=True)
class Problem:
    corpus: Corpus
    prior: Floats | None = None
    frozen: list[int] | None = None  # rows of the table
    hard: bool = False  # Viterbi training

    def evaluate(self, model: HMM, *, counts: bool = True) -> Point:
        """The E-step; or, if no M-step will follow, the cheaper forward pass."""
        if counts or self.hard:
            table, total = self.corpus.counts(model, hard=self.hard)
        else:
            table, total = None, self.corpus.log_likelihood(model)
        if self.prior is None:
            return Point(model, table, total, total)
        logs = np.log(np.maximum(model._table, TINY))  # The prior is 0 wherever the table is.
        return Point(model, table, total, total + float(np.einsum("ij,ij", self.prior, logs)))

    def maximise(self, point: Point) -> HMM:
        """The M-step."""
        assert point.counts is not None
        return self.normalise(point.model, point.counts if self.prior is None else point.counts + self.prior)

    def normalise(self, model: HMM, counts: Floats) -> HMM:
        """`model` with its free tables in proportion to `counts`. A state with no counts keeps its rows."""
        table = normalised(counts, model._table, model._channel_rows, model._has_end)
        if self.frozen:
            table[self.frozen] = model._table[self.frozen]
        return model._with_table(table)

    def step(self, point: Point, last: bool) -> Point:
        return self.evaluate(self.maximise(point), counts=not last)


class Run:
    """One climb from one start, which can be paused and taken further."""

    def __init__(self, point: Point, step: Callable[[Point, bool], Point]) -> None:
        self.point, self.history, self._step = point, [point.objective], step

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
        return tolerance > 0 and len(history) > 1 and history[-1] - history[-2] <= tolerance * max(abs(history[-1]), 1)


def frozen_rows(frozen: str | Iterable[str], model: HMM) -> list[int] | None:
    """The table's rows that belong to the named tables. End probabilities go with the transitions."""
    if not frozen:
        return None
    rows = np.arange(len(model._table))
    links = rows[: len(model._links)]
    tables: dict[str, Iterable[int]] = {
        "start": [links[START]],
        "transition": [*links[:START], links[END]],
        "emission": rows[len(links) :],
    }
    names = [frozen] if isinstance(frozen, str) else list(frozen)
    for name in names:
        if name not in tables:
            raise UndertileError(f"frozen may name 'start', 'transition' and 'emission', not {name!r}")
    return [int(row) for name in names for row in tables[name]]

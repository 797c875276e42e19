"""All that the kernels know of the observations: a table of likelihood rows, and a row number for each step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..kernels.arrays import Floats, Integers, empty_table, zero_table
from ..kernels.blocks import BEGIN, EXIT, LENGTH, SEQUENCE, TALL, Feed
from ..kernels.forward import LOG_LIKELIHOOD
from ..kernels.tables import scale_rows, sums_by_sequence, weighted_sum

BATCH_CELLS = 1 << 17  # likelihoods that are made at a time, where they are made on demand

# glibc hands freed memory back to the system until it has seen one large block freed. Till then, each batch would fault
# its pages in anew, which takes as long as the work. This block is never touched.
np.empty(16 * BATCH_CELLS)


@dataclass(slots=True)
class Steps:
    """Sequence s has the row numbers `numbers[begins[s]:ends[s]]`, in any native integer type."""

    numbers: Integers
    begins: Integers
    ends: Integers
    weights: Floats
    total: int
    schedules: dict[Any, Any] = field(default_factory=dict)
    _bytes: Integers | None = field(default=None, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Steps, (self.numbers, self.begins, self.ends, self.weights, self.total, self.schedules)

    def __len__(self) -> int:
        return len(self.begins)

    def __getitem__(self, sequence: int) -> Integers:
        return self.numbers[self.begins[sequence] : self.ends[sequence]]

    def feed(self, rows: Floats, direction: int = 1) -> Feed:
        """Bytes serve every integer type, so that nothing is copied and nothing is compiled twice."""
        if self._bytes is None:
            self._bytes = self.numbers.view(np.uint8)
            self._bytes.setflags(write=False)
        return self._bytes, self.numbers.itemsize, direction, rows

    def weighted_sum(self, values: Floats) -> float:
        """A sequence of weight 0 adds nothing, even if it is impossible."""
        return weighted_sum(self.weights, values, False)

    def part(self, begins: Integers, ends: Integers, weights: Floats) -> "Steps":
        return Steps(self.numbers, begins, ends, weights, int((ends - begins).sum()))

    def only(self, chosen: Any) -> "Steps":
        return self.part(self.begins[chosen], self.ends[chosen], self.weights[chosen])

    def positions(self) -> Integers:
        """Where in `numbers` the sequences' steps lie, end to end."""
        lengths = self.ends - self.begins
        return np.asarray(np.arange(self.total) + np.repeat(self.ends - np.cumsum(lengths), lengths))


def _as_they_are(counts: Floats) -> Floats:
    return counts


@dataclass(slots=True)
class Evidence:
    """Rows hold nothing above 1. The true likelihoods are `rows * exp(shifts)`."""

    steps: Steps
    rows: Floats
    log_rows: Callable[[], Floats]  # Asked for only when needed. It keeps what is too small for `rows`.
    shifts: Floats | None = None
    statistics: Callable[[Floats], Any] = _as_they_are  # From counts by row, what an M-step needs. These add up.

    def only(self, chosen: Any) -> "Evidence":
        return replace(self, steps=self.steps.only(chosen))

    def whole(self) -> "Evidence":
        return self

    def stretch(self, begin: int, end: int) -> tuple["Evidence", Integers]:
        """Rows for the steps at these positions, and each one's row number."""
        return self, self.steps.numbers[begin:end].astype(np.int64)

    def shifted(self, log_likelihoods: Floats) -> Floats:
        """Log-likelihoods under the true rows, from those under `rows`."""
        if self.shifts is None:
            return log_likelihoods
        return log_likelihoods + sums_by_sequence(self.shifts, self.steps.numbers, self.steps.begins, self.steps.ends)

    def batches(self, pieces: Integers, direction: int, report: Floats) -> list[tuple["Evidence", Integers]]:
        return [(self, pieces)]

    def shifts_at(self, numbers: Integers) -> Floats:
        return np.zeros(len(numbers)) if self.shifts is None else self.shifts[numbers]


@dataclass(slots=True)
class LazyEvidence:
    """Where nearly every step has a row of its own, the rows are made a batch at a time, and are not kept."""

    steps: Steps
    states: int
    make: Callable[[Steps], Evidence]  # for the same steps end to end, with a row each

    def only(self, chosen: Any) -> "LazyEvidence":
        return replace(self, steps=self.steps.only(chosen))

    def whole(self) -> Evidence:
        return self.make(self.steps)

    def stretch(self, begin: int, end: int) -> tuple[Evidence, Integers]:
        return self.make(self.steps.part(np.array([begin]), np.array([end]), np.ones(1))), np.arange(end - begin)

    def shifted(self, log_likelihoods: Floats) -> Floats:
        """Each batch's shifts were added as it went by."""
        return log_likelihoods

    def batches(self, pieces: Integers, direction: int, report: Floats) -> Iterator[tuple[Evidence, Integers]]:
        """Rows for a few blocks of pieces at a time, with those pieces. Once each has run, its `report` is shifted."""
        while len(pieces):
            count = max(BATCH_CELLS // (max(self.states, TALL) * int(pieces[0, LENGTH]) * TALL), 1) * TALL
            batch, pieces = pieces[:count].copy(), pieces[count:]
            lengths, seams = batch[:, LENGTH], batch[:, EXIT]
            first = 0 if direction > 0 else lengths - 1  # where a piece begins, within its own steps
            begins = batch[:, BEGIN] - first
            evidence = self.make(self.steps.part(begins, begins + lengths, np.ones(len(batch))))
            steps = evidence.steps
            batch[:, BEGIN] = steps.begins + first
            yield evidence, batch
            if evidence.shifts is not None:  # The next piece scores the step at a seam.
                shifts = sums_by_sequence(evidence.shifts, steps.numbers, steps.begins, steps.ends - (seams > 0))
                report[LOG_LIKELIHOOD, np.where(seams, -seams, batch[:, SEQUENCE])] += shifts


AnyEvidence = Evidence | LazyEvidence


class RowCounter:
    """The statistics of counts that are added stretch by stretch, whether or not the stretches share their rows."""

    def __init__(self) -> None:
        self._total: Any = None
        self._open: tuple[Evidence, Floats] | None = None

    def counts_for(self, evidence: Evidence) -> Floats:
        """A table to add to, in the shape of the evidence's rows."""
        if self._open is None or self._open[0] is not evidence:
            self.total()
            self._open = evidence, zero_table(*evidence.rows.shape)
        return self._open[1]

    def add(self, statistics: Any) -> None:
        self._total = added(self._total, statistics)

    def total(self) -> Any:
        if self._open is not None:
            (evidence, counts), self._open = self._open, None
            self.add(evidence.statistics(counts))
        return self._total


def added(some: Any, more: Any) -> Any:
    """Statistics, of which either may be None for none."""
    return more if some is None else some if more is None else some + more


def evidence_from_logs(steps: Steps, make_logs: Callable[[], Floats], states: int) -> Evidence:
    """`make_logs` gives a new padded table. Most passes need no logs, so they are made again for those that do."""
    rows = make_logs()
    return Evidence(steps, rows, _LogsOnDemand(make_logs, states), scale_rows(rows, states, False))


@dataclass(slots=True)
class _LogsOnDemand:
    make: Callable[[], Floats]
    states: int
    logs: Floats | None = None

    def __call__(self) -> Floats:
        if self.logs is None:
            scale_rows(logs := self.make(), self.states, True)
            self.logs = logs
        return self.logs


def padded(values: Floats) -> Floats:
    table = zero_table(*values.shape)
    table[:, : values.shape[1]] = values
    return table


def log_table(table: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(table, out=empty_table(*table.shape))


def logs_of(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)

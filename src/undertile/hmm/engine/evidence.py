"""All that the kernels know of the observations: a table of likelihood rows, and a row number for each step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..kernels.arrays import Floats, Integers, empty_table, zero_table
from ..kernels.tables import sums_by_sequence


@dataclass(slots=True)
class Steps:
    """Sequence s has the row numbers `numbers[begins[s]:ends[s]]`, in any native integer type."""

    numbers: Integers
    begins: Integers
    ends: Integers
    weights: Floats
    total: int
    plans: dict[Any, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.begins)

    def __getitem__(self, sequence: int) -> Integers:
        return self.numbers[self.begins[sequence] : self.ends[sequence]]

    def as_bytes(self) -> tuple[Integers, int]:
        """One array type serves every integer type, so that nothing is copied and nothing is compiled twice."""
        view = self.numbers.view(np.uint8)
        view.setflags(write=False)
        return view, self.numbers.itemsize

    def weighted_sum(self, values: Floats) -> float:
        """A sequence of weight 0 adds nothing, even if it is impossible."""
        return float(np.multiply(values, self.weights, out=np.zeros(len(values)), where=self.weights > 0).sum())

    def part(self, begins: Integers, ends: Integers, weights: Floats) -> "Steps":
        return Steps(self.numbers, begins, ends, weights, int((ends - begins).sum()))

    def only(self, chosen: Any) -> "Steps":
        return self.part(self.begins[chosen], self.ends[chosen], self.weights[chosen])


@dataclass(slots=True)
class Evidence:
    """Rows hold nothing above 1. The true likelihoods are `rows * exp(shifts)`."""

    steps: Steps
    rows: Floats
    log_rows: Callable[[], Floats]  # Asked for only when needed. It keeps what is too small for `rows`.
    shifts: Floats | None = None

    def only(self, chosen: Any) -> "Evidence":
        return Evidence(self.steps.only(chosen), self.rows, self.log_rows, self.shifts)

    def shifted(self, log_likelihoods: Floats) -> Floats:
        """Log-likelihoods under the true rows, from those under `rows`."""
        if self.shifts is None:
            return log_likelihoods
        return log_likelihoods + sums_by_sequence(self.shifts, self.steps.numbers, self.steps.begins, self.steps.ends)


def evidence_from_logs(steps: Steps, logs: Floats) -> Evidence:
    count, states = logs.shape
    shifts = logs.max(axis=1, initial=-np.inf)
    shifts[shifts == -np.inf] = 0
    log_rows = empty_table(count, states)
    log_rows[:, states:] = -np.inf
    np.subtract(logs, shifts[:, None], out=log_rows[:, :states])
    with np.errstate(under="ignore"):
        rows = np.exp(log_rows, out=empty_table(count, states))
    return Evidence(steps, rows, log_rows.view, shifts)


def padded(values: Floats) -> Floats:
    table = zero_table(*values.shape)
    table[:, : values.shape[1]] = values
    return table


def log_table(table: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(table, out=empty_table(*table.shape))

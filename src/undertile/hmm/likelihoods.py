"""A caller's own likelihoods, in place of symbols."""

from functools import partial
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .engine.evidence import evidence_from_logs, padded
from .kernels.arrays import Floats
from .layout import layout_of


class Likelihoods:
    """`table[r, i]` is the likelihood, or the density, of observation r in state i.

    `steps` gives the row of each step; by default each row is a step. `lengths` divides the steps into sequences; by
    default they are one. `weights` gives how many times each sequence counts in `expected_counts`.
    """

    def __init__(self, table: Any, steps: Any = None, lengths: Any = None, weights: Any = None) -> None:
        with np.errstate(divide="ignore"):
            self._fill(np.log(checks.numbers("likelihoods", table, None, None)), steps, lengths, weights)

    @classmethod
    def from_logs(cls, table: Any, steps: Any = None, lengths: Any = None, weights: Any = None) -> "Likelihoods":
        """The same from natural logs, which may lie any distance apart."""
        logs = checks.floats("log-likelihoods", table, None, None)
        if logs.size and not logs.max() < np.inf:
            place = np.argwhere(~(logs < np.inf))[0].tolist()
            raise UndertileError(f"log-likelihoods{place} is {logs[*place]}, but must be a number or -inf")
        likelihoods = cls.__new__(cls)
        likelihoods._fill(logs, steps, lengths, weights)
        return likelihoods

    def _fill(self, logs: Floats, steps: Any, lengths: Any, weights: Any) -> None:
        numbers = np.arange(len(logs)) if steps is None else np.asarray(steps)
        if numbers.ndim != 1 or (len(numbers) and numbers.dtype.kind not in "iu"):
            raise UndertileError("steps must be one list of row numbers; divide it into sequences with lengths")
        for step in np.flatnonzero((numbers < 0) | (numbers >= len(logs))):
            raise UndertileError(f"step {step} names row {numbers[step]}, but the table has {len(logs)} rows")
        layout = layout_of([len(numbers)] if lengths is None else lengths, len(numbers))
        self.states = logs.shape[1]
        self.evidence = evidence_from_logs(
            layout.steps(numbers.astype(np.int32), weights), partial(padded, logs.copy()), self.states
        )

    def __repr__(self) -> str:
        steps = self.evidence.steps
        return f"<Likelihoods: {len(steps):,} sequences with {steps.total:,} steps, for {self.states} states>"

"""How a model's emission rows become the likelihood rows of a batch of sequences."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import UndertileError
from . import checks
from .alphabet import Alphabet, positions
from .checks import Name
from .engine.evidence import Evidence, Steps, evidence_from_logs
from .kernels.arrays import Floats, Integers, empty_table
from .sequences import Sequences

_FEW_ROWS = 1000


class Binding(NamedTuple):
    """Sequences matched to a model's symbols and states. It holds for every model that has the same ones."""

    steps: Steps
    states: int
    codes: Integers | None  # the emission rows behind each row number; None if they are the same
    log_allowed: Floats | None  # by row number and state: -inf where a label rules the state out

    def evidence(self, rows: Floats, log_rows: Callable[[], Floats]) -> Evidence:
        codes = self.codes
        if codes is None:
            return Evidence(self.steps, rows, log_rows)
        if codes.shape[1] == 1 and self.log_allowed is None:
            return Evidence(self.steps, _taken(rows, codes), lambda: _taken(log_rows(), codes))
        table = log_rows()[:, : self.states]
        logs = table[codes[:, 0]]
        for channel in codes.T[1:]:
            logs += table[channel]
        return evidence_from_logs(self.steps, logs if self.log_allowed is None else logs + self.log_allowed)


def bind(sequences: Sequences, alphabet: Alphabet, states: tuple[Name, ...]) -> Binding:
    if isinstance(sequences.values, range) and len(sequences.values) > max(alphabet.plain, _FEW_ROWS):
        sequences = sequences.compacted()  # They are ids, and most numbers below the highest would be idle rows.
    allowed = None if sequences.labels is None else _log_allowed(sequences, sequences.labels, states)
    return Binding(sequences.steps, len(states), alphabet.codes(sequences), allowed)


def _taken(table: Floats, codes: Integers) -> Floats:
    return table.take(codes[:, 0], axis=0, out=empty_table(len(codes), table.shape[1]), mode="clip")


def _log_allowed(sequences: Sequences, labels: list[object], states: tuple[Name, ...]) -> Floats:
    index = {**positions(states), None: len(states)}
    if unknown := [number for number, label in enumerate(labels) if label not in index]:
        number, place = sequences.first_place(unknown)
        raise UndertileError(f"{place}: unknown state {labels[number]!r}; the model has {checks.listed(states)}")
    labelled = np.array([index[label] for label in labels])[:, None]
    return np.where((labelled == np.arange(len(states))) | (labelled == len(states)), 0.0, -np.inf)

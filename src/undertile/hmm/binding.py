"""How a model's emissions become the likelihood rows of a batch of sequences, and its counts their statistics."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .alphabet import positions
from .channels import columns_of
from .checks import Name
from .emissions.categorical import Categorical, rows_of
from .emissions.emission import Emission
from .emissions.poisson import Poisson
from .engine.evidence import AnyEvidence, Evidence, LazyEvidence, Steps, evidence_from_logs
from .kernels.arrays import Floats, Integers
from .kernels.slabs import LINE
from .kernels.tables import gathered
from .parts import Statistics, read_only
from .sequences import Sequences

UNLABELLED = -1

_FEW_ROWS = 256
_FEW_CELLS = 1 << 15  # A table of likelihoods no larger is made whole.
_MOST_CELLS = 1 << 22  # So is one up to this size, if most of its rows serve several steps.

Emissions = dict[str, Emission]  # by the names of the model's parts


@dataclass(slots=True)
class Binding:
    """Sequences matched to a model's channels and states. It holds for every model that has the same ones."""

    steps: Steps
    columns: list[Any] | None  # Each channel's values, by row number. None if the numbers are a lone channel's codes.
    labels: Integers | None  # (rows, 1): the only state that each row allows, or UNLABELLED

    def evidence(self, emissions: Emissions, states: int) -> AnyEvidence:
        steps, columns, labels = self.steps, self.columns, self.labels
        if len(emissions) == 1 and labels is None:
            ((name, only),) = emissions.items()
            if isinstance(only, Categorical):  # Its table is the rows.
                if columns is None:
                    return Evidence(steps, only.table, lambda: only.logs, None, partial(_counted, name))
                rows, logs = rows_of(only.table, columns[0]), partial(only.log_table, columns[0])
                return Evidence(steps, rows, logs, None, partial(_statistics, emissions, columns))
        assert columns is not None
        cells = len(columns[0]) * max(states, LINE)
        if cells <= _FEW_CELLS or (cells <= _MOST_CELLS and 2 * len(columns[0]) <= steps.total):
            return self._evidence(emissions, states)
        return LazyEvidence(steps, states, lambda some: self.step_by_step(some)._evidence(emissions, states))

    def step_by_step(self, steps: Steps) -> "Binding":
        """Some of the steps, end to end, each with a row of its own."""
        assert self.columns is not None

        def rows(table: Any) -> Any:
            out = np.empty((steps.total, table.shape[1]), table.dtype)
            gathered(table, steps.numbers, steps.begins, steps.ends, out)
            return out if table.flags.writeable else read_only(out)

        lengths, numbers = steps.ends - steps.begins, _counting(steps.total)
        ends = np.cumsum(lengths)
        own = Steps(numbers, ends - lengths, ends, steps.weights, steps.total)
        return Binding(own, list(map(rows, self.columns)), None if self.labels is None else rows(self.labels))

    def labelled(self, path: Integers) -> "Binding":
        """With every step held to its state in `path`."""
        columns = self.columns or [np.arange(int(self.steps.numbers.max()) + 1)[:, None]]
        own = replace(self, columns=columns).step_by_step(self.steps)
        return replace(own, labels=path[self.steps.positions(), None].astype(np.int64))

    def _evidence(self, emissions: Emissions, states: int) -> Evidence:
        assert self.columns is not None
        evidence = evidence_from_logs(self.steps, partial(self._logs, emissions), states)
        evidence.statistics = partial(_statistics, emissions, self.columns)
        return evidence

    def _logs(self, emissions: Emissions) -> Floats:
        assert self.columns is not None
        logs, *others = [
            emission.log_table(own) for emission, own in zip(emissions.values(), self.columns, strict=True)
        ]
        for table in others:
            logs += table
        if self.labels is not None:
            rows = np.flatnonzero(self.labels != UNLABELLED)
            allowed = logs[rows, self.labels[rows, 0]]
            logs[rows] = -np.inf
            logs[rows, self.labels[rows, 0]] = allowed
        return logs


def bind(sequences: Sequences, emissions: Emissions, states: tuple[Name, ...]) -> Binding:
    values, channels = sequences.values, [*emissions.values()]
    only = channels[0] if len(channels) == 1 else None
    if isinstance(values, range):
        if isinstance(only, Categorical) and len(values) <= only.alphabet.plain:
            return Binding(sequences.steps, None, None)
        if isinstance(only, Poisson) and only.width == 1 and len(values) <= _FEW_ROWS:  # Any count may have a row.
            return Binding(sequences.steps, [read_only(np.arange(float(len(values)))[:, None])], None)
        sequences = sequences.compacted
    elif isinstance(values, np.ndarray) and all(isinstance(channel, Categorical) for channel in channels):
        sequences = sequences.compacted
    elif isinstance(values, np.ndarray) and values.dtype.kind in "iu" and sequences.labels is None:
        sequences = sequences.without_repeats
    columns = columns_of(sequences.values, channels, sequences.first_place)
    return Binding(sequences.steps, columns, None if sequences.labels is None else _label_states(sequences, states))


def _counted(name: str, counts: Floats) -> Statistics:
    return Statistics({name: {"counts": counts}})


def _statistics(emissions: Emissions, columns: list[Any], counts: Floats) -> Statistics:
    channels = zip(emissions.items(), columns, strict=True)
    return Statistics({name: emission.table_statistics(values, counts) for (name, emission), values in channels})


def _counting(count: int) -> Integers:
    return _BATCH_NUMBERS[:count] if count <= len(_BATCH_NUMBERS) else np.arange(count, dtype=np.uint32)


_BATCH_NUMBERS = np.arange(1 << 17, dtype=np.uint32)


def _label_states(sequences: Sequences, states: tuple[Name, ...]) -> Integers:
    assert sequences.labels is not None
    (numbers, names), index = sequences.labels, {**positions(states), None: UNLABELLED}
    found = np.array([index.get(name, len(states)) for name in names], np.int64)[numbers]
    if len(unknown := np.flatnonzero(found == len(states))):
        row, place = sequences.first_place(unknown)
        raise UndertileError(
            f"{place}: unknown state {names[numbers[row]]!r}; the model has {checks.listed(states)}. None is no label"
        )
    return found[:, None]

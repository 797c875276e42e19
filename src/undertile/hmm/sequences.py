"""Observations, checked and encoded once."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import UndertileError
from .encoding import Encoded, distinct, encode, is_missing, zipped
from .kernels.arrays import Integers
from .layout import layout_of

_CHUNK = 1 << 20

COLUMN = (
    "this is read as {:,} sequences of one step each, which tell nothing of transitions. If X is one sequence, as "
    "hmmlearn's column is, write [X] or Sequences(X, lengths=lengths); if you mean one-step sequences, Sequences(X)"
)


class Sequences:
    """Sequences of symbols or measurements, ready for any model. Prepare them once if you use them often.

    `sequences` is a list of lists, tuples, strings, arrays or series, or an array with a row for each. With `lengths`,
    it is instead all the steps end to end. `weights` gives how many times each counts in a fit. `labels` gives, for
    each sequence, None or the state at each step, with None where that is not known.

    One array of integers or of float64 is used where it lies, without a copy.
    """

    def __init__(self, sequences: Any, *, lengths: Any = None, weights: Any = None, labels: Any = None) -> None:
        if lengths is not None:
            sequences, labels = [sequences], None if labels is None else [labels]
        encoded, layout = encode(sequences)
        numbers = self._take(encoded, None if labels is None else _encode_labels(labels, layout.lengths))
        if lengths is not None:
            layout = layout_of(lengths, len(numbers))
        self.steps = layout.steps(numbers, weights)

    @classmethod
    def of(cls, sequences: Any, *, weights: Any = None, labels: Any = None) -> "Sequences":
        if not isinstance(sequences, Sequences):
            return cls(sequences, weights=weights, labels=labels)
        if weights is not None or labels is not None:
            raise UndertileError(
                "these sequences are already prepared: give the weights and labels to Sequences itself"
            )
        return sequences

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return f"<Sequences: {len(self):,} with {self.steps.total:,} steps>"

    def present(self) -> Iterable[int]:
        """The row numbers that occur."""
        if not isinstance(self.values, range):
            return range(len(self.values))
        seen = np.zeros(len(self.values), bool)
        for begin in range(0, len(self.steps.numbers), _CHUNK):
            seen[self.steps.numbers[begin : begin + _CHUNK]] = True
        return list(np.flatnonzero(seen).tolist())

    @cached_property
    def compacted(self) -> "Sequences":
        """The same with a row number for each value that occurs, and for no other."""
        other = copy(self)
        numbers: Integers
        if isinstance(self.values, range):
            other.values, numbers = list(self.present()), self.steps.numbers
            if len(other.values) < len(self.values):
                lookup = np.zeros(len(self.values), numbers.dtype if numbers.itemsize < 4 else np.int32)
                lookup[other.values] = np.arange(len(other.values))
                numbers = lookup[numbers]
        elif isinstance(self.values, np.ndarray):
            numbers = other._take(distinct(Encoded(self.steps.numbers, self.values)), self.labels)
        else:
            return self
        other.steps = replace(self.steps, numbers=numbers)
        return other

    @cached_property
    def without_repeats(self) -> "Sequences":
        """For a table of small counts: the same with each row once, which makes a pass as cheap as one over symbols."""
        table, other = self.values, copy(self)
        base = int(table.max(initial=1)) + 1
        if table.min(initial=0) < 0 or base ** table.shape[1] > 8 * len(table):
            return self
        shape = (base,) * table.shape[1]
        keys = np.ravel_multi_index(tuple(table.T.astype(np.intp, copy=False)), shape)
        seen = np.bincount(keys) > 0
        other.values = np.column_stack(np.unravel_index(np.flatnonzero(seen), shape))
        other.steps = replace(self.steps, numbers=(np.cumsum(seen, dtype=np.uint32) - 1)[keys])
        return other

    @property
    def label_names(self) -> list[Any]:
        """Those that occur."""
        labels = [] if self.labels is None else [self.labels.values[n] for n in np.unique(self.labels.numbers)]
        return [label for label in labels if label is not None]

    def first_place(self, numbers: Any) -> tuple[int, str]:
        """Which of these row numbers comes first, and where, in words."""
        position = int(np.isin(self.steps.numbers, numbers).argmax())
        sequence = int(np.searchsorted(self.steps.ends, position, side="right"))
        return int(self.steps.numbers[position]), f"sequence {sequence}, step {position - self.steps.begins[sequence]}"

    def _take(self, encoded: Encoded, labels: Encoded | None) -> Integers:
        """Keep what each row number stands for, and each row's label. `labels` has each step's. Return the numbers."""
        self.values, self.labels = encoded.values, labels
        if labels is not None and not isinstance(encoded.values, np.ndarray):
            encoded = zipped([encoded, Encoded(labels.numbers, range(len(labels.values)))])
            self.values = [value for value, _ in encoded.values]
            self.labels = Encoded(np.array([label for _, label in encoded.values], np.int32), labels.values)
        return encoded.numbers


def is_column(sequences: Any) -> bool:
    """Whether an array that was given as several sequences looks like one sequence, stood on end."""
    return isinstance(sequences, np.ndarray) and sequences.shape[1:] == (1,) and len(sequences) > 1


def _encode_labels(labels: Any, lengths: Integers) -> Encoded:
    if not hasattr(labels, "__len__") or len(labels) != len(lengths):
        raise UndertileError(f"labels must have an entry, or None, for each of the {len(lengths)} sequences")
    encoded, layout = encode([[None] * size if row is None else row for row, size in zip(labels, lengths, strict=True)])
    for wrong in np.flatnonzero(layout.lengths != lengths):
        raise UndertileError(f"sequence {wrong} has {lengths[wrong]} steps, but {layout.lengths[wrong]} labels")
    encoded = distinct(encoded)
    return Encoded(encoded.numbers, [None if is_missing(value) else value for value in encoded.values])

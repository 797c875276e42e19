"""Observations, checked and encoded once."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import UndertileError
from .encoding import Encoded, encode, is_missing, zipped
from .kernels.arrays import Integers
from .layout import layout_of

_CHUNK = 1 << 20


class Sequences:
    """Sequences of symbols, ready for any model. Prepare them once if you use them often.

    `sequences` is a list of lists, tuples, strings, arrays or series, or an array with a row for each. With `lengths`,
    it is instead all the steps end to end. `weights` gives how many times each counts in a fit. `labels` gives, for
    each sequence, None or the state at each step, with None where that is not known.

    An integer array is used where it lies, without a copy.
    """

    def __init__(self, sequences: Any, *, lengths: Any = None, weights: Any = None, labels: Any = None) -> None:
        if lengths is not None:
            sequences, labels = [sequences], None if labels is None else [labels]
        encoded, layout = encode(sequences)
        self.values = encoded.values  # what each row number stands for
        self.labels: list[Any] | None = None  # and the state that it is labelled with
        if labels is not None:
            encoded = zipped([encoded, _encode_labels(labels, layout.lengths)])
            self.values, self.labels = ([pair[side] for pair in encoded.values] for side in (0, 1))
        if lengths is not None:
            layout = layout_of(lengths, len(encoded.numbers))
        self.steps = layout.steps(encoded.numbers, weights)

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

    def compacted(self) -> "Sequences":
        """The same without the row numbers that do not occur."""
        present, other = list(self.present()), copy(self)
        lookup = np.zeros(len(self.values), np.int32)
        lookup[present] = np.arange(len(present))
        other.values = [self.values[number] for number in present]
        other.steps = replace(self.steps, numbers=lookup[self.steps.numbers])
        return other

    def first_place(self, numbers: list[int]) -> tuple[int, str]:
        """Which of these row numbers comes first, and where, in words."""
        position = int(np.isin(self.steps.numbers, numbers).argmax())
        sequence = int(np.searchsorted(self.steps.ends, position, side="right"))
        return int(self.steps.numbers[position]), f"sequence {sequence}, step {position - self.steps.begins[sequence]}"


def _encode_labels(labels: Any, lengths: Integers) -> Encoded:
    if not hasattr(labels, "__len__") or len(labels) != len(lengths):
        raise UndertileError(f"labels must have an entry, or None, for each of the {len(lengths)} sequences")
    encoded, layout = encode([[None] * size if row is None else row for row, size in zip(labels, lengths, strict=True)])
    for wrong in np.flatnonzero(layout.lengths != lengths):
        raise UndertileError(f"sequence {wrong} has {lengths[wrong]} steps, but {layout.lengths[wrong]} labels")
    return Encoded(encoded.numbers, [None if is_missing(value) else value for value in encoded.values])

"""A caller's sequences as data to learn from, unless they were surely meant to be read another way."""

import re
import warnings
from itertools import islice
from typing import Any

import numpy as np

from ...errors import UndertileError
from ..sequences import COLUMN, Sequences, is_column

_MANY = 10  # Fewer sequences or words than this show no pattern.


def training_data(sequences: Any, weights: Any, labels: Any) -> tuple[Sequences, list[str]]:
    """With any doubts about how they were read. Prepared `Sequences` are taken at their word."""
    prepared = Sequences.of(sequences, weights=weights, labels=labels)
    steps = prepared.steps
    if not steps.total or (
        not (steps.weights[0] and steps.ends[0]) and not steps.weights[steps.ends > steps.begins].any()
    ):
        raise UndertileError("there is nothing to learn from: no sequence has both steps and weight")
    doubts = _words_as_letters(sequences) if prepared is not sequences and isinstance(prepared.values, list) else []
    for doubt in doubts:  # The model would be of no use, so a caller who never reads the fit's warnings must hear too.
        warnings.warn(doubt, stacklevel=3)
    if steps.total <= len(steps) > 1 and (steps.ends - steps.begins).max() == 1:
        if prepared is not sequences and (is_column(sequences) or len(steps) >= _MANY):
            raise UndertileError(COLUMN.format(len(steps)))
        doubts.append("Every sequence has one step, so the transitions were not learned.")
    return prepared, doubts


def check_rows_are_sequences(sequences: Any) -> None:
    """Nothing says whether a tall table of measurements is one sequence in several dimensions or many short ones."""
    if (
        isinstance(sequences, np.ndarray)
        and sequences.ndim == 2
        and sequences.shape[1] < min(len(sequences), 2 * _MANY)
    ):
        count, length = sequences.shape
        raise UndertileError(
            f"an array of shape {sequences.shape} could be {count:,} sequences of {length} steps, or one with {length} "
            "numbers a step: write Sequences(X) for the first, and [X] or Sequences(X, lengths=lengths) for the second"
        )


def _words_as_letters(sequences: Any) -> list[str]:
    """Strings that are a few words over and over are more likely the steps of a sequence than letters of one."""
    if (
        getattr(sequences, "ndim", 1) > 1
        or not hasattr(sequences, "__len__")
        or not isinstance(next(iter(sequences)), str)
    ):
        return []
    texts = [text[:10_000] for text in islice(sequences, 300) if isinstance(text, str)]
    words = re.findall(r"[^\s,;]+", " ".join(texts))[:300]
    if len(words) < _MANY or 3 * len(set(words)) > len(words) or not 1 < max(map(len, words)) < 40:
        return []
    return [
        f"Each string, such as {texts[0][:40]!r}, was read as a sequence of letters. If the words are the symbols, "
        "write [words] for one sequence, and split text into its words. If the letters are, write Sequences(strings)."
    ]

"""From a caller's steps to each channel's values: codes for symbols, and numbers for all else."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import UndertileError
from .alphabet import UNKNOWN
from .emissions.categorical import Categorical
from .emissions.emission import Emission
from .encoding import Encoded, distinct, is_missing
from .kernels.arrays import Floats
from .parts import read_only

Blame = Callable[[Any], tuple[int, str]]  # Given the rows at fault: the one to speak of, and its place in words.

_SEVERAL = tuple, list, np.ndarray


def columns_of(rows: Any, emissions: Sequence[Emission], blame: Blame) -> list[Any]:
    """For each channel, an array with a row for each of `rows`, which are steps or a table of numbers."""
    if len(emissions) == 1 and isinstance(only := emissions[0], Categorical) and isinstance(rows, list):
        with suppress(KeyError, TypeError):  # Usually every step is one of its symbols.
            return [np.array([only.alphabet.index[row] for row in rows], np.int64)[:, None]]
    entries = by_channel(rows, [emission.width for emission in emissions], blame)
    return [
        _column(own, emission, f" in channel {channel}" * (len(emissions) > 1), blame)
        for channel, (own, emission) in enumerate(zip(entries, emissions, strict=True))
    ]


def by_channel(rows: Any, widths: list[int], blame: Blame) -> list[Any]:
    if isinstance(rows, np.ndarray) and rows.shape[1] == sum(widths):
        return [rows] if len(widths) == 1 else np.split(rows, np.cumsum(widths)[:-1], axis=1)
    if isinstance(rows, np.ndarray):
        rows = rows[:1].tolist() if rows.shape[1] != 1 else rows[:1, 0].tolist()  # They are all as wrong as the first.
    elif widths == [1] and tuple not in set(map(type, rows)):
        return [rows]
    steps = [entries_of(row, widths) for row in rows]
    if wrong := [row for row, entries in enumerate(steps) if entries is None]:
        row, place = blame(wrong)
        size = len(rows[row]) if isinstance(rows[row], _SEVERAL) else 1
        wanted = len(widths) if sum(widths) == len(widths) else f"{len(widths)}, with {sum(widths)} values in all"
        hint = ". For one sequence where several are expected, write [sequence]" * (size == 1)
        raise UndertileError(f"{place}: {rows[row]!r:.80} has {size} channel(s), but the model has {wanted}{hint}")
    return list(zip(*steps, strict=True)) or [()] * len(widths)


def entries_of(step: Any, widths: list[int]) -> Any:
    """An entry for each channel; None if the step has the wrong size. A wide channel's values may stand bare in it."""
    if not isinstance(step, _SEVERAL):
        return [None] * len(widths) if is_missing(step) else [step] if widths == [1] else None
    if len(step) == len(widths):
        return step
    if len(step) == sum(widths):
        rest = iter(step)
        return [next(rest) if width == 1 else [next(rest) for _ in range(width)] for width in widths]
    return None


def _column(entries: Any, emission: Emission, where: str, blame: Blame) -> Any:
    if isinstance(emission, Categorical):
        alphabet = emission.alphabet
        numbers: Any = slice(None)
        if isinstance(entries, np.ndarray):
            numbers, entries = distinct(Encoded(np.empty(0, np.int32), entries))
        codes = alphabet.codes(entries)[numbers]
        if codes.min(initial=0) == UNKNOWN:
            row, place = blame(np.flatnonzero(codes == UNKNOWN))
            raise UndertileError(
                f"{place}: {alphabet.complaint(entries[np.arange(len(entries))[numbers][row]], where)}"
            )
        return codes[:, None]
    values = _numbers(entries, emission.width)
    if (refused := emission.refused(values)).any():
        row, place = blame(np.flatnonzero(refused.any(axis=1)))
        shown = values[row][refused[row]][0].item() if isinstance(entries, np.ndarray) else entries[row]
        several = f"{emission.width} values, each " * (emission.width > 1 and not isinstance(entries, np.ndarray))
        raise UndertileError(f"{place}: {shown!r:.80}{where} is not {several}{emission.accepts}")
    return read_only(values)


def _numbers(entries: Any, width: int) -> Floats:
    """NaN stands for what is missing, and inf for what is no number."""
    with suppress(TypeError, ValueError):
        if (array := np.asarray(entries)).dtype.kind in "biuf":
            return np.ascontiguousarray(array, np.float64).reshape(len(entries), width)
    values = np.full((len(entries), width), np.inf)
    for row, entry in zip(values, entries, strict=True):
        numbers = entry if isinstance(entry, _SEVERAL) else [entry] * (width if is_missing(entry) else 1)
        with suppress(TypeError, ValueError, OverflowError):
            if len(numbers) == width and not any(isinstance(number, str) for number in numbers):
                row[:] = [np.nan if is_missing(number) else number for number in numbers]
    return values

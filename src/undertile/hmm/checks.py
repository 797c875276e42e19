"""Checking what callers hand in, with messages that say what to mend."""

import operator
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import UndertileError
from .kernels.arrays import Floats

Name = str | int

MOST_STATES = 4096
MOST_SPARSE_STATES = 10_000_000
MOST_PARAMETERS = 1 << 27
_ROUNDING = 1e-6  # Tables that were kept in float32 pass.


def numbers(name: str, values: Any, *shape: int | None) -> Floats:
    """An array of finite numbers, none negative, of the given shape; None stands for any size."""
    array = floats(name, values, *shape)
    bad = ~((array >= 0) & (array < np.inf))
    if bad.any():
        place = np.argwhere(bad)[0].tolist()
        raise UndertileError(f"{name}{place or ''} is {array[*place]}, but must be a finite number, 0 or more")
    return array


def floats(name: str, values: Any, *shape: int | None) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise UndertileError(f"{name} must hold only numbers, in rows of equal length") from None
    if array.ndim != len(shape) or any(want not in (None, size) for want, size in zip(shape, array.shape, strict=True)):
        wanted = "(" + ", ".join("any" if size is None else str(size) for size in shape) + ")"
        hint = ": it looks transposed" if array.ndim == len(shape) == 2 and array.shape[::-1][0] == shape[0] else ""
        raise UndertileError(f"{name} has shape {array.shape}, but needs {wanted if shape else 'one number'}{hint}")
    return array


def distributions(name: str, table: Floats, rest: Floats | None = None) -> None:
    """Each row, with its entry of `rest`, sums to 1."""
    extra = 0 if rest is None else rest
    sums = np.atleast_1d(table.sum(axis=-1) + extra)
    wrong = np.flatnonzero(np.abs(sums - 1) > _ROUNDING)
    if not len(wrong):
        return
    if table.ndim == 1:
        raise UndertileError(f"{name} sums to {sums[0]:.7g}, not 1")
    message = f"{name} row {wrong[0]}{'' if rest is None else ' with its end'} sums to {sums[wrong[0]]:.7g}, not 1"
    if np.allclose(table.sum(axis=0) + extra, 1, rtol=0, atol=_ROUNDING):
        message += "; its columns do, so it looks transposed: a row is a from-state"
    raise UndertileError(message)


def names(kind: str, given: Iterable[Name] | None, count: int | None = None) -> tuple[Name, ...]:
    """Distinct strings or integers; 0 to count - 1 if none are given."""
    if given is None:
        return tuple(range(count or 0))
    if isinstance(given, set | frozenset):
        raise UndertileError(f"{kind} must have an order, which a set lacks")
    try:
        result = tuple(str(name) if isinstance(name, str) else operator.index(name) for name in given)
    except TypeError:
        raise UndertileError(f"{kind} must be a list of strings or whole numbers") from None
    if count is not None and len(result) != count:
        raise UndertileError(f"{kind} has {len(result)} names, but the tables have {count}")
    if len(set(result)) < len(result):
        raise UndertileError(f"{kind} has {Counter(result).most_common(1)[0][0]!r} more than once")
    return result


def whole(name: str, value: Any, least: int = 0, most: float = np.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= value <= most:
        limits = f"{least} or more" if most == np.inf else f"from {least} to {most:,}"
        raise UndertileError(f"{name} must be a whole number, {limits}, not {value!r}")
    return int(value)


def number(name: str, value: Any) -> float:
    if not isinstance(value, int | float | np.number) or not 0 <= value < np.inf:
        raise UndertileError(f"{name} must be a finite number, 0 or more, not {value!r}")
    return float(value)


def states(count: Any, is_sparse: bool = False) -> int:
    if not is_sparse and isinstance(count, int) and count > MOST_STATES:
        raise UndertileError(
            f"{count:,} states are past the limit of {MOST_STATES:,}, unless the transitions are sparse"
        )
    return whole("the number of states", count, 1, MOST_SPARSE_STATES)


def entries(states: int, symbols: int) -> None:
    if states * symbols > MOST_PARAMETERS:
        raise UndertileError(
            f"{states:,} states by {symbols:,} symbols is past the limit of {MOST_PARAMETERS:,} entries"
        )


def listed(items: Iterable[object], most: int = 8) -> str:
    shown = [repr(item) for _, item in zip(range(most + 1), items, strict=False)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")

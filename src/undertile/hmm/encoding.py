"""Turning lists, strings, arrays and series into row numbers, at C speed."""

from collections import defaultdict
from collections.abc import Mapping, Set
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from ..errors import UndertileError
from .kernels.arrays import Integers
from .layout import Layout, even_layout

_LARGEST_PLAIN = 1 << 20  # Larger integers are ids rather than positions in a table.
# Seen as unsigned, a negative number is a large one, so one maximum checks both ends.
_INTEGERS = {
    np.dtype(f"{kind}{size}"): (np.dtype(f"u{size}"), min(_LARGEST_PLAIN, int(np.iinfo(f"{kind}{size}").max) + 1))
    for kind in "iu"
    for size in (1, 2, 4, 8)
}


class Encoded(NamedTuple):
    """`values` is what each number stands for. It is a range if the caller's integers stand for themselves. For floats
    and for arrays of several columns it is the caller's array, with a row for each step: `distinct` finds the repeats.
    """

    numbers: Integers
    values: Any


def encode(sequences: Any) -> tuple[Encoded, Layout]:
    """All steps end to end, and where each sequence lies."""
    if type(sequences) is list and len(sequences) == 1 and type(sequences[0]) is np.ndarray and sequences[0].ndim:
        return _from_array(sequences[0]), even_layout(1, len(sequences[0]))
    if isinstance(sequences, np.ndarray) and sequences.ndim > 1:
        count, length = sequences.shape[:2]
        flat = sequences.reshape(count * length, *sequences.shape[2:])
        return _from_array(flat), even_layout(count, length)
    if hasattr(sequences, "columns"):
        raise UndertileError(
            "a data frame is not a list of sequences: pass one series, or one frame, for each sequence"
        )
    try:
        if isinstance(sequences, str | bytes | Mapping):
            raise TypeError
        items = list(sequences)
        offsets = np.fromiter(accumulate(map(len, items), initial=0), np.int64, len(items) + 1)
    except TypeError:
        raise UndertileError(
            "expected a list of sequences, each a list, string or array; write [sequence] for one"
        ) from None
    return _from_items(items), even_layout(1, len(items[0])) if len(items) == 1 else Layout(offsets)


def _from_items(items: list[Any]) -> Encoded:
    kinds = set(map(type, items))
    if kinds == {np.ndarray}:
        return _from_arrays(items)
    if kinds == {str}:
        points = np.frombuffer("".join(items).encode("utf-32-le", "surrogatepass"), "<u4")
        present = np.flatnonzero(np.bincount(points))
        lookup = np.zeros(present.max(initial=0) + 1, np.int32)
        lookup[present] = np.arange(len(present))
        return Encoded(lookup[points], [chr(point) for point in present])
    if kinds <= {list, tuple}:
        return _from_objects(items)
    if any(issubclass(kind, Set | Mapping) for kind in kinds):
        raise UndertileError("a sequence must have an order: a list, tuple, string, array or series, not a set or dict")
    if all(hasattr(kind, "__array__") for kind in kinds):
        return _from_arrays([np.asanyarray(item) for item in items])
    return _from_objects([item.tolist() if isinstance(item, np.ndarray) else item for item in items])


def _from_arrays(arrays: list[np.ndarray]) -> Encoded:
    if len(arrays) == 1:
        return _from_array(arrays[0])
    if len({array.dtype for array in arrays}) == 1 and set(map(type, arrays)) == {np.ndarray}:  # Joining drops masks.
        try:
            return _from_array(np.concatenate(arrays))
        except ValueError:  # Their channels differ, which the model will report by place.
            pass
    return _from_objects([array.tolist() for array in arrays])


def _from_array(array: np.ndarray) -> Encoded:
    if array.ndim == 1 and type(array) is np.ndarray and array.dtype in _INTEGERS:
        unsigned, limit = _INTEGERS[array.dtype]
        numbers = np.ascontiguousarray(array).view(unsigned)
        highest = numbers.item(numbers.argmax()) if 0 < len(numbers) < 1000 else int(numbers.max(initial=0))
        if highest < limit:
            return Encoded(numbers, range(highest + 1 if len(numbers) else 0))
    if array.ndim > 2:
        raise UndertileError("a step is one value, or a row of them, but here it is a table")
    if array.dtype.kind not in "iubf" or (type(array) is not np.ndarray and np.ma.isMaskedArray(array)):
        return _from_objects([array.tolist()])
    if array.ndim == 2 and array.shape[1] == 1:
        return _from_array(array[:, 0])
    if array.ndim == 2 or array.dtype.kind == "f":
        return Encoded(np.arange(len(array), dtype=np.uint32), array if array.ndim == 2 else array[:, None])
    return _by_sorting(array)


def _by_sorting(array: np.ndarray) -> Encoded:
    values, inverse = np.unique(array, return_inverse=True)
    return Encoded(inverse.astype(np.int32), values.tolist())


def distinct(encoded: Encoded) -> Encoded:
    """With a number for each value that occurs, and not for each step."""
    if not isinstance(table := encoded.values, np.ndarray):
        return encoded
    columns = [_by_sorting(column) if column.dtype.kind == "f" else _from_array(column) for column in table.T]
    return columns[0] if len(columns) == 1 else zipped(columns) if columns else Encoded(0 * encoded.numbers, [()])


def _from_objects(items: list[Any]) -> Encoded:
    try:
        return _from_array(np.frombuffer(b"".join(map(bytes, map(iter, items))), np.uint8))
    except (TypeError, ValueError):  # They are not all small integers.
        pass
    if isinstance(first := next(chain.from_iterable(items), None), float) and first % 1 > 0:  # Measurements, then.
        with suppress(ValueError):
            if (array := np.array(list(chain.from_iterable(items)))).dtype.kind == "f":
                return _from_array(array)
    index: defaultdict[Any, int] = defaultdict()
    index.default_factory = index.__len__
    for steps in (chain.from_iterable(items), map(_hashable, chain.from_iterable(items))):
        try:
            return Encoded(np.fromiter(map(index.__getitem__, steps), np.int32), list(index))
        except TypeError:
            index.clear()
    raise UndertileError("a step must be a string, a number, None, or one of those for each channel")


def _hashable(step: Any) -> Any:
    if isinstance(step, np.ndarray):
        step = step.tolist()
    return tuple(map(_hashable, step)) if isinstance(step, list | tuple) else step


def zipped(columns: list[Encoded]) -> Encoded:
    """Parallel encodings as one, whose values are the tuples that occur."""
    numbers = np.zeros(len(columns[0].numbers), np.int64)
    values: list[tuple[Any, ...]] = [()]
    for column in columns:
        size = len(column.values)
        pairs = numbers * size + column.numbers.astype(np.int64)
        if len(values) * size <= 4 * len(pairs):  # Counting beats sorting.
            seen = np.bincount(pairs) > 0
            present, numbers = np.flatnonzero(seen), (np.cumsum(seen) - 1)[pairs]
        else:
            present, numbers = np.unique(pairs, return_inverse=True)
        values = [(*values[pair // size], column.values[pair % size]) for pair in present.tolist()]
    return Encoded(numbers.astype(np.int32), values)


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA, which is neither equal nor unequal to itself."""
    return value is None or str(value == value) != "True"

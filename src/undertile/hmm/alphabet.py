"""A model's symbols, and which row of its table each one is."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .checks import Name
from .encoding import is_missing
from .kernels.arrays import Integers
from .sequences import Sequences


def positions(names: tuple[Name, ...]) -> dict[Any, int]:
    """Where each name stands. A position may be given for its name, unless names look like numbers."""
    index: dict[Any, int] = {name: position for position, name in enumerate(names)}
    if not any(isinstance(name, int) or name.strip().lstrip("+-").replace(".", "").isdigit() for name in names):
        index.update(enumerate(range(len(names))))
    return index


class Alphabet:
    """The symbols of each channel. Their rows follow each other, and one more row stands for a missing symbol."""

    def __init__(self, channels: Iterable[tuple[Name, ...]]) -> None:
        self.channels = tuple(channels)
        self.bounds = list(accumulate(map(len, self.channels), initial=0))
        self.missing = self.bounds[-1]
        self.indexes = [positions(names) for names in self.channels]

    @cached_property
    def plain(self) -> int:
        """Integers below this are their own rows."""
        index = self.indexes[0]
        return (
            self.missing if all(index.get(row) == row for row in range(self.missing)) and len(self.channels) == 1 else 0
        )

    def rows_of(self, value: Any) -> list[int]:
        """The row of each channel's symbol in one observation."""
        width = len(self.channels)
        if not isinstance(value, tuple | list | np.ndarray):
            value = (None,) * width if is_missing(value) else (value,)
        if len(value) != width:
            raise UndertileError(f"{value!r} has {len(value)} channel(s), but the model has {width}")
        return [self._row(channel, symbol) for channel, symbol in enumerate(value)]

    def _row(self, channel: int, symbol: Any) -> int:
        with suppress(KeyError, TypeError):
            return self.bounds[channel] + self.indexes[channel][symbol]
        if is_missing(symbol):
            return self.missing
        where = f" in channel {channel}" if len(self.channels) > 1 else ""
        raise UndertileError(
            f"unknown symbol {symbol!r}{where}; the model knows {checks.listed(self.channels[channel])}"
        )

    def codes(self, sequences: Sequences) -> Integers | None:
        """The rows behind each of the sequences' row numbers; None if they are the same."""
        values = sequences.values
        if isinstance(values, range) and len(values) <= self.plain:
            return None
        if len(self.channels) == 1:
            with suppress(KeyError):  # Usually every value is one of the names.
                return np.array([self.indexes[0][value] for value in values], np.int64)[:, None]
        codes = np.full((len(values), len(self.channels)), self.missing)
        present, errors = list(sequences.present()), {}
        rows = []
        for number in present:
            try:
                rows.append(self.rows_of(values[number]))
            except UndertileError as error:
                errors[number] = error
        if errors:
            number, place = sequences.first_place(list(errors))
            raise UndertileError(f"{place}: {errors[number]}")
        if present:
            codes[present] = rows
        return codes


def alphabet_of(sequences: Sequences) -> Alphabet:
    """The symbols that occur, sorted. Integers stand for 0 up to the highest, unless they look like ids."""
    if isinstance(sequences.values, range):
        return Alphabet([sorted_names(sequences.present())])
    steps = [value if isinstance(value, tuple) else (value,) for value in sequences.values if not is_missing(value)]
    return Alphabet(
        sorted_names(step[c] for step in steps if c < len(step)) for c in range(len(steps[0]) if steps else 1)
    )


def sorted_names(values: Iterable[Any]) -> tuple[Name, ...]:
    """Leaves out what cannot be a name, so that it is reported, with its place, as unknown."""
    distinct = {value for value in values if not is_missing(value)}
    words = sorted(str(value) for value in distinct if isinstance(value, str))
    numbers = sorted(
        int(v) for v in distinct if isinstance(v, int | float | np.integer | np.floating) and v >= 0 and v % 1 == 0
    )
    if numbers and not words and numbers[-1] < max(10_000, 100 * len(numbers)):
        return tuple(range(numbers[-1] + 1))
    return (*numbers, *words)

"""A channel's symbols, and where each stands among them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from . import checks
from .checks import Name
from .encoding import is_missing
from .kernels.arrays import Integers

UNKNOWN = -1


def positions(names: tuple[Name, ...]) -> dict[Any, int]:
    """Where each name stands. A position may be given for its name, unless names look like numbers."""
    index: dict[Any, int] = {name: position for position, name in enumerate(names)}
    if not any(isinstance(name, int) or name.strip().lstrip("+-").replace(".", "").isdigit() for name in names):
        index.update(enumerate(range(len(names))))
    return index


class Alphabet:
    """A symbol's code is its position. One more code stands for a missing symbol."""

    def __init__(self, names: tuple[Name, ...]) -> None:
        self.names, self.missing, self.index = names, len(names), positions(names)

    @cached_property
    def plain(self) -> int:
        """Integers below this are their own codes."""
        return self.missing if all(self.index.get(code) == code for code in range(self.missing)) else 0

    def code(self, symbol: Any) -> int:
        try:
            return self.index[symbol]
        except (KeyError, TypeError):
            return self.missing if not isinstance(symbol, np.ndarray) and is_missing(symbol) else UNKNOWN

    def codes(self, symbols: Sequence[Any]) -> Integers:
        try:
            return np.array([self.index[symbol] for symbol in symbols], np.int64)
        except (KeyError, TypeError):
            return np.array(list(map(self.code, symbols)), np.int64)

    def complaint(self, symbol: Any, where: str) -> str:
        text = f"unknown symbol {symbol!r}{where}; the model knows {checks.listed(self.names)}"
        if isinstance(symbol, str) and len(symbol) == 1 and any(len(str(name)) > 1 for name in self.names):
            return f"{text}. A string in place of a sequence is read as its letters"
        if isinstance(symbol, int | float) and symbol == -1:
            return f"{text}. Write None for a missing symbol, or else declare -1 among the symbols"
        if isinstance(symbol, float) and symbol % 1 > 0:
            return f'{text}. Measurements need a Gaussian: emission="gaussian"'
        return text


def sorted_names(values: Iterable[Any]) -> tuple[Name, ...]:
    """Those that occur. What cannot be a name is left out, so that it is reported, with its place, as unknown.

    So is -1 where it is the only negative number, as it then so often means padding or a missing value.
    """
    distinct = {value for value in values if not is_missing(value)}
    words = sorted(str(value) for value in distinct if isinstance(value, str))
    numbers = sorted(int(v) for v in distinct if isinstance(v, int | float | np.integer | np.floating) and v % 1 == 0)
    return (*(numbers[1:] if numbers[:1] == [-1] else numbers), *words)

"""Emissions that depend on a symbol nearby, such as the event before: one more table of rows for each channel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from undertile.errors import UndertileError
from undertile.hmm import Categorical, checks

from .rules import UNKNOWN

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Context:
    """Where the symbol that a channel depends on is: in which channel, and at the step before or at this one."""

    channel: int
    before: bool = True

    def symbols(self, steps: Integers, firsts: Integers) -> Integers:
        """At each step of sequences that begin at `firsts`."""
        if not self.before:
            return steps[:, self.channel]
        symbols = np.roll(steps[:, self.channel], 1)
        symbols[firsts] = UNKNOWN
        return symbols


@dataclass(frozen=True)
class Dependence:
    context: Context
    emission: list[list[list[float]]]
    """By the context's symbol, state and symbol. The first table is for where the context is missing."""


def check_dependences(dependences: Sequence[Dependence], states: int, widths: list[int]) -> None:
    if len(dependences) not in (0, len(widths)):
        raise UndertileError(f"there must be a dependence for each of the {len(widths)} channels, or none")
    for channel, each in enumerate(dependences):
        other = checks.whole("a context's channel", each.context.channel, 0, len(widths) - 1)
        if other >= channel and not each.context.before:
            raise UndertileError("within a step, a channel can depend only on an earlier one")
        table = checks.numbers("a dependence", each.emission, widths[other] + 1, states, widths[channel])
        checks.distributions("a dependence", table.reshape(-1, widths[channel]))


def row_number(context: Any, symbol: Any, width: int) -> Any:
    return (context + 1) * width + symbol


def row_numbers(steps: Integers, firsts: Integers, contexts: Sequence[Context], widths: list[int]) -> Integers:
    """Each step's row in each channel's `Conditional`, or UNKNOWN. Without contexts, a row is a symbol."""
    if not contexts:
        return steps
    rows = [
        row_number(context.symbols(steps, firsts).astype(np.int32), symbols, width)
        for context, symbols, width in zip(contexts, steps.T, widths, strict=True)
    ]
    return np.where(steps == UNKNOWN, UNKNOWN, np.column_stack(rows))


def by_row(table: Floats) -> Floats:
    """From (contexts, states, symbols) to (states, rows)."""
    return np.hstack(list(table))


class Conditional(Categorical):
    """Its symbols are pairs of a context and a symbol, and each context's sum to 1 on their own."""

    def __init__(self, table: Floats) -> None:
        super().__init__(by_row(table) / len(table))
        self.table[:-1, : self.states], self._symbols = by_row(table).T, table.shape[2]

    def __getstate__(self) -> tuple[Any, ...]:
        return *super().__getstate__(), self._symbols

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        super().__setstate__(state[:-1])
        self._symbols = state[-1]

    def with_table(self, table: Floats) -> Self:
        other = super().with_table(table)
        other._symbols = self._symbols
        return other

    def normalised(self, counts: Floats) -> Self:
        shape, new = (-1, self._symbols, counts.shape[1]), super().normalised(counts).table
        counts, rows = counts[:-1].reshape(shape), new[:-1].reshape(shape)
        masses, rows[:] = counts.sum(axis=1, keepdims=True), self.table[:-1].reshape(shape)
        with np.errstate(under="ignore"):
            np.divide(counts, masses, out=rows, where=masses > 0)
        return self.with_table(new)

"""Emissions that depend on a symbol nearby, such as the event before: one more table of rows for each channel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from undertile.errors import UndertileError
from undertile.hmm import Categorical, checks
from undertile.hmm.kernels.arrays import empty_table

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


def whole_emission(chances: Floats, width: int) -> Categorical:
    """From a table by state and `row_number`, for a channel of so many symbols."""
    return Conditional(chances, np.full(chances.shape[1] // width, width))


class Conditional(Categorical):
    """Its symbols are pairs of a context and a symbol, and each context's sum to 1 on their own."""

    def __init__(self, chances: Floats, sizes: Integers) -> None:
        """`chances` is by state and pair. `sizes` says how many pairs each context has."""
        super().__init__(chances / len(sizes))
        self.table[:-1, : self.states] = chances.T
        sizes = np.append(sizes, 1)  # The row for a missing symbol.
        self._runs = np.cumsum(sizes) - sizes, sizes

    def __getstate__(self) -> tuple[Any, ...]:
        return *super().__getstate__(), self._runs

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        super().__setstate__(state[:-1])
        self._runs = state[-1]

    def with_table(self, table: Floats) -> Self:
        other = super().with_table(table)
        other._runs = self._runs
        return other

    def normalised(self, counts: Floats) -> Self:
        """The prior gives every context some counts."""
        (firsts, sizes), table = self._runs, empty_table(*counts.shape)
        masses = np.maximum(np.add.reduceat(counts, firsts), 1e-300)  # Those of the padding are 0.
        np.divide(counts, masses.repeat(sizes, axis=0), out=table)
        table[-1] = self.table[-1]
        return self.with_table(table)

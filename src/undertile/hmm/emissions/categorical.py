"""Symbols."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from .. import checks
from ..alphabet import Alphabet
from ..checks import Name
from ..engine.evidence import log_table, padded
from ..kernels.arrays import Floats, Integers, empty_table
from ..kernels.reestimation import counts_by_symbol, reestimated_symbols
from ..kernels.sampling import emit
from ..parts import Distributions, read_only
from .emission import Compiled


class Categorical(Distributions, Compiled):
    """`probabilities[i, k]` is the probability that state i emits symbol k. A plain table stands for one of these.

    Its `values` are the symbols' positions. Its `table` is ready for the engine: a likelihood row for each symbol, and
    then a row of ones for a missing one.
    """

    accepts = "the position of a symbol"

    def __init__(self, probabilities: Any, symbols: Iterable[Name] | None = None, *, name: str = "emission") -> None:
        if hasattr(probabilities, "tocsr"):
            checks.entries(*probabilities.shape)
            probabilities = probabilities.toarray()
        table = checks.numbers(name, probabilities, None, None)
        checks.entries(*table.shape)
        checks.distributions(name, table)
        self.alphabet, self._states = Alphabet(checks.names("symbols", symbols, table.shape[1])), len(table)
        self.table = padded(np.vstack([table.T, np.ones(len(table))]))

    def __getstate__(self) -> tuple[Any, ...]:
        return self.alphabet, self._states, self.table

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.alphabet, self._states, self.table = *state[:2], padded(state[2])

    def __repr__(self) -> str:
        return f"<Categorical of {self._states} states: {checks.listed(self.symbols)}>"

    @property
    def probabilities(self) -> Floats:
        return read_only(self.table[:-1, : self._states].T)

    @property
    def symbols(self) -> tuple[Name, ...]:
        return self.alphabet.names

    @property
    def states(self) -> int:
        return self._states

    @property
    def free_parameters(self) -> int:
        return int(np.count_nonzero(self.probabilities)) - self._states

    @cached_property
    def logs(self) -> Floats:
        return log_table(self.table)

    def log_table(self, values: Any) -> Floats:
        return rows_of(self.logs, values)

    def table_statistics(self, values: Any, counts: Floats) -> dict[str, Floats]:
        return {"counts": counts_by_symbol(counts, values, len(self.table))}

    def sample(self, states: Integers, rng: np.random.Generator) -> Any:
        cumulative = np.cumsum(np.ascontiguousarray(self.probabilities), axis=1)
        drawn = emit(cumulative, np.arange(self._states, dtype=np.int32)[states], rng.random(len(states)))
        return np.array(self.symbols, dtype=object)[drawn]

    def refused(self, values: Floats) -> Any:
        return ~np.isin(values, np.arange(len(self.table)))

    def with_table(self, table: Floats) -> Self:
        other = object.__new__(type(self))
        other.alphabet, other._states, other.table = self.alphabet, self._states, table
        return other

    def normalised(self, counts: Floats) -> Self:
        return self.with_table(reestimated_symbols(counts, self.table))

    def reordered(self, order: list[int]) -> Self:
        return self.with_table(padded(self.table[:, order]))

    def _checked(self, values: Any) -> Any:
        return super()._checked(values).astype(np.int64)


def rows_of(table: Floats, codes: Integers) -> Floats:
    return table.take(codes[:, 0], axis=0, out=empty_table(len(codes), table.shape[1]), mode="clip")

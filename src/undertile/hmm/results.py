"""What inference returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from .checks import Name
from .kernels.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class _Walk:
    states: Integers
    _names: tuple[Name, ...] = field(repr=False)

    @property
    def names(self) -> list[Name]:
        """The state at each step, by name."""
        return list(np.array(self._names, dtype=object)[self.states])


@dataclass(frozen=True, eq=False)
class Path(_Walk):
    """A state index for each step, and the log-probability of those states together with the observations."""

    log_probability: float


@dataclass(frozen=True, eq=False)
class Sample(_Walk):
    """What was drawn, and the index of the state that emitted each step. Measurements alone come as an array."""

    symbols: Any


@dataclass(frozen=True, eq=False, repr=False)
class Paths(Sequence[Path]):
    """One path a sequence. `states` holds them all, end to end."""

    states: Integers
    log_probabilities: Floats
    _begins: Integers
    _ends: Integers
    _names: tuple[Name, ...]

    def __len__(self) -> int:
        return len(self.log_probabilities)

    @overload
    def __getitem__(self, index: int) -> Path: ...
    @overload
    def __getitem__(self, index: slice) -> list[Path]: ...
    def __getitem__(self, index: int | slice) -> Path | list[Path]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        states = self.states[self._begins[index] : self._ends[index]]
        return Path(states, self._names, float(self.log_probabilities[index]))

    def __repr__(self) -> str:
        return f"<Paths: {len(self):,} with {len(self.states):,} steps>"


@dataclass(frozen=True, eq=False)
class Counts:
    """Expected counts, summed over the sequences by weight. `rows[r, i]` is how often state i met likelihood row r.

    `transition` is sparse if the chain's is. With `durations`, it counts the changes of state alone.
    """

    start: Floats
    transition: Any
    end: Floats
    rows: Floats
    log_likelihoods: Floats
    durations: Floats | None = None

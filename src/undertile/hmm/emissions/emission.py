"""What every kind of emission does, and what a caller's own must."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..engine.evidence import padded
from ..kernels.arrays import Floats, Integers, zero_table
from ..parts import ModelPart, read_only

REQUIRED = "log_likelihoods", "statistics", "maximised", "sample"


class Emission(ModelPart):
    """Subclass this for a kind of your own: write the four abstract methods, and keep the parameters as attributes.

    Each public attribute is an array with the states along its first axis, and is an argument of the same name to the
    class. `values` has a row of `width` numbers for each of R observations; the missing ones are left out.
    """

    width = 1
    default_pseudocount: ClassVar[float] = 0.0  # that `fit` gives each state
    log_unit = 0.0  # Added to a step's log-likelihood, this frees it of the data's units.
    accepts: ClassVar[str] = "a number"

    @abstractmethod
    def log_likelihoods(self, values: Floats) -> Floats:
        """(R, N): the log of each observation's probability, or density, in each state."""

    @abstractmethod
    def statistics(self, values: Floats, posteriors: Floats) -> dict[str, Floats]:
        """Named sums over the observations, of which `posteriors`, (R, N), says how much each counts in each state."""

    @abstractmethod
    def maximised(self, statistics: dict[str, Floats], pseudocounts: Any) -> Self:
        """The M-step. `pseudocounts`, (N,), is the strength of each state's prior."""

    @abstractmethod
    def sample(self, states: Integers, rng: np.random.Generator) -> Any:
        """An array with an observation for each of these states."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_") and name != "width"}

    @property
    def states(self) -> int:
        return len(next(iter(self.parameters.values()), ()))

    @property
    def free_parameters(self) -> int:
        return sum(int(np.size(value)) for value in self.parameters.values())

    def reordered(self, order: list[int]) -> Self:
        return type(self)(**{name: np.asarray(value)[order] for name, value in self.parameters.items()})

    def refused(self, values: Floats) -> Any:
        """A mask of the values that are neither missing nor what this kind `accepts`."""
        return np.isinf(values)

    def calibrated(self, values: Floats) -> Self:
        """The same, ready to be fitted to these values: for a prior or a limit that must follow their scale."""
        return self

    def completed(self, known: Floats, drawn: Any, state: int) -> Floats:
        """A pinned observation, whose missing values come from one that was `drawn` freely in its state."""
        return np.where(np.isnan(known), drawn, known)

    def log_table(self, values: Floats) -> Floats:
        """`log_likelihoods` for the engine: a new padded table, with 0 for what is missing."""
        known, table = _known(values), zero_table(len(values), self.states)
        name = f"{type(self).__name__}.log_likelihoods"
        logs = checks.floats(name, self.log_likelihoods(own := values[known]), len(own), self.states)
        if not logs.max(initial=0) < np.inf:
            raise UndertileError(f"{name} gave {logs.max()}, but must give numbers or -inf; it has {self.parameters}")
        table[known, : self.states] = logs
        return table

    def table_statistics(self, values: Floats, counts: Floats) -> dict[str, Floats]:
        """`statistics` for the engine, whose table is padded."""
        known = _known(values)
        return self.statistics(values[known], counts[known, : self.states])

    def __repr__(self) -> str:
        shown = {
            name: np.array2string(np.asarray(v), precision=3, threshold=200) for name, v in self.parameters.items()
        }
        return f"{type(self).__name__}({', '.join(f'{name}={text}' for name, text in shown.items())})"


class Compiled(Emission):
    """A kind whose kernels work on the engine's tables, and know a missing value themselves."""

    @abstractmethod
    def log_table(self, values: Any) -> Floats: ...

    @abstractmethod
    def table_statistics(self, values: Any, counts: Floats) -> dict[str, Floats]: ...

    def log_likelihoods(self, values: Any) -> Floats:
        return self.log_table(self._checked(values))[:, : self.states]

    def statistics(self, values: Any, posteriors: Floats) -> dict[str, Floats]:
        values = self._checked(values)
        return self.table_statistics(values, padded(checks.floats("posteriors", posteriors, len(values), self.states)))

    def _checked(self, values: Any) -> Any:
        """The kernels check no bounds."""
        values = checks.floats("values", values, None, self.width).copy()
        if (refused := self.refused(values)).any():
            raise UndertileError(f"{values[refused][0]} is not {self.accepts}")
        return read_only(values)


def _known(values: Floats) -> Any:
    """An index of the rows with nothing missing, which copies nothing if that is all of them."""
    return ~missing.any(axis=1) if (missing := np.isnan(values)).any() else slice(None)


def by_state(name: str, values: Any) -> Floats:
    """A caller's parameters, (N,) or (N, D), checked to be finite."""
    try:
        is_flat = np.ndim(values) < 2
    except ValueError:
        is_flat = False
    array = checks.floats(name, values, *([None] if is_flat else [None, None])).copy()
    if not array.size or not np.isfinite(array).all():
        raise UndertileError(f"{name} must be finite numbers: one for each state, or a row for each state")
    return array

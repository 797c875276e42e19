"""A model is made of parts that fit themselves: its links, its durations, and an emission for each channel."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from .kernels.arrays import Floats
from .kernels.tables import weighted_sum


class Statistics(dict[str, Any]):
    """Named sums over some data, by part. Those of two sets of data, under the same model, add up."""

    def __add__(self, other: dict[str, Any]) -> "Statistics":
        return Statistics(
            {name: (Statistics(own) if isinstance(own, dict) else own) + other[name] for name, own in self.items()}
        )


class ModelPart:
    """It never changes: each method returns a new one."""

    @property
    @abstractmethod
    def parameters(self) -> dict[str, Any]: ...

    @property
    @abstractmethod
    def free_parameters(self) -> int: ...

    @abstractmethod
    def reordered(self, order: list[int]) -> Self:
        """With the states in this order."""

    @abstractmethod
    def maximised(self, statistics: dict[str, Floats], pseudocounts: Any) -> Self:
        """The M-step, from statistics that were summed under this very part."""

    def log_prior(self, pseudocounts: Floats) -> float:
        """What `maximised` climbs besides the log-likelihood."""
        return 0.0

    def coordinates(self) -> Floats:
        """The parameters, in a form in which SQUAREM may leap anywhere. A part that offers none takes plain steps."""
        return np.empty(0)

    def at(self, coordinates: Floats) -> Self:
        return self


class Distributions(ModelPart):
    """A part that is one table of probabilities. Its counts and its pseudo-counts have that table's shape."""

    table: Floats

    @abstractmethod
    def with_table(self, table: Floats) -> Self:
        """Unchecked."""

    @abstractmethod
    def normalised(self, counts: Floats) -> Self:
        """Each distribution in proportion to its counts, or as it is if it has none."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {"table": self.table}

    def maximised(self, statistics: dict[str, Floats], pseudocounts: Floats | None) -> Self:
        return self.normalised(statistics["counts"] if pseudocounts is None else statistics["counts"] + pseudocounts)

    def like(self, weights: Floats) -> Self:
        """In proportion to `weights`, but for this table's zeros."""
        return self.normalised(weights * (self.table > 0))

    def log_prior(self, pseudocounts: Floats) -> float:
        return weighted_sum(pseudocounts.ravel(), self.table.ravel(), True)

    def coordinates(self) -> Floats:
        """Square roots, so that any leap squares back into probabilities."""
        return np.sqrt(self.table)

    def at(self, coordinates: Floats) -> Self:
        return self.normalised(np.square(coordinates))


def read_only(array: Floats) -> Floats:
    view = array.view()
    view.setflags(write=False)
    return view

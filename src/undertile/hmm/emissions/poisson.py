"""Counts."""

from copy import copy
from typing import Any, Self

import numpy as np

from .. import checks
from ..kernels.arrays import Floats, Integers
from ..kernels.densities import moments, poisson_logs, reestimated_rates, scored
from ..kernels.floats import TINY
from ..parts import read_only
from .emission import Compiled, by_state

_LARGEST = 1e12  # Beyond this, the terms of a log-likelihood cancel to nothing.


class Poisson(Compiled):
    """`rates` is (N,); or (N, D), for D counts a step that are independent given the state.

    A pseudo-count of c adds c events to a state, in the time that they would take at the largest count in the data.
    """

    default_pseudocount = 0.5
    accepts = f"a count: a whole number from 0 to {_LARGEST:.0e}"

    def __init__(self, rates: Any) -> None:
        rates = by_state("rates", rates)
        self._shape, self._rates = rates.shape, checks.numbers("rates", rates, *rates.shape).reshape(len(rates), -1)
        self.width = self._rates.shape[1]
        self._fastest = 1.0

    @property
    def rates(self) -> Floats:
        return read_only(self._rates.reshape(self._shape))

    means = variances = rates

    @property
    def parameters(self) -> dict[str, Any]:
        return {"rates": self.rates}

    def refused(self, values: Floats) -> Any:
        return (values < 0) | (values > _LARGEST) | (np.floor(values) < values)

    def calibrated(self, values: Floats) -> Self:
        other = copy(self)
        other._fastest = float(np.fmax.reduce(values, axis=None, initial=1))
        return other

    def log_table(self, values: Floats) -> Floats:
        return scored(poisson_logs, values, self._rates)

    def table_statistics(self, values: Floats, counts: Floats) -> dict[str, Floats]:
        sums = moments(values, counts, np.zeros(self._rates.shape))
        return {"steps": sums[0], "events": sums[1]}

    def maximised(self, statistics: dict[str, Floats], pseudocounts: Floats) -> Self:
        steps, events = statistics["steps"], statistics["events"]
        return self._with(reestimated_rates(steps, events, self._rates, pseudocounts, self._fastest))

    def log_prior(self, pseudocounts: Floats) -> float:
        shares = np.maximum(self._rates / self._fastest, TINY)
        return float((pseudocounts[:, None] * (np.log(shares) - shares + 1)).sum())

    def coordinates(self) -> Floats:
        return np.sqrt(self._rates)

    def at(self, coordinates: Floats) -> Self:
        return self._with(np.square(coordinates))

    def sample(self, states: Integers, rng: np.random.Generator) -> Any:
        return rng.poisson(self.rates[states])

    def _with(self, rates: Floats) -> Self:
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, _rates=rates)
        return other

"""Measurements, with a variance for each dimension or a full covariance."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..kernels.arrays import Floats, Integers
from ..kernels.densities import (
    diagonal_logs,
    full_logs,
    has_gaps,
    moments,
    products,
    reestimated_moments,
    reestimated_products,
    scored,
    whiteners,
)
from ..parts import read_only
from .emission import Compiled, by_state
from .scale import correlations, grain

_FLOOR = 1 / 12  # of the grain's square, which is the variance of rounding to it. No M-step takes a variance lower.
_LARGEST = 1e140  # so that sums of squares are finite


class Gaussian(Compiled):
    """`means` is (N,), or (N, D) for D numbers a step. `variances` has the same shape, or is (N, D, D): covariances.

    A pseudo-count of c adds c observations that lie one grain from a state's mean; scale.py says what a grain is.
    """

    default_pseudocount = 1.0
    accepts = f"a number between -{_LARGEST:.0e} and {_LARGEST:.0e}"

    def __new__(cls, means: Any = None, variances: Any = None) -> "Gaussian":
        try:
            is_full = cls is Gaussian and np.ndim(variances) == 3
        except ValueError:  # The check will say what is wrong.
            is_full = False
        return super().__new__(_FullGaussian if is_full else cls)

    def __init__(self, means: Any, variances: Any) -> None:
        means = by_state("means", means)
        self._shape, self._means = means.shape, means.reshape(len(means), -1)
        self.width = self._means.shape[1]
        self._variances = self._valid(variances)
        self._grain = 1e-6 * np.sqrt(self._diagonals().min(axis=0))  # until it is calibrated
        self._prior = np.diag(self._grain**2) if self._variances.ndim == 3 else self._grain**2

    @property
    def means(self) -> Floats:
        return read_only(self._means.reshape(self._shape))

    @property
    def variances(self) -> Floats:
        return read_only(self._variances if self._variances.ndim == 3 else self._variances.reshape(self._shape))

    @property
    def parameters(self) -> dict[str, Any]:
        return {"means": self.means, "variances": self.variances}

    def __repr__(self) -> str:
        return "Gaussian(" + super().__repr__().partition("(")[2]

    def reordered(self, order: list[int]) -> Self:
        shape = len(order), *self._shape[1:]
        return self._with(_shape=shape, _means=self._means[order], _variances=self._variances[order])

    def refused(self, values: Floats) -> Any:
        return (values > _LARGEST) | (values < -_LARGEST)

    def calibrated(self, values: Floats) -> Self:
        grains, known = np.array([grain(column, len(self._means)) for column in values.T]).T
        if not grains.all():  # A constant has no scale, so its variance stays.
            grains = np.where(grains > 0, grains, np.sqrt(self._diagonals().max(axis=0) / _FLOOR))
        return self._with(_grain=grains, _prior=self._prior_for(values, grains), log_unit=float(known @ np.log(grains)))

    def log_table(self, values: Floats) -> Floats:
        return scored(diagonal_logs, values, self._means, self._variances)

    def table_statistics(self, values: Floats, counts: Floats) -> dict[str, Floats]:
        """Distances are from each state's present mean."""
        sums = moments(values, counts, self._means)
        return {"steps": sums[0], "distances": sums[1], "squares": sums[2]}

    def maximised(self, statistics: dict[str, Floats], pseudocounts: Floats) -> Self:
        sums = statistics["steps"], statistics["distances"], statistics["squares"]
        old, prior = (self._means, self._variances), (pseudocounts, self._prior, _FLOOR)
        means, variances = reestimated_moments(sums, old, prior)
        return self._with(_means=means, _variances=variances)

    def log_prior(self, pseudocounts: Floats) -> float:
        ratios = self._prior / self._variances
        return float((pseudocounts[:, None] * (np.log(ratios) - ratios + 1)).sum() / 2)

    def coordinates(self) -> Floats:
        return np.asarray([self._means / self._grain, np.sqrt(self._variances) / self._grain])

    def at(self, coordinates: Floats) -> Self:
        means, deviations = coordinates * self._grain
        floor = np.minimum(_FLOOR * self._prior, self._variances)
        return self._with(_means=means, _variances=np.maximum(deviations**2, floor))

    def sample(self, states: Integers, rng: np.random.Generator) -> Any:
        noise = self._scaled(rng.standard_normal((len(states), self.width)), states)
        return (self._means[states] + noise).reshape(len(states), *self._shape[1:])

    def _valid(self, variances: Any) -> Floats:
        array = checks.numbers("variances", variances, *self._shape)
        for place in np.argwhere(array < 1e-300):
            raise UndertileError(f"variances{place.tolist()} is {array[*place]}, but must be above 0")
        return array.reshape(self._means.shape).copy()

    def _diagonals(self) -> Floats:
        return self._variances

    def _prior_for(self, values: Floats, grains: Floats) -> Floats:
        return grains**2

    def _scaled(self, noise: Floats, states: Integers) -> Floats:
        return np.asarray(noise * np.sqrt(self._variances)[states])

    def _with(self, **changes: Any) -> Self:
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, **changes)
        return other


class _FullGaussian(Gaussian):
    """What `Gaussian` makes of (N, D, D) variances. A partly missing step is scored on the dimensions that it has."""

    @property
    def free_parameters(self) -> int:
        return len(self._means) * self.width * (self.width + 3) // 2

    def log_table(self, values: Floats) -> Floats:
        logs = scored(full_logs, values, self._means, whiteners(self._variances))
        for rows, known in _gaps(values) if has_gaps(values) else ():
            whitening = whiteners(self._variances.take(known, axis=1).take(known, axis=2))
            logs[rows] = scored(full_logs, values[rows].take(known, axis=1), self._means.take(known, axis=1), whitening)
        return logs

    def table_statistics(self, values: Floats, counts: Floats) -> dict[str, Floats]:
        if not has_gaps(values):
            sums = products(values, counts, self._means)
        else:
            whole = ~np.isnan(values).any(axis=1)
            sums = products(values[whole], counts[whole], self._means)
            sums += sum(
                self._filled_in(values[rows], counts[rows], known) for rows, known in _gaps(values) if len(known)
            )
        return {"products": sums}

    def maximised(self, statistics: dict[str, Floats], pseudocounts: Floats) -> Self:
        old, prior = (self._means, self._variances), (pseudocounts, self._prior, _FLOOR)
        means, covariances, is_wide = reestimated_products(statistics["products"], old, prior)
        return self._with(_means=means, _variances=covariances if is_wide else self._floored(covariances))

    def log_prior(self, pseudocounts: Floats) -> float:
        ratios = np.linalg.solve(self._variances, self._prior[None])
        return float(pseudocounts @ (np.linalg.slogdet(ratios)[1] - ratios.trace(axis1=1, axis2=2) + self.width) / 2)

    def coordinates(self) -> Floats:
        return np.asarray(np.dstack([self._means, np.linalg.cholesky(self._variances)]) / self._grain[:, None])

    def at(self, coordinates: Floats) -> Self:
        means, roots = np.split(coordinates * self._grain[:, None], [1], axis=2)
        return self._with(_means=means[:, :, 0].copy(), _variances=self._floored(roots @ roots.swapaxes(1, 2)))

    def completed(self, known: Floats, drawn: Any, state: int) -> Floats:
        """Moving a free draw along its regression on the known values makes it a draw given those (Matheron's rule)."""
        given, covariance = ~np.isnan(known), self._variances[state]
        moved = drawn + covariance[:, given] @ np.linalg.solve(covariance[given][:, given], (known - drawn)[given])
        return np.where(given, known, moved)

    def _floored(self, covariances: Floats) -> Floats:
        """The nearest that are as wide as the floor in every direction, or as the present ones if those are not."""
        floor = _FLOOR * self._prior
        narrow = np.isnan(whiteners(covariances - floor)[:, -1, -1])
        if narrow.any():
            root = np.linalg.cholesky(floor)
            inverse = whiteners(floor[None])[0]
            least = np.minimum(np.linalg.eigvalsh(inverse @ self._variances[narrow] @ inverse.T)[:, :1], 1)
            widths, axes = np.linalg.eigh(inverse @ covariances[narrow] @ inverse.T)
            roots = root @ axes * np.sqrt(np.maximum(widths, np.maximum(least, 1e-12 * widths[:, -1:])))[:, None]
            covariances[narrow] = roots @ roots.swapaxes(1, 2)
        return covariances

    def _filled_in(self, values: Floats, counts: Floats, known: Integers) -> Floats:
        """The expected `products` of steps that have only the `known` dimensions: the others regress on those."""
        sums = products(values.take(known, axis=1), counts, self._means.take(known, axis=1))
        shared = self._variances[:, known]
        slopes = np.zeros((len(sums), len(known) + 1, self.width + 1))
        slopes[:, 0, 0], slopes[:, 1:, 1:] = 1, np.linalg.solve(shared[:, :, known], shared)
        result: Floats = slopes.swapaxes(1, 2) @ sums @ slopes
        result[:, 1:, 1:] += sums[:, :1, :1] * (self._variances - shared.swapaxes(1, 2) @ slopes[:, 1:, 1:])
        return np.asarray(result + result.swapaxes(1, 2)) / 2

    def _valid(self, variances: Any) -> Floats:
        array = checks.floats("variances", variances, len(self._means), self.width, self.width).copy()
        is_definite = np.isfinite(whiteners(array)[:, -1, -1]) & np.isfinite(array).all(axis=(1, 2))
        for state, covariance in enumerate(array):
            deviations = np.sqrt(np.abs(np.diag(covariance)))
            if (
                not is_definite[state]
                or (abs(covariance - covariance.T) > 1e-6 * np.outer(deviations, deviations)).any()
            ):
                raise UndertileError(f"variances[{state}] is no covariance: it must be symmetric and positive definite")
        return array

    def _diagonals(self) -> Floats:
        return self._variances.diagonal(axis1=1, axis2=2)

    def _prior_for(self, values: Floats, grains: Floats) -> Floats:
        """It leans as the data do, or the floor would blur dimensions that go closely together."""
        return np.asarray(correlations(values) * np.outer(grains, grains))

    def _scaled(self, noise: Floats, states: Integers) -> Floats:
        for state, root in enumerate(np.linalg.cholesky(self._variances)):
            noise[states == state] @= root.T
        return noise


def _gaps(values: Floats) -> Iterator[tuple[Integers, Integers]]:
    """Each pattern of missing values: the rows that have it, and the dimensions that they know."""
    missing = np.isnan(values)
    rows = np.flatnonzero(missing.any(axis=1))
    keys = np.packbits(missing[rows], axis=1)
    order = np.lexsort(keys.T)
    for alike in np.split(rows[order], np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1):
        yield alike, np.flatnonzero(~missing[alike[0]])

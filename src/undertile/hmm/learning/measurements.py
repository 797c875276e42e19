"""What a fit needs to know of its measurements beforehand: their scale, some examples, and any wild values."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...errors import UndertileError
from ..binding import UNLABELLED, Binding
from ..emissions.categorical import Categorical
from ..emissions.gaussian import Gaussian
from ..emissions.poisson import Poisson
from ..engine.evidence import padded
from ..kernels.arrays import Floats, Integers
from ..model import HMM
from ..parts import read_only
from ..sequences import Sequences
from .corpus import LocalCorpus

_EXAMPLES = 2000
_MOST_WILD = 5  # values at each end. More would be a state.


class Examples(NamedTuple):
    """Some steps from all through the data, to make starts from."""

    values: dict[str, Floats]  # by part, for the channels that are not symbols
    labels: Integers

    @classmethod
    def of(cls, binding: Binding, model: HMM) -> "Examples":
        if not (columns := measured(binding, model)):
            return NO_EXAMPLES
        steps, rng = binding.steps.only(binding.steps.weights > 0), np.random.default_rng(0)
        rows = steps.numbers[steps.positions()]
        labels = (
            np.full(len(next(iter(columns.values()))), UNLABELLED) if binding.labels is None else binding.labels[:, 0]
        )
        kinds = rows[labels[rows] == UNLABELLED], rows[labels[rows] != UNLABELLED]
        rows = np.concatenate([rng.choice(some, min(len(some), _EXAMPLES), replace=False) for some in kinds])
        return cls({name: read_only(values[rows]) for name, values in columns.items()}, labels[rows])

    def fitted(self, model: HMM, shares: Floats) -> dict[str, Any]:
        """The emissions that are no tables, given each example's share in each state. A state with none fits all."""
        parts, shares = {}, padded(shares + 1e-30)
        for name, values in self.values.items():
            emission = model._emissions[name]
            parts[name] = emission.maximised(emission.table_statistics(values, shares), np.zeros(len(model.states)))
        return parts


NO_EXAMPLES = Examples({}, np.empty(0, np.int64))


class Preparation(NamedTuple):
    corpus: LocalCorpus  # without the wild values
    examples: Examples
    warnings: list[str]

    def fitted(self, shape: HMM, is_guess: bool) -> HMM:
        """Calibrated, and if it is flat, with every state fitted to all the data."""
        shape, shares = calibrated(shape, self.corpus.binding), np.ones((len(self.examples.labels), len(shape.states)))
        for _ in range(0 if is_guess else 2):  # Variances are exact only once the means have come to the data.
            shape = shape._with(self.examples.fitted(shape, shares))
        return shape


def prepare(data: Sequences, shape: HMM, is_guess: bool, frozen: frozenset[str]) -> Preparation:
    binding, warnings = _without_wild_values(shape._bind(data), shape, data, is_guess)
    _check_variation(binding, shape, frozen)
    return Preparation(LocalCorpus(binding, shape), Examples.of(binding, shape), warnings)


def measured(binding: Binding, model: HMM) -> dict[str, Floats]:
    """The values, by row number, of the channels that are not symbols."""
    channels = zip(model._emissions.items(), binding.columns or (), strict=False)
    return {name: values for (name, emission), values in channels if not isinstance(emission, Categorical)}


def calibrated(model: HMM, binding: Binding) -> HMM:
    parts, numbers = {}, binding.steps.numbers
    for name, values in measured(binding, model).items() if binding.columns else ():
        emission = model._emissions[name]
        repeats_matter = len(values) < len(numbers) and not isinstance(emission, Poisson)
        parts[name] = emission.calibrated(values[numbers] if repeats_matter else values)
    return model._with(parts) if parts else model


def _check_variation(binding: Binding, model: HMM, frozen: frozenset[str]) -> None:
    for name, values in measured(binding, model).items():
        for column, own in enumerate(() if name in frozen else values.T):
            where = (
                f"column {column} of {name}" if values.shape[1] > 1 or len(model._emissions) > 1 else "the measurement"
            )
            if np.isnan(least := np.fmin.reduce(own)):
                raise UndertileError(f"{where} is missing at every step: leave it out")
            if isinstance(model._emissions[name], Gaussian) and (span := np.fmax.reduce(own) - least) < 1e-120:
                if span:
                    raise UndertileError(f"{where} spans only {span:g}, whose square is too small: use smaller units")
                raise UndertileError(f"{where} is constant, always {least:g}, so it has no variance: leave it out")


def _without_wild_values(binding: Binding, model: HMM, data: Sequences, is_guess: bool) -> tuple[Binding, list[str]]:
    """With the few values that lie far beyond all others made missing, and a warning of each.

    One such value would take a state for itself, or stretch one until it fitted nothing.
    """
    columns, warnings = list(binding.columns or ()), []
    for channel, emission in enumerate(model._emissions.values()):
        for column in range(emission.width if isinstance(emission, Gaussian | Poisson) else 0):
            own = columns[channel][:, column]
            low, high = _tame_range(own[binding.steps.numbers], 10 * isinstance(emission, Poisson))
            is_wild = (own < low) | (own > high)
            if is_guess:
                is_wild[is_wild] = ~_are_expected(emission, column, own[is_wild])
            if binding.labels is not None:
                is_wild &= binding.labels[:, 0] == UNLABELLED
            if len(rows := np.flatnonzero(is_wild)):
                row, place = data.first_place(rows)
                others = f", and {len(rows) - 1} more like it," * (len(rows) > 1)
                warnings.append(
                    f"The outlier {own[row]:g} at {place}{others} lies far outside all other values "
                    f"and was fitted as missing. If it is real, fit its logarithm, or give it a state with init."
                )
                values = columns[channel].copy()
                values[rows, column] = np.nan
                columns[channel] = read_only(values)
    return replace(binding, columns=columns) if warnings else binding, warnings


def _are_expected(emission: Any, column: int, values: Floats) -> Any:
    """Whether each lies within ten deviations of some state's mean."""
    means, variances = emission.means.reshape(emission.states, -1), emission.variances
    variances = variances.diagonal(axis1=1, axis2=2) if variances.ndim == 3 else variances.reshape(means.shape)
    return (abs(values[:, None] - means[:, column]) <= 10 * np.sqrt(variances[:, column])).any(axis=1)


def _tame_range(values: Floats, least_span: float) -> tuple[float, float]:
    """That of all the values but those beyond a gap which is over twice as wide as the bulk of them."""
    known = np.sort(values[~np.isnan(values)])
    few = min(_MOST_WILD, len(known) // 25)
    if not few or not (span := max(known[-1 - few] - known[few], least_span)):
        return -np.inf, np.inf
    below, above = known[few::-1], known[-1 - few :]
    low, high = (tail[np.argmax(np.append(abs(np.diff(tail)) > 2 * span, True))] for tail in (below, above))
    return float(low), float(high)

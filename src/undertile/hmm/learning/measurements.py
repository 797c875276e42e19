"""What a fit needs to know of its measurements beforehand: their scale, some examples, and any wild values."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import UndertileError
from ..binding import UNLABELLED, Binding
from ..emissions.categorical import Categorical
from ..emissions.gaussian import Gaussian
from ..emissions.poisson import Poisson
from ..kernels.arrays import Floats, Integers
from ..model import HMM
from ..parts import read_only
from ..sequences import Sequences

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


NO_EXAMPLES = Examples({}, np.empty(0, np.int64))


def measured(binding: Binding, model: HMM) -> dict[str, Floats]:
    """The values, by row number, of the channels that are not symbols."""
    channels = zip(model._emissions.items(), binding.columns or (), strict=False)
    return {name: values for (name, emission), values in channels if not isinstance(emission, Categorical)}


def calibrated(model: HMM, binding: Binding) -> HMM:
    columns = measured(binding, model) if binding.columns else None
    return model._with({n: model._emissions[n].calibrated(v) for n, v in columns.items()}) if columns else model


def check_variation(binding: Binding, model: HMM, frozen: frozenset[str]) -> None:
    for name, values in measured(binding, model).items():
        for column, own in enumerate(() if name in frozen else values.T):
            where = (
                f"column {column} of {name}" if values.shape[1] > 1 or len(model._emissions) > 1 else "the measurement"
            )
            if np.isnan(least := np.fmin.reduce(own)):
                raise UndertileError(f"{where} is missing at every step: leave it out")
            if isinstance(model._emissions[name], Gaussian) and least == np.fmax.reduce(own):
                raise UndertileError(
                    f"{where} is constant, always {least:g}, so it has no variance to learn: leave it out"
                )


def without_wild_values(binding: Binding, model: HMM, data: Sequences) -> tuple[Binding, list[str]]:
    """With the few values that lie far beyond all others made missing, and a warning of each.

    One such value would take a state for itself, or stretch one until it fitted nothing.
    """
    columns, warnings = list(binding.columns or ()), []
    for channel, emission in enumerate(model._emissions.values()):
        for column in range(emission.width if isinstance(emission, Gaussian | Poisson) else 0):
            own = columns[channel][:, column]
            low, high = _tame_range(own[binding.steps.numbers], 10 * isinstance(emission, Poisson))
            is_wild = (own < low) | (own > high)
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


def _tame_range(values: Floats, least_span: float) -> tuple[float, float]:
    """That of all the values but those beyond a gap which is over twice as wide as the bulk of them."""
    known = np.sort(values[~np.isnan(values)])
    few = min(_MOST_WILD, len(known) // 25)
    if not few or not (span := max(known[-1 - few] - known[few], least_span)):
        return -np.inf, np.inf
    below, above = known[few::-1], known[-1 - few :]
    low, high = (tail[np.argmax(np.append(abs(np.diff(tail)) > 2 * span, True))] for tail in (below, above))
    return float(low), float(high)

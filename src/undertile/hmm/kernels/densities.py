"""Log-likelihood rows and statistics of measurements. `values` has a row for each observation, with NaN for missing.

Parameters and statistics have a row for each state. Inside, the states lie along the vectors. Every distance is taken
from a state's own mean, so nothing is lost however far from 0 the data lie.
"""

import math
from collections.abc import Callable

import numpy as np

from .arrays import Floats, empty_table, set_row, unsigned, zero_table
from .floats import FLOOR
from .jit import kernel
from .slabs import WIDTH, filled, if_greater, load, rows_added, spread, store

ROWS = 8  # observations that are scored together. The last slab overlaps the one before, so there must be as many.
_RUN = 8  # observations whose products are summed together
_BLOCK = 256  # observations: their counts stay in the first cache while each dimension is summed
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(1024)])


def scored(logs_of: Callable[..., Floats], values: Floats, *parameters: Floats) -> Floats:
    """How the kernels that end in `_logs` are called, for any number of observations."""
    if len(values) >= ROWS:
        return logs_of(values, *parameters)
    more = np.zeros((ROWS, values.shape[1]))
    more[: len(values)] = values
    more.setflags(write=values.flags.writeable)  # Numba would compile again for the other kind.
    return logs_of(more, *parameters)[: len(values)]


@kernel
def has_gaps(values: Floats) -> bool:
    found, flat = False, values.ravel()
    for index in range(len(flat)):
        found |= math.isnan(flat[index])
    return found


@kernel
def _across(parameters: Floats, factor: float) -> Floats:
    """`factor * parameters`, turned so that it has a column for each state."""
    table = zero_table(parameters.shape[1], len(parameters))
    for i in range(len(parameters)):
        for d in range(parameters.shape[1]):
            table[d, i] = factor * parameters[i, d]
    return table


@kernel
def diagonal_logs(values: Floats, means: Floats, variances: Floats) -> Floats:
    """The sum over the dimensions of -(x - mean)**2 / (2 variance) - log(2 pi variance) / 2."""
    states, width = means.shape
    opposites, slopes, heights = _across(means, -1.0), zero_table(width, states), zero_table(width, states)
    for i in range(states):
        for d in range(width):
            slopes[d, i], heights[d, i] = -0.5 / variances[i, d], -0.5 * math.log(2 * math.pi * variances[i, d])
    logs = empty_table(len(values), states)
    for first in range(0, len(values), ROWS):
        row = min(first, len(values) - ROWS)
        for j in range(0, logs.shape[1], WIDTH):
            total = filled(0.0, ROWS, 1)
            for d in range(width):
                value = spread(values, row, d, ROWS, False)
                distance = value + load(opposites, d, j, 1, 1)
                term = distance * load(slopes, d, j, 1, 1) * distance + load(heights, d, j, 1, 1)
                total = if_greater(value, filled(-np.inf, 1, 1), total + term, total)  # NaN is not greater.
            store(logs, row, j, total)
    return logs


@kernel
def moments(values: Floats, counts: Floats, means: Floats) -> Floats:
    """(3, N, D): the sums of count, count * (x - mean) and count * (x - mean)**2."""
    states, width = means.shape
    opposites, sums = _across(means, -1.0), zero_table(3 * width, states)
    for first in range(0, len(values), _BLOCK):
        for j in range(0, states, WIDTH):
            for d in range(width):
                weights, distances, squares = filled(0.0, 1, 1), filled(0.0, 1, 1), filled(0.0, 1, 1)
                opposite = load(opposites, d, j, 1, 1)
                for row in range(first, min(first + _BLOCK, len(values))):
                    value = values[unsigned(row), d]
                    if not math.isnan(value):
                        count, distance = load(counts, row, j, 1, 1), filled(value, 1, 1) + opposite
                        weights, distances = weights + count, distances + count * distance
                        squares = squares + count * distance * distance
                store(sums, d, j, load(sums, d, j, 1, 1) + weights)
                store(sums, width + d, j, load(sums, width + d, j, 1, 1) + distances)
                store(sums, 2 * width + d, j, load(sums, 2 * width + d, j, 1, 1) + squares)
    result = np.empty((3, states, width))
    for row in range(len(sums)):
        for i in range(states):
            result[row // width, i, row % width] = sums[row, i]
    return result


@kernel
def reestimated_moments(
    sums: tuple[Floats, Floats, Floats], old: tuple[Floats, Floats], prior: tuple[Floats, Floats, float]
) -> tuple[Floats, Floats]:
    """New means and variances, from the `moments` under the old ones. A state with no counts keeps its own."""
    (steps, distances, squares), means, variances = sums, old[0].copy(), old[1].copy()
    pseudocounts, typical, floor = prior
    for i in range(len(means)):
        for d in range(means.shape[1]):
            if steps[i, d] > 0:
                shift = distances[i, d] / steps[i, d]
                scatter = squares[i, d] - shift * distances[i, d] + pseudocounts[i] * typical[d]
                means[i, d] += shift
                least = min(floor * typical[d], variances[i, d])
                variances[i, d] = max(scatter / (steps[i, d] + pseudocounts[i]), least, FLOOR)
    return means, variances


@kernel
def whiteners(covariances: Floats) -> Floats:
    """For each covariance L L', the inverse of L. Its last entry is NaN if the covariance is not positive definite."""
    states, width, _ = covariances.shape
    inverses, lower = np.zeros(covariances.shape), np.empty((width, width))
    for i in range(states):
        for a in range(width):
            for b in range(a + 1):
                rest = covariances[i, a, b]
                for c in range(b):
                    rest -= lower[a, c] * lower[b, c]
                lower[a, b] = rest / lower[b, b] if b < a else math.sqrt(rest) if rest > 0 else np.nan
            for b in range(a + 1):
                rest = 1.0 if a == b else 0.0
                for c in range(b, a):
                    rest -= lower[a, c] * inverses[i, c, b]
                inverses[i, a, b] = rest / lower[a, a]
    return inverses


@kernel
def full_logs(values: Floats, means: Floats, whitening: Floats) -> Floats:
    """-|W (x - mean)|**2 / 2 + log det W - D log(2 pi) / 2, for whole observations and the `whiteners` W."""
    states, width = means.shape
    opposites, mixing = _across(means, -1.0), _across(whitening.reshape(states, width * width), math.sqrt(0.5))
    heights, distances = zero_table(1, states), empty_table(width * ROWS, WIDTH)
    for i in range(states):
        for d in range(width):
            heights[0, i] += math.log(whitening[i, d, d]) - 0.5 * math.log(2 * math.pi)
    logs = empty_table(len(values), states)
    for first in range(0, len(values), ROWS):
        row = min(first, len(values) - ROWS)
        for j in range(0, logs.shape[1], WIDTH):
            squares = filled(0.0, ROWS, 1)
            for a in range(width):
                distance = spread(values, row, a, ROWS, False) + load(opposites, a, j, 1, 1)
                store(distances, a * ROWS, 0, distance)
                white = distance * load(mixing, a * width + a, j, 1, 1)
                for b in range(a):
                    white = white + load(distances, b * ROWS, 0, ROWS, 1) * load(mixing, a * width + b, j, 1, 1)
                squares = squares + white * white
            store(logs, row, j, load(heights, 0, j, 1, 1) + squares * filled(-1.0, 1, 1))
    return logs


@kernel
def products(values: Floats, counts: Floats, means: Floats) -> Floats:
    """(N, D + 1, D + 1): the sum of count * y y' over whole observations, where y is 1 and then x - mean."""
    states, size = len(means), means.shape[1] + 1
    opposites, sums = _across(means, -1.0), zero_table(size * size, states)
    y, spare = zero_table(size * _RUN, WIDTH), zero_table(_RUN, states)
    y[:_RUN].fill(1.0)
    for first in range(0, len(values), _RUN):
        length, weights, top = min(_RUN, len(values) - first), counts, first
        if length < _RUN:  # The last run is filled up with counts of 0.
            weights, top = spare, 0
            for row in range(length):
                set_row(spare, row, counts, first + row, states, 1.0, 0.0)
        for j in range(0, states, WIDTH):
            for d in range(size - 1):
                opposite = load(opposites, d, j, 1, 1)
                if length == _RUN:
                    store(y, (d + 1) * _RUN, 0, spread(values, first, d, _RUN, False) + opposite)
                for row in range(length % _RUN):
                    store(y, (d + 1) * _RUN + row, 0, spread(values, first + row, d, 1, False) + opposite)
            for a in range(size):
                weighed = load(weights, top, j, _RUN, 1) * load(y, a * _RUN, 0, _RUN, 1)
                for b in range(a + 1):
                    total = rows_added(weighed * load(y, b * _RUN, 0, _RUN, 1))
                    store(sums, a * size + b, j, load(sums, a * size + b, j, 1, 1) + total)
    result = np.empty((states, size, size))
    for i in range(states):
        for a in range(size):
            for b in range(size):
                result[i, a, b] = sums[max(a, b) * size + min(a, b), i]
    return result


@kernel
def reestimated_products(
    sums: Floats, old: tuple[Floats, Floats], prior: tuple[Floats, Floats, float]
) -> tuple[Floats, Floats, bool]:
    """New means and covariances, from the `products` under the old ones; and whether all are wider than the floor."""
    (pseudocounts, typical, floor), means, covariances = prior, old[0].copy(), old[1].copy()
    spare, is_wide = np.empty(covariances.shape), True
    for i in range(len(means)):
        steps = sums[i, 0, 0]
        for a in range(len(typical)):
            means[i, a] += sums[i, a + 1, 0] / steps if steps > 0 else 0.0
            for b in range(a + 1):
                if steps > 0:
                    scatter = sums[i, a + 1, b + 1] - sums[i, a + 1, 0] / steps * sums[i, b + 1, 0]
                    covariances[i, a, b] = (scatter + pseudocounts[i] * typical[a, b]) / (steps + pseudocounts[i])
                    covariances[i, b, a] = covariances[i, a, b]
                spare[i, a, b] = covariances[i, a, b] - floor * typical[a, b]
    for inverse in whiteners(spare):
        is_wide = is_wide and not math.isnan(inverse[-1, -1])
    return means, covariances, is_wide


@kernel
def poisson_logs(values: Floats, rates: Floats) -> Floats:
    """The sum over the dimensions of x log(rate) - rate - log(x!)."""
    states, width = rates.shape
    opposites, log_rates = _across(rates, -1.0), zero_table(width, states)
    for i in range(states):
        for d in range(width):
            log_rates[d, i] = math.log(rates[i, d])
    logs = empty_table(len(values), states)
    for first in range(0, len(values), ROWS):
        row = min(first, len(values) - ROWS)
        for j in range(0, logs.shape[1], WIDTH):
            total = filled(0.0, ROWS, 1)
            for d in range(width):
                x = spread(values, row, d, ROWS, False)
                events = if_greater(x, filled(0.0, 1, 1), x * load(log_rates, d, j, 1, 1), x)  # A rate may be 0.
                total = if_greater(x, filled(-1.0, 1, 1), total + events + load(opposites, d, j, 1, 1), total)
            store(logs, row, j, total)
    for row in range(len(values)):
        ways = 0.0
        for count in values[row]:
            if count >= 0:
                ways += _LOG_FACTORIALS[unsigned(count)] if count < len(_LOG_FACTORIALS) else math.lgamma(count + 1)
        for j in range(0, states, WIDTH):
            store(logs, row, j, load(logs, row, j, 1, 1) + filled(-ways, 1, 1))
    return logs


@kernel
def reestimated_rates(steps: Floats, events: Floats, old: Floats, pseudocounts: Floats, fastest: float) -> Floats:
    rates = old.copy()
    for i in range(len(old)):
        for d in range(old.shape[1]):
            time = steps[i, d] + pseudocounts[i] / fastest
            if time > 0:
                rates[i, d] = (events[i, d] + pseudocounts[i]) / time
    return rates

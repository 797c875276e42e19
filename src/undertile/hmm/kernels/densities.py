"""Log-likelihood rows and statistics of measurements. `values` has a row for each observation, with NaN for missing.

Parameters and statistics have a row for each state. Inside, the states lie along the vectors. Every distance is taken
from a state's own mean, so nothing is lost however far from 0 the data lie.
"""

import math

import numpy as np

from .arrays import Floats, empty_table, zero_table
from .floats import FLOOR
from .jit import kernel, unfixed
from .tiles import WIDTH, filled, load, store

_BLOCK = 256  # observations: their counts stay in the first cache while each dimension is summed
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(1024)])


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
    for row in range(len(values)):
        for j in range(0, logs.shape[1], WIDTH):
            total = filled(0.0, 1, 1)
            for d in range(width):
                if not math.isnan(values[row, d]):
                    distance = filled(values[row, d], 1, 1) + load(opposites, d, j, 1, 1)
                    total = total + (distance * load(slopes, d, j, 1, 1) * distance + load(heights, d, j, 1, 1))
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
                    value = values[np.uint64(row), d]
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
    heights, distances = zero_table(unfixed(1), states), empty_table(width, states)
    for i in range(states):
        for d in range(width):
            heights[0, i] += math.log(whitening[i, d, d]) - 0.5 * math.log(2 * math.pi)
    logs = empty_table(len(values), states)
    for row in range(len(values)):
        for j in range(0, logs.shape[1], WIDTH):
            squares = filled(0.0, 1, 1)
            for a in range(width):
                distance = filled(values[row, a], 1, 1) + load(opposites, a, j, 1, 1)
                store(distances, a, j, distance)
                white = distance * load(mixing, a * width + a, j, 1, 1)
                for b in range(a):
                    white = white + load(distances, b, j, 1, 1) * load(mixing, a * width + b, j, 1, 1)
                squares = squares + white * white
            store(logs, row, j, load(heights, 0, j, 1, 1) + squares * filled(-1.0, 1, 1))
    return logs


@kernel
def products(values: Floats, counts: Floats, means: Floats) -> Floats:
    """(N, D + 1, D + 1): the sum of count * y y' over whole observations, where y is 1 and then x - mean."""
    states, width = means.shape
    size = width + 1
    opposites, sums = _across(means, -1.0), zero_table(size * size, states)
    terms = zero_table(size * _BLOCK // 8, unfixed(WIDTH))
    for first in range(0, len(values), _BLOCK // 8):
        length = min(_BLOCK // 8, len(values) - first)
        for j in range(0, states, WIDTH):
            for row in range(length):
                store(terms, row, 0, filled(1.0, 1, 1))
                for d in range(width):
                    distance = filled(values[first + row, d], 1, 1) + load(opposites, d, j, 1, 1)
                    store(terms, (d + 1) * length + row, 0, distance)
            for a in range(size):
                for b in range(a + 1):
                    total = filled(0.0, 1, 1)
                    for row in range(length):
                        weighed = load(counts, first + row, j, 1, 1) * load(terms, a * length + row, 0, 1, 1)
                        total = total + weighed * load(terms, b * length + row, 0, 1, 1)
                    store(sums, a * size + b, j, load(sums, a * size + b, j, 1, 1) + total)
    result = np.empty((states, size, size))
    for i in range(states):
        for a in range(size):
            for b in range(size):
                result[i, a, b] = sums[max(a, b) * size + min(a, b), i]
    return result


@kernel
def poisson_logs(values: Floats, rates: Floats) -> Floats:
    """The sum over the dimensions of x log(rate) - rate - log(x!)."""
    states, width = rates.shape
    opposites, log_rates = _across(rates, -1.0), zero_table(width, states)
    for i in range(states):
        for d in range(width):
            log_rates[d, i] = math.log(rates[i, d])
    logs = zero_table(len(values), states)
    for row in range(len(values)):
        for d in range(width):
            count = values[row, d]
            if not math.isnan(count):
                ways = _LOG_FACTORIALS[int(count)] if count < len(_LOG_FACTORIALS) else math.lgamma(count + 1)
                for j in range(0, states, WIDTH):
                    total = load(logs, row, j, 1, 1) + load(opposites, d, j, 1, 1)
                    if count:  # A rate may be 0.
                        total = total + (filled(count, 1, 1) * load(log_rates, d, j, 1, 1) + filled(-ways, 1, 1))
                    store(logs, row, j, total)
    return logs

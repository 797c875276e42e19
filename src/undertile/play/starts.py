"""A designer's rough weights, or labelled rows, as a model to start fitting from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr

from undertile.hmm import HMM

from .guess import Weights
from .rules import Rules

Floats = NDArray[np.float64]

_STAY = 0.9
_DOUBT = 0.1  # The share of a guess that is play as a whole, so that it rules nothing out.


def guessed_model(modes: Weights, rules: Rules, actions: Sequence[str], frequencies: list[Floats]) -> HMM:
    """States and symbols are positions. `frequencies` has the share of each symbol of each channel."""
    weights = weight_table(modes, rules, actions)
    if rules.counts:
        tables = list(map(_from_rates, weights.T, rules.counts.values(), frequencies[: len(rules.counts)]))
    else:
        tables = [_from_weights(weights, frequencies[0])]
    tables += [np.tile(overall, (len(modes), 1)) for overall in frequencies[len(tables) :]]  # A guess has no numbers.
    return _sticky_model(tables, frequencies)


def labelled_model(counts: list[Floats], states: int, frequencies: list[Floats], rng: np.random.Generator) -> HMM:
    """`counts` has each channel's symbols by label. The states that no label names start at random."""
    tables = []
    for table, overall in zip(counts, frequencies, strict=True):
        weights = np.vstack([table + overall, overall * rng.exponential(size=(states - len(table), len(overall)))])
        tables.append(weights / weights.sum(axis=1, keepdims=True))
    return _sticky_model(tables, frequencies)


def weight_table(modes: Weights, rules: Rules, actions: Sequence[str]) -> Floats:
    """By mode and action. A name may also be a raw event's."""
    table, code = np.zeros((len(modes), len(actions))), rules.coder(actions)
    for row, weights in zip(table, modes.values(), strict=True):
        for name, weight in weights.items():
            if (column := actions.index(name) if name in actions else code(name)) >= 0:
                row[column] += weight
    return table


def _sticky_model(tables: list[Floats], frequencies: list[Floats]) -> HMM:
    emissions = [(1 - _DOUBT) * table + _DOUBT * overall for table, overall in zip(tables, frequencies, strict=True)]
    count = len(tables[0])
    return HMM(np.full(count, 1 / count), _STAY * np.eye(count) + (1 - _STAY) / count, emissions)


def _from_weights(weights: Floats, overall: Floats) -> Floats:
    """An action that no mode mentions keeps its overall share in each."""
    mentioned, totals = weights.any(axis=0), weights.sum(axis=1, keepdims=True)
    shares = weights / np.where(totals > 0, totals, 1) * overall[mentioned].sum()
    return np.where(mentioned & (totals > 0), shares, overall)


def _from_rates(rates: Floats, edges: tuple[int, ...], overall: Floats) -> Floats:
    """Poisson counts with the guessed means."""
    if not rates.any():
        return np.tile(overall, (len(rates), 1))
    return np.asarray(np.diff(pdtr(np.array(edges) - 1, rates[:, None]), prepend=0, append=1))

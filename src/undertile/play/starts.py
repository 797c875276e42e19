"""Models to start fitting from: a designer's rough weights, labelled rows, or a fit with one state fewer."""

from collections.abc import Sequence

import numpy as np

from undertile.hmm import HMM

from .contexts import Floats
from .guess import Weights
from .rules import Rules

_STAY = 0.9
_DOUBT = 0.1  # The share of a guess that is play as a whole, so that it rules nothing out.
_TWINS_APART, _TWINS_UNLIKE = 0.95, 0.25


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


def split(model: HMM, state: int, rng: np.random.Generator) -> tuple[Floats, Floats, list[Floats]]:
    """The start, transitions and emission weights of `model` with a twin of one state added.

    The twins differ only a little and seldom follow each other, so that EM finds what lasts and best tells them apart.
    """
    order, twins = [*range(len(model.states)), state], [state, -1]
    halves = np.where(np.equal(order, state), 0.5, 1)
    transition, emissions = model.transition[np.ix_(order, order)] * halves, [own[order] for own in model.emissions]
    transition[np.ix_(twins, twins)] *= 1 + _TWINS_APART * (2 * np.eye(2) - 1)
    for weights in emissions:
        weights[twins] *= 1 + np.outer([1, -1], rng.uniform(-_TWINS_UNLIKE, _TWINS_UNLIKE, weights.shape[1]))
    return model.start[order] * halves, transition, emissions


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
    from scipy.special import pdtr

    if not rates.any():
        return np.tile(overall, (len(rates), 1))
    return np.asarray(np.diff(pdtr(np.array(edges) - 1, rates[:, None]), prepend=0, append=1))

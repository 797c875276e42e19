"""Answers by listing every path, in exact fractions where it matters: nothing here shares code with the engine."""

import itertools
import math
from fractions import Fraction

import numpy as np
from scipy import sparse

import undertile as ut


def random_table(rng, rows, columns, *, zeros=0.0, tiny=0.0):
    table = rng.dirichlet(np.ones(columns), rows)
    kept = np.arange(columns) == rng.integers(columns, size=(rows, 1))
    table[(rng.random(table.shape) < zeros) & ~kept] = 0
    shrunk = (rng.random(table.shape) < tiny) & ~kept
    table[shrunk] *= 10.0 ** -rng.integers(20, 300, size=shrunk.sum())
    return table / table.sum(axis=1, keepdims=True)


def random_model(rng, states, symbols, *, end=False, **kind):
    """`symbols` is a count, or a list of counts for several channels."""
    links = random_table(rng, states, states + end, **kind)
    emission = [random_table(rng, states, count, **kind) for count in np.atleast_1d(symbols)]
    return ut.HMM(
        random_table(rng, 1, states, **kind)[0], links[:, :states], emission, end=links[:, -1] if end else None
    )


def log(fraction):
    return math.log(fraction.numerator) - math.log(fraction.denominator) if fraction else -math.inf


def stays_of(path):
    return [(state, len(list(run))) for state, run in itertools.groupby(path)]


class AllPaths:
    """The exact joint probability of a sequence with each path."""

    def __init__(self, model, sequence, *, labels=None, ended=True):
        self.states, self.length = len(model.states), len(sequence)
        start, emissions, durations = model.start, model.emissions, model.durations
        self.weights, transition, ended = {}, whole(model.transition), ended and model.end is not None
        for path in itertools.product(range(self.states), repeat=self.length):
            if labels and any(label not in (None, state) for label, state in zip(labels, path, strict=True)):
                continue
            stays = [(state, 1) for state in path] if durations is None else stays_of(path)
            factors = [start[path[0]], *(transition[a, b] for (a, _), (b, _) in itertools.pairwise(stays))]
            for index, (state, length) in enumerate(() if durations is None else stays):
                is_cut_short = index == len(stays) - 1 and not ended
                factors.append(sum(map(Fraction, durations[state, length - 1 : None if is_cut_short else length])))
            for state, step in zip(path, sequence, strict=True):
                symbols = step if isinstance(step, tuple) else [step] * len(emissions)
                factors += [table[state, k] for table, k in zip(emissions, symbols, strict=True) if k is not None]
            if ended:
                factors.append(model.end[path[-1]])
            if all(factors):
                self.weights[path] = Fraction(
                    *map(math.prod, zip(*(f.as_integer_ratio() for f in factors), strict=True))
                )
        unit = max((weight.denominator for weight in self.weights.values()), default=1)  # All are powers of two.
        self._units = {path: weight.numerator * (unit // weight.denominator) for path, weight in self.weights.items()}
        self.total = Fraction(sum(self._units.values()), unit)
        self.log_likelihood = log(self.total)

    def posterior(self):
        total = sum(self._units.values())
        return {path: units / total for path, units in self._units.items()}

    def smoothed(self):
        table = np.zeros((self.length, self.states))
        for path, share in self.posterior().items():
            table[range(self.length), path] += share
        return table

    def pairs(self):
        table = np.zeros((self.length - 1, self.states, self.states))
        for path, share in self.posterior().items():
            table[range(self.length - 1), path[:-1], path[1:]] += share
        return table


def peer(model):
    """The same model in hmmlearn, in its log mode."""
    from hmmlearn.hmm import CategoricalHMM

    other = CategoricalHMM(len(model.states), n_features=len(model.symbols), init_params="", n_iter=1)
    other.startprob_, other.transmat_ = model.start.copy(), model.transition.copy()
    other.emissionprob_ = model.emission.copy()
    return other


def whole(table):
    return table.toarray() if sparse.issparse(table) else table


def as_sparse(model):
    return ut.HMM(model.start, sparse.csr_array(model.transition), list(model.emissions), end=model.end)


def with_durations(model, rng, **kind):
    """The same with random stays of up to three steps. A state that led nowhere else now leads to the next."""
    count, ends = len(model.states), np.zeros(len(model.states)) if model.end is None else model.end
    moves = model.transition * (1 - np.eye(count))
    moves += np.roll(np.eye(count), 1, axis=1) * (moves.sum(axis=1) + ends < 1e-9)[:, None]
    totals = moves.sum(axis=1) + ends
    return ut.HMM(
        model.start,
        moves / totals[:, None],
        list(model.emissions),
        end=None if model.end is None else ends / totals,
        durations=random_table(rng, count, 3, **kind),
    )

"""The hidden half of a model, and all inference on it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .checks import Name
from .engine import backward, forward, viterbi
from .engine.evidence import Evidence, log_table, padded
from .engine.logspace import LogSpace, Pass, log_sum
from .kernels.arrays import END, START, Floats, Integers
from .kernels.best_paths import best_paths
from .kernels.sampling import guided_walks
from .likelihoods import Likelihoods
from .results import Counts, Path, Paths
from .seeds import Seed, generator

_MOST_CELLS = 1 << 28  # in one answer that grows faster than its input


def read_only(array: Floats) -> Floats:
    view = array.view()
    view.setflags(write=False)
    return view


class Chain:
    """A Markov chain of hidden states. Its methods take `Likelihoods`; an `HMM`'s take symbols too.

    `transition[i, j]` is the probability of going from state i to state j. With `end`, a sequence stops after state i
    with probability `end[i]`, which belongs to row i's sum. Below, T is a sequence's length and N the number of states.
    """

    def __init__(self, start: Any, transition: Any, end: Any = None, *, states: Iterable[Name] | None = None) -> None:
        start = checks.numbers("start", start, None)
        checks.size(count := len(start))
        transition = checks.numbers("transition", transition, count, count)
        end = None if end is None else checks.numbers("end", end, count)
        checks.distributions("start", start)
        checks.distributions("transition", transition, end)
        self._states, self._has_end = checks.names("states", states, count), end is not None
        self._links = padded(np.vstack([transition, start, np.ones(count) if end is None else end]))

    @property
    def states(self) -> tuple[Name, ...]:
        """The states' names; 0 to N - 1 if none were given."""
        return self._states

    @property
    def start(self) -> Floats:
        return read_only(self._links[START, : len(self._states)])

    @property
    def transition(self) -> Floats:
        return read_only(self._links[:START, : len(self._states)])

    @property
    def end(self) -> Floats | None:
        return read_only(self._links[END, : len(self._states)]) if self._has_end else None

    def __repr__(self) -> str:
        return f"<Chain of {len(self._states)} states: {checks.listed(self._states)}>"

    def log_likelihood(self, sequence: Any) -> float:
        """The natural log of a sequence's probability; -inf if the model rules it out."""
        return float(forward.log_likelihoods(self._links, self._one(sequence))[0])

    def log_likelihoods(self, sequences: Any) -> Floats:
        """`log_likelihood` of each sequence."""
        return forward.log_likelihoods(self._links, self._evidence(sequences))

    def step_log_likelihoods(self, sequence: Any) -> Floats:
        """(T,): the log-probability of each step given those before it; -inf from an impossible step onward."""
        evidence = self._one(sequence)
        return _true_scales(LogSpace(self._links, evidence).forward(0), evidence, 1)

    def filter(self, sequence: Any) -> Floats:
        """(T, N): the probability of each state at each step, given the steps so far."""
        return forward.beliefs(self._links, self._one(sequence))

    def smooth(self, sequence: Any) -> Floats:
        """(T, N): the probability of each state at each step, given the whole sequence."""
        return backward.posteriors(self._links, self._one(sequence))

    def log_alpha(self, sequence: Any) -> Floats:
        """(T, N): log P(steps 0 to t, state i at t)."""
        evidence = self._one(sequence)
        run = LogSpace(self._links, evidence).forward(0)
        return _unscaled(run.filtered, np.cumsum(_true_scales(run, evidence, 1)))

    def log_beta(self, sequence: Any) -> Floats:
        """(T, N): log P(the steps after t | state i at t)."""
        evidence = self._one(sequence)
        run = LogSpace(self._links, evidence).backward(0)
        return _unscaled(run.predicted, np.cumsum(np.append(0, _true_scales(run, evidence, -1)))[:-1])[::-1]

    def pair_posteriors(self, sequence: Any) -> Floats:
        """(T - 1, N, N): the probability of state i at t and state j at t + 1, given the whole sequence."""
        space = self._possible(sequence)
        _check_cells("pair posteriors", space.steps.total * len(self._states) ** 2)
        before, ahead = space.forward(0).filtered[:-1], space.backward(0).filtered[-2::-1]
        joint = before[:, :, None] + space.log_links[:START] + ahead[:, None, :]
        with np.errstate(under="ignore"):
            return np.exp(joint - log_sum(log_sum(joint))[:, None, None])

    def expected_counts(self, likelihoods: Likelihoods) -> Counts:
        """The E-step, for a caller who has an emission model of their own to re-estimate."""
        evidence = self._evidence(likelihoods)
        counts, log_likelihoods, _ = backward.expect(self._links, evidence)
        if not evidence.steps.weights.all():  # The E-step vouches only for the sequences that count.
            log_likelihoods = forward.log_likelihoods(self._links, evidence)
        links, rows = np.split(counts[:, : len(self._states)], [len(self._links)])
        return Counts(links[START], links[:START], links[END], rows, log_likelihoods)

    def viterbi(self, sequence: Any) -> Path:
        """The most likely path."""
        states, scores = viterbi.decode(self._links, self._log_links, self._one(sequence))
        return Path(states, self._states, float(scores[0]))

    def viterbi_paths(self, sequences: Any) -> Paths:
        """The most likely path of each sequence."""
        evidence = self._evidence(sequences)
        states, scores = viterbi.decode(self._links, self._log_links, evidence)
        return Paths(states, scores, evidence.steps.begins, evidence.steps.ends, self._states)

    def best_paths(self, sequence: Any, count: int) -> list[Path]:
        """The `count` most likely paths, best first; fewer if fewer are possible."""
        evidence = self._one(sequence)
        length, states = evidence.steps.total, len(self._states)
        count = min(checks.whole("count", count, 1), states ** min(length, 64))
        _check_cells(f"the {count:,} best paths", length * states * count)
        if not length:
            return [self.viterbi(sequence)]
        paths, scores = best_paths(self._log_links, evidence.log_rows(), evidence.steps[0].astype(np.int64), count)
        if scores[0] == -np.inf:
            raise LogSpace(self._links, evidence).refusal(0)
        scores = evidence.shifted(scores[scores > -np.inf])
        return [Path(path, self._states, float(score)) for path, score in zip(paths, scores, strict=False)]

    def sample_paths(self, sequence: Any, count: int = 1, *, seed: Seed = None) -> Integers:
        """(count, T): state indices, each row drawn from the posterior over whole paths."""
        space = self._possible(sequence)
        _check_cells(f"{checks.whole('count', count):,} paths", count * space.steps.total)
        uniforms = generator(seed).random((count, space.steps.total))
        return guided_walks(self._log_links, space.backward(0).filtered[::-1].copy(), uniforms)

    def stationary(self) -> Floats:
        """(N,): the long-run share of steps in each state, from `start`. A chain that ends starts again."""
        moves = self.transition if self.end is None else self.transition + np.outer(self.end, self.start)
        power = (moves + np.eye(len(moves))) / 2  # Idling half the time keeps the shares, and breaks any cycle.
        with np.errstate(under="ignore"):
            while True:  # Squaring never subtracts, so even rates of 1e-300 keep their precision.
                previous, power = power, power @ power
                power /= power.sum(axis=1, keepdims=True)
                if np.allclose(power, previous, rtol=1e-11, atol=1e-320):
                    return np.asarray(self.start @ power)

    def dwell_times(self) -> Floats:
        """(N,): the mean length of a stay in each state; inf for one that is never left."""
        leaving = self.transition.sum(axis=1, where=~np.eye(len(self._states), dtype=bool))
        with np.errstate(divide="ignore", over="ignore"):
            return np.asarray(1 / (leaving if self.end is None else leaving + self.end))

    @cached_property
    def _log_links(self) -> Floats:
        return log_table(self._links)

    def _evidence(self, sequences: Any) -> Evidence:
        if not isinstance(sequences, Likelihoods):
            raise UndertileError("a Chain has no emission table: give it Likelihoods, or use an HMM")
        if sequences.states != len(self._states):
            raise UndertileError(
                f"the likelihoods are for {sequences.states} states, but the model has {len(self._states)}"
            )
        return sequences.evidence

    def _one(self, sequence: Any) -> Evidence:
        evidence = self._evidence(sequence)
        if len(evidence.steps) != 1:
            raise UndertileError(f"this method takes one sequence, not {len(evidence.steps)}")
        if evidence.steps.weights[0] != 1:
            evidence = evidence.only([0])
            evidence.steps.weights[0] = 1
        return evidence

    def _possible(self, sequence: Any) -> LogSpace:
        evidence = self._one(sequence)
        space = LogSpace(self._links, evidence)
        if forward.log_likelihoods(self._links, evidence)[0] == -np.inf:
            raise space.refusal(0)
        return space


def _true_scales(run: Pass, evidence: Evidence, direction: int) -> Floats:
    scales = np.full(evidence.steps.total, -np.inf)
    scales[: len(run.scales)] = run.scales
    return scales if evidence.shifts is None else scales + evidence.shifts[evidence.steps[0][::direction]]


def _unscaled(logs: Floats, scales: Floats) -> Floats:
    """`logs + scales`, and -inf for the steps that the pass did not reach."""
    result = np.full((len(scales), logs.shape[1]), -np.inf)
    result[: len(logs)] = logs[: len(scales)] + scales[: len(logs), None]
    return result


def _check_cells(what: str, cells: int) -> None:
    if cells > _MOST_CELLS:
        raise UndertileError(f"{what} of this sequence would take {cells:,} cells, past the limit of {_MOST_CELLS:,}")

"""The hidden half of a model, and all inference on it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .checks import Name
from .durations import Durations, Stages
from .engine import answers
from .engine.backward import Expectation
from .engine.dense import Dense
from .engine.evidence import AnyEvidence, Evidence
from .engine.logspace import LogSpace
from .engine.sparse import Sparse
from .kernels.arrays import Floats, Integers
from .likelihoods import Likelihoods
from .links import Links, links_of, public_square
from .parts import Statistics, read_only
from .results import Counts, Path, Paths
from .seeds import Seed, generator

_MOST_CELLS = 1 << 28  # in one answer that grows faster than its input


class Chain:
    """A Markov chain of hidden states. Its methods take `Likelihoods`; an `HMM`'s take observations too.

    `transition[i, j]` is the probability of going from state i to state j; it may be a SciPy sparse array. With `end`,
    a sequence stops after state i with probability `end[i]`, which belongs to row i's sum.

    With `durations`, a stay in state i lasts d steps with probability `durations[i, d - 1]`, and `transition` and `end`
    say what follows a stay. The first stay begins at the first step. Without `end`, the last may be cut short.

    Below, T is a sequence's length and N the number of states.
    """

    def __init__(
        self,
        start: Any,
        transition: Any,
        end: Any = None,
        *,
        states: Iterable[Name] | None = None,
        durations: Any = None,
    ) -> None:
        self._links: Links = links_of(start, transition, end)
        self._durations = None if durations is None else Durations.of(durations, self._links)
        self._states = checks.names("states", states, self._links.states)

    @property
    def states(self) -> tuple[Name, ...]:
        """The states' names; 0 to N - 1 if none were given."""
        return self._states

    @property
    def start(self) -> Floats:
        return read_only(self._links.split(self._links.table)[0])

    @property
    def transition(self) -> Any:
        """(N, N); a CSR array if a sparse one was given."""
        return public_square(self._links)

    @property
    def end(self) -> Floats | None:
        return read_only(self._links.split(self._links.table)[2]) if self._links.has_end else None

    @property
    def durations(self) -> Floats | None:
        return None if self._durations is None else read_only(self._durations.table)

    def __repr__(self) -> str:
        return f"<Chain of {len(self._states):,} states: {checks.listed(self._states)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_stages"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_has_end" in state:  # Version 0.1 pickled one table, which began with the links.
            count = len(state["_states"])
            *transition, start, end = state["_table" if "_table" in state else "_links"][: count + 2, :count]
            Chain.__init__(self, start, transition, end if state["_has_end"] else None, states=state["_states"])
        else:
            vars(self).update(state)

    def log_likelihood(self, sequence: Any) -> float:
        """The natural log of a sequence's probability; -inf if the model rules it out."""
        return float(self._engine.log_likelihoods(self._one(sequence))[0])

    def log_likelihoods(self, sequences: Any) -> Floats:
        """`log_likelihood` of each sequence."""
        return self._engine.log_likelihoods(self._evidence(sequences))

    def step_log_likelihoods(self, sequence: Any) -> Floats:
        """(T,): the log-probability of each step given those before it; -inf from an impossible step onward."""
        return answers.step_log_likelihoods(self._log_space(sequence))

    def filter(self, sequence: Any) -> Floats:
        """(T, N): the probability of each state at each step, given the steps so far."""
        return self._engine.beliefs(self._one(sequence))

    def smooth(self, sequence: Any) -> Floats:
        """(T, N): the probability of each state at each step, given the whole sequence."""
        return self._engine.posteriors(self._one(sequence))

    def log_alpha(self, sequence: Any) -> Floats:
        """(T, N): log P(steps 0 to t, state i at t)."""
        return answers.log_alpha(self._log_space(sequence))

    def log_beta(self, sequence: Any) -> Floats:
        """(T, N): log P(the steps after t | state i at t). With durations, it is also given the steps so far."""
        return answers.log_beta(self._log_space(sequence))

    def pair_posteriors(self, sequence: Any) -> Floats:
        """(T - 1, N, N): the probability of state i at t and state j at t + 1, given the whole sequence."""
        space, engine = self._log_space(sequence), self._engine
        _check_cells("pair posteriors", space.steps.total * max(len(self._states) ** 2, len(engine.edges.targets)))
        if engine.log_likelihoods(space.evidence)[0] == -np.inf:
            raise space.refusal(0)
        return answers.pair_posteriors(space, engine.edges, len(self._states))

    def expected_counts(self, likelihoods: Likelihoods) -> Counts:
        """The E-step, for a caller who has an emission model of their own to re-estimate."""
        whole = self._evidence(likelihoods).whole()
        evidence = Evidence(whole.steps, whole.rows, whole.log_rows, whole.shifts)
        statistics, found = self._expect(evidence)
        rows, log_likelihoods = found.emitted, found.log_likelihoods
        if not evidence.steps.weights.all():  # The E-step vouches only for the sequences that count.
            log_likelihoods = self._engine.log_likelihoods(evidence)
        counts, stays = statistics["links"]["counts"], statistics.get("durations", {}).get("counts")
        start, _, end = self._links.split(counts)
        return Counts(start, self._links.square(counts), end, rows[:, : len(self._states)], log_likelihoods, stays)

    def viterbi(self, sequence: Any) -> Path:
        """The most likely path."""
        states, scores = self._engine.decode(self._one(sequence))
        return Path(states, self._states, float(scores[0]))

    def viterbi_paths(self, sequences: Any) -> Paths:
        """The most likely path of each sequence."""
        evidence = self._evidence(sequences)
        states, scores = self._engine.decode(evidence)
        return Paths(states, scores, evidence.steps.begins, evidence.steps.ends, self._states)

    def best_paths(self, sequence: Any, count: int) -> list[Path]:
        """The `count` most likely paths, best first; fewer if fewer are possible."""
        space = self._log_space(sequence)
        length = space.steps.total
        count = min(checks.whole("count", count, 1), len(self._states) ** min(length, 64))
        _check_cells(f"the {count:,} best paths", length * space.states * count)
        if not length:
            return [self.viterbi(sequence)]
        return [
            Path(path, self._states, score)
            for path, score in answers.best_paths(space, self._engine.log_sources, count)
        ]

    def sample_paths(self, sequence: Any, count: int = 1, *, seed: Seed = None) -> Integers:
        """(count, T): state indices, each row drawn from the posterior over whole paths."""
        evidence = self._one(sequence)
        _check_cells(f"{checks.whole('count', count):,} paths", count * evidence.steps.total)
        return self._engine.sample_paths(evidence, generator(seed).random((count, evidence.steps.total)))

    def stationary(self) -> Floats:
        """(N,): the long-run share of steps in each state, from `start`. A chain that ends starts again."""
        if len(self._states) > checks.MOST_STATES:
            raise UndertileError(f"stationary works on the whole table, so on {checks.MOST_STATES:,} states at most")
        moves = whole_table(self.transition) + (0 if self.end is None else np.outer(self.end, self.start))
        if self._durations is not None:  # The shares depend on the mean stays alone.
            leaving = np.minimum(1 / self._durations.means, 1)
            moves = moves * leaving[:, None] + np.diag(1 - leaving)
        power = (moves + np.eye(len(moves))) / 2  # Idling half the time keeps the shares, and breaks any cycle.
        with np.errstate(under="ignore"):
            while True:  # Squaring never subtracts, so even rates of 1e-300 keep their precision.
                previous, power = power, power @ power
                power /= power.sum(axis=1, keepdims=True)
                if np.allclose(power, previous, rtol=1e-11, atol=1e-320):
                    return np.asarray(self.start @ power)

    def dwell_times(self) -> Floats:
        """(N,): the mean length of a stay in each state; inf for one that is never left."""
        if self._durations is not None:
            return self._durations.means
        links, (sources, targets) = self._links, self._links.cells
        leaving = links.sums(links.split(links.table)[1] * (sources != targets), 0)
        with np.errstate(divide="ignore", over="ignore"):
            return np.asarray(1 / (leaving if self.end is None else leaving + self.end))

    @property
    def _engine(self) -> Dense | Sparse:
        return self._links.engine if self._durations is None else self._stages.engine

    @cached_property
    def _stages(self) -> Stages:
        assert self._durations is not None
        return Stages(self._links, self._durations)

    def _expect(self, evidence: AnyEvidence) -> tuple[Statistics, Expectation]:
        """The E-step: the statistics of the chain's parts, and all that the engine found."""
        if self._durations is None:
            found = self._links.engine.expect(evidence)
            return Statistics(links={"counts": found.links}), found
        found = self._stages.engine.expect(evidence)
        return self._stages.statistics(found.links), found

    def _visits(self, statistics: Statistics) -> Floats:
        """The expected number of steps in each state."""
        if self._durations is not None:
            return np.asarray(statistics["durations"]["visits"])
        start, moves, _ = self._links.split(statistics["links"]["counts"])
        return start + self._links.sums(moves, 1)

    def _log_space(self, sequence: Any) -> LogSpace:
        return LogSpace(self._engine.log_links, self._one(sequence))

    def _evidence(self, sequences: Any) -> AnyEvidence:
        if not isinstance(sequences, Likelihoods):
            raise UndertileError("a Chain has no emission table: give it Likelihoods, or use an HMM")
        if sequences.states != len(self._states):
            raise UndertileError(
                f"the likelihoods are for {sequences.states} states, but the model has {len(self._states)}"
            )
        return sequences.evidence

    def _one(self, sequence: Any) -> AnyEvidence:
        evidence = self._evidence(sequence)
        if len(evidence.steps) != 1:
            raise UndertileError(f"this method takes one sequence, not {len(evidence.steps)}")
        if evidence.steps.weights[0] != 1:
            evidence = evidence.only([0])
            evidence.steps.weights[0] = 1
        return evidence


def whole_table(table: Any) -> Floats:
    """A transition table as a plain array, whether or not it is sparse."""
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table)


def _check_cells(what: str, cells: int) -> None:
    if cells > _MOST_CELLS:
        raise UndertileError(f"{what} of this sequence would take {cells:,} cells, past the limit of {_MOST_CELLS:,}")

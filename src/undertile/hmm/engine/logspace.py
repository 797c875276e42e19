"""One sequence in log space: for the rare one that scaling cannot hold, and for answers that are wanted as logs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...errors import UndertileError
from ..kernels.arrays import END, START, Floats, Integers, transposed
from ..kernels.logspace import Arrows, log_forward, pair_counts
from .evidence import AnyEvidence, Evidence, RowCounter, logs_of

_CHUNK_CELLS = 1 << 18


class Pass(NamedTuple):
    """Logs of each step's belief, of its prediction (with one more at the end), and of its scale."""

    filtered: Floats
    predicted: Floats
    scales: Floats


class LogLinks(NamedTuple):
    """A chain as the log-space passes take it. Only `start` and `end` are logs."""

    start: Floats
    end: Floats
    onward: Arrows
    back: Arrows
    owners: Integers | None = None  # If these states are stages of the caller's: whose each is, in rising order.

    @classmethod
    def of(cls, links: Floats) -> "LogLinks":
        start, end = logs_of(links[START:, : len(links) - 2])
        return cls(start, end, links, transposed(links))

    def run(self, entering: Floats, arrows: Arrows, log_rows: Floats, numbers: Integers) -> Pass:
        """Stops after the scale of an impossible step."""
        if self.owners is not None:
            used, numbers = np.unique(numbers, return_inverse=True)
            log_rows = log_rows[used].take(self.owners, axis=1)
        return Pass(*log_forward(entering.copy(), arrows, log_rows, np.ascontiguousarray(numbers)))

    def by_owner(self, logs: Floats) -> Floats:
        """Logs of probabilities, summed over the stages of each of the caller's states."""
        if self.owners is None:
            return logs
        with np.errstate(under="ignore"):
            return np.logaddexp.reduceat(logs, np.flatnonzero(np.diff(self.owners, prepend=-1)), axis=-1)


def log_sum(logs: Floats) -> Floats:
    """Log-sum-exp over the last axis."""
    top = np.maximum(logs.max(axis=-1, keepdims=True), -1e308)
    with np.errstate(divide="ignore", under="ignore"):
        return np.asarray(np.log(np.exp(logs - top).sum(axis=-1)) + top[..., 0])


class LogSpace:
    def __init__(self, links: LogLinks, evidence: AnyEvidence) -> None:
        self.links, self.evidence, self.steps, self.states = links, evidence, evidence.steps, len(links.start)
        self.chunk = max(_CHUNK_CELLS // self.states // max(self.states // 16, 1), 64)

    def log_likelihood(self, sequence: int) -> float:
        return self._checkpoints(sequence)[1]

    def refusal(self, sequence: int) -> UndertileError:
        """The error for a sequence that the model rules out."""
        step = sum(len(chunk.filtered) for chunk in self._chunks(sequence))
        if step == len(self.steps[sequence]):
            return UndertileError(
                f"sequence {sequence} is impossible under this model: it cannot end at step {step - 1}"
            )
        return UndertileError(f"sequence {sequence} is impossible under this model: no path can produce step {step}")

    def scales(self, sequence: int) -> Floats:
        """Those of the forward pass, which is not kept."""
        return np.concatenate([np.empty(0), *(chunk.scales for chunk in self._chunks(sequence))])

    def forward(self, sequence: int) -> Pass:
        """The whole forward pass, which stops after the scale of an impossible step."""
        return self._run(self.links.start, 1, *self._stretch(sequence, 0, self.steps.total))

    def backward(self, sequence: int) -> Pass:
        """The same from the end: `predicted` is beta, and `filtered` is beta times the step's likelihood."""
        return self._run(self.links.end, -1, *self._stretch(sequence, 0, self.steps.total))

    def add_counts(self, sequence: int, counts: Floats, out: Floats | RowCounter) -> float:
        """Return a sequence's log-likelihood, and add up its expected counts or write out its posteriors.

        The links are a table, and `counts` has their shape.
        """
        checkpoints, log_likelihood = self._checkpoints(sequence)
        if log_likelihood == -np.inf:
            raise self.refusal(sequence)
        states, weight = self.states, self.steps.weights[sequence]
        log_transition = logs_of(np.asarray(self.links.onward, np.float64)[:states, :states])
        beta, ahead_of_chunk = self.links.end, np.empty((0, states))
        for index in reversed(range(len(checkpoints))):
            evidence, numbers = self._stretch(sequence, begin := index * self.chunk, self.chunk)
            filtered = self._run(checkpoints[index], 1, evidence, numbers).filtered
            backward = self._run(beta, -1, evidence, numbers)
            joint = filtered + backward.predicted[-2::-1]
            norm = log_sum(joint)[:, None]
            with np.errstate(under="ignore"):
                posterior = weight * np.exp(joint - norm)
            if isinstance(out, RowCounter):
                ahead = np.concatenate([backward.filtered[-2::-1], ahead_of_chunk])
                counts[:states, :states] += weight * pair_counts((filtered - norm)[: len(ahead)], log_transition, ahead)
                counts[START, :states] += posterior[0] * (index == 0)
                counts[END, :states] += posterior[-1] * (index == len(checkpoints) - 1)
                np.add.at(out.counts_for(evidence)[:, :states], numbers, posterior)
            else:
                out[self.steps.begins[sequence] + begin :][: len(numbers), :states] = posterior
            beta, ahead_of_chunk = backward.predicted[-1], backward.filtered[-1:]
        return log_likelihood

    def _checkpoints(self, sequence: int) -> tuple[list[Floats], float]:
        """The prediction that each chunk begins with, and the log-likelihood."""
        checkpoints, sums = [], []
        for chunk in self._chunks(sequence):
            checkpoints.append(chunk.predicted[0].copy())
            sums.append(float(chunk.scales.sum()))
        if sums and sums[-1] > -np.inf:
            sums.append(float(log_sum(chunk.filtered[-1] + self.links.end)))
        return checkpoints, math.fsum(sums)

    def _chunks(self, sequence: int) -> Iterator[Pass]:
        entering = self.links.start
        for begin in range(0, len(self.steps[sequence]), self.chunk):
            yield (chunk := self._run(entering, 1, *self._stretch(sequence, begin, self.chunk)))
            if chunk.scales[-1] == -np.inf:
                return
            entering = chunk.predicted[-1]

    def _stretch(self, sequence: int, first: int, length: int) -> tuple[Evidence, Integers]:
        begin = int(self.steps.begins[sequence]) + first
        return self.evidence.stretch(begin, min(begin + length, int(self.steps.ends[sequence])))

    def _run(self, entering: Floats, direction: int, evidence: Evidence, numbers: Integers) -> Pass:
        arrows, numbers = self.links.onward if direction > 0 else self.links.back, numbers[::direction]
        run = self.links.run(entering, arrows, evidence.log_rows(), numbers)
        if evidence.shifts is not None:
            run.scales[:] += evidence.shifts[numbers[: len(run.scales)]]
        return run

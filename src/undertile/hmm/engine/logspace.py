"""One sequence in log space: for the rare one that scaling cannot hold, and for answers that are wanted as logs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...errors import UndertileError
from ..kernels.arrays import END, START, Floats, Integers, transposed
from ..kernels.logspace import log_forward, pair_counts
from .evidence import Evidence, log_table

_CHUNK_CELLS = 1 << 18


class Pass(NamedTuple):
    """Logs of each step's belief, of its prediction (with one more at the end), and of its scale."""

    filtered: Floats
    predicted: Floats
    scales: Floats


def log_sum(logs: Floats) -> Floats:
    """Log-sum-exp over the last axis."""
    top = np.maximum(logs.max(axis=-1, keepdims=True), -1e308)
    with np.errstate(divide="ignore", under="ignore"):
        return np.asarray(np.log(np.exp(logs - top).sum(axis=-1)) + top[..., 0])


class LogSpace:
    def __init__(self, links: Floats, evidence: Evidence) -> None:
        self.states = len(links) - 2
        self.links, self.back_links = links, transposed(links)
        self.log_links = log_table(links)[:, : self.states]
        self.steps, self.log_rows = evidence.steps, evidence.log_rows()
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

    def forward(self, sequence: int) -> Pass:
        """The whole forward pass, which stops after the scale of an impossible step."""
        return self._run(self.log_links[START], self.links, self.steps[sequence])

    def backward(self, sequence: int) -> Pass:
        """The same from the end: `predicted` is beta, and `filtered` is beta times the step's likelihood."""
        return self._run(self.log_links[END], self.back_links, self.steps[sequence][::-1])

    def add_counts(self, sequence: int, counts: Floats, posteriors: Floats | None) -> float:
        """Add a sequence's expected counts, or write its posteriors, and return its log-likelihood."""
        checkpoints, log_likelihood = self._checkpoints(sequence)
        if log_likelihood == -np.inf:
            raise self.refusal(sequence)
        states, first_row, weight = self.states, len(self.links), self.steps.weights[sequence]
        beta, ahead_of_chunk = self.log_links[END], np.empty((0, states))
        for index in reversed(range(len(checkpoints))):
            begin = index * self.chunk
            numbers = self.steps[sequence][begin : begin + self.chunk]
            filtered = self._run(checkpoints[index], self.links, numbers).filtered
            backward = self._run(beta, self.back_links, numbers[::-1])
            joint = filtered + backward.predicted[-2::-1]
            norm = log_sum(joint)[:, None]
            with np.errstate(under="ignore"):
                posterior = weight * np.exp(joint - norm)
            if posteriors is not None:
                posteriors[self.steps.begins[sequence] + begin :][: len(numbers), :states] = posterior
            else:
                ahead = np.concatenate([backward.filtered[-2::-1], ahead_of_chunk])
                before = (filtered - norm)[: len(ahead)]
                counts[:states, :states] += weight * pair_counts(before, self.log_links[:states].copy(), ahead)
                np.add.at(counts[first_row:, :states], numbers, posterior)
                counts[first_row + START, :states] += posterior[0] * (index == 0)
                counts[first_row + END, :states] += posterior[-1] * (index == len(checkpoints) - 1)
            beta, ahead_of_chunk = backward.predicted[-1], backward.filtered[-1:]
        return log_likelihood

    def _checkpoints(self, sequence: int) -> tuple[list[Floats], float]:
        """The prediction that each chunk begins with, and the log-likelihood."""
        checkpoints, sums = [], []
        for chunk in self._chunks(sequence):
            checkpoints.append(chunk.predicted[0].copy())
            sums.append(float(chunk.scales.sum()))
        if sums and sums[-1] > -np.inf:
            sums.append(float(log_sum(chunk.filtered[-1] + self.log_links[END])))
        return checkpoints, math.fsum(sums)

    def _chunks(self, sequence: int) -> Iterator[Pass]:
        numbers, entering = self.steps[sequence], self.log_links[START]
        for begin in range(0, len(numbers), self.chunk):
            yield (chunk := self._run(entering, self.links, numbers[begin : begin + self.chunk]))
            if chunk.scales[-1] == -np.inf:
                return
            entering = chunk.predicted[-1]

    def _run(self, entering: Floats, links: Floats, numbers: Integers) -> Pass:
        return Pass(*log_forward(entering.copy(), links, self.log_rows, numbers.astype(np.int64)))

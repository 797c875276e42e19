"""Following one sequence live. The belief is kept as logs, so no state is lost however long the sequence runs."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .alphabet import Alphabet
from .engine.evidence import log_table
from .engine.logspace import log_sum
from .kernels.arrays import START, Floats, transposed
from .kernels.logspace import FILTERED, PREDICTED, log_forward, log_step


class Tracker:
    """The forward algorithm, a step at a time. `HMM.tracker` makes one; use it from one thread at a time."""

    def __init__(self, links: Floats, log_rows: Floats, alphabet: Alphabet, lag: int) -> None:
        self._links, self._log_rows, self._alphabet = links, log_rows, alphabet
        self._rows = alphabet.indexes[0] if len(alphabet.channels) == 1 else {}
        self._count, self._lag = len(links) - 2, checks.whole("lag", lag)
        self.reset()

    def reset(self) -> None:
        """Forget every step."""
        self.steps, self.log_likelihood = 0, 0.0
        self._state = log_table(self._links)[[START, START], : self._count].copy()
        self._recent: deque[Floats] = deque(maxlen=self._lag)  # the belief before each recent step, and its likelihoods

    def step(self, symbol: Any) -> Floats:
        """Take in a symbol, or None for a missing one, and return the new belief.

        An unknown or impossible symbol raises, and changes nothing.
        """
        try:
            log_rows, row = self._log_rows, self._rows[symbol]
        except (KeyError, TypeError):
            log_rows, row = self._combined(symbol), 0
        recent = np.stack([self._state[FILTERED], log_rows[row, : self._count]]) if self._lag and self.steps else None
        belief = np.empty(self._count)
        log_scale = log_step(self._state, self._links, log_rows, row, belief)
        if log_scale == _IMPOSSIBLE:
            raise UndertileError(f"step {self.steps}: {symbol!r} is impossible under this model after the steps so far")
        if recent is not None:
            self._recent.append(recent)
        self.steps += 1
        self.log_likelihood += log_scale
        return belief

    @property
    def belief(self) -> Floats:
        """(N,): the probability of each state at the last step; before any step, `start`."""
        return _shares(self._state[FILTERED])

    def smoothed(self) -> Floats:
        """(N,): the belief about `lag` steps ago, or about the first step if that is nearer, given all steps since."""
        if not self._recent:
            return self.belief
        log_rows = np.array([pair[1] for pair in reversed(self._recent)])
        log_beta = log_forward(np.zeros(self._count), transposed(self._links), log_rows, np.arange(len(log_rows)))[1]
        return _shares(self._recent[0][0] + log_beta[-1])

    def predict_states(self, ahead: int = 1) -> Floats:
        """(N,): the probability of each state `ahead` steps from now, given that the sequence lasts so long."""
        missing = np.full(checks.whole("ahead", ahead, 1, 1_000_000), self._alphabet.missing)
        filtered = log_forward(self._state[PREDICTED], self._links, self._log_rows, missing)[0]
        if len(filtered) < ahead:
            raise UndertileError(f"under this model the sequence cannot last {ahead} more step(s)")
        return _shares(filtered[-1])

    def predict_symbols(self, ahead: int = 1, *, channel: int = 0) -> Floats:
        """The probability of each symbol `ahead` steps from now, in the model's order."""
        bounds = self._alphabet.bounds
        checks.whole("channel", channel, 0, len(bounds) - 2)
        with np.errstate(under="ignore"):
            emission = np.exp(self._log_rows[bounds[channel] : bounds[channel + 1], : self._count])
            return np.asarray(emission @ self.predict_states(ahead))

    def save(self) -> dict[str, Any]:
        """All that the tracker remembers, fit for JSON. None stands for the log of zero."""
        logs = np.array([self._state, *self._recent])
        return {
            "steps": self.steps,
            "log_likelihood": self.log_likelihood,
            "logs": np.where(logs == -np.inf, np.array(None), logs).tolist(),
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Go on from what `save` gave, on a tracker of the same model."""
        try:
            steps, log_likelihood = checks.whole("steps", saved["steps"]), float(saved["log_likelihood"])
            logs = np.nan_to_num(
                checks.floats("logs", saved["logs"], None, 2, self._count), nan=-np.inf, neginf=-np.inf
            )
            if logs.max() > 1e-3 or abs(log_sum(logs[0, FILTERED])) > 1e-3:
                raise UndertileError("its belief is not a distribution")
        except (KeyError, TypeError, ValueError) as error:
            raise UndertileError(f"this is not a saved tracker of this model: {error}") from None
        self.steps, self.log_likelihood, self._state = steps, log_likelihood, logs[0].copy()
        self._recent = deque(logs[1:], maxlen=self._lag)

    def __repr__(self) -> str:
        return f"<Tracker after {self.steps:,} steps: {np.array2string(self.belief, precision=3)}>"

    def _combined(self, symbol: Any) -> Floats:
        try:
            return np.asarray(self._log_rows[self._alphabet.rows_of(symbol)].sum(axis=0, keepdims=True))
        except UndertileError as error:
            raise UndertileError(f"step {self.steps}: {error}") from None


_IMPOSSIBLE = -np.inf


def _shares(logs: Floats) -> Floats:
    with np.errstate(under="ignore"):
        return np.exp(logs - log_sum(logs))

"""Following one sequence live. The belief is kept as logs, so no state is lost however long the sequence runs."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .alphabet import UNKNOWN
from .channels import columns_of
from .emissions.categorical import Categorical
from .emissions.emission import Emission
from .engine.edges import sums_by
from .engine.logspace import LogLinks, log_sum
from .kernels.arrays import Floats
from .kernels.logspace import FILTERED, PREDICTED, log_forward, log_step

_IMPOSSIBLE = -np.inf
_REMEMBERED_CELLS = 1 << 16
_CHUNK_CELLS = 1 << 20


class Tracker:
    """The forward algorithm, a step at a time. `HMM.tracker` makes one; use it from one thread at a time."""

    def __init__(self, links: LogLinks, emissions: list[Emission], lag: int) -> None:
        self._links, self._emissions, self._lag = links, emissions, checks.whole("lag", lag)
        self._count, self._arrows, self._owners = len(links.start), links.onward, links.owners
        self._rows: dict[Any, Floats] = {}  # the log-likelihoods of steps that may come again
        self.reset()

    def reset(self) -> None:
        """Forget every step."""
        self.steps, self.log_likelihood = 0, 0.0
        self._state = np.array([self._links.start] * 2)
        self._recent: deque[Floats] = deque(maxlen=self._lag)  # the belief before each recent step, and its likelihoods

    def step(self, symbol: Any) -> Floats:
        """Take in an observation, or None for a missing one, and return the new belief.

        An unknown or impossible symbol raises, and changes nothing.
        """
        try:
            log_rows = self._rows[symbol]
        except (KeyError, TypeError):
            log_rows = self._log_row(symbol)
        recent = np.stack([self._state[FILTERED], log_rows[0, : self._count]]) if self._lag and self.steps else None
        belief = np.empty(self._count)
        log_scale = log_step(self._state, self._arrows, log_rows, 0, belief)
        if log_scale == _IMPOSSIBLE:
            raise UndertileError(f"step {self.steps}: {symbol!r} is impossible under this model after the steps so far")
        if recent is not None:
            self._recent.append(recent)
        self.steps += 1
        self.log_likelihood += log_scale
        return belief if self._owners is None else sums_by(self._owners, belief, 0)

    @property
    def belief(self) -> Floats:
        """(N,): the probability of each state at the last step; before any step, `start`."""
        return self._shares(self._state[FILTERED])

    def smoothed(self) -> Floats:
        """(N,): the belief about `lag` steps ago, or about the first step if that is nearer, given all steps since."""
        if not self._recent:
            return self.belief
        log_rows = np.array([pair[1] for pair in reversed(self._recent)])
        log_beta = log_forward(np.zeros(self._count), self._links.back, log_rows, np.arange(len(log_rows)))[1]
        return self._shares(self._recent[0][0] + log_beta[-1])

    def predict_states(self, ahead: int = 1) -> Floats:
        """(N,): the probability of each state `ahead` steps from now, given that the sequence lasts so long."""
        left, predicted = checks.whole("ahead", ahead, 1, 1_000_000), self._state[PREDICTED]
        while left:
            unseen = np.zeros(min(left, max(_CHUNK_CELLS // self._count, 1)), np.int64)
            filtered, predictions, _ = log_forward(predicted, self._arrows, np.zeros((1, self._count)), unseen)
            if len(filtered) < len(unseen):
                raise UndertileError(f"under this model the sequence cannot last {ahead} more step(s)")
            left, predicted = left - len(unseen), predictions[-1]
        return self._shares(filtered[-1])

    def predict_symbols(self, ahead: int = 1, *, channel: int = 0) -> Floats:
        """The probability of each symbol `ahead` steps from now, in the model's order."""
        emission = self._emissions[checks.whole("channel", channel, 0, len(self._emissions) - 1)]
        if not isinstance(emission, Categorical):
            raise UndertileError(f"channel {channel} has no symbols: use predict_mean or predict_states")
        return np.asarray(self.predict_states(ahead) @ emission.probabilities)

    def predict_mean(self, ahead: int = 1, *, channel: int = 0) -> Any:
        """The expected measurement or count `ahead` steps from now."""
        emission = self._emissions[checks.whole("channel", channel, 0, len(self._emissions) - 1)]
        if not hasattr(emission, "means"):
            raise UndertileError(f"channel {channel} has no means: use predict_symbols or predict_states")
        return self.predict_states(ahead) @ emission.means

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
            if (
                logs[:, FILTERED].max() > 1e-3
                or logs[0].max() > 1e-3
                or logs.max() > 1e300
                or abs(log_sum(logs[0, FILTERED])) > 1e-3
            ):
                raise UndertileError("its belief is not a distribution")
        except (KeyError, TypeError, ValueError) as error:
            raise UndertileError(f"this is not a saved tracker of this model: {error}") from None
        self.steps, self.log_likelihood, self._state = steps, log_likelihood, logs[0].copy()
        self._recent = deque(logs[1:], maxlen=self._lag)

    def __repr__(self) -> str:
        return f"<Tracker after {self.steps:,} steps: {np.array2string(self.belief, precision=3)}>"

    def _log_row(self, step: Any) -> Floats:
        only, is_plain = self._emissions[0], len(self._emissions) == 1 and self._owners is None
        if is_plain and isinstance(only, Categorical) and (code := only.alphabet.code(step)) != UNKNOWN:
            self._rows[None if code == only.alphabet.missing else step] = row = only.logs[code : code + 1]
            return row
        step, place = tuple(step) if isinstance(step, list | np.ndarray) else step, f"step {self.steps}"
        columns = columns_of([step], self._emissions, lambda _: (0, place))
        first, *others = (emission.log_table(own) for emission, own in zip(self._emissions, columns, strict=True))
        logs = sum(others, first)
        row = logs if self._owners is None else logs.take(self._owners, axis=1)
        if len(self._rows) * self._count < _REMEMBERED_CELLS:
            with suppress(TypeError):
                self._rows[step] = row
        return row

    def _shares(self, logs: Floats) -> Floats:
        with np.errstate(under="ignore"):
            return np.exp(self._links.by_owner(logs) - log_sum(logs))

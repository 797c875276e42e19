"""Figures with their uncertainty across sessions. One session's steps are alike, so only sessions are evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .contexts import Floats


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval, unless there is only one session."""

    value: float
    low: float | None
    high: float | None

    def compared(self, least: float, most: float, words: tuple[str, str, str] = ("worse", "tie", "better")) -> str:
        """The word for lying surely below a range, perhaps within it, or surely above it."""
        if self.low is None or self.high is None:
            return words[1]
        return words[0 if self.high < least else 2 if self.low > most else 1]


@dataclass(frozen=True)
class Ratio:
    """A ratio of two sums over sessions. `errors` has each session's part in its error, by the delta method."""

    value: float
    errors: Floats
    sessions: int  # that bear on it

    @classmethod
    def of(cls, above: Any, below: Any) -> "Ratio":
        value = float(above.sum() / below.sum())
        return cls(value, (above - value * below) / below.sum(), int(np.count_nonzero(below)))

    def __sub__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.value - other.value, self.errors - other.errors, min(self.sessions, other.sessions))

    @property
    def error(self) -> float:
        return float(np.sqrt(np.square(self.errors).sum() * self.sessions / max(self.sessions - 1, 1)))

    def estimate(self, least: float = -np.inf) -> Estimate:
        if self.sessions < 2:
            return Estimate(self.value, None, None)
        margin = self._quantile * self.error
        return Estimate(self.value, max(self.value - margin, least), self.value + margin)

    def share(self) -> Estimate:
        """For a ratio from 0 to 1: Wilson's interval, on as many independent trials as would vary so much."""
        if self.sessions < 2:
            return Estimate(self.value, None, None)
        share, spread = self.value, self.value * (1 - self.value)
        width = self._quantile**2 * (self.error**2 / spread if spread > 1e-12 else 1 / self.sessions)
        middle, margin = share + width / 2, float(np.sqrt(width * max(spread, 0) + width**2 / 4))
        return Estimate(share, max((middle - margin) / (1 + width), 0), min((middle + margin) / (1 + width), 1))

    @property
    def _quantile(self) -> float:
        from scipy.special import stdtrit  # It is slow to import, and following a player needs none of it.

        return float(stdtrit(self.sessions - 1, 0.975))

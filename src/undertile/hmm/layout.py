"""Where each sequence lies among the steps."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .engine.evidence import Steps
from .kernels.arrays import Integers

_MOST_REMEMBERED = 100_000  # sequences


class Layout:
    """All that the engine needs which depends on the lengths alone, its schedules for dividing the work included."""

    def __init__(self, offsets: Integers) -> None:
        self.begins, self.ends = offsets[:-1], offsets[1:]
        self._ones = np.ones(len(self.begins))
        self._schedules: dict[Any, Any] = {}

    @property
    def lengths(self) -> Integers:
        return self.ends - self.begins

    def steps(self, numbers: Integers, weights: Any = None) -> Steps:
        checked = self._ones if weights is None else checks.numbers("weights", weights, len(self.begins)).copy()
        return Steps(numbers, self.begins, self.ends, checked, len(numbers), self._schedules)


def even_layout(count: int, length: int) -> Layout:
    """Calls with one shape tend to repeat, and a short call would spend much of its time on the layout."""
    return (_remembered if count <= _MOST_REMEMBERED else _even)(count, length)


def _even(count: int, length: int) -> Layout:
    return Layout(np.arange(count + 1) * length)


_remembered = lru_cache(maxsize=8)(_even)


def layout_of(lengths: Any, total: int) -> Layout:
    sizes = checks.numbers("lengths", lengths, None)
    if sizes.sum() != total or (sizes % 1).any():
        raise UndertileError(
            f"lengths must be whole numbers that add up to the {total:,} steps, not to {sizes.sum():g}"
        )
    return Layout(np.concatenate([[0], np.cumsum(sizes.astype(np.int64))]))

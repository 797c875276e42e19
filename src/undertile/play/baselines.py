"""Two models without hidden states. Modes are worth having only if they predict held-out play better."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .contexts import Context, Floats, Integers, row_number
from .plays import Plays
from .rules import UNKNOWN


@dataclass(frozen=True)
class Baseline:
    """One channel's symbols by their frequencies: overall or, in a first-order chain, given a context."""

    channel: int
    context: Context | None
    shape: tuple[int, int]  # the context's symbols, after one for none; and the channel's
    cells: Integers  # those of a table of that shape that were seen, in order
    counts: Floats  # of each

    @classmethod
    def of(cls, channel: int, context: Context | None, widths: list[int], plays: Plays) -> "Baseline":
        shape = 1 if context is None else widths[context.channel] + 1, widths[channel]
        cells = _cells(channel, context, shape[1], plays)
        seen, counts = np.unique(cells[cells != UNKNOWN], return_counts=True)
        return cls(channel, context, shape, seen, counts.astype(float))

    def __add__(self, other: "Baseline") -> "Baseline":
        cells, places = np.unique(np.append(self.cells, other.cells), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, other.counts)).astype(float)
        return Baseline(self.channel, self.context, self.shape, cells, counts)

    @cached_property
    def overall(self) -> Floats:
        seen = np.bincount(self.cells % self.shape[1], self.counts, self.shape[1]) + 0.5
        return np.asarray(seen / seen.sum())

    def scores(self, plays: Plays) -> Floats:
        """Each sequence's log-probability."""
        cells = _cells(self.channel, self.context, self.shape[1], plays)
        logs = np.log(self._chances(np.maximum(cells, 0))[0])
        return np.asarray(np.add.reduceat(logs * (cells != UNKNOWN), plays.firsts))

    @cached_property
    def table(self) -> tuple[Floats, Floats]:
        """`_chances` of every cell."""
        return self._chances(np.arange(self.shape[0] * self.shape[1]))

    def _chances(self, cells: Integers) -> tuple[Floats, Floats]:
        """These cells' probabilities, and the pseudo-counts that went into them.

        Witten-Bell: the more different symbols a context has had, the likelier a new one is. Each symbol also has
        half a count, which the contexts share, so one that was never seen is as likely in all.
        """
        (contexts, width), at = self.shape, np.searchsorted(self.cells, cells)
        counts = np.append(self.counts, 0)[at] * (np.append(self.cells, UNKNOWN)[at] == cells)
        totals = np.bincount(self.cells // width, self.counts, contexts)
        novelty = np.maximum(np.bincount(self.cells // width, minlength=contexts), 1)
        floors, (given, symbols) = 0.5 * totals / max(totals.sum(), 1), np.divmod(cells, width)
        added = novelty[given] * self.overall[symbols] + floors[given]
        return (counts + added) / (totals + novelty + floors * width)[given], added


def _cells(channel: int, context: Context | None, width: int, plays: Plays) -> Integers:
    symbols = plays.steps[:, channel].astype(np.int32)
    given = UNKNOWN if context is None else context.symbols(plays.steps, plays.firsts).astype(np.int32)
    return np.where(symbols == UNKNOWN, UNKNOWN, row_number(given, symbols, width))

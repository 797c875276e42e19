"""Two models without hidden states. Modes are worth having only if they predict held-out play better."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .contexts import Context, Floats, Integers
from .plays import Plays
from .rules import UNKNOWN


@dataclass(frozen=True)
class Baseline:
    """One channel's symbols by their frequencies: overall or, in a first-order chain, given a context."""

    channel: int
    context: Context | None
    counts: csr_array  # by the context's symbol, after a first row for none, and by symbol

    @classmethod
    def of(cls, channel: int, context: Context | None, widths: list[int], plays: Plays) -> "Baseline":
        shape = 1 if context is None else widths[context.channel] + 1, widths[channel]
        rows, symbols = _pairs(channel, context, plays)
        cells, counts = np.unique((rows * shape[1] + symbols)[symbols != UNKNOWN], return_counts=True)
        return cls(channel, context, csr_array((counts, np.divmod(cells, shape[1])), shape=shape))

    def __add__(self, other: "Baseline") -> "Baseline":
        return Baseline(self.channel, self.context, self.counts + other.counts)

    @cached_property
    def overall(self) -> Floats:
        seen = self.counts.sum(axis=0) + 0.5
        return np.asarray(seen / seen.sum())

    def scores(self, plays: Plays) -> Floats:
        """Each sequence's log-probability."""
        rows, symbols = _pairs(self.channel, self.context, plays)
        logs = np.log(self._chances(rows, symbols, self.counts[rows, symbols])[0])
        return np.asarray(np.add.reduceat(logs * (symbols != UNKNOWN), plays.firsts))

    def tables(self) -> tuple[Floats, Floats]:
        """In the shape of the counts: the probabilities, and the pseudo-counts that went into them."""
        rows, symbols = np.indices(self.counts.shape)
        return self._chances(rows, symbols, self.counts.toarray())

    def _chances(self, rows: Integers, symbols: Integers, counts: Integers) -> tuple[Floats, Floats]:
        """Witten-Bell: the more different symbols a context has had, the likelier a new one is.

        Each symbol also has half a count, which the contexts share, so one that was never seen is as likely in all.
        """
        totals, novelty = self.counts.sum(axis=1), np.maximum(np.diff(self.counts.indptr), 1)
        floors = 0.5 * totals / max(totals.sum(), 1)
        added = novelty[rows] * self.overall[symbols] + floors[rows]
        return (counts + added) / (totals + novelty + floors * len(self.overall))[rows], added


def _pairs(channel: int, context: Context | None, plays: Plays) -> tuple[Integers, Integers]:
    symbols = plays.steps[:, channel]
    given = np.full_like(symbols, UNKNOWN) if context is None else context.symbols(plays.steps, plays.firsts)
    return given.astype(np.int32) + 1, symbols

"""Two models without hidden states. Modes are worth having only if they predict held-out play better."""

from functools import partial

import numpy as np
from scipy.sparse import coo_array, csr_array

from undertile.hmm.learning.corpus import LocalCorpus
from undertile.hmm.learning.selection import FOLDS

from .corpus import SpreadCorpus


def baseline_scores(corpus: SpreadCorpus, sizes: list[int], folds: int) -> tuple[float, float]:
    """The log-probability a step, over the first `folds` folds, without states and under a first-order chain.

    `sizes` has the number of symbols in each channel. A channel's chain sees that channel alone.
    """
    scores, steps = np.zeros(2), 0
    for fold in range(folds):
        training, held_out = corpus.split(fold, FOLDS)
        if training.steps and held_out.steps:
            scores += sum(map(_scores, pair_counts(training, sizes), pair_counts(held_out, sizes)))
            steps += held_out.steps
    return float(scores[0] / steps), float(scores[1] / steps)


def pair_counts(corpus: SpreadCorpus, sizes: list[int]) -> list[csr_array]:
    """For each channel, how often each symbol (a column) follows each other one or, in the last row, comes first."""
    return [sum(parts) for parts in zip(*corpus.ask(partial(_pairs, sizes)), strict=True)]


def _pairs(sizes: list[int], part: LocalCorpus) -> list[csr_array]:
    rows, firsts = part.symbol_rows()
    tables = []
    for channel, size, offset in zip(rows.T, sizes, np.cumsum([0, *sizes]), strict=False):
        symbols = channel.astype(np.min_scalar_type(sum(sizes) * (size + 1))) - int(offset)
        before = np.roll(symbols, 1)
        before[firsts] = size
        pairs, counts = np.unique(before * size + symbols, return_counts=True)
        tables.append(csr_array((counts, np.divmod(pairs.astype(np.int64), size)), shape=(size + 1, size)))
    return tables


def _scores(training: csr_array, held_out: csr_array) -> np.ndarray:
    seen = training.sum(axis=0) + 0.5
    pairs = coo_array(held_out)
    alone = (seen / seen.sum())[pairs.col]
    # Witten-Bell: the more different symbols have followed one, the likelier a new one is.
    novelty = np.maximum(np.diff(training.indptr), 1)[pairs.row]
    chained = (training[pairs.row, pairs.col] + novelty * alone) / (training.sum(axis=1)[pairs.row] + novelty)
    return np.asarray(np.log([alone, chained]) @ pairs.data)

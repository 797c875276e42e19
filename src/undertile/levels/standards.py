"""Set the verdict's thresholds by what approved levels do when they are held out."""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats
from .corpus import Corpus
from .folds import Fold
from .record import Standards
from .structure import Structure

LEAST_SUPPORT = 8
STRICTNESS = 0.85
"""This share of held-out levels must keep the structural rules, and bring no new tile if that is to be a rule."""


def standards_of(corpus: Corpus, folds: Sequence[Fold], scores: Floats) -> Standards:
    """`scores` has the log-probability a column of each held-out level."""
    alphabet, supports, newcomers = corpus.alphabet, [], []
    for training, held_out in folds:
        structure = Structure(alphabet, training.sequences)
        for sequence in held_out.sequences:
            # What is held out may be a stretch of a level, whose edges cut what they cut.
            inner = [found.support for found in structure.breaks(alphabet, sequence) if not found.at_edge]
            supports.append(max(inner, default=0))
            newcomers.append(structure.has_new_tile(alphabet, sequence))
    support = np.quantile(supports or [0], STRICTNESS, method="lower")
    # A level whose theme no other shares is very surprising when held out. That should not excuse nonsense.
    middle = float(np.median(scores))
    spread = float(min(scores.std(), 2 * np.median(np.abs(scores - middle))))
    return Standards(
        surprise=-middle,
        spread=spread,
        least_support=max(int(support) + 1, LEAST_SUPPORT),
        closed=bool(folds and np.mean(newcomers) <= 1 - STRICTNESS),
    )

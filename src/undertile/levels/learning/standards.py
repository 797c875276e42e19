"""Set the verdict's thresholds by what approved levels do when they are held out."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..columns.approved import Approved
from ..columns.structure import Structure
from ..record import Standards
from .folds import Fold

LEAST_SUPPORT = 8
STRICTNESS = 0.85
"""This share of held-out levels must keep the structural rules, and bring no new tile if that is to be a rule."""


def standards_of(approved: Approved, folds: Sequence[Fold], scores: Floats) -> Standards:
    """`scores` has the log-probability a column of each held-out level."""
    catalogue, supports, newcomers = approved.catalogue, [], []
    for training, held_out in folds:
        structure = Structure(catalogue, training.sequences)
        for sequence in held_out.sequences:
            # What is held out may be a stretch of a level, whose edges cut what they cut.
            inner = [found.support for found in structure.breaks(catalogue, sequence) if not found.at_edge]
            supports.append(max(inner, default=0))
            newcomers.append(structure.has_new_tile(catalogue, sequence))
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

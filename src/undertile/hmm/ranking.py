"""Ranking models by their scores on the same data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Rank(NamedTuple):
    model: str
    log_probability: float
    per_step: float
    behind: float  # the best model, by step
    uncertainty: float | None  # the standard error of `behind`; None with only one unit


def ranked(scores: Mapping[str, Any], steps: Any) -> list[Rank]:
    """Best first. Each model has a log-probability for each independent unit of data, and `steps` has their sizes."""
    names, total, ranks = sorted(scores, key=lambda name: -scores[name].sum()), float(steps.sum()), []
    for name in names:
        score, gaps = float(scores[name].sum()), scores[names[0]] - scores[name]
        behind, error = float(gaps.sum()) / total, None
        if np.count_nonzero(steps) > 1:  # The standard error of a ratio of sums.
            error = float(np.std(gaps - behind * steps, ddof=1) * len(steps) ** 0.5 / total)
        ranks.append(Rank(name, score, score / total, behind, error))
    return ranks

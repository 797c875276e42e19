"""Scoring on held-out data, and choosing the number of states by it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..kernels.arrays import Floats
from .corpus import Corpus
from .search import Search

FOLDS = 5
_RESTARTS = 9


def held_out_scores(
    corpus: Corpus,
    search_on: Callable[[Corpus], Search],
    folds: int,
    rng: np.random.Generator,
    report: Callable[[float], object],
) -> Floats:
    """(folds, 2): the log-likelihood and the size of each fold, under a model and a prior made without it."""
    scores = []
    for fold in range(folds):
        training, held_out = corpus.split(fold, FOLDS)
        if training.steps and held_out.steps:
            model = _for_scoring(search_on(training)).run(rng, lambda share: None)[0].point.model
            scores.append((held_out.log_likelihood(model), held_out.weight))
        report((fold + 1) / folds)
    return np.array(scores).reshape(-1, 2)


def _for_scoring(search: Search) -> Search:
    """A quicker search, never without a prior: one unseen symbol would score -inf for every number of states alike."""
    own, stays = search.problem.pseudocounts, search.stays
    added = {name: np.where(own.get(name, 0) > 0, own.get(name, 0), weak) for name, weak in search.weak_prior.items()}
    return replace(
        search,
        problem=replace(search.problem, pseudocounts=added),
        stays=stays._replace(pseudocount=None) if stays and not np.all(stays.pseudocount) else stays,
        restarts=min(_RESTARTS if search.restarts is None else search.restarts, _RESTARTS),
        tolerance=max(search.tolerance, 1e-6),
    )


def a_step(scores: Floats) -> float | None:
    return float(scores[:, 0].sum() / scores[:, 1].sum()) if len(scores) else None


def simplest_of_the_best(scores: list[Floats]) -> int:
    """The first candidate that trails the best by no more than the standard error of that gap over the folds."""
    by_fold = np.array([each[:, 0] for each in scores])
    gaps = by_fold[by_fold.sum(axis=1).argmax()] - by_fold
    errors = gaps.std(axis=1) / np.sqrt(max(gaps.shape[1] - 1, 1))
    return int((gaps.mean(axis=1) <= errors + 1e-9).argmax())

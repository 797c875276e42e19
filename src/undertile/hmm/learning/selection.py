"""Scoring on held-out data, and choosing the number of states by it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .corpus import Corpus
from .em import Point, Run
from .progress import Reporter
from .search import SAME_HEIGHT, Search
from .starts import grown

FOLDS = 5
_RESTARTS = 9
_FURTHER_RESTARTS = 3  # beside the starts that are grown from a smaller model
_TOLERANCE = 1e-6


class FoldScore(NamedTuple):
    """A fold under a model and a prior that were made without it."""

    log_likelihood: float
    weight: float
    point: Point  # the fit to the other folds, before any durations


def fold_scores(
    searches: list[tuple[Search, Corpus]], smaller: list[FoldScore], rng: np.random.Generator, report: Reporter
) -> list[FoldScore]:
    """Each fold's search grows from its own fit with fewer states, which has not seen the fold either."""

    def scored(search: Search, held_out: Corpus) -> FoldScore:
        best, runs = search.run(rng)
        return FoldScore(held_out.log_likelihood(best.point.model), held_out.weight, _plain(runs))

    scores = []
    for fold, (search, held_out) in enumerate(searches):
        scores.append(scored(_growing(search, smaller[fold].point, rng) if smaller else search, held_out))
        report((fold + 1) / len(searches))
    for fold, (search, held_out) in enumerate(searches if smaller else ()):
        # Where another fold's model fits this one's data better, the search is stuck. That model has seen the fold.
        rival = max(search.problem.evaluate(score.point.model, counts=False).objective for score in scores)
        if rival > scores[fold].point.objective + SAME_HEIGHT:
            scores[fold] = max(scores[fold], scored(search, held_out), key=lambda score: score.point.objective)
    return scores


def fold_searches(corpus: Corpus, search_on: Callable[[Corpus], Search], folds: int) -> list[tuple[Search, Corpus]]:
    """For each fold that has data, the search without it, and the fold."""
    splits = (corpus.split(fold, FOLDS) for fold in range(folds))
    return [(_for_scoring(search_on(rest)), fold) for rest, fold in splits if rest.steps and fold.steps]


def from_folds(search: Search, scores: list[FoldScore]) -> Search:
    """A brief search on all the data, for a number of states that is only to be reported."""
    starts = [score.point.model for score in scores]
    return replace(search, starts=starts, restarts=0, tolerance=max(search.tolerance, _TOLERANCE))


def a_step(scores: list[FoldScore]) -> float | None:
    return sum(each.log_likelihood for each in scores) / sum(each.weight for each in scores) if scores else None


def simplest_of_the_best(scores: list[list[FoldScore]]) -> int:
    """The first candidate that trails the best by no more than two standard errors of that gap over the folds.

    One would not do. It is the error of a difference, so a spare state, which changes little, often clears it by luck.
    """
    by_fold = np.array([[fold.log_likelihood for fold in candidate] for candidate in scores])
    gaps = by_fold[by_fold.sum(axis=1).argmax()] - by_fold
    errors = gaps.std(axis=1) / np.sqrt(max(gaps.shape[1] - 1, 1))
    return int((gaps.mean(axis=1) <= 2 * errors + 1e-9).argmax())


def _for_scoring(search: Search) -> Search:
    """A quicker search, never without a prior: one unseen symbol would score -inf for every number of states alike."""
    own, stays = search.problem.pseudocounts, search.stays
    added = {name: np.where(own.get(name, 0) > 0, own.get(name, 0), weak) for name, weak in search.weak_prior.items()}
    return replace(
        search,
        problem=replace(search.problem, pseudocounts=added),
        stays=stays._replace(pseudocount=None) if stays and not np.all(stays.pseudocount) else stays,
        restarts=min(_RESTARTS if search.restarts is None else search.restarts, _RESTARTS),
        tolerance=max(search.tolerance, _TOLERANCE),
    )


def _growing(search: Search, smaller: Point, rng: np.random.Generator) -> Search:
    states = smaller.model.states
    if len(states) == 1 or search.shape.states[: len(states)] != states:  # Labels may number the states otherwise.
        return search
    starts = grown(search.problem, search.shape, smaller, search.examples, search.weak_prior, rng)
    return replace(search, starts=list(starts), restarts=min(search.restarts or 0, _FURTHER_RESTARTS))


def _plain(runs: list[Run]) -> Point:
    return max((run.point for run in runs), key=lambda point: (point.model.durations is None, point.objective))

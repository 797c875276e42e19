"""Fitting with restarts, a prior, acceleration and a check on held-out data."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..alignment import matching
from ..engine.evidence import padded
from ..kernels.arrays import Floats
from ..model import HMM
from ..seeds import Seed, generator
from .baum_welch import training_data
from .corpus import Corpus, LocalCorpus
from .diagnosis import diagnose
from .em import Problem, Run, frozen_rows
from .prior import Prior, pseudocounts, weak_prior
from .progress import Progress, reporting, within
from .result import Candidate, Fit
from .search import Search
from .selection import FOLDS, a_step, held_out_scores, simplest_of_the_best
from .shapes import States, alphabets_for, flat_model, state_names


def fit(
    sequences: Any,
    states: States | None = None,
    *,
    init: HMM | None = None,
    symbols: Any = None,
    end: bool = False,
    weights: Any = None,
    labels: Any = None,
    pseudocount: float | Prior | None = None,
    frozen: str | Iterable[str] = (),
    restarts: int | None = None,
    iterations: int = 1000,
    tolerance: float = 1e-9,
    held_out: bool = True,
    seed: Seed = 0,
    progress: Progress = False,
) -> Fit:
    """Find a good model for separate sequences.

    `states` is a number, a list of names, or several numbers to choose from on held-out data. `symbols` declares
    the symbols, or how many there are; by default they are those in the data. `end` learns end probabilities too.
    `init` is a guessed model instead: it and the counts along its Viterbi paths are among the starts, and its names and
    zeros are kept, as are the tables named in `frozen`. `weights` and `labels` are as for `Sequences`.

    `pseudocount` is a number, a `Prior`, or None for a weak prior that suits the data. `restarts` is the number of
    random starts; by default it follows the size of the job. No climb takes more than `iterations` accelerated steps.
    `held_out=False` saves the extra fit behind `Fit.held_out`. `progress` is True for a bar, or a function that is
    given the share done.

    >>> result = fit(["aaabbbaaabbb", "bbbbaaaabb", "aaaabbbbbaa"], states=2)
    >>> result.model.viterbi("aabbb").states.tolist()
    [1, 1, 0, 0, 0]
    """
    data = training_data(sequences, weights, labels)
    if init is None:
        alphabets = alphabets_for(data, symbols)
        shapes = [flat_model(names, alphabets, end=end) for names in state_names(states, data.labels)]
    else:
        _check_guess(init, states, symbols, end)
        shapes = [init]
    return fit_corpus(
        partial(LocalCorpus.of, data),
        shapes,
        is_guess=init is not None,
        is_labelled=any(label is not None for label in data.labels or ()),
        pseudocount=pseudocount,
        frozen=frozen,
        restarts=restarts,
        iterations=iterations,
        tolerance=tolerance,
        held_out=held_out,
        seed=seed,
        progress=progress,
    )


def fit_corpus(
    corpus_for: Callable[[HMM], Corpus],
    shapes: list[HMM],
    *,
    is_guess: bool,
    is_labelled: bool,
    pseudocount: float | Prior | None,
    frozen: str | Iterable[str],
    restarts: int | None,
    iterations: int,
    tolerance: float,
    held_out: bool,
    seed: Seed,
    progress: Progress,
) -> Fit:
    """`fit` on any corpus. `shapes` have the states and symbols to try, fewest states first."""
    if frozen and not is_guess:
        raise UndertileError("frozen tables need a model to take them from: give init")
    if restarts is not None:
        checks.whole("restarts", restarts, 0 if is_guess else 1)
    iterations, tolerance = checks.whole("iterations", iterations), checks.number("tolerance", tolerance)
    entropy = int(generator(seed).integers(1 << 62))
    folds = FOLDS if len(shapes) > 1 else int(held_out)

    def search_on(shape: HMM, corpus: Corpus) -> Search:
        frequencies = _frequencies(corpus, shape)
        weak = weak_prior(shape, frequencies)
        problem = Problem(corpus, pseudocounts(pseudocount, shape, weak), frozen_rows(frozen, shape))
        return Search(problem, shape, is_guess, frequencies, weak, restarts, iterations, tolerance)

    runs, scores, candidates = [], [], []
    with reporting(progress) as report:
        for index, shape in enumerate(shapes):
            corpus, rng = corpus_for(shape), np.random.default_rng([entropy, len(shape.states)])
            if is_guess:
                corpus.counts(shape)  # Data that the guess rules out is reported by its place in the whole.
            share, searching = within(report, index / len(shapes), (index + 1) / len(shapes)), 3 / (3 + folds)
            runs.append(search_on(shape, corpus).run(rng, within(share, 0, searching)))
            scores.append(held_out_scores(corpus, partial(search_on, shape), folds, rng, within(share, searching, 1)))
            candidates.append(_candidate(runs[-1][0], shape, corpus.weight, a_step(scores[-1])))

    if len(shapes) > 1 and not len(scores[0]):
        raise UndertileError("there is too little data to hold any out, so the number of states cannot be chosen")
    chosen = simplest_of_the_best(scores) if len(shapes) > 1 else 0
    (best, climbs), row, shape = runs[chosen], candidates[chosen], shapes[chosen]
    assert best.point.counts is not None
    model, visits = (
        best.point.model,
        best.point.counts[len(shape._links) :, : row.states].sum(axis=0) / len(shape.alphabets),
    )
    if not is_labelled and not frozen:
        order = matching(model, shape) if is_guess else _busiest_first(model, visits)
        if _interchangeable(shape, pseudocounts(pseudocount, shape), order):
            model, visits = _permuted(model, order), visits[order]
    warnings = diagnose(model, visits, row.training, row.held_out)
    histories = [climb.history for climb in climbs]
    return Fit(
        model,
        row.log_likelihood,
        best.history,
        best.stop_reason(tolerance),
        histories,
        candidates,
        row.held_out,
        warnings,
    )


def _check_guess(init: HMM, states: States | None, symbols: Any, end: bool) -> None:
    if not isinstance(init, HMM):
        raise UndertileError(f"init must be an HMM, not {type(init).__name__}")
    if states is not None and state_names(states, None) not in ([init.states], [tuple(range(len(init.states)))]):
        raise UndertileError(f"init has the states {checks.listed(init.states)}, which is not states={states!r}")
    if symbols is not None or (end and init.end is None):
        raise UndertileError("init brings its own symbols and end probabilities: leave out symbols and end")


def _frequencies(corpus: Corpus, shape: HMM) -> Floats:
    """How often each symbol occurs: its expected count under any model that allows everything."""
    flat = flat_model(shape.states, shape.alphabets)
    return np.asarray(corpus.counts(flat)[0][len(flat._links) : -1].sum(axis=1))


def _candidate(run: Run, shape: HMM, steps: float, held_out: float | None) -> Candidate:
    total, size = run.point.log_likelihood, shape.free_parameters
    aic, bic = 2 * size - 2 * total, size * math.log(steps) - 2 * total
    return Candidate(len(shape.states), total, total / steps, held_out, aic, bic)


def _busiest_first(model: HMM, visits: Floats) -> list[int]:
    """An order that does not depend on the start that won. Equally busy states go by their mean symbol."""
    mean_symbol = model.emissions[0] @ np.arange(len(model.alphabets[0]))
    return list(np.lexsort([mean_symbol, -np.round(visits / visits.sum(), 3)]).tolist())


def _interchangeable(shape: HMM, prior: Floats | None, order: list[int]) -> bool:
    """Whether the zeros and the caller's prior treat the states alike in this order."""
    tables = [np.sign(shape._table), *([] if prior is None else [prior])]
    return all(np.array_equal(table, _permuted(shape._with_table(table), order)._table) for table in tables)


def _permuted(model: HMM, order: list[int]) -> HMM:
    table = padded(model._table[:, order])
    table[: len(order)] = table[order]
    return model._with_table(table)

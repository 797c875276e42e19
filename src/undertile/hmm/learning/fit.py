"""Fitting with restarts, a prior, acceleration and a check on held-out data."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..alignment import matching
from ..emissions.categorical import Categorical
from ..engine.dense import Dense
from ..kernels.arrays import Floats
from ..model import HMM
from ..parts import Distributions
from ..seeds import Seed, generator
from .corpus import Corpus, LocalCorpus
from .diagnosis import diagnose
from .em import Problem, Run, frozen_parts
from .measurements import NO_EXAMPLES, Examples, prepare
from .prior import Prior, Pseudocounts, as_prior, pseudocounts, weak_prior
from .progress import Progress, reporting, within
from .result import Candidate, Fit
from .search import Search
from .selection import FOLDS, FoldScore, a_step, fold_scores, fold_searches, from_folds, simplest_of_the_best
from .shapes import States, channels_for, flat_model, kinds_of, state_names
from .stays import Stays
from .training_data import check_rows_are_sequences, training_data


def fit(
    sequences: Any,
    states: States | None = None,
    *,
    emission: str | list[str] = "categorical",
    durations: bool | int = False,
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
    the symbols, or how many there are; by default they are those in the data. `emission` is "categorical", "gaussian",
    "full gaussian" or "poisson", or a list with one for each channel. `end` learns end probabilities too, and
    `durations` how long each state lasts: True, or the longest stay to allow.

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
    kinds = kinds_of(emission)
    if init is None and kinds != ["categorical"]:
        check_rows_are_sequences(sequences)
    data, doubts = training_data(sequences, weights, labels)
    if init is None:
        channels = channels_for(data, kinds, symbols)
        shapes = [flat_model(names, channels, end=end) for names in state_names(states, data.label_names)]
    else:
        _check_guess(init, states, symbols, end, kinds)
        shapes = [init]

    first = prepare(data, shapes[0], init is not None, frozen_parts(frozen, shapes[0]))
    # Labels alone make one shape's data differ from another's.
    prepared = {
        shape.states: first if shape is shapes[0] or data.labels is None else prepare(data, shape, False, frozenset())
        for shape in shapes
    }
    result = fit_corpus(
        lambda shape: prepared[shape.states].corpus,
        [prepared[shape.states].fitted(shape, init is not None) for shape in shapes],
        examples_for=lambda shape: prepared[shape.states].examples,
        stays=_stays(durations, pseudocount, init, frozen),
        is_guess=init is not None,
        is_labelled=bool(data.label_names),
        pseudocount=pseudocount,
        frozen=frozen,
        restarts=restarts,
        iterations=iterations,
        tolerance=tolerance,
        held_out=held_out,
        seed=seed,
        progress=progress,
    )
    if first.warnings:
        result = replace(result, log_likelihood=LocalCorpus.of(data, result.model).log_likelihood(result.model))
    return replace(result, warnings=[*doubts, *first.warnings, *result.warnings])


def fit_corpus(
    corpus_for: Callable[[HMM], Corpus],
    shapes: list[HMM],
    *,
    examples_for: Callable[[HMM], Examples] = lambda shape: NO_EXAMPLES,
    stays: Stays | None = None,
    starts: Sequence[HMM] = (),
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
    """`fit` on any corpus. `shapes` have the states and symbols to try, fewest first. `starts` suit a lone one."""
    if frozen and not is_guess:
        raise UndertileError("frozen tables need a model to take them from: give init")
    if restarts is not None:
        checks.whole("restarts", restarts, 0 if is_guess else 1)
    if not isinstance(shapes[0]._engine, Dense):
        if restarts:
            raise UndertileError("a guess with sparse transitions or durations is its own start: leave out restarts")
        restarts = 0
    iterations, tolerance = checks.whole("iterations", iterations), checks.number("tolerance", tolerance)
    entropy = int(generator(seed).integers(1 << 62))
    folds = FOLDS if len(shapes) > 1 else int(held_out)

    def search_on(shape: HMM, corpus: Corpus) -> Search:
        frequencies = _frequencies(corpus, shape)
        weak = weak_prior(shape, frequencies)
        problem = Problem(corpus, pseudocounts(pseudocount, shape, weak), frozen_parts(frozen, shape))
        material = frequencies, examples_for(shape), weak
        return Search(problem, shape, is_guess, *material, stays, restarts, iterations, tolerance, starts)

    def rng_for(shape: HMM, job: int) -> np.random.Generator:
        return np.random.default_rng([entropy, len(shape.states), job])

    if is_guess:
        corpus_for(shapes[0]).counts(shapes[0])  # Data that the guess rules out is reported by its place in the whole.
    scores: list[list[FoldScore]] = []
    with reporting(progress) as report:
        scoring = folds * len(shapes) / (folds * len(shapes) + len(shapes) + 3)
        for index, shape in enumerate(shapes):
            searches = fold_searches(corpus_for(shape), partial(search_on, shape), folds)
            share = within(report, scoring * index / len(shapes), scoring * (index + 1) / len(shapes))
            scores.append(fold_scores(searches, scores[-1] if scores else [], rng_for(shape, 1), share))
        if len(shapes) > 1 and not scores[0]:
            raise UndertileError("there is too little data to hold any out, so the number of states cannot be chosen")
        chosen = simplest_of_the_best(scores) if len(shapes) > 1 else 0

        runs, candidates, bounds = [], [], np.linspace(scoring, 1, len(shapes) + 1).tolist()
        for index, (shape, own) in enumerate(zip(shapes, scores, strict=True)):
            search = search_on(shape, corpus_for(shape))
            search = search if index == chosen else from_folds(search, own)
            runs.append(search.run(rng_for(shape, 0), within(report, *bounds[index : index + 2])))
            candidates.append(_candidate(runs[-1][0], shape, search.problem.corpus.weight, a_step(own)))

    (best, climbs), row, shape = runs[chosen], candidates[chosen], shapes[chosen]
    model, visits = best.point.model, best.point.model._visits(best.point.statistics)
    if not is_labelled and not frozen and isinstance(shape._engine, Dense):
        order = matching(model, shape) if is_guess else _busiest_first(model, visits)
        if _interchangeable(shape, pseudocounts(pseudocount, shape), order):
            model, visits = (
                model._with({name: part.reordered(order) for name, part in model._parts.items()}),
                visits[order],
            )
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


def _check_guess(init: HMM, states: States | None, symbols: Any, end: bool, kinds: list[str]) -> None:
    if not isinstance(init, HMM):
        raise UndertileError(f"init must be an HMM, not {type(init).__name__}")
    if states is not None and state_names(states, None) not in ([init.states], [tuple(range(len(init.states)))]):
        raise UndertileError(f"init has the states {checks.listed(init.states)}, which is not states={states!r}")
    if symbols is not None or (end and init.end is None):
        raise UndertileError("init brings its own symbols and end probabilities: leave out symbols and end")
    own = {type(each).__name__.lower() for each in init._emissions.values()}
    if kinds != ["categorical"] and {kind.split()[-1] for kind in kinds} != {n.removeprefix("_full") for n in own}:
        raise UndertileError("init brings its own emissions, which are of other kinds: leave out emission")


def _stays(durations: bool | int, pseudocount: float | Prior | None, init: HMM | None, frozen: Any) -> Stays | None:
    if durations is False or (durations is True and init and init.durations is not None):
        return None
    if init and (init.durations is not None or "transition" in frozen_parts(frozen, init)):
        raise UndertileError("durations cannot be added to a guess that has its own, or whose transitions are frozen")
    return Stays(
        None if durations is True else checks.whole("durations", durations, 1, 100_000), as_prior(pseudocount).durations
    )


def _frequencies(corpus: Corpus, shape: HMM) -> dict[str, Floats]:
    """How often each symbol occurs: its expected count under any model that allows the data."""
    names = [name for name, emission in shape._emissions.items() if isinstance(emission, Categorical)]
    statistics = corpus.counts(shape)[0] if names else {}
    return {name: statistics[name]["counts"][:-1].sum(axis=1) for name in names}


def _candidate(run: Run, shape: HMM, steps: float, held_out: float | None) -> Candidate:
    total, size, stays = run.point.log_likelihood, shape.free_parameters, run.point.model.durations
    if stays is not None and shape.durations is None:  # They take the place of the transitions to the same state.
        size += stays.size - 2 * len(stays)
    aic, bic = 2 * size - 2 * total, size * math.log(steps) - 2 * total
    return Candidate(len(shape.states), total, total / steps, held_out, aic, bic)


def _busiest_first(model: HMM, visits: Floats) -> list[int]:
    """An order that does not depend on the start that won. Equally busy states go by their mean symbol or value."""
    first = model.emissions[0]
    means = first @ np.arange(first.shape[1]) if model.alphabets[0] else first.means.reshape(len(visits), -1)[:, 0]
    return list(np.lexsort([means, -np.round(visits / visits.sum(), 3)]).tolist())


def _interchangeable(shape: HMM, added: Pseudocounts, order: list[int]) -> bool:
    """Whether the zeros and the caller's prior treat the states alike in this order."""

    def is_alike(part: Any, table: Floats) -> bool:
        is_table = isinstance(part, Distributions)
        return np.array_equal(table, part.with_table(table).reordered(order).table if is_table else table[order])

    zeros = [(part, np.sign(part.table)) for part in shape._parts.values() if isinstance(part, Distributions)]
    return all(is_alike(*each) for each in (*zeros, *((shape._parts[name], table) for name, table in added.items())))

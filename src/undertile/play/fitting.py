"""Fitting modes or regimes to a log."""

from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM
from undertile.hmm.learning.progress import within
from undertile.hmm.learning.shapes import flat_model, state_names
from undertile.hmm.seeds import Seed, generator, whole_seed

from .advice import advice
from .choosing import Choice, choose
from .contexts import Context, Dependence
from .dealing import Dealt, dealt
from .guess import Guess, check_reactions, expect, listed, position
from .judging import FEWEST_STEPS, MOST_STEPS, Trial, stretches
from .log import Log, check_log
from .model import PlayModel
from .plays import Plays
from .report import Report
from .starts import guessed_model, labelled_model
from .training import Training
from .workers import StageProgress, Workers, run

MOST_MODES = 100
DEFAULT_STATES = range(2, 7)
MOST_SEEN = 1000  # sessions that a model knows again


def fit_play(
    log: Log,
    states: int | range | None = None,
    *,
    init: Guess | None = None,
    previous: bool | None = None,
    durations: bool = False,
    seed: Seed = 0,
    client: Any = None,
    progress: StageProgress | None = None,
) -> PlayModel:
    """Find the modes in a log.

    They are those that `init` guesses, or that the log's labels name, or else as many as `states` says: a number, or a
    range to choose from on held-out play. `init` also brings the event rules and the triggers. `previous` says whether
    a mode's events depend on the event before; by default they do where that predicts better. `durations` learns how
    long each mode lasts. With a Dask `client`, or a scheduler's address, the cluster reads the log and fits it.
    `progress` is given a stage and the share done.
    """
    guess = init or Guess()
    expect(guess, Guess, "a guess from read_guess")
    check_log(log, guess.events, is_fitted=False)
    _names(guess, [], states)  # What can be refused before reading should be.
    job = partial(_fit, log, _Request(guess, states, previous, durations, whole_seed(seed, 64)))
    return run(job, client, progress or (lambda stage, share: None))


@dataclass(frozen=True)
class _Request:
    guess: Guess
    states: int | range | None
    previous: bool | None
    durations: bool
    seed: int


def _fit(log: Log, request: _Request, workers: Workers, progress: StageProgress) -> PlayModel:
    progress("Reading", 0)
    guess = request.guess
    data = dealt(log, guess.events, partial(_labelled_names, request), workers)
    progress("Fitting", 0)
    reordered, sessions, sequences, steps = data.sizes
    share, fitting = min(MOST_STEPS / steps, 1), partial(progress, "Fitting")
    sample = Plays.joined(workers.ask(methodcaller("sample", share), data.parts)).sample(1)
    names = {len(each): each for each in _names(guess, sorted(data.tally.labels), request.states)}
    if len(sample.steps) < FEWEST_STEPS:
        choice = Choice(min(names), [*map(Context, range(len(data.widths)))] if request.previous else [])
    else:
        trial = Trial(*stretches(sample), data.rules, data.widths, request.seed)
        fit = partial(_modes, request, data)
        choice = choose(trial, list(names), fit, request.previous, request.durations, within(fitting, 0, 0.8))

    # A pass over a small log takes less time than a round trip.
    where, parts = (workers, data.parts) if share < 1 else (Workers(), [sample])
    training = Training(
        where, parts, data.widths, choice.contexts, request.seed, quick=False, is_labelled=bool(data.tally.labels),
        leaning=choice.leaning, progress=within(fitting, 0.8, 1),
    )  # fmt: skip
    starts = [training.pooled(model, fold.whole(model)) for fold, model in choice.fits]
    found = _modes(request, data, training, choice.states, starts)
    found = training.with_durations(found) if request.durations else found
    hmm, dependences, shares = _named(found, training, names[choice.states], data)
    seen = tuple(np.unique(np.concatenate(workers.ask(Plays.signatures, data.parts)))[:MOST_SEEN].tolist())
    sizes = reordered, sessions, sequences, steps
    report = Report(data.rows, dict(data.tally.dropped), *sizes, shares, choice.scores, choice.by_states, (), seen)
    columns = replace(log.columns, label=None, by=None)
    model = PlayModel(hmm, data.rules, guess.triggers, guess.sections, columns, report, dependences=dependences)
    return replace(model, report=replace(report, warnings=tuple(advice(model, report, guess, data.tally))))


def _modes(request: _Request, data: Dealt, training: Training, states: int, starts: list[HMM]) -> HMM:
    guess, labels = request.guess, len(data.tally.labels)
    named, frequencies = len(guess.modes) or labels, [baseline.overall for baseline in training.baselines]
    if guess.modes:
        start = guessed_model(guess.modes, data.rules, data.actions, frequencies)
    elif labels:
        by_part = training.workers.ask(methodcaller("label_counts", labels, data.widths), training.parts)
        counts = [np.sum(tables, axis=0) for tables in zip(*by_part, strict=True)]
        start = labelled_model(counts, states, frequencies, generator(request.seed))
    else:
        start = flat_model(tuple(range(states)), [tuple(range(width)) for width in data.widths])
    start = training.in_context(start)
    # A random start may score higher, but its states would not be the ones that were named.
    return training.searched(start, starts, is_guess=named > 0) if named < states else training.climbed(start)


def _named(
    found: HMM, training: Training, names: tuple[str, ...], data: Dealt
) -> tuple[HMM, tuple[Dependence, ...], tuple[float, ...]]:
    """A fitted HMM with its names, its dependences, and each state's share of the steps."""
    statistics, states = training.corpus(found).counts(found)[0], len(names)
    emissions, dependences = training.whole(found), []
    for channel, (context, name) in enumerate(zip(training.contexts, found._emissions, strict=False)):
        table = emissions[channel].reshape(states, -1, data.widths[channel])
        met = training.poolings[channel].by_context(statistics[name]["counts"][:-1, :states].T) + 1e-9
        emissions[channel] = np.einsum("sc,sck->sk", met / met.sum(axis=1, keepdims=True), table)
        dependences.append(Dependence(context, table.swapaxes(0, 1).tolist()))
    alphabets, visits = data.rules.alphabets(data.actions), found._visits(statistics)
    hmm = HMM(found.start, found.transition, emissions, names, alphabets, durations=found.durations)
    return hmm, tuple(dependences), tuple((visits / visits.sum()).tolist())


def _labelled_names(request: _Request, labels: list[str]) -> tuple[str, ...]:
    names = _names(request.guess, labels, request.states)[0]
    check_reactions(request.guess.triggers, request.guess.sections, names)
    return names


def _names(guess: Guess, labels: list[str], states: int | range | None) -> list[tuple[str, ...]]:
    if guess.modes:
        if states not in (None, len(guess.modes)):
            raise UndertileError(f"the guess has {len(guess.modes)} modes: leave out the number of states")
        for label in labels:
            position(label, guess.modes, "the guess has no mode for the label")
        return [tuple(guess.modes)]
    if len(labels) > MOST_MODES:
        raise UndertileError(f"there are over {MOST_MODES} labels, such as {listed(labels, 3)}: is the column right?")
    shapes = state_names(DEFAULT_STATES if states is None and len(labels) < 2 else states, labels)
    if len(shapes[-1]) > MOST_MODES:
        raise UndertileError(f"{len(shapes[-1]):,} modes are past the limit of {MOST_MODES}")
    return [tuple(name if isinstance(name, str) else f"mode-{name + 1}" for name in names) for names in shapes]

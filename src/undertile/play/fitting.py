"""Fitting modes or regimes to a log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count as counting
from operator import methodcaller
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM
from undertile.hmm.learning.shapes import flat_model, state_names
from undertile.hmm.seeds import Seed, generator, whole_seed

from .advice import advice
from .contexts import Context, Dependence, Floats
from .dealing import Dealt, dealt
from .guess import Guess, check_reactions, expect, listed, position
from .judging import FEWEST_STEPS, MOST_ROWS, MOST_STEPS, Trial, stretches
from .log import Log, check_log
from .model import PlayModel
from .plays import Plays
from .report import Report, Scores
from .starts import guessed_model, labelled_model
from .training import Training
from .workers import StageProgress, Workers, run

MOST_MODES = 100
DEFAULT_STATES = range(2, 7)
_FIRM = 100  # times the usual leaning toward the baseline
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


@dataclass(frozen=True)
class _Choice:
    """The model to fit, and how it did on held-out play."""

    names: tuple[str, ...]
    contexts: Sequence[Context]
    scores: Scores | None
    by_states: dict[int, float]
    leaning: float = 1


def _fit(log: Log, request: _Request, workers: Workers, progress: StageProgress) -> PlayModel:
    progress("Reading", 0)
    guess = request.guess
    data = dealt(log, guess.events, partial(_labelled_names, request), workers)
    progress("Fitting", 0)
    reordered, sessions, sequences, steps = data.sizes
    share = min(MOST_STEPS / steps, 1)
    sample = Plays.joined(workers.ask(methodcaller("sample", share), data.parts)).sample(1)
    choice = _choose(request, data, sample, lambda done: progress("Fitting", 0.8 * done))

    # A pass over a small log takes less time than a round trip.
    where, parts = (workers, data.parts) if share < 1 else (Workers(), [sample])
    training = Training(where, parts, data.widths, choice.contexts, request.seed, quick=False, leaning=choice.leaning)
    training = replace(training, progress=lambda done: progress("Fitting", 0.8 + 0.2 * done))
    hmm, dependences, shares = _named(_modes(request, data, len(choice.names), training), training, choice, data)
    seen = tuple(np.unique(np.concatenate(workers.ask(Plays.signatures, data.parts)))[:MOST_SEEN].tolist())
    sizes = reordered, sessions, sequences, steps
    report = Report(data.rows, dict(data.tally.dropped), *sizes, shares, choice.scores, choice.by_states, (), seen)
    columns = replace(log.columns, label=None, by=None)
    model = PlayModel(hmm, data.rules, guess.triggers, guess.sections, columns, report, dependences=dependences)
    return replace(model, report=replace(report, warnings=tuple(advice(model, report, guess, data.tally))))


def _choose(request: _Request, data: Dealt, sample: Plays, progress: Callable[[float], object]) -> _Choice:
    names = _names(request.guess, sorted(data.tally.labels), request.states)
    if len(sample.steps) < FEWEST_STEPS:
        return _Choice(names[0], [*map(Context, range(len(data.widths)))] if request.previous else [], None, {})
    trial, done = Trial(*stretches(sample), data.rules, data.widths, request.seed), counting(1)
    if request.previous and not trial.has_room_for_contexts:
        raise UndertileError(
            f"{len(data.actions):,} actions make over {MOST_ROWS:,} pairs, too many to depend on the one before: "
            "bucket them under [events.actions]"
        )

    def scores(contexts: Sequence[Context], states: int, leaning: float = 1, durations: bool = False) -> Floats:
        found = trial.scores(contexts, leaning, partial(_modes, replace(request, durations=durations), data, states))
        progress(next(done) / (2 * len(names) + 2))
        return found

    contexts = trial.chain[0] if request.previous else []
    tried = [scores(contexts, len(each)) for each in names]
    chosen = trial.simplest_of_the_best(tried)
    if is_open := request.previous is None and trial.has_room_for_contexts and len(names[-1]) > 1:
        others = [scores(trial.chain[0], len(each)) for each in names]
        if trial.simplest_of_the_best([tried[chosen], others[other := trial.simplest_of_the_best(others)]]):
            contexts, tried, chosen = trial.chain[0], others, other
    leaning = 1
    if trial.summed_up(tried[chosen]).verdict == "worse":  # The states may have learned noise, which a prior can stop.
        nearest = trial.chain[0] if is_open and trial.chain[1].sum() > trial.no_states.sum() else contexts
        if (firm := scores(nearest, len(names[chosen]), _FIRM)).sum() > tried[chosen].sum():
            contexts, tried[chosen], leaning = nearest, firm, _FIRM
    if request.durations:
        tried[chosen] = scores(contexts, len(names[chosen]), leaning, True)
    by_states = {len(each): trial.a_step(own).value for each, own in zip(names, tried, strict=True) if names[1:]}
    return _Choice(names[chosen], contexts, trial.summed_up(tried[chosen]), by_states, leaning)


def _modes(request: _Request, data: Dealt, states: int, training: Training) -> HMM:
    guess, labels = request.guess, len(data.tally.labels)
    frequencies = [baseline.overall for baseline in training.baselines]
    if guess.modes:
        start = guessed_model(guess.modes, data.rules, data.actions, frequencies)
    elif labels:
        by_part = training.workers.ask(methodcaller("label_counts", labels, data.widths), training.parts)
        counts = [np.sum(tables, axis=0) for tables in zip(*by_part, strict=True)]
        start = labelled_model(counts, states, frequencies, generator(request.seed))
    else:
        start = flat_model(tuple(range(states)), [tuple(range(width)) for width in data.widths])
    # A random start may score higher, but its states would not be the ones that were named.
    named, is_labelled = len(guess.modes) or labels, bool(labels)
    found = training.fit(training.in_context(start), is_guess=named > 0, search=named < states, is_labelled=is_labelled)
    return training.with_durations(found, is_labelled) if request.durations else found


def _named(
    found: HMM, training: Training, choice: _Choice, data: Dealt
) -> tuple[HMM, tuple[Dependence, ...], tuple[float, ...]]:
    """A fitted HMM with its names, its dependences, and each state's share of the steps."""
    statistics, states = training.corpus(found).counts(found)[0], len(found.states)
    emissions, dependences = list(found.emissions), []
    for channel, (context, name) in enumerate(zip(choice.contexts, found._emissions, strict=False)):
        table = emissions[channel].reshape(states, -1, data.widths[channel]).swapaxes(0, 1)
        met = statistics[name]["counts"][:-1, :states].reshape(len(table), -1, states).sum(axis=1) + 1e-9
        emissions[channel] = np.einsum("cs,csk->sk", met / met.sum(axis=0), table)
        dependences.append(Dependence(context, table.tolist()))
    alphabets, visits = data.rules.alphabets(data.actions), found._visits(statistics)
    hmm = HMM(found.start, found.transition, emissions, choice.names, alphabets, durations=found.durations)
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

"""Fitting modes or regimes to a log."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM, Fit
from undertile.hmm.learning.fit import fit_corpus
from undertile.hmm.learning.selection import FOLDS
from undertile.hmm.learning.shapes import flat_model, state_names
from undertile.hmm.seeds import Seed, generator, whole_seed

from .advice import advice
from .baselines import baseline_scores, pair_counts
from .corpus import SpreadCorpus
from .guess import Guess, check_reactions, expect, listed, position
from .log import BUCKETS, Log, Rows, Tally, check_actions, check_log
from .model import PlayModel
from .plays import Plays, plays_of
from .report import Report, Scores
from .rules import IDLE
from .starts import guessed_model, labelled_model
from .workers import Held, StageProgress, Workers, run

MOST_ACTIONS = 20_000
MOST_MODES = 100
DEFAULT_STATES = range(2, 7)
FEWEST_CHECKED_STEPS = 200  # With fewer, modes beat the baselines on pure noise as often as not.


def fit_play(
    log: Log,
    states: int | range | None = None,
    *,
    init: Guess | None = None,
    seed: Seed = 0,
    client: Any = None,
    progress: StageProgress | None = None,
) -> PlayModel:
    """Find the modes in a log.

    They are those that `init` guesses, or that the log's labels name, or else as many as `states` says: a number, or a
    range to choose from on held-out play. `init` also brings the event rules and the triggers. With a Dask `client`,
    or a scheduler's address, the cluster reads the log and fits it. `progress` is given a stage and the share done.
    """
    guess = init or Guess()
    expect(guess, Guess, "a guess from read_guess")
    check_log(log, guess.events)
    _names(guess, [], states)  # What can be refused before reading should be.
    return run(partial(_fit, log, guess, states, whole_seed(seed, 64)), client, progress or (lambda stage, share: None))


@dataclass(frozen=True)
class _Data:
    plays: list[Held]
    tally: Tally
    rows: int
    sizes: list[int]  # as `Plays.sizes`
    actions: tuple[str, ...]
    widths: list[int]  # the number of symbols in each channel
    names: list[tuple[str, ...]]  # the states of each model to try


def _fit(
    log: Log, guess: Guess, states: int | range | None, seed: int, workers: Workers, progress: StageProgress
) -> PlayModel:
    progress("Reading", 0)
    data, rules = _read(log, guess, states, workers), guess.events
    progress("Fitting", 0)

    # States and symbols are positions until the end.
    symbols = [tuple(range(width)) for width in data.widths]
    shapes = [flat_model(tuple(range(len(names))), symbols) for names in data.names]
    corpus_for = lru_cache(1)(partial(SpreadCorpus.of, workers, data.plays))
    if named := len(guess.modes or data.tally.labels):
        shapes = _starts(data, guess, corpus_for(shapes[0]), workers, seed)
    fit = fit_corpus(
        corpus_for,
        shapes,
        is_guess=bool(named),
        is_labelled=bool(data.tally.labels),
        pseudocount=None,
        frozen=(),
        # A random start may score higher, but its states would not be the ones that were named.
        restarts=0 if named == len(data.names[-1]) else None,
        iterations=1000,
        tolerance=1e-8,
        held_out=True,
        seed=seed,
        progress=partial(progress, "Fitting"),
    )

    found, chosen = fit.model, [len(names) for names in data.names].index(len(fit.model.states))
    hmm = HMM(found.start, found.transition, list(found.emissions), data.names[chosen], rules.alphabets(data.actions))
    report = _report(data, fit, corpus_for(shapes[chosen]))
    model = PlayModel(hmm, rules, guess.triggers, guess.sections, replace(log.columns, label=None), report)
    return replace(model, report=replace(report, warnings=tuple(advice(model, report, guess, data.tally))))


def _starts(data: _Data, guess: Guess, corpus: SpreadCorpus, workers: Workers, seed: int) -> list[HMM]:
    seen = [pairs.sum(axis=0) + 0.5 for pairs in pair_counts(corpus, data.widths)]
    frequencies = [counts / counts.sum() for counts in seen]
    if guess.modes:
        return [guessed_model(guess.modes, guess.events, data.actions, frequencies)]
    by_part = workers.ask(methodcaller("label_counts", len(data.tally.labels), data.widths), data.plays)
    counts, rng = [np.sum(tables, axis=0) for tables in zip(*by_part, strict=True)], generator(seed)
    return [labelled_model(counts, len(names), frequencies, rng) for names in data.names]


def _report(data: _Data, fit: Fit, corpus: SpreadCorpus) -> Report:
    is_choice, scores = len(fit.candidates) > 1, None
    if fit.held_out is not None and corpus.steps >= FEWEST_CHECKED_STEPS:
        scores = Scores(fit.held_out, *baseline_scores(corpus, data.widths, FOLDS if is_choice else 1))
    visits = fit.model._visits(corpus.counts(fit.model)[0])
    choices = {row.states: row.held_out for row in fit.candidates if scores and is_choice and row.held_out is not None}
    shares, dropped = tuple((visits / visits.sum()).tolist()), dict(data.tally.dropped)
    reordered, sessions, sequences, steps = data.sizes
    return Report(data.rows, dropped, reordered, sessions, sequences, steps, shares, scores, choices, ())


def _read(log: Log, guess: Guess, states: int | range | None, workers: Workers) -> _Data:
    """Read each source where it can be, and deal its sessions out into parts whose number depends on the log alone."""
    rules, sources = guess.events, [workers.hold(partial(Rows.read, source)) for source in log.sources]
    tally = Tally.of(workers.ask(attrgetter("tally"), sources))
    rows = tally.events.total() + tally.dropped.total()
    actions = _actions(guess, tally.actions(rules))
    labels = sorted(tally.labels)
    if log.columns.label is not None and not labels:
        raise UndertileError(f"no row has a label in {log.columns.label!r}")
    names = _names(guess, labels, states)
    check_reactions(guess.triggers, guess.sections, names[0])

    parts = min(math.ceil(math.sqrt(tally.events.total() / 100_000)), BUCKETS - 1)
    make = partial(plays_of, rules, actions, names[0] if labels else ())
    plays = [
        workers.hold(make, *(workers.hold(methodcaller("part", part, parts), source) for source in sources))
        for part in range(parts)
    ]
    sizes = np.array(workers.ask(Plays.sizes, plays))
    plays = [part for part, size in zip(plays, sizes, strict=True) if size.any()]
    widths = [len(alphabet) for alphabet in rules.alphabets(actions)]
    return _Data(plays, tally, rows, sizes.sum(axis=0).tolist(), actions, widths, names)


def _actions(guess: Guess, seen: Counter[str]) -> tuple[str, ...]:
    rules = guess.events
    for action in rules.counts:
        position(action, sorted(seen), "cannot count what is not in the log:")
    check_actions(seen)
    if not rules.counts and len(seen) > MOST_ACTIONS:
        raise UndertileError(
            f"the log has {len(seen):,} different events, such as {listed(sorted(seen), 3)}, and the limit is "
            f"{MOST_ACTIONS:,}: bucket them under [events.actions]"
        )
    return tuple(rules.counts or sorted({*seen, *([IDLE] if rules.tick else [])}))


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

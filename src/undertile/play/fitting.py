"""Fitting modes or regimes to a log."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, partial
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM
from undertile.hmm.learning.fit import fit_corpus
from undertile.hmm.learning.selection import FOLDS
from undertile.hmm.learning.shapes import flat_model, state_names

from .advice import advice
from .baselines import baseline_scores, pair_counts
from .corpus import SpreadCorpus
from .guess import Guess, check_reactions, listed, position
from .log import BUCKETS, Log, Rows, Tally
from .model import PlayModel
from .plays import Plays, plays_of
from .report import Report, Scores
from .rules import IDLE
from .starts import guessed_model, labelled_weights
from .workers import Held, Progress, Workers, run

MOST_ACTIONS = 20_000
MOST_MODES = 100
DEFAULT_STATES = range(2, 7)


def fit_play(
    log: Log,
    states: int | range | None = None,
    *,
    init: Guess | None = None,
    seed: int = 0,
    client: Any = None,
    progress: Progress | None = None,
) -> PlayModel:
    """Find the modes in a log.

    They are those that `init` guesses, or that the log's labels name, or else as many as `states` says: a number, or a
    range to choose from on held-out play. `init` also brings the event rules and the triggers. With a Dask `client`,
    or a scheduler's address, the cluster reads the log and fits it. `progress` is given a stage and the share done.
    """
    guess = init or Guess()
    log.check(guess.events)
    _names(guess, [], states)  # What can be refused before reading should be.
    return run(partial(_fit, log, guess, states, seed), client, progress or (lambda stage, share: None))


@dataclass(frozen=True)
class _Data:
    plays: list[Held]
    tally: Tally
    rows: int
    actions: tuple[str, ...]
    names: list[tuple[str, ...]]  # the states of each model to try


def _fit(
    log: Log, guess: Guess, states: int | range | None, seed: int, workers: Workers, progress: Progress
) -> PlayModel:
    progress("Reading", 0)
    data, rules = _read(log, guess, states, workers), guess.events
    sizes = np.array(workers.ask(Plays.sizes, data.plays))
    plays = [part for part, size in zip(data.plays, sizes, strict=True) if size.any()]
    progress("Fitting", 0)

    alphabets = rules.alphabets(data.actions)
    widths = [len(alphabet) for alphabet in alphabets]
    shapes = [flat_model(tuple(range(len(names))), [tuple(range(w)) for w in widths]) for names in data.names]
    corpus_for = cache(partial(SpreadCorpus.of, workers, plays))
    weights = guess.modes or ({} if rules.counts else labelled_weights(data.tally.labels))
    if is_guess := [tuple(weights)] == data.names:
        seen = [pairs.sum(axis=0) + 0.5 for pairs in pair_counts(corpus_for(shapes[0]), widths)]
        shapes = [guessed_model(weights, rules, data.actions, [counts / counts.sum() for counts in seen])]
    fit = fit_corpus(
        corpus_for,
        shapes,
        is_guess=is_guess,
        is_labelled=bool(data.tally.labels),
        pseudocount=None,
        frozen=(),
        restarts=None,
        iterations=1000,
        tolerance=1e-8,
        held_out=True,
        seed=seed,
        progress=partial(progress, "Fitting"),
    )

    chosen = [len(names) for names in data.names].index(len(fit.model.states))
    corpus, names, scores = corpus_for(shapes[chosen]), data.names[chosen], None
    if fit.held_out is not None:
        scores = Scores(fit.held_out, *baseline_scores(corpus, widths, FOLDS if len(shapes) > 1 else 1))
    visits = corpus.counts(fit.model)[0][len(names) + 2 :, : len(names)].sum(axis=0)
    choices = {row.states: row.held_out for row in fit.candidates if len(shapes) > 1 and row.held_out is not None}
    hmm = HMM(fit.model.start, fit.model.transition, list(fit.model.emissions), names, alphabets)
    shares = tuple((visits / visits.sum()).tolist())
    reordered, sessions, sequences, steps = sizes.sum(axis=0).tolist()
    dropped = dict(data.tally.dropped)
    report = Report(data.rows, dropped, reordered, sessions, sequences, steps, shares, scores, choices, ())
    model = PlayModel(hmm, rules, guess.triggers, guess.sections, replace(log.columns, label=None), report)
    return replace(model, report=replace(report, warnings=tuple(advice(model, report, guess, data.tally))))


def _read(log: Log, guess: Guess, states: int | range | None, workers: Workers) -> _Data:
    """Read each source where it can be, and deal its sessions out into parts whose number depends on the log alone."""
    rules, sources = guess.events, [workers.hold(partial(Rows.read, source)) for source in log.sources]
    tally = Tally.of(workers.ask(attrgetter("tally"), sources))
    rows = tally.events.total() + tally.dropped.total()
    actions = _actions(guess, tally.actions(rules))
    labels = sorted({label for label, _ in tally.labels})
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
    return _Data(plays, tally, rows, actions, names)


def _actions(guess: Guess, seen: Counter[str]) -> tuple[str, ...]:
    rules = guess.events
    for action in rules.counts:
        position(action, sorted(seen), "cannot count what is not in the log:")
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

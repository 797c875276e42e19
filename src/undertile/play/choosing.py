"""Choosing on held-out play: how many modes, and whether their events depend on the one before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM
from undertile.hmm.learning.progress import within

from .contexts import Context
from .judging import MOST_PAIRS, Fits, Trial
from .report import Scores
from .training import Training

_FIRM = 100  # times the usual leaning toward the baseline


@dataclass(frozen=True)
class Choice:
    """The model to fit, and how it did on held-out play."""

    states: int
    contexts: Sequence[Context]
    leaning: float = 1
    fits: Fits = ()  # the folds', without durations
    scores: Scores | None = None
    by_states: dict[int, float] = field(default_factory=dict)


def choose(
    trial: Trial,
    counts: list[int],
    fit: Callable[[Training, int, list[HMM]], HMM],
    previous: bool | None,
    durations: bool,
    progress: Callable[[float], object],
) -> Choice:
    """`fit` makes a model with one of these `counts` of states, given some starts."""
    if previous and not trial.has_room_for_contexts:
        raise UndertileError(
            f"{trial.widths[0]:,} actions make over {MOST_PAIRS:,} pairs, too many to depend on the one before: "
            "bucket them under [events.actions]"
        )

    def ladder(training: Training) -> list[HMM]:
        models: list[HMM] = []
        for count in counts:
            models.append(fit(training, count, training.splits(models[-1]) if count - 1 in counts else []))
        return models

    is_open = previous is None and trial.has_room_for_contexts and counts[-1] > 1
    kinds = [[], trial.chain[0]] if is_open else [trial.chain[0] if previous else []]
    ladders = trial.candidates(kinds, 1, ladder, within(progress, 0, 0.4 if durations else 1))
    chosen = trial.simplest_of_the_best(list(map(trial.simplest_of_the_best, ladders)))
    tried = {each.states: each.scores for own in ladders for each in own if each.contexts == chosen.contexts}

    if trial.summed_up(chosen.scores).verdict == "worse":  # The states may have learned noise, which a prior can stop.
        nearest = trial.chain[0] if is_open and trial.chain[1].sum() > trial.no_states.sum() else chosen.contexts
        [[firm]] = trial.candidates([nearest], _FIRM, lambda training: [fit(training, chosen.states, [])])
        chosen = max(chosen, firm, key=lambda each: each.scores.sum())
    if durations:
        chosen = replace(chosen, scores=np.zeros_like(chosen.scores))
        for fold, (training, model) in enumerate(chosen.fits):
            chosen.scores[:] += trial.scored(fold, training, training.with_durations(model)).scores
            progress(0.4 + 0.6 * (fold + 1) / len(chosen.fits))
    tried[chosen.states] = chosen.scores
    by_states = {count: trial.a_step(scores).value for count, scores in tried.items() if counts[1:]}
    leaning = chosen.fits[0][0].leaning
    return Choice(chosen.states, chosen.contexts, leaning, chosen.fits, trial.summed_up(chosen.scores), by_states)

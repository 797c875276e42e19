"""What a designer should know before trusting a fit."""

from collections.abc import Iterator

import numpy as np

from undertile.hmm.learning.diagnosis import diagnose

from .guess import Guess, listed, suggestion
from .log import Tally
from .model import PlayModel
from .report import Report
from .starts import weight_table
from .training import BRIEFEST

_BRIEF = 2.0  # steps


def advice(model: PlayModel, report: Report, guess: Guess, tally: Tally) -> Iterator[str]:
    yield from _misspellings(model, guess, tally)
    if not model.dependences:  # Else states that are alike on average may still differ.
        yield from diagnose(model.hmm, np.array(report.shares) * report.steps, 0, None)
    if kinds := model.kinds_of_player:
        yield kinds_warning(kinds, model.rules.duration(report.steps / report.sequences))
    if report.choices and len(model.states) == max(report.choices):
        yield "The most modes that were tried did best, so more may do better still: widen the range with --states."
    least = 1.02 * BRIEFEST if model.dependences else _BRIEF  # With contexts, the fit allows no briefer stay.
    if brief := [mode.name for mode in model.modes if mode.dwell < least]:
        yield (
            f"Under {least:g} steps a stay: {listed(brief)}. Such a state may follow the order of events, such as "
            "press and release, and not a way of playing. Bucket or ignore events that come in pairs, or use ticks."
        )
    if drifted := list(_drifted(model, guess)):
        yield (
            f"Unlike the guess: {listed(drifted)}. None of the guessed events is typical of it, so the name may "
            "mislead. Read the typical events before you hang a trigger on it."
        )


def kinds_warning(kinds: list[str], length: str) -> str:
    return (
        f"Kinds of player, not passing modes: {listed(kinds)}. A session lasts {length} on average, and one that "
        "begins in such a state seldom leaves it. A trigger on it tells who is playing, not what has just gone wrong."
    )


def _drifted(model: PlayModel, guess: Guess) -> Iterator[str]:
    if guess.modes and not model.rules.counts:
        for mode, weights in zip(model.modes, weight_table(guess.modes, model.rules, model.actions), strict=True):
            if weights.any() and not any(weights[model.actions.index(action)] for action in mode.typical):
                yield mode.name


def _misspellings(model: PlayModel, guess: Guess, tally: Tally) -> Iterator[str]:
    rules = model.rules
    seen = {rules.action(event) for event in tally.events}
    for action in rules.actions:
        if action not in seen:
            yield f"No event in the log matches the patterns of {action!r}."
    for name in dict.fromkeys(name for weights in guess.modes.values() for name in weights):
        if name not in model.actions and name not in rules.actions and model.code(name) < 0:
            yield f"The guess weighs {name!r}, which the model has no action for; {suggestion(name, model.actions)}"
    if rules.counts and (uncounted := sorted(action for action in seen - {*rules.counts} if action is not None)):
        rows = sum(count for event, count in tally.events.items() if rules.action(event) in uncounted)
        yield f"No channel counts the {rows:,} events of {listed(uncounted, 8)}. Only their times are used."

"""Does an outcome, such as quitting, follow a trigger more than it follows any moment, or a plain streak?"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .contexts import Floats, Integers
from .estimates import Estimate, Ratio
from .firing import Flags, firing_steps, next_after, runs, trigger_steps
from .guess import Trigger
from .model import PlayModel
from .plays import Plays
from .report import symbol_names, typicality
from .rules import UNKNOWN

_THRESHOLDS = 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95
_STREAK_SYMBOLS = 4
_AS_OFTEN = 1.25  # times as many firings, or as few
_FEWEST_SESSIONS = 10  # in which each of two rules must fire for one to be called better
_FAREWELL = 0.9  # the share of an event's occurrences that end a sequence, if it only logs the quitting


@dataclass(frozen=True)
class Firing:
    fires: int
    sessions: int
    followed: int
    """How many of the firings the outcome followed."""
    rate: Estimate | None
    warned: float
    """The share of the outcomes that a firing came before."""


@dataclass(frozen=True)
class Streak(Firing):
    """It fires at `length` of these events in a row, with the trigger's cooldown."""

    events: list[str]
    length: int


@dataclass(frozen=True)
class Threshold(Firing):
    above: float


@dataclass(frozen=True)
class TriggerFindings(Firing):
    name: str
    rule: Trigger
    same_point_rate: float | None
    """The base rate as far into their sessions as the firings were."""
    outcome_follows: str
    """ "more" or "less" often than both base rates, beyond the uncertainty; or "alike"."""
    streak: Streak | None
    over_streak: Estimate | None
    against_streak: str
    """Whether the trigger is "better", "worse" or in a "tie"."""
    thresholds: list[Threshold]
    best_threshold: float | None
    """The one with the highest harmonic mean of `rate` and `warned`."""


@dataclass(frozen=True)
class Outcomes:
    """The outcome is the steps that are marked "outcome" or, without such marks, each sequence's end."""

    plays: Plays
    within: int  # steps

    @cached_property
    def coming(self) -> Integers:
        """For each step, a number for the next outcome if that comes soon enough, or else UNKNOWN."""
        plays, steps = self.plays, np.arange(len(self.plays.steps))
        ends, is_event = np.repeat(np.cumsum(plays.lengths), plays.lengths), "outcome" in plays.marks
        flags = plays.marks["outcome"] != UNKNOWN if is_event else self._farewells()
        at = np.minimum(next_after(flags, steps), ends)
        comes = at < ends if is_event else ~flags
        return np.where(comes & (at - steps <= self.within), at, UNKNOWN)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(np.unique(self.coming) != UNKNOWN))

    @cached_property
    def base_rate(self) -> Estimate:
        return self._rate(np.arange(len(self.coming))).share()

    def findings(self, name: str, rule: Trigger, model: PlayModel, beliefs: Floats) -> TriggerFindings:
        mode, lengths = model.states.index(rule.mode), self.plays.lengths
        steps = trigger_steps(rule, beliefs[:, mode], lengths)
        own, thresholds = self._firing(steps), []
        for above in sorted({*_THRESHOLDS, rule.above}):
            moved = replace(rule, above=above, release=rule.rearms_at * (above / rule.above))
            thresholds.append(
                Threshold(**vars(self._firing(trigger_steps(moved, beliefs[:, mode], lengths))), above=above)
            )
        best = max(thresholds, key=_balance)

        same_point, follows, streak, over, against = None, "alike", None, None, "tie"
        if own.rate:
            same_point = float(self._by_age[steps].mean())
            bases = same_point, self.base_rate.value
            follows = own.rate.compared(min(bases), max(bases), ("less", "alike", "more"))
        if own.rate and (found := self._streak(model, mode, rule.cooldown, own.fires)):
            streak, over = found[0], (self._rate(steps) - self._rate(found[1])).estimate()
            if min(own.sessions, streak.sessions) >= _FEWEST_SESSIONS:
                against = over.compared(0, 0)
        return TriggerFindings(
            **vars(own), name=name, rule=rule, same_point_rate=same_point, outcome_follows=follows, streak=streak,
            over_streak=over, against_streak=against, thresholds=thresholds,
            best_threshold=best.above if best.followed else None,
        )  # fmt: skip

    def _farewells(self) -> Flags:
        """An event such as `session_end` is the quitting itself, and no warning of it."""
        symbols, lasts = self.plays.steps[:, 0].astype(int) + 1, np.cumsum(self.plays.lengths) - 1
        counts, flags = np.bincount(symbols), np.zeros(len(symbols), bool)
        is_farewell = (np.bincount(symbols[lasts], minlength=len(counts)) >= _FAREWELL * counts) & (counts > 1)
        flags[lasts] = is_farewell[symbols[lasts]]
        return flags

    @cached_property
    def _by_age(self) -> Floats:
        """A trigger needs some steps to fire, and players may quit more at some points, whatever their mode."""
        ages = np.arange(len(self.coming)) - np.repeat(self.plays.firsts, self.plays.lengths)
        return np.asarray((np.bincount(ages, self.coming != UNKNOWN) / np.bincount(ages))[ages])

    def _rate(self, steps: Integers) -> Ratio:
        owners, count = self.plays.sessions[steps], len(self.plays.names)
        return Ratio.of(np.bincount(owners, self.coming[steps] != UNKNOWN, count), np.bincount(owners, None, count))

    def _firing(self, steps: Integers) -> Firing:
        if not len(steps):
            return Firing(0, 0, 0, None, 0)
        rate, outcomes = self._rate(steps), self.coming[steps][self.coming[steps] != UNKNOWN]
        return Firing(len(steps), rate.sessions, len(outcomes), rate.share(), len(set(outcomes)) / max(self.count, 1))

    def _streak(self, model: PlayModel, mode: int, cooldown: int, fires: int) -> tuple[Streak, Integers] | None:
        """The best of the streaks that fire about as often, or else the one that comes nearest to that."""
        found = [
            (Streak(**vars(self._firing(steps)), events=events, length=length), steps)
            for events, holds in _typical(model, mode, self.plays)
            for length, steps in _nearest_streaks(holds, self.plays.lengths, cooldown, fires)
        ]

        def merit(streak: Streak) -> tuple[float, float]:
            return -max(streak.fires / fires, fires / streak.fires, _AS_OFTEN), streak.followed / streak.fires

        return max(found, key=lambda each: merit(each[0]), default=None)


def _typical(model: PlayModel, mode: int, plays: Plays) -> Iterator[tuple[list[str], Flags]]:
    """In each channel, the symbol that most marks the mode, then the two that do, and so on; and where they occur."""
    names, shares = iter(symbol_names(model.hmm, model.rules)), model.shares
    for table, symbols in zip(model.hmm.emissions, plays.steps.T, strict=True):
        own, typical = [next(names) for _ in table.T], typicality(table, shares)[mode]
        best = np.argsort(-typical, kind="stable")[: min(_STREAK_SYMBOLS, int(np.sum(typical > 0)))]
        for count in range(1, len(best) + 1):
            yield [own[symbol] for symbol in best[:count]], np.isin(symbols, best[:count])


def _nearest_streaks(holds: Flags, lengths: Integers, cooldown: int, fires: int) -> Iterator[tuple[int, Integers]]:
    """The two lengths between which a streak comes to fire no more than `fires` times."""
    run = runs(holds, lengths)

    def steps(length: int) -> Integers:
        return firing_steps(run == length, ~holds, cooldown, lengths)

    longer = 1 + bisect_left(range(1, int(run.max()) + 1), True, key=lambda length: len(steps(length)) <= fires)
    return ((length, steps(length)) for length in (longer - 1, longer) if 0 < length <= run.max())


def _balance(firing: Firing) -> float:
    return 2 / (firing.fires / firing.followed + 1 / firing.warned) if firing.followed else 0

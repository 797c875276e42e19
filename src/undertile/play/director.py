"""Following one player: raw events in; a belief, and any triggers, out."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undertile.errors import UndertileError

from .contexts import row_number
from .guess import Trigger, expect, position
from .live_model import LiveModel
from .regimes import RegimeChain
from .rules import IDLE, IGNORED, SECOND, UNKNOWN, microseconds
from .saving import LOG_ZERO, saved_numbers


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    belief: NDArray[np.float64]
    """The probability of each of the model's states, after the last whole step."""
    mode: str
    """The likeliest."""
    triggers: tuple[str, ...]
    unknown: bool
    """Whether the model could make nothing of the event, and counted it as missing."""


@dataclass(slots=True)
class Watch:
    """One trigger's memory."""

    trigger: Trigger
    run: int = 0
    spent: int = 0
    wait: int = 0

    def fires(self, probability: float) -> bool:
        trigger = self.trigger
        self.run = min(self.run + 1, trigger.steps) if probability > trigger.above else 0
        self.wait = max(self.wait - 1, 0)
        if self.spent and probability <= trigger.rearms_at:
            self.spent = 0
        if self.spent or self.wait or self.run < trigger.steps:
            return False
        self.spent, self.wait = 1, trigger.cooldown
        return True


class Director:
    """`PlayModel.director` makes one. Times are in seconds, on any clock; one that runs backwards stands still."""

    def __init__(self, model: LiveModel, regimes: RegimeChain | None = None) -> None:
        if regimes is not None:
            expect(regimes, RegimeChain, "a chain from regime_chain()")
        self.model, self.regimes = model, regimes
        for name, trigger in model.triggers.items():
            if regimes and trigger.nudge is not None:
                position(trigger.nudge, regimes.model.states, f"triggers.{name}: there is no regime")
        self._rules, self._tracker = model.rules, model.positional.tracker()
        self._fired: list[str] = []
        self._counts: list[int] = []
        self._bins: list[int] = []
        self._unknown = False
        self.reset()

    def reset(self) -> None:
        """Begin a new sequence, as a long pause does."""
        model = self.model
        self._tracker.reset()
        self.belief = model.hmm.start
        self._watches = [(name, model.states.index(rule.mode), Watch(rule)) for name, rule in model.triggers.items()]
        self._started = self._origin = self._latest = self._tick = 0
        self._before = [UNKNOWN] * len(model.dependences)  # the last step's symbols
        self._empty_tick()

    def observe(self, event: object, time: float | None = None, numbers: Mapping[str, Any] | None = None) -> Reading:
        """Take in a raw event, with any numbers by their columns' names. With ticks, it counts when its tick ends."""
        rules, code = self._rules, UNKNOWN if event is None else self.model.code(str(event))
        if code == IGNORED:
            return self._reading()
        bins, gap = self._binned(numbers or {}) if numbers or rules.bins else [], UNKNOWN
        if (rules.pause_length or rules.gaps) and (now := self._microseconds(time)) is not None:
            if self._started and 0 < rules.pause_length < now - self._latest:
                self._close_if_heard()
                self.reset()
            if not self._started:
                self._started, self._origin, self._latest = 1, now, now
            elif rules.gaps:
                gap = bisect_right(rules.measures[-1][1], max(now - self._latest, 0) / SECOND)
            self._latest = max(self._latest, now)
        self._unknown |= code == UNKNOWN
        if rules.tick_length:
            self._close_before(self._latest)
            self._hear(code, bins)
        else:
            self._step([code, *bins, gap] if rules.gaps else [code, *bins])
        return self._reading()

    def advance(self, time: float) -> Reading:
        """Let time pass, so that the ticks of a player who does nothing count too. Call it every frame."""
        if self._rules.tick_length and (now := self._microseconds(time)) is not None and self._started:
            self._close_before(min(now, self._latest + self._rules.pause_length))
        return self._reading()

    def finish(self) -> Reading:
        """Count the last tick's events without waiting for its end."""
        self._close_if_heard()
        return self._reading()

    def probability(self, mode: str) -> float:
        return float(self.belief[position(mode, self.model.states, "there is no mode")])

    def save(self) -> list[float]:
        """Plain numbers, which `restore` takes here or in a runtime. The regime chain is saved on its own."""
        clock = self._started, self._origin, self._latest, self._tick, self._heard, self._leader
        watches = [number for _, _, watch in self._watches for number in (watch.run, watch.spent, watch.wait)]
        logs = np.full((2, *self.model.lasting.shape), LOG_ZERO)  # The tracker has no place for an age never reached.
        logs[:, self.model.lasting > 0] = np.fmax(np.array(self._tracker.save()["logs"][0], float), LOG_ZERO)
        memory = *clock, *self._counts, *watches, *self._bins, *self._before
        return [self.model.fingerprint, *memory, *logs.ravel().tolist()]

    def restore(self, saved: Sequence[float]) -> None:
        numbers, model = saved_numbers(saved, self.save(), "director"), self.model
        logs = np.reshape(numbers[-2 * model.lasting.size :], (2, *model.lasting.shape))[:, model.lasting > 0]
        whole = map(int, numbers)
        *clock, leader = (next(whole) for _ in range(6))
        counts, watches = [next(whole) for _ in self._counts], [[*islice(whole, 3)] for _ in self._watches]
        bins, before = [next(whole) for _ in self._bins], [next(whole) for _ in self._before]
        widths = len(model.actions), *model.widths[len(model.widths) - len(bins) :], *model.widths
        if not all(UNKNOWN <= symbol < width for symbol, width in zip((leader, *bins, *before), widths, strict=False)):
            raise UndertileError("this is not a saved director of this model")
        self._tracker.restore({"steps": 0, "log_likelihood": 0, "logs": [np.where(logs > LOG_ZERO, logs, np.nan)]})
        self.belief, self._leader = self._tracker.belief, leader
        self._started, self._origin, self._latest, self._tick, self._heard = clock
        self._counts, self._bins, self._before = counts, bins, before
        for (_, _, watch), memory in zip(self._watches, watches, strict=True):
            watch.run, watch.spent, watch.wait = memory

    def _binned(self, numbers: Mapping[str, Any]) -> list[int]:
        expect(numbers, Mapping, "the numbers by name")
        for name in numbers.keys() - self._rules.bins.keys():
            position(name, self._rules.bins, "the model has no number")
        try:
            return [
                UNKNOWN if (value := numbers.get(name)) is None or math.isnan(value) else bisect_right(edges, value)
                for name, edges in self._rules.bins.items()
            ]
        except (TypeError, OverflowError):
            raise UndertileError(f"each of {numbers!r:.80} must be a number or None") from None

    def _microseconds(self, time: float | None) -> int | None:
        try:
            if time is not None and math.isfinite(time):
                return microseconds(time)
        except (TypeError, OverflowError):
            raise UndertileError(f"a time must be a number of seconds, not {time!r}") from None
        if self._rules.tick_length:
            raise UndertileError(f"a model with ticks needs the time in seconds, not {time}")
        return None

    def _empty_tick(self) -> None:
        self._heard, self._leader = 0, UNKNOWN
        self._counts = [0] * len(self.model.actions) if self._rules.tick_length else []
        self._bins = [UNKNOWN] * len(self._rules.bins) if self._rules.tick_length else []

    def _hear(self, code: int, bins: list[int]) -> None:
        self._heard = 1
        self._bins = [old if new == UNKNOWN else new for old, new in zip(self._bins, bins, strict=True)]
        if code != UNKNOWN:
            self._counts[code] += 1
            if self._leader == UNKNOWN or self._counts[code] > self._counts[self._leader]:
                self._leader = code

    def _close_before(self, now: int) -> None:
        while self._tick < (now - self._origin) // self._rules.tick_length:
            self._close()

    def _close_if_heard(self) -> None:
        if self._heard:
            self._close()

    def _close(self) -> None:
        if self._rules.counts:
            self._step([*map(bisect_right, self._rules.counts.values(), self._counts), *self._bins])
        else:
            self._step([self._leader if self._heard else self.model.actions.index(IDLE), *self._bins])
        self._tick += 1
        self._empty_tick()

    def _rows(self, symbols: list[int]) -> Any:
        """The step as the tracker takes it."""
        rows = [None if symbol == UNKNOWN else symbol for symbol in symbols]
        for channel, context in enumerate(self.model.contexts):
            if rows[channel] is not None:
                given = (self._before if context.before else symbols)[context.channel]
                rows[channel] = row_number(given, symbols[channel], self.model.widths[channel])
        self._before = symbols[: len(self._before)]
        return tuple(rows) if len(rows) > 1 else rows[0]

    def _step(self, symbols: list[int]) -> None:
        try:
            self.belief = self._tracker.step(self._rows(symbols))
        except UndertileError:  # The model rules it out, but the game goes on.
            self.belief, self._unknown = self._tracker.step(None), True
        for name, mode, watch in self._watches:
            if watch.fires(self.belief.item(mode)):
                self._fired.append(name)
                if self.regimes and watch.trigger.nudge is not None:
                    self.regimes.nudge(watch.trigger.nudge, watch.trigger.strength)

    def _reading(self) -> Reading:
        reading = Reading(self.belief, self.model.states[self.belief.argmax()], tuple(self._fired), self._unknown)
        self._fired, self._unknown = [], False
        return reading

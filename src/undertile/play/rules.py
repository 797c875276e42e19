"""How raw events become a model's steps. Fitting, tracking and the runtimes all follow these rules."""

import fnmatch
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from undertile.errors import UndertileError
from undertile.validation import known_keys_only

IDLE, GAP = "idle", "gap"
UNKNOWN, IGNORED = -1, -2  # the codes of events that have no place in the model

SECOND = 1_000_000  # Time is counted in whole microseconds, so that every language puts an event in the same tick.
DEFAULT_PAUSE, LONGEST_PAUSE = 1000, 1_000_000  # ticks: they bound the work that one wrong time can cause


def microseconds(seconds: float) -> int:
    return math.floor(seconds * SECOND + 0.5)


def spellings(name: str) -> list[str]:
    """An accent may be part of its letter, as logs are read, or follow it, as a game may send it."""
    return list(dict.fromkeys([name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)]))


@known_keys_only
@dataclass(frozen=True)
class Rules:
    """The `[events]` table. Times are in seconds, and `*` in a pattern stands for any text."""

    actions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each action's patterns. The first match wins, and an event that matches none keeps its own name."""
    ignore: tuple[str, ...] = ()
    pause: float | None = None
    """A longer gap between two events starts a new sequence."""
    tick: float | None = None
    """With this, a step is a stretch of time instead of an event."""
    counts: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The actions to count in each tick, a channel each, and the counts at which their levels begin."""
    bins: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """The values at which the bins of a column of numbers begin, a channel each. A fit chooses those not given."""
    gaps: bool | tuple[float, ...] = False
    """Whether the seconds since the event before are a channel, or the values at which its bins begin."""

    def __post_init__(self) -> None:
        for name, seconds in (("tick", self.tick), ("pause", self.pause)):
            if seconds is not None and not 1e-6 <= seconds <= 1e9:
                raise UndertileError(f"{name} must be from 0.000001 to 1,000,000,000 seconds, not {seconds}")
        if self.tick and self.pause and self.pause > LONGEST_PAUSE * self.tick:
            raise UndertileError(f"pause is past the limit of {LONGEST_PAUSE:,} ticks: shorten it, or lengthen tick")
        if self.counts and not self.tick:
            raise UndertileError("events can only be counted in ticks: give a tick")
        for action, edges in self.counts.items():
            if not edges or edges[-1] > 1e9 or any(low >= high for low, high in pairwise((0, *edges))):
                raise UndertileError(f"the counts of {action!r} must rise from 1 or more, as in [1, 2, 4]")
        if self.gaps and self.tick:
            raise UndertileError("ticks measure time already: give either a tick or gaps")
        for name, values in self.measures:
            if not values or not all(low < high for low, high in pairwise((-math.inf, *values, math.inf))):
                raise UndertileError(f"the bins of {name!r} must begin at rising numbers, as in [0.5, 2, 10]")

    @cached_property
    def measures(self) -> list[tuple[str, tuple[float, ...]]]:
        """The name and the bins of each channel of numbers. They follow the actions' channels, with the gap last."""
        return [*self.bins.items(), *([(GAP, self.gaps)] if isinstance(self.gaps, tuple | list) else [])]

    @property
    def needs_time(self) -> bool:
        return bool(self.tick or self.pause or self.gaps)

    @cached_property
    def tick_length(self) -> int:
        """In microseconds; 0 without ticks."""
        return microseconds(self.tick or 0)

    @cached_property
    def pause_length(self) -> int:
        """In microseconds; 0 if no gap ends a sequence."""
        return microseconds(self.pause or 0) or DEFAULT_PAUSE * self.tick_length

    @property
    def patterns(self) -> list[tuple[str, str | None]]:
        """Each pattern with its action, or None to ignore the event, in the order that they are tried."""
        buckets = [(None, self.ignore), *self.actions.items()]
        return [(each, action) for action, patterns in buckets for pattern in patterns for each in spellings(pattern)]

    def duration(self, steps: float) -> str:
        amount, unit = (steps * self.tick, "s") if self.tick else (steps, "events")
        return "for good" if amount > 1e9 else f"{amount:,.{int(amount < 10)}f} {unit}"

    def action(self, event: str) -> str | None:
        """The action that a raw event stands for; None if it is ignored."""
        return next((action for pattern, action in self._expressions if pattern.match(event)), event)

    def coder(self, actions: Iterable[str]) -> Callable[[str], int]:
        """A function from a raw event to its position among `actions`, UNKNOWN or IGNORED."""
        exact = {action: code for code, action in enumerate(actions)}
        codes = {None: IGNORED} | {each: code for action, code in exact.items() for each in spellings(action)} | exact
        return lambda event: codes.get(self.action(event), UNKNOWN)

    def alphabets(self, actions: Iterable[str]) -> list[tuple[str, ...]]:
        """The symbols of each channel, for a model of these actions."""
        of_actions = [_levels(edges) for edges in self.counts.values()] or [tuple(actions)]
        return of_actions + [_bins(edges) for _, edges in self.measures]

    @cached_property
    def _expressions(self) -> list[tuple[re.Pattern[str], str | None]]:
        return [
            (re.compile(fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", pattern))), action)
            for pattern, action in self.patterns
        ]


def _bins(edges: tuple[float, ...]) -> tuple[str, ...]:
    names = [str(float(edge)).removesuffix(".0") for edge in edges]
    return f"under {names[0]}", *(f"{low} to {high}" for low, high in pairwise(names)), f"{names[-1]}+"


def _levels(edges: tuple[int, ...]) -> tuple[str, ...]:
    closed = (str(low) if high == low + 1 else f"{low}-{high - 1}" for low, high in pairwise((0, *edges)))
    return (*closed, f"{edges[-1]}+")

"""What a designer writes down: where the log keeps things, a guess at the modes, and what to do about them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from undertile.errors import UndertileError
from undertile.validation import known_keys_only

from .rules import Rules

Weights = dict[str, dict[str, float]]

TIME_UNITS = {"days": 86_400e6, "s": 1e6, "ms": 1e3, "us": 1.0, "100ns": 0.1, "ns": 1e-3}  # in microseconds


@known_keys_only
@dataclass(frozen=True)
class LogColumns:
    """The `[log]` table. A name such as `data.action` is a field inside a JSON column."""

    session: str | tuple[str, ...] | None = None
    event: str | tuple[str, ...] | None = None
    """Either may be several columns, whose values are joined by colons."""
    time: str | None = None
    label: str | None = None
    time_format: str | None = None
    time_unit: str | None = None
    id: str | None = None
    """An event that comes again in its session with the same id is left out."""
    numbers: tuple[str, ...] = ()
    by: str | None = None
    """What a report groups play by."""

    def __post_init__(self) -> None:
        for role in "session", "event", "numbers":  # One column or a list of them may be given for each.
            names = _several(getattr(self, role))
            object.__setattr__(self, role, names if role == "numbers" or names[1:] else next(iter(names), None))
        if self.time_unit not in (None, *TIME_UNITS):
            raise UndertileError(f"the time unit must be one of {', '.join(TIME_UNITS)}, not {self.time_unit!r}")

    @property
    def names(self) -> dict[str, str]:
        """The name of each role's column, where one is given. A second event column has the role `event 2`."""
        given = {role: getattr(self, role) for role in ("session", "event", "time", "label", "id", "by")}
        return {
            role + f" {count}" * (count > 1): name
            for role, names in (given | {"number": self.numbers}).items()
            for count, name in enumerate(_several(names), 1)
        }

    def roles(self, *kinds: str) -> list[str]:
        return [role for role in self.names if role.split()[0] in kinds]

    @property
    def optional(self) -> set[str]:
        """The roles in which a row may lack a value."""
        return set(self.names) - {*self.roles("session", "time"), "event"}


def _several(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys([names] if names and isinstance(names, str) else names or ()))


@known_keys_only
@dataclass(frozen=True)
class Trigger:
    """Fires when the belief in `mode` has been over `above` for `steps` steps in a row.

    It fires again only after the belief has fallen to `release`, and `cooldown` steps have passed.
    """

    mode: str
    above: float = 0.7
    steps: int = 3
    release: float | None = None
    cooldown: int = 0
    nudge: str | None = None
    strength: float = 0.5

    @property
    def rearms_at(self) -> float:
        return self.above / 2 if self.release is None else self.release

    def check(self, name: str) -> None:
        for holds, rule in (
            (0 < self.above < 1, "above must lie between 0 and 1"),
            (0 <= self.rearms_at <= self.above, f"release must be from 0 to {self.above}, which is above"),
            (1 <= self.steps <= 1e9, "steps must be from 1 to 1,000,000,000"),
            (0 <= self.cooldown <= 1e9, "cooldown must be from 0 to 1,000,000,000 steps"),
            (0 <= self.strength <= 1, "strength must be from 0 to 1"),
        ):
            if not holds:
                raise UndertileError(f"triggers.{name}: {rule}")


@known_keys_only
@dataclass(frozen=True)
class Guess:
    """A guess file. Every table is optional."""

    log: LogColumns = field(default_factory=LogColumns)
    events: Rules = field(default_factory=Rules)
    modes: Weights = field(default_factory=dict)
    """Each mode's rough weights by action or, where actions are counted, how many a tick has."""
    triggers: dict[str, Trigger] = field(default_factory=dict)
    sections: Weights = field(default_factory=dict)
    """The section weights that each state gives an endless level."""

    def __post_init__(self) -> None:
        _check_weights("modes", self.modes)
        check_reactions(self.triggers, self.sections, self.modes or None)


def check_reactions(triggers: Mapping[str, Trigger], sections: Weights, states: Iterable[str] | None) -> None:
    """Check triggers and section weights and, if the states are known yet, that they name only those."""
    _check_weights("sections", sections)
    for name, trigger in triggers.items():
        trigger.check(name)
    if states is not None:
        for name, trigger in triggers.items():
            position(trigger.mode, states, f"triggers.{name}: there is no mode")
        for state in sections:
            position(state, states, "sections: there is no state")


def expect(value: object, kind: type, wanted: str) -> None:
    """A path given for what it holds is an easy slip."""
    if not isinstance(value, kind):
        raise UndertileError(f"expected {wanted}, not {type(value).__name__}")


def position(name: str, names: Iterable[str], complaint: str) -> int:
    names = list(names)
    if name not in names:
        raise UndertileError(f"{complaint} {name!r}; {suggestion(name, names)}")
    return names.index(name)


def suggestion(name: str, names: Iterable[str]) -> str:
    by_lower_case = {each.lower(): each for each in names}
    close = get_close_matches(str(name).lower(), by_lower_case, n=1)
    return f"did you mean {by_lower_case[close[0]]!r}?" if close else f"there are {listed(names)}"


def listed(names: Iterable[str], most: int = 40) -> str:
    names = list(names)
    return ", ".join(f"{name!r:.60}" for name in names[:most]) + (", ..." if len(names) > most else "") or "none"


def _check_weights(table: str, weights: Weights) -> None:
    for state, row in weights.items():
        for name, weight in row.items():
            if not 0 <= weight <= 1e12:
                raise UndertileError(f"{table}.{state}.{name} must be a weight of 0 or more, not {weight}")

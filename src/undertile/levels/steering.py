"""What a designer may ask of a level, checked and spread over its columns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

import numpy as np

from undertile.errors import UndertileError

from .alphabet import Alphabet
from .arrays import Flags, Floats, Ints
from .game import GAP

Plan = Sequence[str | tuple[str, float]] | Mapping[str, float]
"""Sections in order, each with its share of the level if they are not all equally long."""
Amounts = Mapping[str, float | Sequence[float]]
"""For each tag, how much more (1) or less (-1) of it: one amount, or a curve's points from left to right."""

ODDS = 8.0
"""An amount of 1 multiplies the odds of a column with the tag by this."""
MOST_AMOUNT = 10
TEMPERATURES = (0.1, 10)
SHORTEST_SECTION = 16


@dataclass(frozen=True)
class Steering:
    plan: Plan = ()
    tags: Amounts = field(default_factory=dict)
    temperature: float = 1.0

    @classmethod
    def of(
        cls, plan: Plan | None, more: Iterable[str], less: Iterable[str], tags: Amounts | None, temperature: float
    ) -> "Steering":
        more, less = _listed(more), _listed(less)
        if both := (set(more) & set(less)) | ({*more, *less} & set(tags or ())):
            raise UndertileError(f"the tag {min(both)!r} is steered in two ways at once")
        amounts = {**{tag: more.count(tag) for tag in more}, **{tag: -less.count(tag) for tag in less}}
        return cls([plan] if isinstance(plan, str) else plan or (), {**amounts, **(tags or {})}, temperature)

    def __post_init__(self) -> None:
        if not TEMPERATURES[0] <= self.temperature <= TEMPERATURES[1]:
            raise UndertileError(f"the temperature must be from {TEMPERATURES[0]} to {TEMPERATURES[1]}")
        for tag, curve in self.tags.items():
            if not np.size(curve) or not (np.abs(curve) <= MOST_AMOUNT).all():
                raise UndertileError(f"amounts of {tag!r} must be from -{MOST_AMOUNT} to {MOST_AMOUNT}")

    @property
    def active(self) -> bool:
        return bool(self.plan or self.tags or self.temperature != 1)

    def sections(self, names: Sequence[str], transition: Floats, length: int) -> Ints | None:
        """The planned section of each column."""
        if not self.plan:
            return None
        given = self.plan.items() if isinstance(self.plan, Mapping) else self.plan
        parts = [(part, 1.0) if isinstance(part, str) else part for part in given]
        order = [section_number(name, names) for name, _ in parts]
        if not all(0 < share < math.inf for _, share in parts):
            raise UndertileError("each section's share of the plan must be above 0")
        for before, after in pairwise(order):
            if not transition[before, after]:
                raise UndertileError(f"the game forbids the plan's change from {names[before]!r} to {names[after]!r}")
        edges = np.cumsum([0, *(share for _, share in parts)])
        widths = np.diff(np.round(edges / edges[-1] * length).astype(int))
        if not widths.all():
            raise UndertileError(f"a plan of {len(parts)} sections does not fit in {length} columns")
        return np.repeat(order, widths)

    def tilts(self, alphabet: Alphabet, usable: Flags, length: int) -> tuple[Flags, Floats]:
        """Which columns have each steered tag, and the odds of each tag along the level."""
        tagged, tilts = np.empty((len(alphabet), len(self.tags)), bool), np.empty((length, len(self.tags)))
        for i, (tag, curve) in enumerate(self.tags.items()):
            if tag not in tags_of(alphabet):
                raise UndertileError(f"there is no tag {tag!r}: the tags are {', '.join(tags_of(alphabet))}")
            tagged[:, i], points = alphabet.tagged(tag), np.ravel(curve)
            if points.max() > 0 and not (tagged[:, i] & usable).any():
                raise UndertileError(f"cannot add more {tag!r}: the approved levels have none that the game allows")
            tilts[:, i] = ODDS ** np.interp(np.linspace(0, 1, length), np.linspace(0, 1, len(points)), points)
        return tagged, tilts


def tags_of(alphabet: Alphabet) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*alphabet.game.tags, GAP]))


def section_number(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise UndertileError(f"there is no section {name!r}: the sections are {', '.join(names)}")
    return names.index(name)


def wander(rng: Random, transition: Floats, section: int, length: int, held: int = 0) -> Ints:
    """A path of the hidden chain, on which no section is too short to notice. `section` has lasted `held` columns."""
    path, t = np.empty(length, np.int64), 0
    while t < length:
        ways = transition[section].tolist()
        stay, ways[section] = ways[section], 0.0
        rest = math.log(1 - rng.random()) / math.log(stay) if 0 < stay < 1 else length * stay
        stop = t + (max(int(rest), SHORTEST_SECTION - held) if stay else 0)
        stop = length if stay and stop > length - SHORTEST_SECTION and not held else stop
        path[t:stop], t, held = section, stop, 0
        if t < length and any(ways):
            section = rng.choices(range(len(ways)), ways)[0]
    return path


def _listed(tags: Iterable[str]) -> list[str]:
    return [tags] if isinstance(tags, str) else list(tags)

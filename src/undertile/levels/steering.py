"""What a designer may ask of levels, checked: a plan of sections, more or less of tags, and a temperature."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from undertile.errors import UndertileError

from .arrays import Flags, Floats
from .game import GAP, Game

Plan = Sequence[str | tuple[str, float]] | Mapping[str, float]
"""Sections in order, each with its share of the level if they are not all equally long."""
Amounts = Mapping[str, float | Sequence[float]]
"""For each tag, how much more (1) or less (-1) of it: one amount, or a curve's points from start to finish."""

MOST_AMOUNT = 10
TEMPERATURES = (0.1, 10)


@dataclass(frozen=True)
class Steering:
    plan: tuple[tuple[str, float], ...] = ()
    tags: tuple[tuple[str, tuple[float, ...]], ...] = ()
    temperature: float = 1.0

    @classmethod
    def of(
        cls, plan: Plan | None, more: Iterable[str], less: Iterable[str], tags: Amounts | None, temperature: float
    ) -> Steering:
        given = [plan] if isinstance(plan, str) else plan.items() if isinstance(plan, Mapping) else plan or ()
        parts = tuple((part, 1.0) if isinstance(part, str) else (part[0], part[1]) for part in given)
        curves = tuple((tag, tuple(np.ravel(curve).tolist())) for tag, curve in amounts(more, less, tags).items())
        return cls(parts, curves, temperature)

    def __post_init__(self) -> None:
        if not TEMPERATURES[0] <= self.temperature <= TEMPERATURES[1]:
            raise UndertileError(f"the temperature must be from {TEMPERATURES[0]} to {TEMPERATURES[1]}")
        if not all(0 < share < math.inf for _, share in self.plan):
            raise UndertileError("each section's share of the plan must be above 0")
        for tag, curve in self.tags:
            if not curve or not (np.abs(curve) <= MOST_AMOUNT).all():
                raise UndertileError(f"amounts of {tag!r} must be from -{MOST_AMOUNT} to {MOST_AMOUNT}")

    def parts(self, names: Sequence[str], may_follow: Flags, length: int) -> list[tuple[int, int, int]]:
        """Each part of the plan, as its first column, its stop and its section."""
        order = [section_number(name, names) for name, _ in self.plan]
        for before, after in pairwise(order):
            if not may_follow[before, after]:
                raise UndertileError(f"the game forbids the plan's change from {names[before]!r} to {names[after]!r}")
        shares = np.cumsum([0, *(share for _, share in self.plan)])
        edges = np.round(shares / (shares[-1] or 1) * length).astype(int).tolist()
        if len(set(edges)) < len(edges):
            raise UndertileError(f"a plan of {len(order)} sections does not fit in {length} columns")
        return [(first, stop, section) for (first, stop), section in zip(pairwise(edges), order, strict=True)]


def amounts(more: Iterable[str], less: Iterable[str], tags: Amounts | None = None) -> Amounts:
    more, less = ([names] if isinstance(names, str) else list(names) for names in (more, less))
    if both := (set(more) & set(less)) | ({*more, *less} & set(tags or ())):
        raise UndertileError(f"the tag {min(both)!r} is steered in two ways at once")
    return {**{tag: more.count(tag) for tag in more}, **{tag: -less.count(tag) for tag in less}, **(tags or {})}


def tags_of(game: Game) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*game.tags, GAP]))


def check_tag(tag: str, game: Game) -> None:
    if tag not in tags_of(game):
        raise UndertileError(f"there is no tag {tag!r}: the tags are {', '.join(tags_of(game))}")


def section_number(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise UndertileError(f"there is no section {name!r}: the sections are {', '.join(names)}")
    return names.index(name)


def section_weights(given: Mapping[str, float], names: Sequence[str]) -> Floats:
    """A stream's weight for each section, as a share of the greatest. One that is not named has 1."""
    weights = np.ones(len(names))
    for name, weight in given.items():
        weights[section_number(name, names)] = weight
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise UndertileError("section weights must be 0 or more, and not all 0")
    return np.asarray(weights / weights.max())

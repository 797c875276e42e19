"""Numbers that say where something is, such as the `x` at which a trigger drops its stone.

They are learned as distances from their objects, and a distance is told from a position by its sign, as in "+32".
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..game import Game, Table
from ..level import Level, LevelObject
from .kinds import kind_of, words

NAMES = ({"x", "left", "right", "column", "col"}, {"y", "top", "bottom", "row"})
NEAR = 16
"""Cells."""
CLOSER = 4
"""A number tracks its object if their distance varies this many times less than the number does."""

Samples = list[tuple[float, float, float, int, int]]
"""A number, its object's x and y in cells from its file's origin, and the pixels across and down a cell."""


@dataclass(frozen=True)
class Coordinate(Table):
    kind: str
    name: str
    axis: Literal[0, 1]
    unit: Literal["pixels", "cells"]

    def distance(self, item: LevelObject) -> float | None:
        text = dict(item.properties).get(self.name, "")
        return _number(text) if text.startswith(("+", "-")) else None

    def scale(self, level: Level) -> int:
        return int(level.source.frame(level).cell[self.axis]) if self.unit == "pixels" else 1

    def origin(self, item: LevelObject, level: Level) -> float:
        """The number for the corner of the object's cell, so that a whole number stays whole."""
        cell = math.floor((item.x, item.y)[self.axis]) + int(level.source.frame(level).corner[self.axis])
        return cell * self.scale(level)

    def relative(self, item: LevelObject, level: Level) -> str | None:
        """Zero is what an editor gives a number that is not in use, so it stays."""
        value = _number(dict(item.properties).get(self.name, ""))
        return f"{round(value - self.origin(item, level), 6):+.15g}" if value else None

    def absolute(self, item: LevelObject, level: Level) -> str | None:
        distance = self.distance(item)
        return None if distance is None else f"{round(distance + self.origin(item, level), 6):.15g}"


def positions_of(levels: Sequence[Level], game: Game) -> Iterator[Coordinate]:
    samples: defaultdict[str, defaultdict[str, Samples]] = defaultdict(lambda: defaultdict(list))
    for level in (level for level in levels if level.source):
        for item in level.objects:
            for name, text in item.properties:
                if value := _number(text):
                    (across, down), (left, top) = level.source.frame(level)
                    samples[name][kind_of(item, game)].append((value, item.x + left, item.y + top, across, down))
    found = []
    for name, kinds in samples.items():
        for kind, own in kinds.items():
            # A kind with few objects is judged with all others that have the property.
            evidence = own if len(own) > 2 else [sample for others in kinds.values() for sample in others]
            if position := _tracked(kind, name, own) or _tracked(kind, name, evidence):
                found.append(position)
    yield from found
    # A height seldom follows its object's, but one that goes with a position along the level is a position too.
    known = {(position.kind, position.name) for position in found}
    for position in found:
        for name, kinds in samples.items():
            new = position.kind in kinds and (position.kind, name) not in known
            if new and _goes_with(name, position):
                known.add((position.kind, name))
                yield Coordinate(position.kind, name, 0 if position.axis else 1, position.unit)


def _tracked(kind: str, name: str, samples: Samples) -> Coordinate | None:
    values, *places, across, down = np.array(samples).T
    axes: tuple[Literal[0, 1], ...] = (0, 1)
    for axis in axes:
        named = bool(NAMES[axis].intersection(words(name)))
        for position in (Coordinate(kind, name, axis, "pixels"), Coordinate(kind, name, axis, "cells")):
            cells = values / ((across, down)[axis] if position.unit == "pixels" else 1)
            distances = cells - places[axis]
            if np.median(np.abs(distances)) > NEAR * (1 + named):
                continue
            # Small numbers go with small places by chance, so a name has to vouch for those.
            if len(set(values)) > 2 and CLOSER * distances.std() < cells.std() > (0 if named else NEAR / 2):
                return position
            if named and (CLOSER * np.abs(distances) < places[axis]).all() and places[axis].max() > NEAR:
                return position
    return None


def _goes_with(name: str, position: Coordinate) -> bool:
    """As `y` and `top` do with `x`, and `targetY` with `targetX`. `speedY` does with neither."""
    own, other = set(words(name)), set(words(position.name))
    across = NAMES[1 - position.axis]
    return bool(own & across) and own - across == other - NAMES[position.axis]


def _number(text: str) -> float | None:
    try:
        return value if abs(value := float(text)) < 1e12 else None
    except ValueError:
        return None

"""What must not be parted: two linked objects, an object and a place that it depends on, or a figure of coins."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from ..arrays import Flags
from ..columns.approved import NEAR_AN_END
from ..game import Game
from ..level import Level, LevelObject
from .conventions import Conventions
from .fixtures import singles
from .kinds import kind_of
from .links import links_of
from .positions import NEAR


class Ties:
    def __init__(self, levels: Sequence[Level], game: Game, conventions: Conventions) -> None:
        self._game = game
        self._positions = [own for own in conventions.positions if own.axis == game.direction.vertical]
        self._ends: dict[str, bool] = {}
        """What each level has once, and near one end, goes with that end. The far end is true."""
        self.once: list[str] = []
        """What else every level has once, wherever it may be."""
        for kind, own in singles(levels, game) if len(levels) > 1 else ():
            for end in (False, True):
                lengths = [game.direction.length(level) for _, level in own]
                places = [column_of(*pair, game) for pair in own]
                if all(abs(end * n - at) <= min(NEAR_AN_END, n / 4) for at, n in zip(places, lengths, strict=True)):
                    self._ends[kind] = end
            if kind not in self._ends and len(own) == len(levels) > 2:
                self.once.append(kind)

    def __call__(self, level: Level, within: range) -> Flags:
        """Whether something is tied across the cut after each column. Only ties with an end `within` count."""
        tied = np.zeros(self._game.direction.length(level), bool)
        for ends in self._spans(level):
            if ends[0] in within or ends[1] in within:
                tied[max(min(ends), 0) : max(*ends, 0)] = True
        return tied

    def _spans(self, level: Level) -> Iterator[tuple[int, int]]:
        game, direction = self._game, self._game.direction
        for item, target in links_of(level, game):
            yield column_of(item, level, game), column_of(target, level, game)
        yield from _figures(level, game)
        for item in level.objects if self._positions or self._ends else ():
            kind, column = kind_of(item, game), column_of(item, level, game)
            if kind in self._ends:
                yield column, (direction.length(level) - 1) * self._ends[kind]
            for position in (own for own in self._positions if own.kind == kind and level.source):
                if abs(cells := (position.distance(item) or 0) / position.scale(level)) <= NEAR:
                    x, y = math.floor(item.x) + math.floor(cells), math.floor(item.y) + math.floor(cells)
                    yield column, direction.place(x, y, direction.length(level))[0]


def _figures(level: Level, game: Game) -> Iterator[tuple[int, int]]:
    """The first and last column of each group of like objects that touch, if only at corners, and are no mere row."""
    length = game.direction.length(level)
    left = {
        (item.type, *game.direction.place(round(item.x), round(item.y), length))
        for item in level.objects
        if not game.object_role(item.layer, item.type) and not game.is_terrain(item.layer, item.type)
    }
    while left:
        group = [left.pop()]
        for kind, column, row in group:
            near = left.intersection(product([kind], range(column - 1, column + 2), range(row - 1, row + 2)))
            left -= near
            group += near
        _, columns, rows = zip(*group, strict=True)
        if len(set(rows)) > 1:
            yield min(columns), max(columns)


def column_of(item: LevelObject, level: Level, game: Game) -> int:
    length = game.direction.length(level)
    middle = math.floor(item.x + item.width / 2), math.floor(item.y + item.height / 2)
    return int(min(max(game.direction.place(*middle, length)[0], 0), length - 1))

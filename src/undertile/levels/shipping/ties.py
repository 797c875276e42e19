"""What must not be parted: two linked objects, or an object and a place that it depends on."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags
from ..columns.approved import NEAR_AN_END
from ..game import Game, Role, is_called, labels
from ..level import Level, LevelObject
from .conventions import Conventions
from .fixtures import singles
from .kinds import kind_of, words
from .positions import NEAR

IDENTITIES = {"id", "name", "targetname"}
"""A property that ends in such a word says what its object is called."""


class Ties:
    def __init__(self, levels: Sequence[Level], game: Game, conventions: Conventions) -> None:
        self._game = game
        self._positions = [own for own in conventions.positions if own.axis == game.direction.vertical]
        self._ends: dict[str, bool] = {}
        """What each level has once, and near one end, goes with that end. The far end is true."""
        for kind, own in singles(levels, game) if len(levels) > 1 else ():
            for end in (False, True):
                lengths = [game.direction.length(level) for _, level in own]
                places = [column_of(*pair, game) for pair in own]
                if all(abs(end * n - at) <= min(NEAR_AN_END, n / 4) for at, n in zip(places, lengths, strict=True)):
                    self._ends[kind] = end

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
        for item in level.objects if self._positions or self._ends else ():
            kind, column = kind_of(item, game), column_of(item, level, game)
            if kind in self._ends:
                yield column, (direction.length(level) - 1) * self._ends[kind]
            for position in (own for own in self._positions if own.kind == kind and level.source):
                if abs(cells := (position.distance(item) or 0) / position.scale(level)) <= NEAR:
                    x, y = math.floor(item.x) + math.floor(cells), math.floor(item.y) + math.floor(cells)
                    yield column, direction.place(x, y, direction.length(level))[0]


def column_of(item: LevelObject, level: Level, game: Game) -> int:
    length = game.direction.length(level)
    middle = math.floor(item.x + item.width / 2), math.floor(item.y + item.height / 2)
    return int(min(max(game.direction.place(*middle, length)[0], 0), length - 1))


def links_of(level: Level, game: Game) -> Iterator[tuple[LevelObject, LevelObject]]:
    """Each object with one that it points to, by its editor's link or by a name that only that one has."""
    keyed = {item.key: item for item in level.objects}
    yield from ((item, keyed[key]) for item in level.objects for key in item.links if key in keyed)
    naming = [(item, name, text) for item in level.objects for name, text in item.properties if is_name(text)]
    called: defaultdict[str, list[LevelObject]] = defaultdict(list)
    for item in level.objects if naming else ():
        # Every new level has its start and its goal.
        if not game.object_role(item.layer, item.type) & (Role.START | Role.GOAL):
            own = (text for name, text in item.properties if is_identity(name))
            for name in {*labels(item.type)[:2], *own}:
                called[name].append(item)
    for item, name, text in naming:
        where, _, text = text.rpartition(":")
        others = [other for other in called.get(text, ()) if other is not item]
        # Two that only bear one name are linked if they differ in kind, as a key and its door do.
        twins = is_identity(name) and any(kind_of(item, game) == kind_of(other, game) for other in others)
        if len(others) == 1 and not twins and (not where or is_called(level.name, where)):
            yield item, others[0]


def is_identity(name: str) -> bool:
    return not IDENTITIES.isdisjoint(words(name)[-1:])


def is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and text not in ("true", "false")

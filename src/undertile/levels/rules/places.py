"""Where the things with a tag are in a level."""

import re
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Ints
from ..columns.patches import patches
from ..game import Game, Rules, matches
from ..level import Level
from ..movement.roles import cells_of

HOSTILE = re.compile("enem|monster|foe|boss|hazard|danger|trap", re.IGNORECASE)


class Place(NamedTuple):
    """One tile or object."""

    column: int
    cells: tuple[slice, slice]

    def mask(self, level: Level) -> Flags:
        found = np.zeros((level.height, level.width), bool)
        found[self.cells] = True
        return found


def collectables(game: Game) -> list[str]:
    """The tags of what a player would want to get to."""
    return list(dict.fromkeys([*(tag for tag in game.tags if not HOSTILE.search(tag)), *game.rules.to_reach]))


def places_of(level: Level, game: Game, tag: str, joined: bool = False) -> list[Place]:
    """In order of their columns. Where tiles are `joined`, those that touch are one thing, such as a tall door."""
    names, boxes = game.tags.get(tag, (tag,)), []
    has = np.asarray(np.array([matches(tile, names) for tile in level.tiles])[level.cells].any(axis=0))
    numbers = patches(has.astype(np.int32)) if joined else np.where(has, np.arange(has.size).reshape(has.shape), -1)
    things: dict[int, list[tuple[int, int]]] = {}
    for y, x in np.argwhere(has).tolist():
        things.setdefault(numbers.item(y, x), []).append((y, x))
    for cells in things.values():
        ys, xs = zip(*cells, strict=True)
        boxes.append((slice(min(ys), max(ys) + 1), slice(min(xs), max(xs) + 1)))
    kinds = {
        kind: matches(game.objects.type_of(kind[1]) or kind[0], names)
        for kind in {(o.layer, o.type) for o in level.objects}
    }
    boxes += [cells_of(item, level.width, level.height) for item in level.objects if kinds[item.layer, item.type]]
    length = game.direction.length(level)
    columns = (game.direction.place(x.start, y.start, length)[0] for y, x in boxes)
    places = (Place(min(max(column, 0), length - 1), box) for column, box in zip(columns, boxes, strict=True))
    return sorted(places, key=lambda place: place.column)


def marks_of(level: Level, game: Game, rules: Rules) -> Ints:
    """How many things each column has: (columns, tallies), for each of `Rules.tallies`."""
    length, tallies = game.direction.length(level), rules.tallies
    marks = np.zeros((length, len(tallies)), np.int64)
    for number, (tag, joined) in enumerate(tallies):
        np.add.at(marks[:, number], [place.column for place in places_of(level, game, tag, joined)], 1)
    return marks

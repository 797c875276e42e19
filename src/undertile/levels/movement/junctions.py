"""Where a route leaves a column for good, and how.

Cut two levels at junctions with one key, and the first's route so far and the second's route onward make a route.
So a key holds all that either half needs of the other: where the player is, in which move, and those cells beyond
the cut on which a step relies.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Ints
from ..game import Role
from .course import Course
from .moves import Cell
from .routes import SHORTCUT_MOVE, Hop, Leg
from .terrain import DEATH, STANDING, WALL, WALL_ON_LEFT, WALL_ON_RIGHT

ALL = int(~Role.NONE & ~(Role.START | Role.GOAL | Role.DOOR | Role.WARP))
BLOCKING, HARM = Role.SOLID.value, (Role.DEADLY | Role.SPRING).value


class Junctions(NamedTuple):
    """Each has an entry for each column of a level."""

    leaving: list[Hashable | None]
    """The key of the junction on its far side, if there is one."""
    entering: list[Hashable | None]
    """That on its near side. It differs from the one before's `leaving` only at a break."""
    onward: Flags
    """Whether the route goes on into the next column."""
    opens: bool
    finishes: bool
    """Whether the route begins in the level's first stretch, and ends at its goal."""

    @classmethod
    def everywhere(cls, length: int) -> "Junctions":
        """Those of a game without physics."""
        return cls([True] * length, [True] * length, np.arange(length) < length - 1, True, True)


def junctions_of(course: Course, legs: Sequence[Leg], traps: bool = True, within: range = range(2**31)) -> Junctions:
    """Unless `traps` are allowed, there is none where a join could make one. Only some columns' may be needed."""
    length = course.length
    leaving: list[Hashable | None] = [None] * (length + 1)  # The last is a place for columns out of range.
    entering, onward = leaving.copy(), np.zeros(length, bool)
    opens = bool(legs) and legs[0].first in course.starts
    for leg in legs:
        opening = opens and leg is legs[0]
        columns, keys = _keys(course, leg, traps, within)
        for column, key in keys.items():
            leaving[column] = entering[column + 1] = key
        first, last = min(columns), max(columns)
        # A leg that begins or breaks off on plain ground can be walked into, or out of.
        if not opening and first == columns[0] and (key := _standing(course, leg.first)):
            entering[first] = key
        if not leg.finishes and last == columns[-1] and (key := _standing(course, leg.last)):
            leaving[last] = key
        onward[0 if opening else max(columns[0], 0) : length - 1 if leg.finishes else columns[-1]] = True
    for first, stop in ((0, course.opening * opens), *((first - 1, stop) for first, stop in course.passages)):
        for column in range(max(first, 0), min(stop, length) - 1):
            leaving[column] = entering[column + 1] = None
    return Junctions(leaving[:length], entering[:length], onward, opens, bool(legs) and legs[-1].finishes)


def _standing(course: Course, node: int) -> Hashable | None:
    y, x = divmod(node, course.width)
    if course.direction.vertical or not course.terrain[y, x] & STANDING:
        return None
    return _across(course, x, y), 0, STANDING, ()


def _across(course: Course, x: int, y: int) -> int:
    """Levels of any height stand on one floor. Vertical ones join only those of their own width."""
    return x * (course.width + 1) ** 2 + course.width if course.direction.vertical else len(course.terrain) - y


def _keys(course: Course, leg: Leg, traps: bool, within: range) -> tuple[list[int], dict[int, Hashable]]:
    """The column of each cell of a leg, and the key of each junction by its column."""
    steps = [(hop, step) for hop in leg.hops for step in range(len(hop.cells) - 1)]
    cells = [divmod(leg.first, course.width)[::-1], *(hop.cells[step + 1] for hop, step in steps)]
    xs, ys = np.array(cells).T
    columns: list[int] = course.direction.place(xs, ys - course.sky, course.length)[0].tolist()

    borrowed: defaultdict[int, set[tuple[int, int, int]]] = defaultdict(set)
    for (hop, step), column in zip(steps, columns[1:], strict=True):
        near = within.start - course.player.height <= column <= within.stop + course.player.height
        for (x, y), roles in _relied_on(course, hop, step) if near else ():
            other = course.direction.place(x, y - course.sky, course.length)[0]
            for cut in range(min(column, other), max(column, other)):
                borrowed[cut].add((other - cut, _across(course, x, y), course.contents(x, y, roles)))

    keys: dict[int, Hashable] = {}
    risky = [False] * len(cells) if traps or course.direction.vertical else _over_a_pit(course, xs, ys)
    furthest, least = list(accumulate(columns, max)), list(accumulate(reversed(columns), min))[::-1]
    for k, (hop, step) in enumerate(steps):
        column, (x, y), move = columns[k], cells[k], hop.move
        if (
            column in within
            and furthest[k] == column < least[k + 1]
            and 0 <= column < course.length - 1
            and move is not SHORTCUT_MOVE
            and not risky[k]
        ):
            touch = course.terrain.item(y, x) & move.needs
            doing = (move.name, move.cells[:step]) if step else touch & -touch
            keys[column] = _across(course, x, y), hop.spent, doing, tuple(sorted(borrowed.get(column, ())))
    return columns, keys


def _over_a_pit(course: Course, xs: Ints, ys: Ints) -> list[bool]:
    """Which cells of a route are high above a floor that ends at a high wall. A wall behind would make that a trap."""
    rise = -min(y for move in course.moves if move.name == "jump" for _, y in move.cells)
    below = course.terrain[:, xs] * (np.arange(len(course.terrain))[:, None] >= ys) & (STANDING | DEATH | WALL)
    floors = (below > 0).argmax(axis=0)
    deep = ((floors - ys > rise) & (course.terrain[floors, xs] & STANDING > 0)).tolist()
    walled, risky = (np.diff(floors) < -rise).tolist(), [False] * len(deep)
    for k in reversed(range(len(walled))):
        risky[k] = deep[k] and (walled[k] or risky[k + 1])
    return risky


def _relied_on(course: Course, hop: Hop, step: int) -> Iterator[tuple[Cell, int]]:
    """The cells that a step relies on, each with the roles that matter there. Some in its own column are left out."""
    (from_x, from_y), (x, y), move = hop.cells[step], hop.cells[step + 1], hop.move
    tall, ends = range(course.player.height), step == len(hop.cells) - 2
    if course.direction.vertical:
        yield from (((x, y - up), ALL) for up in tall)
        yield (x, y + 1), ALL if ends else HARM
    if x != from_x and y != from_y and move is not SHORTCUT_MOVE:
        # One corner must be open. The one in the step's own column borrows least.
        corners = [(from_x, y), (x, from_y)][:: 1 if course.direction.vertical else -1]
        open_x, open_y = next((x, y) for x, y in corners if not course.terrain.item(y, x) & WALL)
        yield from (((open_x, open_y - up), BLOCKING) for up in tall)
    if move.needs & (WALL_ON_LEFT | WALL_ON_RIGHT) and not step:
        yield (from_x + (1 if move.needs == WALL_ON_RIGHT else -1), from_y), ALL
    if ends and step + 1 < move.firm:  # It ended by hitting something.
        right, down = np.subtract(move.cells[step + 1], move.cells[step]).tolist()
        right, down = (0, -1) if move.slides else (right, down)
        yield from (((x + right, y + down - up), ALL) for up in tall)

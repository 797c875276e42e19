"""The way from the route to each collectable. Kept whole, it leads there in any level that has that stretch."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags
from ..game import Game
from ..level import Level
from ..movement.course import Course
from ..movement.kernels import START, search
from ..movement.routes import Leg
from .places import collectables, places_of

MOST_KEPT = 0.05
"""The share of a level that is kept whole for a tag without a rule. Coins everywhere would leave nowhere to cut."""


def detours(level: Level, game: Game, course: Course, legs: Sequence[Leg], within: range) -> tuple[Flags, Flags]:
    """Which columns have something out of reach that the rules want in reach, and which cuts lie on a detour."""
    lost, kept = np.zeros(course.length, bool), {tag: np.zeros(course.length, bool) for tag in collectables(game)}
    for tag, column, way_there in _ways(level, game, course, legs, within):
        lost[column] |= tag in game.rules.to_reach and not way_there
        kept[tag][slice(*np.maximum(way_there or (0, 0), 0))] = True
    whole = [cuts for tag, cuts in kept.items() if tag in game.rules.to_reach or cuts.mean() <= MOST_KEPT]
    return lost, np.logical_or.reduce([np.zeros_like(lost), *whole])


def _ways(
    level: Level, game: Game, course: Course, legs: Sequence[Leg], within: range
) -> Iterator[tuple[str, int, tuple[int, int] | None]]:
    """Each collectable's tag and column, with the first and last column of the way to it, if there is one."""
    near = range(within.start - course.stride, within.stop + course.stride)
    places = [
        (tag, place) for tag in collectables(game) for place in places_of(level, game, tag) if place.column in near
    ]
    if not places:
        return
    hops = [hop for leg in legs for hop in leg.hops if not hop.spent]
    cells = (cell for hop in hops for cell in (hop.cells[:1] if hop.move.firm or hop.move.spends else hop.cells))
    tree = search(course.world, np.unique([y * course.width + x for x, y in cells]).astype(np.int64), True)
    rank = np.full(course.terrain.size, len(tree.reached))
    np.minimum.at(rank, tree.reached % course.terrain.size, np.arange(len(tree.reached)))
    for tag, place in places:
        nearest = rank[course.touching(place.mask(level)).ravel()].min(initial=len(tree.reached))
        if nearest < len(tree.reached):
            nodes, margin = [tree.reached[nearest]], 0
            while (move := tree.move[nodes[-1]]) != START:
                # A wall jump relies on a column that it does not pass, and a vertical level's footing is in another.
                margin |= course.direction.vertical or (move >= 0 and course.moves[move].firm > 0)
                nodes.append(tree.origin[nodes[-1]])
            columns = [place.column, *course.columns(np.array(nodes)).tolist()]
            yield tag, place.column, (min(columns) - margin, max(columns) + margin)
        else:
            yield tag, place.column, None

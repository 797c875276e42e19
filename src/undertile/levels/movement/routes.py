"""The natural way through a level: walking before jumping, and never over a roof."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..game import Role
from .course import Course
from .kernels import SHORTCUT, START, Tree, search
from .moves import Cell, Move
from .terrain import FREE, GOAL

SHORTEST_LEG = 6
"""Breaks with fewer columns between them are reported as one passage."""

SHORTCUT_MOVE = Move("shortcut", FREE, (), 0)
"""A warp or a passage."""


class Hop(NamedTuple):
    """A move as it was made. Its cells are those of the terrain, from take-off to where the player left it."""

    move: Move
    spent: int
    cells: list[Cell]


class Leg(NamedTuple):
    """A part of a route that the player can follow without a break."""

    hops: list[Hop]
    first: int
    last: int
    """Its first and last nodes."""
    finishes: bool


@dataclass(frozen=True)
class Route:
    """The player's way through a level, or as far as it goes. Cells are (x, y), and y < 0 is above the top row."""

    completable: bool
    cells: list[Cell]
    stuck: Cell | None = None
    """The furthest place that the player can stand on, if the level cannot be finished."""
    moves: list[str] = field(default_factory=list)
    """The kinds of move that it takes, such as "jump", "spring" and "ride"."""


def route_of(course: Course) -> Route:
    leg = next(iter(legs_of(course, breaks=False)), None)
    if not (leg and leg.finishes):  # It may still be possible, by the roof.
        leg = _leg(course, course.tree)
    if leg is None:
        return Route(False, [], (0, len(course.roles) - 1))
    y, x = divmod(leg.first, course.width)
    cells = [(x, y - course.sky) for x, y in [(x, y), *(cell for hop in leg.hops for cell in hop.cells[1:])]]
    moves = dict.fromkeys(_name(course, hop) for hop in leg.hops)
    return Route(leg.finishes, cells, None if leg.finishes else cells[-1], list(moves))


def legs_of(course: Course, breaks: bool = True, start: Cell | None = None) -> list[Leg]:
    """The route. Where the player gets stuck it breaks off, and is taken up again at the next footing."""
    world = course.world._replace(terrain=course.off_roofs)
    legs: list[Leg] = []
    starts, column = course.starts, -1
    if start:
        starts = np.array([np.clip(start[1] + course.sky, 0, len(course.terrain) - 1) * course.width + start[0]])
    while True:
        if leg := _leg(course, search(world, starts, False)):
            legs.append(leg)
            column = max(int(course.columns(np.array([leg.first, leg.last])).max()), column + 1)
        if not breaks or (leg and leg.finishes) or not len(starts := course.footings(column)):
            return legs


def missing_passages(course: Course) -> list[tuple[int, int]]:
    """The spans of columns that the designer would have to vouch for, for the level to be finished."""
    if course.completable or course.furthest(course.tree) is None or not (legs := legs_of(course)):
        return []
    ends = [course.columns(np.array([leg.first, leg.last])).clip(0, course.length - 1).tolist() for leg in legs]
    found = [(before[1], after[0] + 1) for before, after in pairwise(ends)]
    if not legs[-1].finishes:
        found.append(course.passage_to_the_goal(ends[-1][1]))
    passages: list[tuple[int, int]] = []
    for first, stop in found:
        if passages and first - passages[-1][1] < SHORTEST_LEG:
            first, stop = min(first, passages[-1][0]), max(stop, passages.pop()[1])
        passages.append((first, stop))
    return passages


def _name(course: Course, hop: Hop) -> str:
    x, y = hop.cells[0]
    rides = 0 <= y + 1 - course.sky < len(course.roles) and course.roles[y + 1 - course.sky, x] & Role.CARRIER.value
    return "ride" if rides and hop.move.name == "walk" else hop.move.name


def _leg(course: Course, tree: Tree) -> Leg | None:
    if (last := course.furthest(tree)) is None:
        return None
    node, hops, width, size = last, [], course.width, course.terrain.size
    while (number := tree.move.item(node)) != START:
        origin = tree.origin.item(node)
        spent, cell = divmod(origin, size)
        y, x = divmod(cell, width)
        if number == SHORTCUT:
            hops.append(Hop(SHORTCUT_MOVE, spent, [(x, y), (node % width, node // width)]))
        else:
            move = course.moves[number]
            cells = [((x + right) % width, y + down) for right, down in move.cells[: tree.steps.item(node)]]
            hops.append(Hop(move, spent, [(x, y), *cells]))
        node = origin
    return Leg(hops[::-1], node, last, bool(course.terrain.flat[last % size] & GOAL))

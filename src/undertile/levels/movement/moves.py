"""The player's moves, as data: what each needs the player to touch, the cells that it passes, and where it may end."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..game import Player
from .terrain import (
    CLIMBING,
    FALLING,
    FREE,
    LEDGE,
    OVER_LADDER,
    RIDING,
    SLOPE,
    SPRUNG,
    STANDING,
    SWIMMING,
    WALL_ON_LEFT,
    WALL_ON_RIGHT,
)

Cell = tuple[int, int]
Arc = tuple[Cell, ...]
"""Cells as (right, down) from take-off."""

NO_CHARGE, AIR_JUMP, DASH = range(3)
MOST_PEAKS = 8
"""A jump may be left at any cell, so lower ones matter only under a roof. A few heights are enough."""


class Move(NamedTuple):
    name: str
    needs: int
    """The player must touch one of these."""
    cells: Arc
    effort: int
    """For each cell. The natural route is the one of least effort."""
    keeps: int = FREE
    """Each cell that it passes must be one of these."""
    crosses: int = 0
    """Which of LEDGE and SLOPE do not stop it."""
    firm: int = 0
    """It cannot be left before this many cells, unless it hits something. Then it may be left at any."""
    spends: int = NO_CHARGE
    slides: bool = False
    """While it is firm, only a roof can end it: it would slide up a wall."""


@cache
def moves_of(player: Player) -> tuple[Move, ...]:
    """All moves, each also mirrored. Where two do the same for the same effort, the first is taken."""
    jumps: Sequence[Arc] = player.jumps
    if player.jump_height and player.jump_distance:
        height, distance = player.jump_height, player.jump_distance
        # A fall drifts no faster than a jump comes down, or it would lengthen the jump.
        drop = math.ceil(2 * height / distance)
        jumps = [arc for peak in _peaks(height) for arc in _arcs(peak, height, distance, drop)]
    else:
        height, distance = (max(1, *(size(*cell) for jump in jumps for cell in jump)) for size in (_up, _across))
        drop = 1
    spring = player.spring_height or 2 * height
    moves = [
        Move("walk", STANDING | CLIMBING, ((1, 0),), 2, crosses=SLOPE),
        *(Move("walk", STANDING, ((1, y),), 2, keeps=SLOPE, crosses=SLOPE) for y in (-1, 1)),
        Move("walk", SLOPE, ((1, -1),), 2, keeps=STANDING),
        Move("fall", FALLING, ((0, 1),), 3),
        Move("fall", FALLING, (*((0, y) for y in range(1, drop)), (1, drop)), 4),
        Move("climb", CLIMBING, ((0, -1),), 3),
        Move("climb", OVER_LADDER, ((0, 1),), 3, crosses=LEDGE),
        *(Move("swim", SWIMMING, (step,), 3, crosses=SLOPE) for step in ((1, 0), (0, -1), (0, 1))),
        *(Move("ride", RIDING, (step,), 3, keeps=RIDING) for step in ((0, -1), (0, 1), (1, -1), (1, 1))),
        *(Move("jump", STANDING | SWIMMING, arc, 6) for arc in jumps),
        *(
            Move("spring", SPRUNG, arc, 3, firm=int(spring), slides=True)
            for arc in _arcs(spring, height, distance, drop)
        ),
    ]
    if player.air_jumps:
        moves += [Move("air jump", FALLING, arc, 8, spends=AIR_JUMP) for arc in jumps]
    if player.wall_jump:
        # It carries the player off, too far to drift back and climb a single wall.
        for peak in _peaks(height):
            arc = list(_arcs(peak, height, distance, drop))[1]
            away = next((i for i, (x, y) in enumerate(arc, 1) if x * drop >= peak), len(arc))
            moves.append(Move("wall jump", WALL_ON_LEFT, arc, 8, firm=away))
    if player.dash:
        across = tuple((x, 0) for x in range(1, player.dash + 1))
        moves.append(Move("dash", FALLING, across, 8, firm=player.dash, spends=DASH))
    return tuple(dict.fromkeys(way for move in moves for way in (move, _mirrored(move))))


def _up(x: int, y: int) -> int:
    return -y


def _across(x: int, y: int) -> int:
    return abs(x)


def _mirrored(move: Move) -> Move:
    needs = WALL_ON_RIGHT if move.needs == WALL_ON_LEFT else move.needs
    return move._replace(needs=needs, cells=tuple((-x, y) for x, y in move.cells))


def _peaks(height: float) -> list[float]:
    lower = {*range(1, 6), *(round(height ** (i / MOST_PEAKS)) for i in range(MOST_PEAKS))}
    return [*sorted(peak for peak in lower if peak < height), height]


def _arcs(peak: float, height: float, distance: float, drop: int) -> Iterator[Arc]:
    """The parabola to a peak, with a rise that goes straight up, for ledges, and one that leans, for low roofs."""
    span, top = max(distance * math.sqrt(peak / height), 1), int(peak)
    gap = int(span)
    apex = gap // 2 + 1
    descent: list[Cell] = []
    y = top
    for x in range(apex, gap + 1):  # After a gap of x cells comes column x + 1.
        lower = min(int(4 * peak * x * (span - x) / span**2), (int(max(distance, span)) - x + 1) * drop - 1, y)
        descent += [*((x, row) for row in range(y - 1, lower, -1)), (x + 1, lower)]
        y = lower
    for lean in (0, 1):
        rise = [(lean * min(y * apex // top, y), y) for y in range(1, top + 1)]
        cells = rise + [(x, top) for x in range(rise[-1][0] + 1, apex + 1)] + descent
        yield tuple((x, -up) for x, up in cells)

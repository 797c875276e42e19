"""The player that a game's levels call for."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..columns.approved import Approved
from ..columns.pieces import SLIVER
from ..direction import Direction
from ..game import Game, Levels, Player, Role
from ..level import Level
from ..movement.course import Course
from ..movement.roles import roles_of

HIGHEST, FURTHEST = 8, 12
"""What needs a greater jump than this needs something else: a spring or a lift."""
USUAL_JUMP = (3, 4)
TALLEST_PLAYER = 4


def direction_of(levels: Sequence[Level], game: Game) -> Direction:
    """The way from most levels' start, or middle, to their goal. Without either, up if they are tall."""
    ways = []
    for level in levels:
        roles = roles_of(level, game)
        start, goal = (np.argwhere(roles & role.value) for role in (Role.START, Role.GOAL))
        middle = np.array([roles.shape]) / 2
        ways.append((goal if len(goal) else middle).mean(axis=0) - (start if len(start) else middle).mean(axis=0))
    down, right = np.median(ways, axis=0)
    tall = np.median([level.height / level.width for level in levels])
    if tall > 1 + (abs(right) > abs(down)):
        return Direction.DOWN if down > 0 else Direction.UP
    return Direction.LEFT if right < -abs(down) else Direction.RIGHT


def with_player(levels: Sequence[Level], game: Game) -> tuple[Game, int]:
    """The game with the smallest jump that finishes as many levels as any does, and how many those are."""
    indoors = bool(Approved(levels, game).catalogue.roof)
    starts = [o.height for level in levels for o in level.objects if Role.START in game.object_role(o.layer, o.type)]
    height = min(max(math.ceil(min(starts, default=1) - SLIVER), 1), TALLEST_PLAYER)

    def rules(up: int, across: int, wraps: bool) -> Game:
        player = Player(height, jump_height=up, jump_distance=across)
        return replace(game, player=player, levels=Levels(game.direction, wraps))

    def finishes(level: int, game: Game) -> bool:
        return Course(levels[level], game, indoors).completable

    options = []
    for wraps in (False, True) if game.direction.vertical else (False,):
        possible = [level for level in range(len(levels)) if finishes(level, rules(HIGHEST, FURTHEST, wraps))]
        across = FURTHEST
        for up in range(1, HIGHEST + 1) if possible else ():
            # A higher jump need go no further than a lower one did.
            while across and all(finishes(level, rules(up, across, wraps)) for level in possible):
                options.append((-len(possible), 2 * up + across, wraps, up, across))
                across -= 1
    fewer, _, wraps, up, across = min(options, default=(0, 0, False, *USUAL_JUMP))
    return rules(up, across, wraps), -fewer

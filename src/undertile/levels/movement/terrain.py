"""What each cell means to a player whose feet are in it."""

import numpy as np

from undertile.hmm.kernels.jit import kernel

from ..arrays import Flags, Ints
from ..game import Role
from .geometry import FINE, WHOLE, Parts, unpacked
from .roles import Ground

FREE = 1
STANDING, FALLING, CLIMBING, OVER_LADDER, SWIMMING, SPRUNG, RIDING, WALL_ON_LEFT, WALL_ON_RIGHT = (
    2 << bit for bit in range(9)
)
"""What the player touches in a free cell. Each move needs one of these."""
LEDGE = 1 << 10
"""Cannot be entered from above."""
SLOPE = 1 << 11
"""Ground fills the lower part of the cell. It is entered from above, or by walking."""
BREAKING, WALL, DEATH, GOAL = (1 << bit for bit in range(12, 16))

HELD = STANDING | CLIMBING | SWIMMING | SPRUNG
"""Here the player has all jumps and the dash again."""
CATCHES = SWIMMING | SPRUNG | SLOPE
"""A move ends on entering such a cell."""

SOLID, ONE_WAY, DEADLY = Role.SOLID.value, Role.ONE_WAY.value, Role.DEADLY.value
CLIMBABLE, WATER, SPRING = Role.CLIMBABLE.value, Role.WATER.value, Role.SPRING.value
CARRIER, BREAKABLE = Role.CARRIER.value, Role.BREAKABLE.value
LOW, SLIGHT = 1 << 16, 1 << 17
"""Beside the roles of a solid cell: it is low enough to stand in, or too slight to stand on."""


def terrain_of(ground: Ground, height: int, sky: int, wraps: bool, indoors: bool) -> Ints:
    """(sky + rows, x), for a player of this height. Indoors, a wall that meets the top of the level goes on up."""
    rows, width = ground.roles.shape
    roles = np.zeros((height + sky + rows + 1, width), np.int32)
    roles[height + sky : -1] = ground.roles
    if indoors:
        roles[: height + sky] = ground.roles[0] & SOLID
    if ground.solid is not None:
        slope, brink = _partial(ground.solid, height)
        roles[height + sky : -1] |= slope * LOW | brink * SLIGHT
    return _terrain(roles, height, wraps)


@kernel
def _terrain(roles: Ints, height: int, wraps: bool) -> Ints:
    """`roles` has `height` more rows above, and one below."""
    rows, width = len(roles) - height - 1, roles.shape[1]
    terrain = np.empty((rows, width), np.int32)
    for y in range(rows):
        for x in range(width):
            feet, under = roles[y + height, x], roles[y + height + 1, x]
            body = feet & ~SOLID if feet & LOW else feet
            for up in range(1, height):
                body |= roles[y + height - up, x]
            firm = feet & LOW or under & ONE_WAY or under & (SOLID | LOW | SLIGHT) == SOLID
            standing = firm or under & (CARRIER | BREAKABLE) or (under & CLIMBABLE and not feet & CLIMBABLE)
            if body & SPRING or (standing and under & SPRING):
                kind = SPRUNG
            else:
                kind = (STANDING if standing else 0) | (0 if firm or feet & WATER else FALLING)
                kind |= (SWIMMING if feet & WATER else 0) | (CLIMBING if feet & CLIMBABLE else 0)
                kind |= (RIDING if under & CARRIER else 0) | (OVER_LADDER if under & CLIMBABLE else 0)
                for side, beside in ((WALL_ON_LEFT, x - 1), (WALL_ON_RIGHT, x + 1)):
                    if kind & FALLING and (0 <= beside < width or wraps):
                        grip = roles[y + height, beside if beside < width else 0] & (SOLID | DEADLY | LOW)
                        kind |= side if grip == SOLID else 0
            fallen = y == rows - 1 and not (kind & (SWIMMING | CLIMBING | SPRUNG) or feet & LOW)
            deadly = fallen or body & DEADLY or under & (SOLID | DEADLY) == SOLID | DEADLY
            kind |= FREE | (LEDGE if feet & ONE_WAY else 0) | (SLOPE if feet & LOW else 0)
            terrain[y, x] = WALL if body & SOLID else DEATH if deadly else kind | (BREAKING if body & BREAKABLE else 0)
    return terrain


def _partial(solid: Parts, height: int) -> tuple[Flags, Flags]:
    """Of the cells that are solid in part: those that the player can stand in, and those too slight to stand on."""
    slope, brink = np.zeros((2, *solid.shape), bool)
    ys, xs = np.nonzero((solid != 0) & (solid != WHOLE))
    around = np.pad(solid, ((height, 1), (0, 0)))
    parts, overhead = unpacked(solid[ys, xs]), unpacked(around[ys, xs])
    depth = parts.sum(axis=1)
    grounded = (parts[:, 1:] >= parts[:, :-1]).all(axis=(1, 2))
    headroom = ((~overhead[:, ::-1]).cumprod(axis=1).sum(axis=1) >= depth).all(axis=1)
    middle = depth[:, FINE // 2]
    slope[ys, xs] = grounded & headroom & (middle < FINE) & ((middle > 0) | (around[ys + height + 1, xs] == WHOLE))
    brink[ys, xs] = middle == 0
    return slope, brink

"""Goals for the approved levels that have none, such as caves that end at a door to another map.

A new level needs a goal, and a cave's tiles may never touch those of the levels that have one. Without a goal of its
own, such a theme could not be drawn at all.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Ints
from ..columns.approved import Approved
from ..columns.catalogue import Catalogue
from ..game import Role
from ..level import Level, LevelObject
from .course import Course
from .physics import Physics
from .routes import legs_of
from .terrain import FREE, STANDING

CLEARANCE = 5
"""The columns left after a lent goal, for a closing wall and a door."""


def with_goals(
    levels: Sequence[Level], approved: Approved, physics: Physics
) -> tuple[list[Level], Catalogue, list[Ints]]:
    """The levels and their columns, with another's goal object near the end of each that lacks one.

    There is one for each approved level, and it may have lost some of its objects.
    """
    game, levels = approved.game, list(levels)
    goals = [item for level in levels for item in level.objects if Role.GOAL in game.object_role(item.layer, item.type)]
    for i, sequence in enumerate(approved.sequences if goals and game.player else ()):
        if not (approved.catalogue.column_roles[sequence] & Role.GOAL).any():
            lent = _stood(goals[0], physics.course(levels[i], sequence))
            levels[i] = replace(levels[i], objects=(*levels[i].objects, *lent))
    changed = [i for i, level in enumerate(levels) if level is not approved.levels[i]]
    catalogue, encoded = approved.catalogue.encode([levels[i] for i in changed])
    sequences = dict(enumerate(approved.sequences)) | dict(zip(changed, encoded, strict=True))
    return levels, catalogue, list(sequences.values())


def _stood(goal: LevelObject, course: Course) -> list[LevelObject]:
    """The goal on the last floor of the route that has room for it. A line is cut off at the roof."""
    for leg in reversed(legs_of(course)):
        for x, y in (hop.cells[0] for hop in reversed(leg.hops)):
            left = course.length - int(course.columns(np.array(y * course.width + x)))
            if left > 4 * CLEARANCE:
                break
            room = int(np.append(course.terrain[course.sky : y + 1, x][::-1] & FREE, 0).argmin())
            if left > CLEARANCE and course.terrain[y, x] & STANDING and room >= (2 if goal.area else goal.height):
                height = min(goal.height, room)
                return [replace(goal, x=x, y=y - course.sky + 1 - height, height=height, key="", links=())]
    return []

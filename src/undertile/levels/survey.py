"""Where a level may be cut and joined to another, and what it is good for, by the standards of the approved ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Ints, spans
from .columns.approved import Approved
from .columns.catalogue import Catalogue
from .columns.cuts import crossings, digest
from .columns.forbidden import forbidden
from .game import Role, matches
from .level import Level
from .movement.junctions import Junctions, junctions_of
from .movement.moves import Cell
from .movement.physics import Physics
from .movement.routes import legs_of
from .rules.detours import detours
from .rules.places import marks_of
from .shipping.ties import Ties


class Survey(NamedTuple):
    """The arrays have an entry for each column."""

    leaving: Ints
    entering: Ints
    """A hash of the junction on that side, and of all else that goes across. It is 0 where the level may not be cut."""
    onward: Flags
    """Whether the player can go on to the next column."""
    usable: Flags
    vouched: Flags
    """Whether it is part of a marked passage."""
    marks: Ints
    """How many it has of each thing that the rules count."""
    may_stop: Flags
    """Whether a level could end there and cut nothing. None can in a game with goals."""
    opens: bool
    finishes: bool


class Surveyor:
    def __init__(self, approved: Approved, physics: Physics, ties: Ties) -> None:
        self.approved, self.physics, self._ties = approved, physics, ties
        rules = approved.game.rules
        counted = [name for tag in rules.count for name in approved.game.tags.get(tag, (tag,))]
        once = {kind: 1 for kind in ties.once if not matches(kind, counted)}
        self.rules = replace(rules, count={**rules.count, **once})
        """Those that a walk keeps to: the game's, and one of what every level has once."""
        roles = [approved.catalogue.column_roles[sequence] for sequence in approved.sequences]
        places = {role: [len(spans(own & role.value > 0)) for own in roles] for role in Role}
        self.several = {role for role in Role if np.median(places[role]) > 1}
        """The roles of which most levels have more than one."""
        self.start = Role.START if any(places[Role.START]) else Role.NONE
        self.goal = next((role for role in (Role.GOAL, Role.DOOR) if any(places[role])), Role.NONE)
        """What a new level begins and ends with."""

    def survey(
        self,
        level: Level,
        catalogue: Catalogue,
        sequence: Ints,
        start: Cell | None = None,
        within: range = range(2**31),
    ) -> Survey:
        """The route begins at the level's start, or at the cell given. Junctions are found `within` some columns."""
        approved, length, roles = self.approved, len(sequence), catalogue.column_roles[sequence]
        junctions, vouched = Junctions.everywhere(length), np.zeros(length, bool)
        has_start, has_goal = (not role or bool((roles & role.value).any()) for role in (self.start, self.goal))
        usable, inner = np.ones(length, bool), np.ones(length, bool)
        if approved.game.player:
            course = self.physics.course(level, sequence)
            junctions = junctions_of(course, legs := legs_of(course, start=start), self.physics.has_traps, within)
            has_goal = course.goal == self.goal
            for first, stop in course.passages:
                vouched[first:stop] = True
            usable, inner = (~found for found in detours(level, approved.game, course, legs, within))

        inner &= (untied := ~self._ties(level, within))
        for columns, width, _ in forbidden(catalogue, sequence):
            usable &= ~columns if width == 1 else True
        # A level has one start and one goal, and these come with all that belongs round them.
        for role, way in ((Role.START, 1), (Role.GOAL, -1)):
            marked, near = (
                spans(roles[::way] & role.value > 0),
                sequence[::way][: approved.reach(catalogue, sequence, role)],
            )
            landmarks = np.isin(catalogue.columns[near], approved.landmarks[role]).any(axis=(1, 2))
            last = max([*np.flatnonzero(landmarks), marked[0][1] - 1 if marked else 0, way < 0])
            inner[::way][: last + (way < 0)] = False
            for first, stop in marked[1:] if role not in self.several else ():
                usable[::way][first:stop] = False

        across, height = crossings(catalogue, approved.structure, sequence), approved.fixed_height(level)
        leaving, entering = (np.array([digest((key, height)) if key else 0 for key in keys]) for keys in junctions[:2])
        return Survey(
            (leaving + across) * (inner & (leaving != 0)),
            (entering + np.roll(across, 1)) * (np.roll(inner, 1) & (entering != 0)),
            junctions.onward,
            usable,
            vouched,
            marks_of(level, approved.game, self.rules),
            junctions.onward
            & untied
            & (across == 0)
            & approved.structure.whole_at_the_end(catalogue, sequence)
            & (not self.goal),
            junctions.opens and has_start,
            junctions.finishes and has_goal,
        )

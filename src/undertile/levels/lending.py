"""Goals for the approved levels that have none, such as caves that end at a door to another map.

A new level needs a goal, and a cave's tiles may never touch those of the levels that have one. Without a goal of its
own, such a theme could not be drawn at all.
"""

from dataclasses import replace

import numpy as np

from .alphabet import FOOTING, Alphabet
from .arrays import Ints
from .corpus import NEAR_AN_END, Corpus
from .game import Role
from .level import Level, LevelObject
from .pieces import covered

CLEARANCE = 5
"""The columns left after a lent goal, for a closing wall and a door."""


def with_goals(corpus: Corpus) -> tuple[Alphabet, list[Ints]]:
    """The approved levels' columns, with a copy of another's goal object near the end of each that lacks one."""
    alphabet, sequences = corpus.alphabet, list(corpus.sequences)
    lacking = [i for i, level in enumerate(sequences) if not (alphabet.column_roles[level] & Role.GOAL).any()]
    lenders = (level for i, level in enumerate(corpus.levels) if i not in lacking)
    goals = (o for level in lenders for o in level.objects if Role.GOAL in corpus.game.object_role(o.layer, o.type))
    if not lacking or (goal := next(goals, None)) is None:
        return alphabet, sequences
    tails = {i: alphabet.decode(sequences[i][-2 * NEAR_AN_END :], height=corpus.levels[i].height) for i in lacking}
    lent = {i: item for i in lacking if (item := _stood(goal, alphabet, sequences[i], tails[i]))}
    if not lent:
        return alphabet, sequences
    alphabet, encoded = alphabet.encode([replace(tails[i], objects=(*tails[i].objects, lent[i])) for i in lent])
    for (i, item), tail in zip(lent.items(), encoded, strict=True):
        columns = np.array(covered(item.x, item.width, len(tail))) - len(tail)
        sequences[i] = sequences[i].copy()
        sequences[i][columns] = tail[columns]
    return alphabet, sequences


def _stood(goal: LevelObject, alphabet: Alphabet, sequence: Ints, tail: Level) -> LevelObject | None:
    """The goal on the lowest floor of the last column that has room for it. A line is cut off at the roof."""
    for back in range(CLEARANCE + int(goal.width), min(NEAR_AN_END, tail.width)):
        roles = alphabet.roles[sequence[-back], : tail.height]
        free = np.append(roles & (Role.SOLID | Role.DEADLY | Role.START) == 0, False)
        for row in (np.flatnonzero((roles & FOOTING > 0) & (roles & Role.DEADLY == 0)) + 1).tolist():
            room = int(free[row:].argmin())
            if room >= (2 if goal.area else max(goal.height, 2)):
                height = min(goal.height, room)
                return replace(goal, x=tail.width - back, y=tail.height - row - height, height=height)
    return None

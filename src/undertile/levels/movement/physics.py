"""The player among a game's levels, with what only the approved ones can say: their roofs and their passages."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from undertile.errors import UndertileError

from ..arrays import Ints
from ..columns.approved import Approved
from ..game import Role
from ..level import Level
from .course import Course


class Passage(NamedTuple):
    """A stretch that the designer vouches for, wherever it is found whole, with the column from which it is entered."""

    columns: Ints
    lead: int
    level: str


class Physics:
    def __init__(self, approved: Approved) -> None:
        self._approved, game = approved, approved.game
        self._passages = []
        for span in game.passages:
            if (level := approved.level_of(span, "[[passages]]")) is not None:
                first, stop = span.columns
                columns = approved.sequences[level][max(first - 1, 0) : stop]
                self._passages.append(Passage(columns, min(first, 1), approved.levels[level].name))
        found = Role(int(np.bitwise_or.reduce(approved.catalogue.column_roles)))
        self.decides = bool(game.player) and not (
            (game.tiles.goal or game.objects.goal) and not found & (Role.GOAL | Role.DOOR)
        )
        """Whether it can tell if a level is completable. It cannot without a player, or if no level has the goal."""

    @cached_property
    def has_traps(self) -> bool:
        """Whether the player can be trapped in an approved level."""
        levels = zip(self._approved.levels, self._approved.sequences, strict=True)
        return self.decides and any(self.course(*level).traps() for level in levels)

    def course(self, level: Level, sequence: Ints) -> Course:
        """`sequence` is the level's columns."""
        if not self._approved.game.player:
            raise UndertileError("the game has no [player]")
        passages = []
        for columns, lead, name in self._passages:
            another = level.name != name and any(level.name == other.name != "" for other in self._approved.levels)
            if len(columns) <= len(sequence) and not another:
                firsts = np.flatnonzero((sliding_window_view(sequence, len(columns)) == columns).all(axis=1))
                passages += [(first + lead, first + len(columns)) for first in firsts.tolist()]
        return Course(level, self._approved.game, bool(self._approved.catalogue.roof), passages)

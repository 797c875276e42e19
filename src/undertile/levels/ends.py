"""Openings and finishes. A level begins and ends as an approved one does: safely, with one start and one goal."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .corpus import FINISH, NEAR_AN_END, OPENING, Corpus
from .game import Role
from .kernels import reaching
from .kit import Kit

SURROUNDINGS = 40
"""An end suits the section of this many columns round it."""


class End(NamedTuple):
    """An opening's columns from the left edge, or a finish's from the right. The first `core` are essential."""

    columns: Ints
    core: int
    marker: int
    """Which of the columns has the game's start, or -1."""
    suits: Floats
    level: int
    """Which approved level it comes from."""


def trimmed(end: End, width: int, counts: Ints) -> End:
    """The end within a width, cut after a column that is common, and so is likely to be part of no structure."""
    stops = np.arange(min(max(end.core, width // 2), len(end.columns)), min(max(end.core, width), len(end.columns)) + 1)
    merit = counts[end.columns[stops - 1]] * stops**2
    return end._replace(columns=end.columns[: stops[merit.argmax()]])


NO_END = End(np.empty(0, np.int64), 0, -1, np.empty(0), -1)


class Choice:
    """Ends to choose among, by how well each suits a section."""

    def __init__(self, ends: list[End]) -> None:
        self.ends = ends
        self._odds = np.cumsum([end.suits**2 + 1e-6 for end in ends], axis=0).T.tolist()

    def choose(self, rng: Random, section: int) -> End:
        return rng.choices(self.ends, cum_weights=self._odds[section])[0] if self.ends else NO_END


class Ends:
    def __init__(self, corpus: Corpus, sequences: list[Ints], memberships: Floats, kit: Kit) -> None:
        self._sequences, self._kit = sequences, kit
        self._memberships = np.split(memberships, corpus.offsets[1:])
        self.openings = list(self._found(1, kit.starts, kit.may_open, OPENING))
        self.finishes = list(self._found(-1, kit.goals, kit.may_close, FINISH))

    def _found(self, way: int, markers: Flags, clean: Flags, size: int) -> Iterator[End]:
        kit = self._kit
        for level, (sequence, memberships) in enumerate(zip(self._sequences, self._memberships, strict=True)):
            sequence, memberships = sequence[::way], memberships[::way]
            marked = np.flatnonzero(markers[sequence])
            if markers.any() and not len(marked):
                continue
            first, stop = 0, 1
            if len(marked):
                marked = marked[marked < marked[0] + NEAR_AN_END]
                stop = int(marked[-1]) + 1
                if marked[0] >= size:  # The marker lies far in: cut where no structure is.
                    cuts = np.flatnonzero(clean[sequence[: marked[0] - 2]])
                    first = int(cuts[-1]) if len(cuts) else 0
            columns = sequence[first : max(first + size, stop + 1)]
            wrong = ~kit.allowed[columns] | (kit.starts | kit.goals)[columns] & ~markers[columns]
            wrong[1:] |= ~kit.fit(*(columns[:-1], columns[1:])[::way])
            wrong[stop - first :] |= markers[columns[stop - first :]]
            columns = columns[: wrong.argmax() if wrong.any() else None]
            bookends = np.flatnonzero(kit.bookends[columns]).max(initial=0) + 1
            core = max(stop - first, int(bookends), min(reaching.FIRST_COLUMNS, len(columns)))
            if core <= min(len(columns), 2 * NEAR_AN_END) and self._playable(columns[::way].copy(), way):
                starts = np.flatnonzero(kit.alphabet.column_roles[columns] & Role.START)
                marker = int(starts[0]) if len(starts) else -1
                yield End(columns, core, marker, memberships[first : first + SURROUNDINGS].mean(axis=0), level)

    def _playable(self, columns: Ints, way: int) -> bool:
        alphabet, physics = self._kit.alphabet, self._kit.physics
        role = Role.START if way == 1 else Role.GOAL
        objects = alphabet.objects(columns, alphabet.height)
        if sum(role in alphabet.game.object_role(item.layer, item.type) and not item.area for item in objects) > 1:
            return False
        if physics is None:
            return True
        flood = physics.flood(columns, None if way == 1 else (0, reaching.ANYWHERE))
        if way == 1:
            return bool(flood.tally[reaching.FOOTING] >= 0)
        lands = physics.has_goal(columns) or flood.tally[reaching.FOOTING] >= len(columns) - reaching.FIRST_COLUMNS
        return bool(lands) and physics.finishes(columns, flood)

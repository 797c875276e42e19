"""Can the player get through a level, and how?"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .alphabet import FOOTING, Alphabet
from .arrays import Cells, Ints
from .game import Player, Role
from .kernels import reaching
from .kernels.reaching import Flood, Moves, flood_level

Cell = tuple[int, int]
Arc = Sequence[Cell]


@dataclass(frozen=True)
class Route:
    """The player's way through a level, or as far as it goes. Cells are (x, y), and y < 0 is above the top row."""

    completable: bool
    cells: list[Cell]
    stuck: Cell | None = None
    """The furthest place that the player can stand on, if the level cannot be finished."""


class Physics:
    """A player among an alphabet's columns."""

    def __init__(self, player: Player, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.moves = moves_of(player)
        self.terrain = _terrain(alphabet.roles, player.height, sky=int(self.moves.steps[:, reaching.Y].max()) + 1)
        if alphabet.roof:  # There is no walking on top of a cave.
            self.terrain[:, alphabet.height] &= ~np.uint8(reaching.STANDING)

    def start_of(self, sequence: Ints) -> Cell:
        """The start marker, or else the lowest floor. A column of -1 is one not yet drawn."""
        marked = self._marked(sequence, Role.START)
        return (int(marked[0]), reaching.MARKER) if len(marked) else (0, reaching.LOWEST_FLOOR)

    def has_goal(self, sequence: Ints) -> bool:
        return len(self.goal_columns(sequence)) > 0

    def goal_columns(self, sequence: Ints) -> Ints:
        return self._marked(sequence, Role.GOAL)

    def flood(self, sequence: Ints, start: Cell | None = None) -> Flood:
        return flood_level(self.terrain, sequence, self.moves, np.array(start or self.start_of(sequence)))

    def finishes(self, sequence: Ints, flood: Flood) -> bool:
        """Does the flood get to the goal, or in a level without one, to the last column?"""
        if self.has_goal(sequence):
            return bool(flood.tally[reaching.WON] >= 0)
        return bool(flood.tally[reaching.FURTHEST] == len(sequence) - 1)

    def path(self, sequence: Ints, flood: Flood) -> list[Cell]:
        """The (column, row) cells from the start to the finish, or to the furthest footing."""
        if not flood.tally[reaching.SIZE]:
            return []
        rows, trail = self.terrain.shape[1], flood.trail[: flood.tally[reaching.SIZE]]
        columns, standing = trail // rows, self.terrain[sequence[trail // rows], trail % rows] & reaching.STANDING > 0
        order = columns * 2 + standing if self.finishes(sequence, flood) else columns * standing
        cell = int(flood.tally[reaching.WON] if flood.tally[reaching.WON] >= 0 else trail[order.argmax()])
        cells = [divmod(cell, rows)]
        steps = self.moves.steps.tolist()
        while (origin := int(flood.came_from[cell])) != reaching.FIRST:
            x, row = divmod(origin, rows)
            last = int(flood.came_by[cell])
            move = [step for step in steps[: last + 1] if step[reaching.END] > last]
            cells += [(x + step[reaching.LAST_X], row + step[reaching.LAST_Y]) for step in reversed(move)]
            cell = origin
        return cells[::-1]

    def route(self, sequence: Ints, height: int) -> Route:
        flood = self.flood(sequence)
        cells = [(x, height - 1 - row) for x, row in self.path(sequence, flood)]
        if self.finishes(sequence, flood):
            return Route(True, cells)
        return Route(False, cells, cells[-1] if cells else (0, height - 1))

    def stuck_columns(self, sequences: Sequence[Ints]) -> dict[int, int]:
        """For each level that cannot be finished, by its place, the column of the furthest footing."""
        floods = ((i, sequence, self.flood(sequence)) for i, sequence in enumerate(sequences))
        return {i: max(int(f.tally[reaching.FOOTING]), 0) for i, level, f in floods if not self.finishes(level, f)}

    def openings(self) -> Ints:
        """For each column, a bit for each row in which the player fits. Rows 63 apart share one."""
        free = self.terrain[:, : self.alphabet.height] & reaching.FREE > 0
        return np.asarray(np.bitwise_or.reduce(free << np.arange(free.shape[1]) % 63, axis=1))

    def off_roofs(self, height: int) -> Physics:
        """The same without footing under the open sky in the top fifth of a level of this height."""
        covered = np.maximum.accumulate(self.terrain[:, ::-1] & reaching.WALL, axis=1)[:, ::-1] > 0
        roof = ~covered & (np.arange(self.terrain.shape[1]) > height - math.ceil(height / 5))
        other = copy(self)
        other.terrain = np.where(roof, self.terrain & ~np.uint8(reaching.STANDING), self.terrain)
        return other

    def _marked(self, sequence: Ints, role: Role) -> Ints:
        return np.flatnonzero((self.alphabet.column_roles[sequence] & role.value) * (sequence >= 0))


def moves_of(player: Player) -> Moves:
    jumps: Sequence[Arc] = [[(x, -down) for x, down in jump] for jump in player.jumps]
    drop = 1
    if player.jump_height and player.jump_distance:
        # A fall drifts no faster than a jump comes down, or it would lengthen the jump.
        drop = math.ceil(2 * player.jump_height / player.jump_distance)
        jumps = list(_arcs(player.jump_height, player.jump_distance, drop))
    drift = [(0, -row) for row in range(1, drop)] + [(1, -drop)]
    steps: list[tuple[int, ...]] = []
    sizes = []
    for arcs in ([[(0, -1)], drift], [[(1, 0)]], jumps):
        for arc in dict.fromkeys(tuple((side * x, y) for x, y in arc) for side in (1, -1) for arc in arcs):
            end = len(steps) + len(arc)
            steps += [(*cell, *last, end) for last, cell in pairwise([(0, 0), *arc])]
        sizes.append(len(steps))
    table = np.array(steps)
    across = table[:, reaching.X]
    return Moves(table, sizes[0], sizes[1], int(across.max()), int((across - table[:, reaching.LAST_X]).max()))


def _arcs(height: int, distance: int, drop: int) -> Iterator[Arc]:
    """A parabola to each height, with a rise that goes straight up, for ledges, and one that leans, for low roofs."""
    for peak in range(1, height + 1):
        gap = max(int(distance * math.sqrt(peak / height)), 1)
        apex = gap // 2 + 1
        descent: list[Cell] = []
        y = peak
        for x in range(apex, gap + 1):  # After a gap of x cells comes column x + 1.
            lower = min(4 * peak * x * (gap - x) // gap**2, (distance - x + 1) * drop - 1)
            descent += [*((x, row) for row in range(y - 1, lower, -1)), (x + 1, lower)]
            y = lower
        for lean in (0, 1):
            rise = [(lean * min(y * apex // peak, y), y) for y in range(1, peak + 1)]
            yield rise + [(x, peak) for x in range(rise[-1][0] + 1, apex + 1)] + descent


def _terrain(roles: Cells, height: int, sky: int) -> Cells:
    """What each cell means to a player of this height, with open sky above the level."""
    rows = roles.shape[1] + sky
    roles = np.pad(roles, ((0, 0), (1, sky + height)))
    under, feet = roles[:, :rows], roles[:, 1 : rows + 1]
    body = np.bitwise_or.reduce([roles[:, row : row + rows] for row in range(1, height + 1)])
    on_harm = under & (Role.SOLID | Role.DEADLY) == Role.SOLID | Role.DEADLY
    free = (body & (Role.SOLID | Role.DEADLY) == 0) & ~on_harm
    free[:, 0] = False  # A player down in the bottom row has fallen out of the level.
    terrain: Cells = (
        free * reaching.FREE
        | (free & (under & FOOTING > 0)) * reaching.STANDING
        | (feet & Role.ONE_WAY > 0) * reaching.LEDGE
        | (body & Role.SOLID > 0) * reaching.WALL
        | (feet & Role.START > 0) * reaching.START
        | (body & Role.GOAL > 0) * reaching.GOAL
    ).astype(np.uint8)
    return terrain

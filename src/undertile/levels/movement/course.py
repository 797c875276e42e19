"""A level as the player meets it: where the player starts, what counts as finishing, and what can be reached."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Ints, spans
from ..game import Game, Player, Role
from ..level import Level
from .kernels import START, Tree, World, doomed, search
from .moves import Move, moves_of
from .roles import ground_of
from .terrain import FREE, GOAL, HELD, STANDING, WALL, terrain_of
from .warps import warps

FIRST_COLUMNS, MORE_COLUMNS = 3, 8
"""Without a start, the player begins in the first few columns, or if they are a wall, in a few more."""
ROOF = 12
"""A high, open floor with room beneath it is a roof if it is at least this long. A shorter one is a platform."""
ROLE_FOR = {"spring": Role.SPRING, "climb": Role.CLIMBABLE, "swim": Role.WATER, "ride": Role.CARRIER}


class Obstacle(NamedTuple):
    columns: tuple[int, int]
    message: str


class Course:
    """Cells are numbered along the rows of the terrain, which has `sky` rows above the level.

    Args:
        indoors: Whether a wall that meets the top of the level goes on up.
        passages: Spans of columns that the designer vouches for.
    """

    def __init__(self, level: Level, game: Game, indoors: bool = False, passages: Sequence[tuple[int, int]] = ()):
        assert game.player
        self.direction, self.player, self.passages = game.direction, game.player, passages
        self.length, self.width = self.direction.length(level), level.width
        self.moves, table, steps, self.sky = _tables(game.player, game.roles)
        self._ground = ground = ground_of(level, game)
        self.roles = ground.roles
        self._present = Role(int(np.bitwise_or.reduce(self.roles, axis=None)))
        self.terrain = terrain_of(ground, self.player.height, self.sky, game.levels.wraps, indoors)
        self.starts, self._first, self.opening = self._starts()
        """The player's first cells, their column, and how many columns it took to find them."""
        self.goal, cells, self._last = self._goal()
        """The role that ends the level, if any does, and the first column of that."""
        self.terrain[cells] |= GOAL

        shortcuts = np.full(self.terrain.size * bool(passages or Role.WARP in self._present), -1, np.int32)
        layers = 2 * self.player.air_jumps + 1 + (self.player.dash > 0)
        self.world = World(self.terrain, shortcuts, game.levels.wraps, table, steps, self.player.air_jumps, layers)
        for here, there in warps(level, game) if Role.WARP in self._present else ():
            shortcuts[self.touching(here).ravel()] = np.flatnonzero(self.touching(there)).max(initial=-1)
        for first, stop in sorted(passages, reverse=True):
            self._open_passage(first, stop)

    def columns(self, nodes: Ints) -> Ints:
        y, x = np.divmod(nodes % self.terrain.size, self.width)
        return np.asarray(self.direction.place(x, y - self.sky, self.length)[0])

    def kinds(self, nodes: Ints) -> Ints:
        return self.terrain.take(nodes, mode="wrap")

    def contents(self, x: int, y: int, roles: int) -> int:
        """Which of these roles a cell has, with its solid parts where it is not simply solid or not."""
        x, y, solid = x % self.width, y - self.sky, self._ground.solid
        if not 0 <= y < len(self.roles):
            return 0
        found: int = self.roles.item(y, x) & roles
        return found | (~solid[y, x]).item() << 16 if solid is not None and found & Role.SOLID.value else found

    @cached_property
    def tree(self) -> Tree:
        return search(self.world, self.starts, True)

    @cached_property
    def completable(self) -> bool:
        return bool((self.kinds(self.tree.reached) & GOAL).any())

    @cached_property
    def off_roofs(self) -> Ints:
        """The terrain without the tops of roofs: long, open floors in the level's top fifth, with room beneath."""
        if self.direction.vertical:
            return self.terrain
        terrain, rows = self.terrain.copy(), self.sky + len(self.roles) // 5
        free = terrain & FREE > 0
        room_beneath = np.logical_or.accumulate(free[::-1], axis=0)[::-1][2 : rows + 2]
        tops = free[:rows].cumprod(axis=0, dtype=bool) & (terrain[:rows] & STANDING > 0)
        tops[: len(room_beneath)] &= room_beneath
        for first, stop in spans(tops.any(axis=0)):
            if stop - first >= ROOF:
                terrain[:rows, first:stop][tops[:, first:stop]] = 0
        return terrain

    def reach(self, walls: Sequence[Flags] = ()) -> Flags:
        """The cells of the terrain that the player can get to, if some more of the level's were walls."""
        terrain, found = self.terrain.copy(), np.zeros(self.terrain.shape, bool)
        for cells in walls:
            terrain[self.touching(cells)] = WALL
        tree = search(self.world._replace(terrain=terrain), self.starts, True) if walls else self.tree
        found.flat[tree.reached % terrain.size] = True
        return found

    @property
    def stride(self) -> int:
        """How many columns a few moves can span."""
        return 3 * max(len(move.cells) for move in self.moves)

    def furthest(self, tree: Tree) -> int | None:
        """The node that finishes, or else the footing that is nearest to doing so."""
        kinds, columns = self.kinds(tree.reached), self.columns(tree.reached)
        merit = np.where(kinds & GOAL, 2 * self.length, (kinds & HELD > 0) * (self.length - abs(self._last - columns)))
        return int(tree.reached[merit.argmax()]) if merit.any() else None

    def footings(self, after: int) -> Ints:
        """The first column's worth of cells to stand on after this one, roofs apart, and not beyond the goal."""
        for column in range(after + 1, self._last + 1):
            cells = self._cells(column, column + 1)
            if len(found := cells[self.off_roofs.take(cells) & HELD > 0]):
                return found
        return np.empty(0, np.int64)

    def passage_to_the_goal(self, column: int) -> tuple[int, int]:
        return min(column, self._last), max(column, self._last) + 1

    def obstacle(self) -> Obstacle | None:
        """What keeps the player from finishing."""
        if self.completable:
            return None
        if (node := self.furthest(self.tree)) is None:
            first, stop, message = self._first, self._first + FIRST_COLUMNS, "has no safe floor to start on"
        elif (reach := int(self.columns(self.tree.reached).max())) >= self._last:
            first, stop, message = self._last, self._last + 1, "cannot get to the goal"
        elif reach > (first := int(self.columns(np.array(node)))):
            stop, message = reach + 2, f"cannot get {self._onward}: it is too far to the next footing"
        else:
            stop, message = first + 2, "cannot get past: the way is blocked or too high"
        return Obstacle((max(first, 0), min(stop, self.length)), f"the player {message}")

    def traps(self) -> list[tuple[int, int]]:
        """The columns of each place that the player can reach, and can neither leave nor die in."""
        if not self.completable:
            return []
        nodes = np.flatnonzero(doomed(self.world, self.tree))
        trapped = np.zeros(self.length, bool)
        trapped[self.columns(nodes[self.kinds(nodes) & HELD > 0]).clip(0, self.length - 1)] = True
        return spans(trapped)

    @property
    def _onward(self) -> str:
        return self.direction.value if self.direction.vertical else "across"

    def _cells(self, first: int, stop: int) -> Ints:
        """The cells of some columns, lowest first."""
        rows, width = self.terrain.shape
        columns = np.arange(max(first, 0), min(stop, self.length))
        along = self.length - 1 - columns if self.direction.backward else columns
        xs, ys = (np.arange(width), along + self.sky) if self.direction.vertical else (along, np.arange(rows)[::-1])
        return np.asarray(ys[:, None] * width + xs).ravel()

    def _columns_with(self, cells: Flags) -> Flags:
        return np.asarray(self.direction.turned_grid(cells[-self.roles.shape[0] :]).any(axis=0))

    def touching(self, cells: Flags) -> Flags:
        """Where the player touches some cells of the level: by being in them, or if they are solid, beside them."""
        grid = np.zeros(self.terrain.shape, bool)
        grid[self.sky :] = cells
        if (self.roles[cells] & Role.SOLID.value).all():
            around = np.pad(grid, 1)
            grid |= around[2:, 1:-1] | around[:-2, 1:-1] | around[1:-1, 2:] | around[1:-1, :-2]
        for _ in range(1, self.player.height):
            grid[1:] |= grid[:-1].copy()
        return grid & (self.terrain & FREE > 0)

    def _marked(self, role: Role, place: int) -> tuple[Flags, int]:
        """The cells of the first (0) or last (-1) place that has a role, and its first column."""
        cells = self.roles & role.value > 0
        first, stop = spans(self._columns_with(cells))[place]
        turned = self.direction.turned_grid(cells)
        turned[:, :first] = turned[:, stop:] = False
        return cells, first

    def _starts(self) -> tuple[Ints, int, int]:
        if Role.START in self._present:
            marked, first = self._marked(Role.START, 0)
            y, x = np.argwhere(marked[::-1])[0]
            y = len(marked) - 1 - y
            # A marker may be sunk into the floor, but a player who is walled in does not get out by the roof.
            while y >= 0 and marked[y, x] and not self.terrain[y + self.sky, x] & FREE:
                y -= 1
            cell = (y + self.sky) * self.width + x
            return np.array([cell] if self.terrain.flat[cell] & FREE else [], np.int64), first, first + 1
        if self.direction.vertical:
            first = int(self._columns_with(self.terrain & STANDING > 0).argmax())
            cells = self._cells(first, first + 1)
            return cells[self.kinds(cells) & STANDING > 0], first, first + 1
        for stop in range(FIRST_COLUMNS, MORE_COLUMNS + 1):
            cells = self._cells(0, stop)
            floors = cells[self.kinds(cells) & STANDING > 0]
            lowest = floors[floors // self.width == floors[:1] // self.width] if len(floors) else floors
            if len(lowest) and 2 * (lowest[0] // self.width - self.sky) >= len(self.roles) - 2:
                break  # A higher floor is the top of a wall: look further for the room that it closes.
        return lowest, 0, stop

    def _goal(self) -> tuple[Role, Flags, int]:
        """The last goal. Without one, the last door if it is well on the way to the end, or else the end itself."""
        for role in (Role.GOAL, Role.DOOR):
            if role in self._present:
                cells, first = self._marked(role, -1)
                if role == Role.GOAL or 2 * first > self._first + self.length:
                    return role, self.touching(cells), first
        last, free = self.length - 1, self.terrain & FREE > 0
        if self.direction.vertical:  # Its floor or its ceiling is no place to get to.
            last -= int(self._columns_with(free)[::-1].argmax())
        cells = np.zeros(self.terrain.shape, bool)
        cells.flat[self._cells(last, last + 1)] = True
        return Role.NONE, cells & free, last

    def _open_passage(self, first: int, stop: int) -> None:
        """From anywhere in or just before it, to the goal if that is in it, or else the best footing at its end."""
        inside = self._cells(first - 1, stop)
        ends = inside[self.kinds(inside) & GOAL > 0]
        if not len(ends):
            ends = self.footings(stop - 2)
            ends = ends[self.columns(ends) <= stop]
        tree = search(self.world, ends, False)
        if (node := self.furthest(tree)) is not None:
            while tree.move[node] != START:
                node = int(tree.origin[node])
            self.world.shortcuts[inside] = node


@cache
def _tables(player: Player, roles: Role) -> tuple[tuple[Move, ...], Ints, Ints, int]:
    """The moves that a game with these roles has, the same as the search takes them, and how high they can lead."""
    moves = tuple(move for move in moves_of(player) if ROLE_FOR.get(move.name, Role.NONE) in roles)
    stops = list(accumulate(len(move.cells) for move in moves))
    table = [(move.needs, stop - len(move.cells), stop, *move[3:]) for move, stop in zip(moves, stops, strict=True)]
    rises = {move.name: -min(y for other in moves if other.name == move.name for _, y in other.cells) for move in moves}
    sky = max(rises.values()) + player.air_jumps * rises["jump"] + 1
    return moves, np.array(table, np.int64), np.array([cell for move in moves for cell in move.cells], np.int64), sky

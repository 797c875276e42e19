"""Where a player can get to: a flood over cells, which can go on as columns are added."""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel, part
from undertile.levels.arrays import Cells, Ints

# What a cell means to a player whose feet are in it.
FREE, STANDING, LEDGE, WALL, START, GOAL = 1, 2, 4, 8, 16, 32

# A move is a run of steps. A step is its offset from where the move began, the offset before, and the run's end.
X, Y, LAST_X, LAST_Y, END = range(5)

# Starts, other than a given row.
LOWEST_FLOOR, MARKER, ANYWHERE = -1, -2, -3
FIRST_COLUMNS, MORE_COLUMNS = 3, 8

# A tally: the cells reached, the furthest column reached, the furthest stood on, and the goal cell if one is reached.
SIZE, FURTHEST, FOOTING, WON = range(4)
UNREACHED, FIRST = -1, -2


class Moves(NamedTuple):
    """Falls are steps[:walks], walks are steps[walks:jumps], and jumps are the rest."""

    steps: Ints
    walks: int
    jumps: int
    reach: int
    stride: int


class Flood(NamedTuple):
    """The reached cells, each numbered column * rows + row."""

    came_from: Ints
    came_by: Ints
    trail: Ints
    ledges: Ints  # Cells not yet jumped from.
    tally: Ints


@kernel
def new_flood(cells: int) -> Flood:
    came_from, tally = np.empty(cells, np.int32), np.empty(4, np.int64)
    for cell in range(cells):
        came_from[cell] = UNREACHED
    tally[SIZE], tally[FURTHEST], tally[FOOTING], tally[WON] = 0, -1, -1, -1
    return Flood(came_from, np.empty(cells, np.int32), np.empty(cells, np.int32), np.empty(2 * cells, np.int32), tally)


@inline
def _reach(flood: Flood, kind: int, x: int, cell: int, origin: int, step: int) -> None:
    tally = flood.tally
    flood.came_from[cell], flood.came_by[cell] = origin, step
    flood.trail[tally[SIZE]] = cell
    tally[SIZE] += 1
    tally[FURTHEST] = max(tally[FURTHEST], x)
    if kind & STANDING:
        tally[FOOTING] = max(tally[FOOTING], x)
    if kind & GOAL and tally[WON] < 0:
        tally[WON] = cell


@part
def _start(terrain: Cells, columns: Ints, limit: int, x: int, row: int, flood: Flood) -> None:
    rows, stop, top = terrain.shape[1], x + 1, row + 1
    if row == LOWEST_FLOOR:
        row = rows
        for column in range(min(MORE_COLUMNS, limit)):
            # A floor that high is the top of a wall: look further for the room that it closes.
            if column >= FIRST_COLUMNS and row < rows // 2:
                break
            for y in range(row):
                if terrain[columns[column], y] & STANDING:
                    row, stop = y, min(max(column + 1, FIRST_COLUMNS), limit)
                    break
        top, wanted = min(row + 1, rows), STANDING
    elif row == ANYWHERE:
        row, top, wanted = 0, rows, FREE
    else:
        if row == MARKER:
            row = 0
            while row < rows - 1 and not terrain[columns[x], row] & START:
                row += 1
            # A marker may be sunk into the floor, but a player who is walled in does not get out by the roof.
            while row < rows - 1 and terrain[columns[x], row] & (START | FREE) == START:
                row += 1
        top, wanted = row + 1, FREE
    for column in range(x, stop):
        for y in range(row, top):
            if terrain[columns[column], y] & wanted:
                _reach(flood, terrain[columns[column], y], column, column * rows + y, FIRST, 0)


@inline
def _move(
    terrain: Cells, columns: Ints, left: int, limit: int, steps: Ints, step: int, stop: int, cell: int, flood: Flood
) -> None:
    """Follow each move in steps[step:stop] from a cell, until it is blocked."""
    rows = terrain.shape[1]
    from_x = cell // rows
    from_y = cell - from_x * rows
    while step < stop:
        x, y = from_x + steps[step, X], from_y + steps[step, Y]
        kind = terrain[columns[x], y] if left <= x < limit and 0 <= y < rows else 0
        last_x, last_y = from_x + steps[step, LAST_X], from_y + steps[step, LAST_Y]
        if (
            not kind & FREE
            or (y < last_y and kind & LEDGE)
            or terrain[columns[x], last_y] & terrain[columns[last_x], y] & WALL  # No squeezing between corners.
        ):
            step = steps[step, END]
            continue
        if flood.came_from[x * rows + y] == UNREACHED:
            _reach(flood, kind, x, x * rows + y, cell, step)
        step += 1


@part
def spread(
    terrain: Cells, columns: Ints, moves: Moves, start: Ints, known: int, limit: int, hasty: bool, flood: Flood
) -> None:
    """Extend a flood of columns[:known] toward columns[:limit]. It jumps only when walking and falling give out.

    A hasty flood jumps from its newest cell first, never goes far back, and stops on reaching an unfinished edge.
    """
    rows, steps, trail, tally, ledges = terrain.shape[1], moves.steps, flood.trail, flood.tally, flood.ledges
    enough = limit - 1 if hasty and limit < len(columns) else limit
    walked, oldest, newest = tally[SIZE], 0, 0
    if known <= start[0] < limit:
        _start(terrain, columns, limit, start[0], start[1], flood)
    nearby = max(known - moves.reach, 0)
    again, floor, left = known * rows, nearby * rows, nearby if hasty else 0
    while tally[WON] < 0 and tally[FURTHEST] < enough:
        if walked < tally[SIZE] or oldest == newest:
            if walked < tally[SIZE]:
                cell = trail[walked]
                walked += 1
            else:  # Go back to cells whose moves were cut short by the edge, or left out in haste.
                again -= 1
                while again >= floor and flood.came_from[again] == UNREACHED:
                    again -= 1
                if again < floor:
                    return
                cell = again
            first, stop = 0, moves.walks
            if terrain[columns[cell // rows], cell % rows] & STANDING:
                first, stop, ledges[newest] = moves.walks, moves.jumps, cell
                newest += 1
        elif hasty:
            newest -= 1
            cell, first, stop = ledges[newest], moves.jumps, len(steps)
        else:
            cell, first, stop = ledges[oldest], moves.jumps, len(steps)
            oldest += 1
        _move(terrain, columns, left, limit, steps, first, stop, cell, flood)


@kernel
def flood_level(terrain: Cells, columns: Ints, moves: Moves, start: Ints) -> Flood:
    flood = new_flood(len(columns) * terrain.shape[1])
    # From 0 and not hasty. Numba would compile `spread` a second time for literals.
    spread(terrain, columns, moves, start, flood.tally[SIZE], len(columns), len(columns) < 0, flood)
    return flood

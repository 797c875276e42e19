"""The one search over all moves: Dijkstra's, with a bucket for each effort.

A *node* is a cell with the charges that the player has spent since last held: `spent * cells + y * width + x`,
where `spent` counts 2 for each jump in the air, and 1 for the dash.
"""

from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline, kernel

from ..arrays import Flags, Ints
from .moves import AIR_JUMP, DASH
from .terrain import BREAKING, CATCHES, DEATH, GOAL, HELD, LEDGE, SLOPE, WALL

NEEDS, FIRST, STOP, EFFORT, KEEPS, CROSSES, FIRM, SPENDS, SLIDES = range(9)
"""A row of the table of moves. Its cells are `steps[FIRST:STOP]`."""
UNREACHED, START, SHORTCUT = -1, -2, -3
"""In place of the move by which a node was reached."""
BREAKING_EFFORT, SHORTCUT_EFFORT = 40, 2000

_index = np.uint64  # Numba need not test it for counting from the end, and a negative one is beyond any bound.


class World(NamedTuple):
    terrain: Ints
    shortcuts: Ints
    """For each cell, the cell to which a warp or a passage leads from it, or -1. Empty if there are none."""
    wraps: bool
    moves: Ints
    steps: Ints
    air_jumps: int
    layers: int


class Tree(NamedTuple):
    """How each node was reached: from which, by which move, and after how many of its cells."""

    origin: Ints
    move: Ints
    steps: Ints
    reached: Ints
    """The nodes, by rising effort."""


@inline
def _follow(world: World, move: int, x: int, y: int, spent: int, ends: Ints) -> tuple[int, int, bool]:
    """Put the node at each of a move's cells into `ends`. Returns the range at which it may end, and if it can kill."""
    terrain, moves, steps = world.terrain, world.moves, world.steps
    rows, width = terrain.shape
    if moves[move, SPENDS] == AIR_JUMP:
        if spent // 2 == world.air_jumps:
            return 0, 0, False
        spent += 2
    elif moves[move, SPENDS] == DASH:
        if spent & 1:
            return 0, 0, False
        spent += 1
    count, last_x, last_y = 0, x, y
    firm, keeps, crosses = moves[move, FIRM], moves[move, KEEPS], moves[move, CROSSES]
    for step in range(_index(moves[move, FIRST]), _index(moves[move, STOP])):
        to_x, to_y = x + steps[step, 0], y + steps[step, 1]
        if world.wraps:
            to_x %= width
        inside = _index(to_x) < _index(width) and _index(to_y) < _index(rows)
        kind = terrain[_index(to_y), _index(to_x)] if inside else WALL
        if kind & DEATH:
            return max(firm - 1, 0), count, True
        barrier = (LEDGE if to_y > last_y else SLOPE) & ~crosses
        # No squeezing between two corners.
        if (
            not kind & keeps
            or kind & barrier
            or terrain[_index(last_y), _index(to_x)] & terrain[_index(to_y), _index(last_x)] & WALL
        ):
            if moves[move, SLIDES] and count < firm and last_y and not terrain[last_y - 1, last_x] & WALL:
                return 0, 0, False
            break
        ends[count] = (0 if kind & HELD else spent) * terrain.size + to_y * width + to_x
        count, last_x, last_y = count + 1, to_x, to_y
        if kind & CATCHES:
            break
    return max(min(firm, count) - 1, 0), count, False


@kernel
def search(world: World, starts: Ints, whole: bool) -> Tree:
    """All that can be reached from these cells, or unless `whole` is set, only as much as leads to a goal."""
    terrain, moves = world.terrain, world.moves
    cells, width, flat = terrain.size, terrain.shape[1], terrain.reshape(terrain.size)
    nodes, longest = cells * world.layers, 1
    for move in range(len(moves)):
        longest = max(longest, moves[move, STOP] - moves[move, FIRST])
    buckets = longest * (BREAKING_EFFORT + 8) + (SHORTCUT_EFFORT if len(world.shortcuts) else 0) + 1
    tree = np.empty((4, nodes), np.int32)
    origin, by, taken, reached = tree[0], tree[1], tree[2], tree[3]
    effort, ends = np.empty(nodes, np.int64), np.empty(longest, np.int64)
    # Each bucket is a ring of the nodes that wait in it, and of itself, numbered after them.
    after, before = np.empty(nodes + buckets, np.int32), np.empty(nodes + buckets, np.int32)
    for node in range(nodes):
        by[node], effort[node] = UNREACHED, 1 << 62
    for bucket in range(nodes, nodes + buckets):
        after[bucket] = before[bucket] = bucket

    def offer(node: int, cost: int, source: int, move: int, steps: int) -> int:
        new = by[node] == UNREACHED
        if not new:
            after[before[node]], before[after[node]] = after[node], before[node]
        effort[node], origin[node], by[node], taken[node] = cost, source, move, steps
        bucket = nodes + cost % buckets
        after[node], before[node] = bucket, before[bucket]
        after[before[bucket]] = before[bucket] = node
        return 1 if new else 0

    waiting = count = now = 0
    for start in starts:
        waiting += offer(start, 0, -1, START, 0)
    bucket = nodes
    while waiting:
        node = after[bucket]
        if node == bucket:
            now += 1
            bucket = bucket + 1 if bucket + 1 < nodes + buckets else nodes
            continue
        after[bucket], before[after[node]] = after[node], bucket
        reached[count] = node
        waiting, count = waiting - 1, count + 1
        spent, cell = divmod(node, cells) if node >= cells else (0, node)
        kind = flat[cell]
        if kind & GOAL:
            if whole:
                continue
            break
        y, x = divmod(cell, width)
        for move in range(len(moves)):
            if kind & moves[move, NEEDS]:
                first, stop, _ = _follow(world, move, x, y, spent, ends)
                cost, each = now, moves[move, EFFORT]
                for step in range(stop):
                    end = ends[step]
                    cost += each + (BREAKING_EFFORT if end < cells and flat[_index(end)] & BREAKING else 0)
                    if cost < effort[_index(end)] and step >= first:
                        waiting += offer(end, cost, node, move, step + 1)
        far = world.shortcuts[cell] if len(world.shortcuts) else -1
        if far >= 0 and now + SHORTCUT_EFFORT < effort[far]:
            waiting += offer(far, now + SHORTCUT_EFFORT, node, SHORTCUT, 0)
    return Tree(origin, by, taken, reached[:count])


@kernel
def doomed(world: World, tree: Tree) -> Flags:
    """Which of the reached nodes lead neither to a goal nor to death.

    Each sweep clears the nodes with a way to one that is clear, and those by which they were reached.
    The sweeps go to and fro, so that few are needed.
    """
    terrain, moves = world.terrain, world.moves
    cells, width, flat = terrain.size, terrain.shape[1], terrain.reshape(terrain.size)
    stuck, ends = np.zeros(cells * world.layers, np.bool_), np.empty(len(world.steps), np.int64)
    for node in tree.reached:
        stuck[node] = not flat[node % cells if node >= cells else node] & GOAL
    changed, backward = True, True
    while changed:
        changed = False
        for place in range(len(tree.reached)):
            node = tree.reached[len(tree.reached) - 1 - place if backward else place]
            if not stuck[node]:
                continue
            spent, cell = divmod(node, cells) if node >= cells else (0, node)
            y, x = divmod(cell, width)
            free = len(world.shortcuts) > 0 and world.shortcuts[cell] >= 0 and not stuck[world.shortcuts[cell]]
            for move in range(len(moves)):
                if free:
                    break
                if flat[cell] & moves[move, NEEDS]:
                    first, stop, free = _follow(world, move, x, y, spent, ends)
                    for step in range(first, stop):
                        free |= not stuck[ends[step]]
            while free and node >= 0 and stuck[node]:
                stuck[node], changed, node = False, True, tree.origin[node]
        backward = not backward
    return stuck

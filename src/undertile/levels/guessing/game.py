"""A first guess at a game's rules from its levels alone, for the designer to correct."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..columns.approved import Approved
from ..columns.catalogue import EMPTY
from ..direction import Direction
from ..game import Game, Levels, Role, Tiles
from ..level import NOTHING, Level
from .names import guess_by_names, short_name
from .player import direction_of, with_player
from .rules import proposed_rules

COMMON = 0.1
"""A tile that fills this share of the levels is the sky, or else the ground."""
START_LETTERS, GOAL_LETTERS = set("SP@"), set("GFE")


def guess_game(levels: Sequence[Level]) -> tuple[Game, int]:
    """Guess what tiles and objects do, the direction and the jump. Also returns how many levels it finishes."""
    if any(NOTHING in level.tiles for level in levels):
        game = guess_by_names(levels)
        if not (game.tiles.solid or game.objects.solid or game.objects.solid_layers):
            game = replace(game, tiles=replace(game.tiles, solid=_by_shapes(Approved(levels, Game())).tiles.solid))
    else:
        game = _by_shapes(Approved(levels, Game(Tiles(empty=_sky(levels)))))
        game = _with_markers(levels, game)
    game, finished = with_player(levels, replace(game, levels=Levels(direction_of(levels, game))))
    return replace(game, rules=proposed_rules(levels, game)), finished


def _sky(levels: Sequence[Level]) -> str:
    """Of the common tiles, the one that lies on top of most kinds of tile. A filler beyond the level lies on few."""
    counts: Counter[str] = Counter()
    stacked = set()
    for level in levels:
        counts.update(dict(zip(level.tiles, np.bincount(level.cells.ravel()).tolist(), strict=False)))
        pairs = np.divmod(
            np.unique(level.cells[:, :-1] * np.int64(len(level.tiles)) + level.cells[:, 1:]), len(level.tiles)
        )
        stacked |= {(level.tiles[upper], level.tiles[lower]) for upper, lower in zip(*pairs, strict=True)}
    covers = Counter(upper for upper, lower in stacked if upper != lower)
    return max(counts, key=lambda tile: (counts[tile] >= COMMON * counts.total(), covers[tile], counts[tile]))


def _with_markers(levels: Sequence[Level], game: Game) -> Game:
    """The start and the goal come once in a level, at its ends. Which is which, their letters tell."""
    direction = Direction.UP if direction_of(levels, game).vertical else Direction.RIGHT
    approved = Approved(levels, Game(Tiles(empty=game.tiles.empty), levels=Levels(direction)))
    totals = np.bincount(approved.catalogue.columns[approved.columns].ravel())
    start, goal = (
        sorted(
            approved.catalogue.symbols[symbol].tile
            for symbol in approved.landmarks[role]
            if totals[symbol] <= len(levels)
        )
        for role in (Role.START, Role.GOAL)
    )
    if len(START_LETTERS & {*goal}) + len(GOAL_LETTERS & {*start}) > len(START_LETTERS & {*start}) + len(
        GOAL_LETTERS & {*goal}
    ):
        start, goal = goal, start
    start, goal = start[:1], goal[:1]

    def others(tiles: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(tile for tile in tiles if tile not in (*start, *goal))

    tiles = replace(game.tiles, solid=others(game.tiles.solid), start=tuple(start), goal=tuple(goal))
    return Game(tiles, tags={tag: others(members) for tag, members in game.tags.items() if others(members)})


def _by_shapes(approved: Approved) -> Game:
    """Solid tiles lie on the floor, carry things or are built in. Of the rest, enemies stand and coins float."""
    catalogue = approved.catalogue
    cells = catalogue.columns[approved.columns][:, catalogue.tile_planes]
    totals = np.bincount(cells.ravel(), minlength=len(catalogue.symbols))

    def share(where: Flags) -> Floats:
        return np.bincount(cells[where], minlength=len(totals)) / np.maximum(totals, 1)

    def neighbours(step: int, axis: int) -> Ints:
        return np.roll(np.pad(cells, ((0, 0), (0, 0), (0, 1))), -step, axis)[:, :, :-1]

    def touches_another(step: int, axis: int) -> Flags:
        return np.asarray((neighbours(step, axis) != EMPTY) & (neighbours(step, axis) != cells))

    def tiles(chosen: Flags) -> tuple[str, ...]:
        return tuple(
            sorted({short_name(catalogue.symbols[symbol].tile) for symbol in np.flatnonzero(chosen) if symbol != EMPTY})
        )

    on_floor = share(np.broadcast_to(np.arange(catalogue.height) == 0, cells.shape))
    carries, rests = share(touches_another(1, 2)), share(touches_another(-1, 2))
    built_in = share(touches_another(1, 0) | touches_another(-1, 0))
    once = (totals > 0) & (totals <= len(approved.levels))
    solid = (on_floor > 0.02) | (carries > 0.05) | (built_in > 0.25) | (totals >= COMMON * totals.sum())
    # What hangs in the air is solid too if enemies stand on it, or if it often adjoins what is solid.
    walkers = (totals > 0) & ~solid & (rests >= 0.5)
    bears = share(walkers[neighbours(1, 2)] & (neighbours(1, 2) != EMPTY)) > 0.01
    solid[EMPTY] = False
    solid |= (bears | (share(solid[neighbours(1, 0)] | solid[neighbours(-1, 0)]) > 0.15)) & (rests < 0.5) & ~once
    loose = (totals > 0) & ~solid
    tags = {"enemy": tiles(loose & (rests >= 0.5)), "coin": tiles(loose & (rests < 0.5))}
    roles = Tiles(solid=tiles(solid), empty=catalogue.empty or None)
    return Game(roles, tags={tag: members for tag, members in tags.items() if members})

"""A first guess at a game's rules from its levels alone, for the designer to correct."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .alphabet import EMPTY
from .arrays import Flags, Floats, Ints
from .corpus import Corpus
from .editor_guess import guess_by_names, short_name
from .game import Game, Player, Role, Tiles
from .level import NOTHING, Level
from .physics import Physics
from .pieces import SLIVER

JUMPS = [(3, 3), (3, 4), (4, 4), (4, 5), (4, 6), (4, 8), (5, 9)]
"""(height, distance), from the weakest."""

TALLEST_PLAYER = 4


def guess_game(levels: Sequence[Level]) -> Game:
    """Guess what tiles and objects do, and the weakest jump that finishes as many levels as any, or gets furthest."""
    corpus = Corpus(levels, Game())
    if corpus.alphabet.empty != NOTHING:
        game = _by_shapes(corpus)
        game = replace(game, tiles=replace(game.tiles, empty=corpus.alphabet.empty))
    else:
        game = guess_by_names(levels)
        if not (game.tiles.solid or game.objects.solid or game.objects.solid_layers):
            game = replace(game, tiles=replace(game.tiles, solid=_by_shapes(corpus).tiles.solid))
    starts = [o.height for level in levels for o in level.objects if Role.START in game.object_role(o.layer, o.type)]
    height = min(max(math.ceil(min(starts, default=1) - SLIVER), 1), TALLEST_PLAYER)
    corpus = Corpus(levels, game)
    players = [Player(height, jump_height=up, jump_distance=across) for up, across in JUMPS]

    def shortfall(player: Player) -> tuple[int, int]:
        stuck = Physics(player, corpus.alphabet).stuck_columns(corpus.sequences)
        return len(stuck), -sum(stuck.values()) if len(stuck) == len(levels) else 0

    return replace(game, player=min(players, key=shortfall))


def _by_shapes(corpus: Corpus) -> Game:
    """Solid tiles lie on the floor, carry things or are built in. Of the rest, enemies stand and coins float."""
    alphabet = corpus.alphabet
    cells = alphabet.columns[corpus.columns][:, alphabet.tile_planes]
    totals = np.bincount(cells.ravel(), minlength=len(alphabet.symbols))

    def share(where: Flags) -> Floats:
        return np.bincount(cells[where], minlength=len(totals)) / np.maximum(totals, 1)

    def neighbours(step: int, axis: int) -> Ints:
        return np.roll(np.pad(cells, ((0, 0), (0, 0), (0, 1))), -step, axis)[:, :, :-1]

    def touches_another(step: int, axis: int) -> Flags:
        return np.asarray((neighbours(step, axis) != EMPTY) & (neighbours(step, axis) != cells))

    def tiles(chosen: Flags) -> tuple[str, ...]:
        return tuple(
            sorted({short_name(alphabet.symbols[symbol].tile) for symbol in np.flatnonzero(chosen) if symbol != EMPTY})
        )

    on_floor = share(np.broadcast_to(np.arange(alphabet.height) == 0, cells.shape))
    carries, rests = share(touches_another(1, 2)), share(touches_another(-1, 2))
    built_in = share(touches_another(1, 0) | touches_another(-1, 0))
    once = (totals > 0) & (totals <= len(corpus.levels))
    start, goal = (once & np.isin(np.arange(len(totals)), corpus.landmarks[role]) for role in (Role.START, Role.GOAL))
    solid = ((on_floor > 0.02) | (carries > 0.05) | (built_in > 0.25)) & ~start & ~goal
    # What hangs in the air is solid too if enemies stand on it, or if it often adjoins what is solid.
    walkers = (totals > 0) & ~solid & (rests >= 0.5)
    bears = share(walkers[neighbours(1, 2)] & (neighbours(1, 2) != EMPTY)) > 0.01
    solid[EMPTY] = False
    solid |= (bears | (share(solid[neighbours(1, 0)] | solid[neighbours(-1, 0)]) > 0.15)) & (rests < 0.5) & ~once
    loose = (totals > 0) & ~solid & ~start & ~goal
    tags = {"enemy": tiles(loose & (rests >= 0.5)), "coin": tiles(loose & (rests < 0.5))}
    roles = Tiles(solid=tiles(solid), start=tiles(start)[:1], goal=tiles(goal)[:1])
    return Game(roles, tags={tag: members for tag, members in tags.items() if members})

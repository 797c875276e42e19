"""A first guess at a game's rules from its levels alone, for the designer to correct."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from .alphabet import EMPTY
from .arrays import Flags, Floats, Ints
from .corpus import Corpus
from .game import Game, Objects, Player, Role, Tiles
from .level import NOTHING, Level
from .physics import Physics

JUMPS = [(3, 3), (3, 4), (4, 4), (4, 5), (4, 6), (4, 8), (5, 9)]
"""(height, distance), from the weakest."""

WORDS = {
    "one_way": ("oneway", "one_way", "one-way", "platform"),
    "solid": ("solid", "collision", "wall", "ground"),
    "deadly": ("death", "deadly", "kill", "spike", "lava", "hazard"),
    "start": ("player", "start"),
    "goal": ("goal", "finish", "level_end"),
}


def guess_game(levels: Sequence[Level]) -> Game:
    """Guess what tiles and objects do, and the weakest jump that finishes as many of the levels as any."""
    corpus = Corpus(levels, Game())
    objects = _object_roles(levels)
    game = Game(objects=objects) if objects.solid_layers or objects.solid else _by_tiles(corpus, objects)
    if corpus.alphabet.empty != NOTHING:
        game = replace(game, tiles=replace(game.tiles, empty=corpus.alphabet.empty))
    alphabet, players = Corpus(levels, game).alphabet, [Player(jump_height=h, jump_distance=d) for h, d in JUMPS]
    return replace(game, player=min(players, key=lambda p: len(Physics(p, alphabet).stuck_columns(corpus.sequences))))


def _by_tiles(corpus: Corpus, objects: Objects) -> Game:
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
        return tuple(sorted({alphabet.symbols[symbol].tile for symbol in np.flatnonzero(chosen) if symbol != EMPTY}))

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
    return Game(roles, objects, {tag: members for tag, members in tags.items() if members})


def _object_roles(levels: Sequence[Level]) -> Objects:
    """Editors' layers and object types usually say what they are."""
    types = _sorted_by_words(item.type for level in levels for item in level.objects)
    objects = [item for level in levels for item in level.objects]
    untyped = {item.layer for item in objects} - {item.layer for item in objects if item.type}
    layers = _sorted_by_words([*untyped, *(layer for level in levels for layer in level.layers)])
    return Objects(
        solid=types["solid"],
        one_way=types["one_way"],
        deadly=types["deadly"],
        start=types["start"],
        goal=types["goal"],
        solid_layers=layers["solid"],
        one_way_layers=layers["one_way"],
        deadly_layers=layers["deadly"],
    )


def _sorted_by_words(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    def role(name: str) -> str | None:
        plain = name.lower().replace("background", "").replace("foreground", "")
        return next((role for role, words in WORDS.items() if any(word in plain for word in words)), None)

    roles = {name: role(name) for name in sorted(set(names))}
    return {wanted: tuple(name for name in roles if roles[name] == wanted) for wanted in WORDS}

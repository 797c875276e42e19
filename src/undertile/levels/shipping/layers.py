"""One layer under several names is one layer. It goes by the name that it has in the map that new ones copy."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..game import Game, matches
from ..level import NOTHING, Level
from ..sources import typical
from .kinds import kind_of

ALIKE = 0.5
"""Two layers are alike if this share of what one holds is in the other too."""

Contents = dict[str, Counter[str]]
"""How many of each tile, or of each kind of object, each layer holds. The layers are in order."""


class Renaming(NamedTuple):
    tiles: Mapping[str, str]
    objects: Mapping[str, str]

    def __call__(self, level: Level) -> Level:
        if not (self.tiles or self.objects):
            return level
        return replace(
            level,
            layers=tuple(self.tiles.get(name, name) for name in level.layers),
            objects=tuple(replace(item, layer=self.objects.get(item.layer, item.layer)) for item in level.objects),
            tile_shapes={(self.tiles.get(name, name), tile): own for (name, tile), own in level.tile_shapes.items()},
        )

    def undone(self) -> "Renaming":
        return Renaming(*({new: old for old, new in names.items()} for names in self))


class Layers:
    """The layers of some levels that already agree on their names."""

    def __init__(self, levels: Sequence[Level], game: Game) -> None:
        self._game = game
        self._known = _contents(typical(levels, game.direction), game)
        self._orders = [{len(layers): list(layers)} for layers in self._known]
        """For each number of layers, the names in the first level that has so many."""
        for level in levels:
            self.add(level)

    def add(self, level: Level) -> None:
        for known, orders, own in zip(self._known, self._orders, _contents(level, self._game), strict=True):
            for name, held in own.items():
                if held:
                    known.setdefault(name, Counter()).update(held)
            if own.keys() <= known.keys():
                orders.setdefault(len(own), list(own))

    def renaming(self, level: Level) -> Renaming:
        used = (level.layers, {item.layer for item in level.objects})
        if all(name in known for known, own in zip(self._known, used, strict=True) for name in own):
            return Renaming({}, {})
        if not level.source or level.source.object_layers is None:
            return Renaming({}, {})
        return Renaming(*map(self._matched, _contents(level, self._game), self._known, self._orders))

    def _matched(self, own: Contents, known: Contents, orders: dict[int, list[str]]) -> dict[str, str]:
        """A layer is known by its name, or else by its place, or else by what it holds."""
        if own.keys() <= known.keys():
            return {}
        placed = dict(zip(own, orders.get(len(own), ()), strict=False))
        ranks: dict[tuple[str, str], float] = {}
        for name, held in own.items():
            for other, others in known.items():
                likeness, same = _likeness(held, others), name.casefold() == other.casefold()
                meaning, wanted = self._meaning(name), self._meaning(other)
                if meaning != wanted and (meaning or not (same or likeness > ALIKE)):
                    continue
                # An object that has nothing but its layer's name to say what it is would become something else.
                if not same and not wanted and name in held:
                    continue
                if same or placed.get(name) == other or (likeness > ALIKE and name not in known):
                    # Only what a layer holds can outweigh its name.
                    ranks[name, other] = likeness + ALIKE * same + ALIKE / 2 * (placed.get(name) == other)
        found: dict[str, str] = {}
        for name, other in sorted(ranks, key=lambda pair: -ranks[pair]):
            if name not in found and other not in found.values():
                found[name] = other
        if len({found.get(name, name) for name in own}) < len(own):
            return {}
        return {name: other for name, other in found.items() if name != other}

    def _meaning(self, layer: str) -> tuple[object, ...]:
        """What game.toml says of a layer's name."""
        game = self._game
        tags = (tag for tag, names in game.tags.items() if matches(layer, names))
        return tuple(filter(None, (game.object_role(layer, ""), *tags)))


def with_common_layers(levels: Sequence[Level], game: Game) -> list[Level]:
    if not levels:
        return []
    layers, renamed = Layers([typical(levels, game.direction)], game), []
    for level in levels:
        renamed.append(layers.renaming(level)(level))
        layers.add(renamed[-1])
    return renamed


def _contents(level: Level, game: Game) -> tuple[Contents, Contents]:
    tiles: Contents = {}
    for name, cells in zip(level.layers, level.cells, strict=True):
        counts = zip(level.tiles, np.bincount(cells.ravel()).tolist(), strict=False)
        tiles[name] = Counter({tile: count for tile, count in counts if count and tile != NOTHING})
    objects: Contents = defaultdict(Counter)
    for name in (level.source and level.source.object_layers) or ():
        objects[name] = Counter()
    for item in level.objects:
        objects[item.layer][kind_of(item, game)] += 1
    return tiles, dict(objects)


def _likeness(held: Counter[str], others: Counter[str]) -> float:
    return sum(count for what, count in held.items() if what in others) / max(held.total(), 1)

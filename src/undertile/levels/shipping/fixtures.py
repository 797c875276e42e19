"""Fixtures: objects that each level has once, and that belong to the level as a whole, not to its columns."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from ..game import FOOTING, Game, Role, Table, matches
from ..level import NOTHING, Level, LevelObject
from .kinds import kind_of, words

NEARLY_ALL = 0.8
SETTINGS = {"settings", "config", "data", "meta", "metadata", "properties", "camera", "bounds", "music", "manager"}
WHOLES = {"level", "map", "game", "world", "info"}
"""An object whose name has one of the first words, or only the second, is a fixture wherever it was put down."""
ANCHORS = np.array([0, 1, 0.5])
DROP = 3
"""An object stands if it is no more than this many cells above a floor."""


class Example(NamedTuple):
    """An object, and the size of the level that has it."""

    item: LevelObject
    width: int
    height: int


@dataclass(frozen=True)
class Fixture(Table):
    kind: str
    anchors: tuple[float, float, float, float]
    """For its left, top, right and bottom, the share of a level's growth by which that side moves."""
    examples: Annotated[dict[str, Example], Field(min_length=1)]
    """By the name of an approved level."""

    def placed(self, level: Level, like: str) -> LevelObject:
        """As it is in the approved level of this name, at the size of the new one."""
        item, width, height = self.examples.get(like) or next(iter(self.examples.values()))
        growth = (level.width - width, level.height - height) * 2
        left, top, right, bottom = (anchor * more for anchor, more in zip(self.anchors, growth, strict=True))
        across, down = (
            own + more if not item.shapes and own + more > 0 else own
            for own, more in ((item.width, right - left), (item.height, bottom - top))
        )
        return replace(item, x=item.x + left, y=item.y + top, width=across, height=down)


def singles(levels: Sequence[Level], game: Game) -> Iterator[tuple[str, list[tuple[LevelObject, Level]]]]:
    """The kinds of object that nearly all levels have once and none twice, apart from starts and goals."""
    found: defaultdict[str, list[tuple[LevelObject, Level]]] = defaultdict(list)
    for level in levels:
        for item in level.objects:
            found[kind_of(item, game)].append((item, level))
    for kind, own in found.items():
        if NEARLY_ALL * len(levels) <= len(own) == len({id(level) for _, level in own}) and not any(
            game.object_role(item.layer, item.type) & (Role.START | Role.GOAL | Role.DOOR) for item, _ in own
        ):
            yield kind, own


def fixtures_of(levels: Sequence[Level], game: Game) -> Iterator[Fixture]:
    for kind, own in singles(levels, game):
        sides = np.array([(item.x, item.y, item.x + item.width, item.y + item.height) for item, _ in own])
        sizes = np.array([(level.width, level.height) * 2 for _, level in own])
        # Each side keeps to the edge, or the middle, from which its distance varies least, or else to the nearest.
        distances = sides - ANCHORS[:, None, None] * sizes
        spreads = np.ptp(distances, axis=1)
        costs = spreads + np.abs(distances).mean(axis=1) * np.array([[0.01], [0.01], [0.02]])
        spans = (sides[:, 2:] - sides[:, :2] >= sizes[:, :2] / 2).all(axis=0)
        costs = np.where(np.tile(spans, 2), costs, np.tile(costs[:, :2] + costs[:, 2:], 2))
        best = costs.argmin(axis=0)
        outside = ((sides[:, 2:] <= 0) | (sides[:, :2] >= sizes[:, :2])).any(axis=1).all()
        if not outside and any(_is_played_with(item, game) for item, _ in own):
            continue
        fixed = len(own) > 1 and spreads[best, range(4)].max() <= 1
        name, standing = set(words(kind)), [_stands(*pair, game) for pair in own]
        named = name & SETTINGS or (name and name <= WHOLES and not all(standing))
        if outside or spans[int(game.direction.vertical)] or named or (fixed and not any(standing)):
            examples = {
                level.name: Example(replace(item, key="", links=()), level.width, level.height) for item, level in own
            }
            yield Fixture(kind, tuple(ANCHORS[best].tolist()), examples)


def _is_played_with(item: LevelObject, game: Game) -> bool:
    tagged = any(matches(game.objects.type_of(item.type) or item.layer, names) for names in game.tags.values())
    terrain = item.area and game.is_terrain(item.layer, item.type)
    return tagged or terrain or bool(game.object_role(item.layer, item.type))


def _stands(item: LevelObject, level: Level, game: Game) -> bool:
    """Whether it depends on the ground under it. What lies in the top left corner was put out of the way."""
    x, y = item.x + item.width / 2, max(item.y + item.height, 0)
    if max(item.x, item.y) < 1 or not 0 <= x < level.width:
        return False
    for layer, cells in zip(level.layers, level.cells[:, math.floor(y) : math.ceil(y) + DROP, int(x)], strict=True):
        tiles = [level.tiles[cell] for cell in cells]
        if any(game.tile_role(layer, tile) & FOOTING if game.player else tile != NOTHING for tile in tiles):
            return True
    floors = (other for other in level.objects if game.object_role(other.layer, other.type) & FOOTING)
    return any(floor.x <= x <= floor.x + floor.width and -1 < floor.y - y < DROP for floor in floors)

"""A level as it is learned, and as its game loads it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..game import Game, Table
from ..level import Level, LevelObject
from .fixtures import Fixture, fixtures_of
from .kinds import kind_of
from .names import Ways, linking_names, with_distinct_names
from .positions import Coordinate, positions_of


@dataclass(frozen=True)
class Conventions(Table):
    fixtures: tuple[Fixture, ...] = ()
    positions: tuple[Coordinate, ...] = ()
    names: dict[str, Ways] = field(default_factory=dict)
    """Those by which one object points to another."""

    @classmethod
    def of(cls, levels: Sequence[Level], game: Game) -> Conventions:
        fixtures = cls(tuple(fixtures_of(levels, game)))
        positions = positions_of([fixtures.learned(level, game) for level in levels], game)
        return replace(fixtures, positions=tuple(positions), names=linking_names(levels, game))

    def learned(self, level: Level, game: Game) -> Level:
        """The level without its fixtures, and with distances for its positions."""
        if self == Conventions():
            return level
        objects = [item for item in level.objects if not self._is_fixture(item, game)]
        return replace(level, objects=tuple(self._renumbered(o, level, game, Coordinate.relative) for o in objects))

    def shipped(self, level: Level, game: Game, like: Callable[[], str]) -> Level:
        """A new level with all that `learned` takes out. `like` finds the approved level to take its fixtures from."""
        if self == Conventions():
            return level
        fixtures = [fixture.placed(level, like()) for fixture in self.fixtures]
        return with_distinct_names(replace(level, objects=(*fixtures, *self._placed(level, game))), self.names)

    def streamed(self, chunk: Level, game: Game) -> Level:
        """An endless level has no corners, so its only fixtures are the zones that run along over or under it."""
        if self == Conventions():
            return chunk
        direction, zones = game.direction, []
        for fixture in self.fixtures:
            (item,) = direction.turned(replace(chunk, objects=(fixture.placed(chunk, ""),))).objects
            stretches = item.area and fixture.anchors[direction.vertical] < fixture.anchors[direction.vertical + 2]
            if stretches and (item.y + item.height <= 0 or item.y >= direction.breadth(chunk)):
                zones.append(replace(item, x=0, width=direction.length(chunk)))
        upright = direction.upright(replace(direction.turned(chunk), objects=tuple(zones)))
        return replace(chunk, objects=(*upright.objects, *self._placed(chunk, game)))

    def redrawn(self, level: Level, before: Level, game: Game) -> Level:
        """A level that was redrawn from `learned(before)`. Whatever it has kept is exactly as it was before."""
        if self == Conventions():
            return level
        fixtures = [item for item in before.objects if self._is_fixture(item, game)]
        others = [item for item in before.objects if not self._is_fixture(item, game)]
        kept = dict(zip(self.learned(before, game).objects, others, strict=True))
        objects = [
            replace(kept[item], key=item.key, links=item.links) if item in kept else placed
            for item, placed in zip(level.objects, self._placed(level, game), strict=True)
        ]
        return with_distinct_names(replace(level, objects=(*fixtures, *objects)), self.names, kept.values())

    def _is_fixture(self, item: LevelObject, game: Game) -> bool:
        return any(fixture.kind == kind_of(item, game) for fixture in self.fixtures)

    def _placed(self, level: Level, game: Game) -> list[LevelObject]:
        return [self._renumbered(item, level, game, Coordinate.absolute) for item in level.objects]

    def _renumbered(
        self,
        item: LevelObject,
        level: Level,
        game: Game,
        number: Callable[[Coordinate, LevelObject, Level], str | None],
    ) -> LevelObject:
        if not (item.properties and self.positions and level.source):
            return item
        kind = kind_of(item, game)
        numbers = {own.name: text for own in self.positions if own.kind == kind and (text := number(own, item, level))}
        changed: LevelObject = level.source.with_values(item, numbers) if numbers else item
        return changed

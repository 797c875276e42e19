"""What a level remembers of its map."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

from undertile.formats.source import FileSource
from undertile.formats.tiled import values
from undertile.formats.tiled.layers import layers_of
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.tree import unpacked
from undertile.levels.level import Level, LevelObject
from undertile.levels.sources import Frame, Texts


@dataclass(frozen=True, kw_only=True)
class TiledSource(FileSource):
    format = "tiled"

    name: str
    map: str
    """Packed, with keys for its paths and names for its objects' tiles."""
    tilesets: list[str]
    """The name of each of the map's."""

    @cached_property
    def object_layers(self) -> list[str]:
        return [layer.name for layer in layers_of(unpacked(self.map)) if layer.node.tag == "objectgroup"]

    @property
    def settings(self) -> Texts:
        return values.texts_in(str(self.definitions.get(f"properties {self.name}", "")))

    def with_settings(self, settings: Mapping[str, str | None]) -> Self:
        key = f"properties {self.name}"
        return replace(self, definitions=self.definitions | {key: values.changed(self.definitions[key], settings)[0]})

    def texts(self, item: LevelObject) -> Texts:
        return values.texts_in(item.data)

    def with_values(self, item: LevelObject, changes: Mapping[str, str]) -> LevelObject:
        return values.with_values(item, changes)

    def frame(self, level: Level) -> Frame:
        if not (found := _frames(self.map)).get(level.height):
            map = Map.of(self)
            found[level.height] = Frame(map.cell, map.corner(level.height))
        return found[level.height]


@lru_cache(maxsize=256)
def _frames(map: str) -> dict[int, Frame]:
    """By a level's height. All new levels of a model share one map."""
    return {}

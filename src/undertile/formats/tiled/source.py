"""What a level remembers of its map."""

from dataclasses import dataclass
from functools import cached_property

from undertile.formats.source import FileSource
from undertile.formats.tiled.layers import layers_of
from undertile.formats.tiled.tree import unpacked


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

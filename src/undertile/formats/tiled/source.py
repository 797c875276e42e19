"""What a level remembers of its map."""

from dataclasses import dataclass

from undertile.formats.source import FileSource


@dataclass(frozen=True, kw_only=True)
class TiledSource(FileSource):
    format = "tiled"

    name: str
    map: str
    """Packed, with keys for its paths and names for its objects' tiles."""
    tilesets: list[str]
    """The name of each of the map's."""

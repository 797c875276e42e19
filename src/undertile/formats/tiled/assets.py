"""What a map's tiles and objects refer to: files by their keys, and tilesets, layers and classes by their names."""

from functools import cached_property
from pathlib import Path
from typing import Any

from undertile.errors import UndertileError
from undertile.formats.source import FileSource
from undertile.formats.tiled.properties import Classes
from undertile.formats.tiled.tilesets import Tileset, external
from undertile.formats.tiled.tree import unpacked

PROJECT_FILE = ":project"
"""The key of the project's own file."""
TYPES_FILE = ":types"
"""That of the file in which projects kept their classes before Tiled 1.9."""


class Assets:
    def __init__(self, source: FileSource) -> None:
        self.files, self.definitions, self.need = source.files, source.definitions, source.need
        self._tilesets: dict[str, Tileset] = {}

    def locate(self, key: str) -> Path:
        return Path(self.files.get(key, key))

    def spelling(self, key: str) -> str:
        """A file's path from the folder of a map that names it."""
        return str(self.definitions.get(f"path {key}", key))

    def defined(self, kind: str, name: str) -> Any:
        if f"{kind} {name}" not in self.definitions:
            raise UndertileError(f"none of the maps that it comes from has a {kind} named {name!r}")
        return self.definitions[f"{kind} {name}"]

    def tileset(self, name: str) -> Tileset:
        if name not in self._tilesets:
            node = unpacked(self.defined("tileset", name))
            source = node.get("source")
            self._tilesets[name] = external(self.need(source, "tileset")) if source else Tileset(node, self.locate)
        return self._tilesets[name]

    @cached_property
    def classes(self) -> Classes:
        names = (key.removeprefix("class ") for key in self.definitions if key.startswith("class "))
        return {name: unpacked(self.defined("class", name)).properties() for name in names}

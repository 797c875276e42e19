"""A project's files, read and checked."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from undertile.errors import UndertileError, about
from undertile.formats.files import MEGABYTE, read_text
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.fields import check_fields
from undertile.formats.ldtk.schema import Json, LayersJson, LevelJson, ProjectJson
from undertile.formats.paths import absolute
from undertile.validation import validated

PROJECT, LEVEL = ".ldtk", ".ldtkl"

LARGEST_PROJECT = 200 * MEGABYTE
"""With its level files."""
MOST_CELLS = 20_000_000
"""In all levels, times their layers."""


class Document(NamedTuple):
    path: Path
    text: str
    data: Json


class Entry(NamedTuple):
    """A level in its project."""

    name: str
    world: Json
    """In a project of one world, the project itself."""
    listed: Json
    """What the project's file says of it, which is all unless it has a file of its own."""
    file: Path | None


class Project:
    def __init__(self, path: Path) -> None:
        self.document = _document(path)
        self.data, self.folder = self.document.data, path.absolute().parent
        version = re.match(r"\d+", str(self.data.get("jsonVersion")))
        if not version:
            raise UndertileError(f"{path} is not an LDtk project: it has no jsonVersion")
        if version[0] == "0":
            raise UndertileError(f"{path} is from LDtk {self.data['jsonVersion']}: save it with LDtk 1.0 or later")
        validated(ProjectJson, self.data, path)
        with about(path):
            self.definitions = Definitions(self.data["defs"])
        worlds = worlds_of(self.data)
        self.entries = [
            Entry(
                f"{world['identifier']}.{level['identifier']}" if len(worlds) > 1 else level["identifier"],
                world,
                level,
                self.file(level["externalRelPath"]) if level.get("externalRelPath") else None,
            )
            for world in worlds
            for level in world["levels"]
        ]
        self.named = {entry.name: entry for entry in self.entries}
        if twice := [entry.name for entry in self.entries if self.named[entry.name] is not entry]:
            raise UndertileError(f"{path} has two levels named {twice[0]}")
        self._check_size()
        self._level_files: dict[Path, Document] = {}
        self._checked: set[str] = set()

    def file(self, name: str) -> Path:
        return absolute(name, self.folder)

    def level_file(self, path: Path) -> Document:
        if path not in self._level_files:
            self._level_files[path] = _document(path)
            validated(LevelJson, self._level_files[path].data, path)
        return self._level_files[path]

    def level(self, entry: Entry) -> Json:
        level = self.level_file(entry.file).data if entry.file else entry.listed
        if entry.name in self._checked:
            return level
        place = f"{self.document.path}#{entry.name}"
        if level["layerInstances"] is None:
            raise UndertileError(f"{place} has neither layerInstances nor a file of its own")
        validated(LayersJson, level, place)
        with about(place):
            if any(level[key] != entry.listed[key] for key in ("identifier", "pxWid", "pxHei")):
                raise UndertileError(
                    f"the project and {entry.file} disagree on its name or size: save the project in LDtk"
                )
            if len({layer["layerDefUid"] for layer in level["layerInstances"]}) < len(level["layerInstances"]):
                raise UndertileError("two layers have the same layerDefUid")
            for layer in level["layerInstances"]:
                self._check_layer(layer, level)
            check_fields(level)
        self._checked.add(entry.name)
        return level

    def _check_layer(self, instance: Json, level: Json) -> None:
        if not (layer := self.definitions.layers.get(instance["layerDefUid"])):
            raise UndertileError(f"a layer has the layerDefUid {instance['layerDefUid']}, which is not defined")
        if (instance["__cWid"], instance["__cHei"]) != (size := grid_size(instance, layer, level)):
            raise UndertileError(
                f"layer {layer['identifier']} has {instance['__cWid']} by {instance['__cHei']} cells,"
                f" and the level's size makes {size[0]} by {size[1]}"
            )
        if -min(instance["pxOffsetX"] / level["pxWid"], instance["pxOffsetY"] / level["pxHei"]) > 1:
            raise UndertileError(f"layer {layer['identifier']} is offset by more than the level's size")
        tileset = self.definitions.tileset_of(instance)
        if tileset and tileset["relPath"] and not self.file(tileset["relPath"]).is_file():
            raise UndertileError(
                f"the tileset {tileset['identifier']} is missing: no file {self.file(tileset['relPath'])}"
            )

    def _check_size(self) -> None:
        path, definitions = self.document.path, self.definitions
        files = [entry.file for entry in self.entries if entry.file and entry.file.is_file()]
        if sum(file.stat().st_size for file in (path, *files)) > LARGEST_PROJECT:
            raise UndertileError(f"{path} and its levels are larger than the limit of {LARGEST_PROJECT // MEGABYTE} MB")
        grids = [min(layer["gridSize"], definitions.cell) for layer in definitions.layers.values()]
        sizes = [(entry.listed["pxWid"], entry.listed["pxHei"]) for entry in self.entries]
        if sum((width // grid + 1) * (height // grid + 1) for width, height in sizes for grid in grids) > MOST_CELLS:
            raise UndertileError(f"{path} has more than the limit of {MOST_CELLS:,} cells, over all levels and layers")


def worlds_of(project: Json) -> list[Json]:
    return project.get("worlds") or [project]


def grid_size(instance: Json, layer: Json, level: Json) -> tuple[int, int]:
    """A layer's columns and rows."""
    width, height = level["pxWid"] - instance["pxOffsetX"], level["pxHei"] - instance["pxOffsetY"]
    return -(-width // layer["gridSize"]), -(-height // layer["gridSize"])


def _document(path: Path) -> Document:
    text = read_text(path, LARGEST_PROJECT)
    try:
        data: Any = from_json(text, allow_inf_nan=False)  # It also refuses nesting beyond 200.
        if re.search(r"\.0\s*[,\]}]", text):  # Some tools write every number with a point.
            data = json.loads(text, parse_float=lambda word: int(word[:-2]) if word.endswith(".0") else float(word))
    except ValueError as error:
        raise UndertileError(f"{path} is cut off or damaged: {error}") from error
    if not isinstance(data, dict):
        raise UndertileError(f"{path} is not an LDtk file: its JSON is not an object")
    return Document(path, text, data)

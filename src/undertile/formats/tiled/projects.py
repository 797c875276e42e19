"""Tiled's project and world files: the maps that they hold, and the classes that a project defines."""

import os
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NotRequired

from typing_extensions import TypedDict

from undertile.errors import UndertileError, about
from undertile.formats.files import read_text
from undertile.formats.paths import absolute
from undertile.formats.source import FileName
from undertile.formats.tiled import json_syntax
from undertile.formats.tiled.documents import (
    LARGEST_FILE,
    SUFFIXES,
    is_json,
    is_map,
    load,
    paths_in,
    size_and_time,
    without_exports,
)
from undertile.formats.tiled.tree import Node
from undertile.validation import validated

PROJECT, WORLD = ".tiled-project", ".world"
PROJECT_PROPERTY = "tiled-project"


class PropertyType(TypedDict):
    name: str
    members: NotRequired[list[dict[str, Any]]]


class ObjectType(TypedDict):
    name: str
    properties: NotRequired[list[dict[str, Any]]]


class Project(TypedDict, total=False):
    folders: list[FileName]
    propertyTypes: list[PropertyType]
    objectTypesFile: FileName


class Member(TypedDict):
    fileName: FileName


class Pattern(TypedDict):
    regexp: re.Pattern[str]


class World(TypedDict, total=False):
    maps: list[Member]
    patterns: list[Pattern]


def maps_of(path: Path) -> list[Path]:
    """The maps of a project or a world. Any other file stands for itself."""
    if path.suffix.lower() == PROJECT:
        folders = _project(path, size_and_time(path)).get("folders", ["."])
        maps = without_exports(file for folder in folders for file in _maps_under(path.parent / folder, "**/*"))
    elif path.suffix.lower() == WORLD:
        world = validated(World, _data(path), path)
        maps = [path.parent / member["fileName"].replace("\\", "/") for member in world.get("maps", ())]
        for pattern in world.get("patterns", ()):
            maps += [file for file in _maps_under(path.parent, "*") if pattern["regexp"].search(file.name)]
    else:
        return [path]
    if not maps:
        raise UndertileError(f"{path} holds no maps")
    return maps


def project_of(root: Node, folder: Path) -> Path | None:
    """The project that a map in this folder names, or else the nearest in or above it, or above one of its tilesets."""
    if (named := root.properties().get(PROJECT_PROPERTY)) and (file := absolute(named.get("value"), folder)).is_file():
        return file
    art = (
        node.get("source") or next((holder.get(key) for holder, key in paths_in(node)), "")
        for node in root.all("tileset")
    )
    starts = (absolute(name, folder) for name in dict.fromkeys([".", *map(os.path.dirname, art)]))
    parents = (parent for start in starts for parent in (start, *start.parents))
    return next(filter(None, map(cache(_project_in), parents)), None)


def _project_in(folder: Path) -> Path | None:
    return min(folder.glob(f"[!.]*{PROJECT}"), default=None)


def name_project(root: Node, path: str) -> None:
    if (properties := root.find("properties")) is None:
        root.children.insert(len(root.all("editorsettings")), properties := Node("properties"))
    properties.children = [item for item in properties.children if item.get("name") != PROJECT_PROPERTY]
    properties.children.append(Node("property", {"name": PROJECT_PROPERTY, "type": "file", "value": path}))


def types_file(project: Path) -> Path | None:
    """Before Tiled 1.9, a project kept its objects' classes in a file of their own."""
    name = _project(project, size_and_time(project)).get("objectTypesFile")
    return file if name and (file := absolute(name, project.parent)).is_file() else None


def classes_of(project: Path) -> dict[str, str]:
    """Each class's members, as a packed node that has them as its properties."""
    types = types_file(project)
    return _classes(project, types, size_and_time(project), types and size_and_time(types))


@lru_cache(maxsize=16)
def _project(path: Path, _: object) -> Project:
    return validated(Project, _data(path), path)


@lru_cache(maxsize=16)
def _classes(path: Path, types: Path | None, *_: object) -> dict[str, str]:
    kinds = _object_types(types) if types else {}
    for kind in _project(path, size_and_time(path)).get("propertyTypes", ()):
        kinds[kind["name"]] = _members(kind.get("members", []), path)
    classes = {}
    for name, members in kinds.items():
        # Empty text is no default, and would pass for a property that is only a name.
        if members := [node for node in members if node.get("value") or node.get("type", "string") != "string"]:
            classes[name] = Node("class", children=[Node("properties", children=members)]).packed()
    return classes


def _object_types(path: Path) -> dict[str, list[Node]]:
    if is_json(path):
        kinds = validated(list[ObjectType], _data(path), path)
        return {kind["name"]: _members(kind.get("properties", []), path) for kind in kinds}
    root = load(path, "objecttypes")
    for node in root.walk():
        node.attributes["value"] = node.attributes.pop("default", "")
    return {kind.get("name"): kind.all("property") for kind in root.all("objecttype")}


def _members(members: list[dict[str, Any]], path: Path) -> list[Node]:
    with about(path):
        return [json_syntax.property_of({key.lower(): value for key, value in each.items()}) for each in members]


def _maps_under(folder: Path, pattern: str) -> list[Path]:
    files = (file for file in sorted(folder.glob(pattern)) if file.suffix.lower() in SUFFIXES and file.is_file())
    visible = (file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts))
    return [file for file in visible if is_map(file)]


def _data(path: Path) -> Any:
    text = read_text(path, LARGEST_FILE)
    with about(path):
        return json_syntax.loaded(text)

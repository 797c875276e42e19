"""Tiled's project and world files: the maps that they hold, and the classes that a project defines."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NotRequired

from typing_extensions import TypedDict

from undertile.errors import UndertileError, about
from undertile.formats.files import read_text
from undertile.formats.source import FileName
from undertile.formats.tiled import json_syntax
from undertile.formats.tiled.documents import LARGEST_FILE, SUFFIXES, is_map, stamp
from undertile.formats.tiled.tree import Node
from undertile.validation import validated

PROJECT, WORLD = ".tiled-project", ".world"


class PropertyType(TypedDict):
    name: str
    members: NotRequired[list[dict[str, Any]]]


class Project(TypedDict, total=False):
    folders: list[FileName]
    propertyTypes: list[PropertyType]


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
        folders = validated(Project, _data(path), path).get("folders", ["."])
        maps = [file for folder in folders for file in _maps_under(path.parent / folder, "**/*")]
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


def project_of(folder: Path) -> Path | None:
    """The nearest project in or above a map's folder."""
    return next((file for parent in (folder, *folder.parents) for file in sorted(parent.glob(f"[!.]*{PROJECT}"))), None)


def classes_of(project: Path) -> dict[str, str]:
    """Each class's members, as a packed node that has them as its properties."""
    return _classes(project, stamp(project))


@lru_cache(maxsize=16)
def _classes(path: Path, _: object) -> dict[str, str]:
    classes = {}
    for kind in validated(Project, _data(path), path).get("propertyTypes", ()):
        # Empty text is no default, and would pass for a property that is only a name.
        if members := [m for m in kind.get("members", ()) if (m.get("type"), m.get("value")) != ("string", "")]:
            with about(path):
                nodes = [json_syntax.property_of({key.lower(): m[key] for key in m}) for m in members]
            classes[kind["name"]] = Node("class", children=[Node("properties", children=nodes)]).packed()
    return classes


def _maps_under(folder: Path, pattern: str) -> list[Path]:
    files = (file for file in sorted(folder.glob(pattern)) if file.suffix.lower() in SUFFIXES and file.is_file())
    visible = (file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts))
    return [file for file in visible if is_map(file)]


def _data(path: Path) -> Any:
    text = read_text(path, LARGEST_FILE)
    with about(path):
        return json_syntax.loaded(text)

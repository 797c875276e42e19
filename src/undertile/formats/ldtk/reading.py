"""A project's levels."""

from pathlib import Path

import numpy as np

from undertile.errors import UndertileError, about
from undertile.formats.ldtk.entities import ValueGrids, read_entities
from undertile.formats.ldtk.int_grids import Names, read_values
from undertile.formats.ldtk.offsets import Offsets, shifted
from undertile.formats.ldtk.project import LEVEL, PROJECT, Entry, Project
from undertile.formats.ldtk.source import LdtkSource, level_source, shared_source
from undertile.formats.ldtk.tiles import read_tiles, shapes_of
from undertile.levels.level import NOTHING, Level, Shape


def read(place: Path) -> list[Level]:
    """All levels of a project, or one as PROJECT#LEVEL, which is also its name, or the one in a level file."""
    path, name = parted(place)
    if path.suffix.lower() == LEVEL:
        project, entries = _owner(path)
    else:
        project = Project(path)
        entries = project.entries
    if not entries:
        raise UndertileError(f"there is nothing to learn: {path} has no levels")
    if name is not None:
        names = ", ".join(entry.name for entry in entries)
        if not (entries := [entry for entry in entries if name in (entry.name, entry.listed["identifier"])]):
            raise UndertileError(f"{path} has no level named {name!r}; its levels are {names}")
    shared = shared_source(project)
    return [read_entry(project, entry, shared) for entry in entries]


def parted(place: Path) -> tuple[Path, str | None]:
    """A file, and the level that is named after its `#`, if it is a project."""
    file, _, name = place.name.rpartition("#")
    return (place.with_name(file), name) if file.lower().endswith(PROJECT) and not place.exists() else (place, None)


def read_entry(project: Project, entry: Entry, shared: LdtkSource) -> Level:
    data, definitions, path = project.level(entry), project.definitions, project.document.path
    shape = (offsets := Offsets(data, definitions)).shape
    planes: dict[str, Names] = {}
    shapes: dict[tuple[str, str], tuple[Shape, ...]] = {}
    for instance in reversed(data["layerInstances"]):
        layer, own = definitions.layers[instance["layerDefUid"]], offsets.own_shape(instance, shape)
        with about(f"{path}#{entry.name}, layer {layer['identifier']}"):
            if layer["__type"] == "IntGrid":
                found = {layer["identifier"]: read_values(instance, layer, definitions.cell, own)}
            else:
                found = read_tiles(instance, definitions, own) if layer["__type"] == "Tiles" else {}
        for name, names in found.items():
            planes[name] = shifted(names, *offsets.cells(instance), shape)
            for tile in sorted(set(planes[name].flat) - {NOTHING}):
                if filled := shapes_of(tile, instance, definitions, offsets.rest(instance)):
                    shapes[name, tile] = filled
    with about(f"{path}#{entry.name}"):
        objects = tuple(read_entities(data, definitions, ValueGrids(planes, definitions, shape), offsets))
    planes = planes or {"": np.full(shape, NOTHING, object)}
    numbers = {NOTHING: 0}
    cells = np.zeros((len(planes), *shape), np.int32)
    for grid, names in zip(cells, planes.values(), strict=True):
        filled = names != NOTHING
        grid[filled] = [numbers.setdefault(tile, len(numbers)) for tile in names[filled]]
    source = level_source(shared, project, entry, data)
    return Level(tuple(numbers), cells, tuple(planes), objects, f"{path.name}#{entry.name}", source, shapes)


def _owner(path: Path) -> tuple[Project, list[Entry]]:
    """LDtk keeps a project's level files in a folder that is named after it."""
    if not path.is_file():
        raise UndertileError(f"cannot read {path}: there is no such file")
    folder = path.resolve().parent
    owner = folder.parent / f"{folder.name}{PROJECT}"
    if not owner.is_file():
        raise UndertileError(f"{path} cannot be read without its project, and there is no {owner}")
    project = Project(owner)
    if not (entries := [entry for entry in project.entries if entry.file and entry.file.resolve() == path.resolve()]):
        raise UndertileError(f"{path} is not among the levels of {owner}")
    return project, entries

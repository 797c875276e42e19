"""Writing projects. Levels that were read go back into a copy of their own. New levels get a new one."""

import hashlib
import os
import re
import uuid
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from undertile.errors import NotCarriedWarning, UndertileError
from undertile.formats.images import read_image
from undertile.formats.ldtk import fields
from undertile.formats.ldtk.building import Builder
from undertile.formats.ldtk.json_text import edited, laid_out
from undertile.formats.ldtk.project import LEVEL, PROJECT, Document, Entry, Project, placed, worlds_of
from undertile.formats.ldtk.reading import read_entry
from undertile.formats.ldtk.shapes import Json
from undertile.formats.ldtk.source import (
    PROJECT_FILE,
    Move,
    level_files,
    shared_source,
    template_of,
    with_moved_definitions,
    with_moved_level,
)
from undertile.formats.ldtk.worlds import arranged, background_place, contents, locate_entities, world_iid
from undertile.levels.level import Level

HEADER = "__header__"


def encode(level: Level, path: Path) -> dict[Path, bytes]:
    """A level that was read is written with the rest of its project."""
    if path.suffix.lower() != PROJECT:
        why = "a level file cannot stand without its project; " * (path.suffix.lower() == LEVEL)
        raise UndertileError(f"cannot write {path}: {why}name a file that ends in {PROJECT}")
    project = _home(level, {})
    return _copy(project, [level], path, whole=True) if project else _new([level], path)


def encode_all(levels: Sequence[Level], folder: Path) -> dict[Path, bytes]:
    """A project for the new levels of each style, and a copy of each project that levels were read from."""
    projects: dict[str, Project] = {}
    groups: defaultdict[Project | str, list[Level]] = defaultdict(list)
    for level in levels:
        groups[_home(level, projects) or level.source["files"][PROJECT_FILE]].append(level)
    files: dict[Path, bytes] = {}
    for home, group in groups.items():
        path = folder / (home.document.path.name if isinstance(home, Project) else _shared_name(group) + PROJECT)
        if path in files:
            raise UndertileError(f"cannot write two projects named {path.name} into one folder")
        files |= _copy(home, group, path, whole=False) if isinstance(home, Project) else _new(group, path)
    return files


def _home(level: Level, projects: dict[str, Project]) -> Project | None:
    """The project that has this level, under its name and at its size. It is read again, as it is now."""
    file = level.source["files"][PROJECT_FILE]
    if not level.name.endswith(f"#{level.source['name']}") or not Path(file).is_file():
        return None
    project = projects[file] = projects.get(file) or Project(Path(file))
    sizes = {
        e.name: [project.definitions.cells(e.listed[side]) for side in ("pxWid", "pxHei")] for e in project.entries
    }
    return project if sizes.get(level.source["name"]) == [level.width, level.height] else None


def _copy(project: Project, levels: Sequence[Level], path: Path, whole: bool) -> dict[Path, bytes]:
    """The project with these levels in place of its own of those names. If not `whole`, it has no others."""
    given, shared = {level.source["name"]: level for level in levels}, shared_source(project)
    iids = _iids(
        levels, *(entity["iid"] for e in project.entries for _, entity in fields.entities_of(project.level(e)))
    )
    lost: Counter[str] = Counter()
    entries = [entry for entry in project.entries if whole or entry.name in given]
    worlds = []
    for world in worlds_of(project.data):
        builder, members = Builder(project.definitions, world_iid(project.data, world), iids), []
        for entry in (entry for entry in entries if entry.world is world):
            data = project.level(entry)
            if entry.name in given and given[entry.name] != (before := read_entry(project, entry, shared)):
                with placed(f"cannot write {given[entry.name].label}"):
                    data = builder.changed(given[entry.name], data, before)
                locate_entities(world | {"levels": [data]})
            members.append(data)
        worlds.append(world | {"levels": members})
        lost += builder.lost
    gone = _iids_in([project.level(entry) for entry in project.entries]) - _iids_in(_levels_in(worlds))
    files = {name: file for level in levels for name, file in level.source["files"].items()}
    files |= shared["files"]
    for entry in entries:
        files |= level_files(project, entry)
    return _files(project.data, worlds, path, _mover(files, path), gone, lost, project, entries)


def _new(levels: Sequence[Level], path: Path) -> dict[Path, bytes]:
    template, iids = template_of(levels[0]), _iids(levels, path.stem)
    first = max(template.project["nextUid"], template.definitions.newest + 1)
    fresh = {key: next(iids) for key in ("iid", "dummyWorldIid") if key in template.project}
    project: Json = template.project | fresh | {"nextUid": first + len(levels)}
    world = worlds_of(project)[0] | ({"iid": next(iids)} if project.get("worlds") else {})
    builder, built = Builder(template.definitions, world_iid(project, world), iids), []
    for uid, level, name in zip(count(first), levels, _identifiers(levels, project.get("identifierStyle"))):
        with placed(f"cannot write {level.label}"):
            data = builder.new(level, template._replace(level=template_of(level).level), uid)
        built.append(data | {"identifier": name, "useAutoIdentifier": False})
        if data.get("bgRelPath") and (file := level.source["files"].get(data["bgRelPath"])) and Path(file).is_file():
            built[-1]["__bgPos"] = background_place(data, *read_image(Path(file)).size)
        for kind, number in Counter(item.type for item in level.objects).items():
            definition = template.definitions.entity_named[kind]
            too_many = 0 < definition["maxCount"] < number
            builder.lost[f"levels have more {kind} entities than the limit of {definition['maxCount']}"] += too_many
    world = arranged(world, built)
    locate_entities(world)
    links = {
        link["entityIid"] for data in built for f in fields.fields_of(data, fields.LINK) for link in fields.values_of(f)
    }
    files = {name: file for level in reversed(levels) for name, file in level.source["files"].items()}
    return _files(project, [world], path, _mover(files, path), links - _iids_in(built), builder.lost, None, ())


def _files(
    root: Json,
    worlds: Sequence[Json],
    path: Path,
    move: Move,
    gone: set[str],
    lost: Counter[str],
    project: Project | None,
    entries: Sequence[Entry],
) -> dict[Path, bytes]:
    """The files of a project with these worlds. `gone` has the iids that nothing may refer to."""

    def unless_gone(link: Json) -> Json | None:
        lost["links were cleared, as their targets are gone"] += link["entityIid"] in gone
        return None if link["entityIid"] in gone else link

    def finished(level: Json) -> Json:
        neighbours = [neighbour for neighbour in level["__neighbours"] if neighbour["levelIid"] not in gone]
        return fields.with_changed(with_moved_level(level, move), fields.LINK, unless_gone) | {
            "__neighbours": neighbours
        }

    def content(data: Json, old: Document | None) -> bytes:
        return (
            edited(old.text, old.data, data) if old else laid_out(data, "" if root.get("minifyJson") else "\n")
        ).encode()

    def listed(level: Json, index: int) -> Json:
        entry = entries[index] if project else None
        if not (entry.file if entry else root.get("externalLevels")):
            return level
        prefix = f"{index:04}-" * ("PrependIndexToLevelFileNames" in root.get("flags", ()))
        name = PurePosixPath(
            path.stem, entry.file.name if entry and entry.file else f"{prefix}{level['identifier']}{LEVEL}"
        )
        files[path.parent / name] = content(
            level, project.level_file(entry.file) if project and entry and entry.file else None
        )
        stub = {
            key: level.get(key, value) for key, value in (entry.listed if entry else level).items() if key != HEADER
        }
        return stub | {"externalRelPath": str(name), "layerInstances": None}

    worlds = [world | {"levels": list(map(finished, world["levels"]))} for world in worlds]
    table = {"toc": contents(root, worlds)} if "toc" in root else {}
    files, indices = {path: b""}, count()
    worlds = [world | {"levels": [listed(level, next(indices)) for level in world["levels"]]} for world in worlds]
    data = root | ({"worlds": worlds} if root.get("worlds") else worlds[0])
    data |= {"defs": with_moved_definitions(root["defs"], move), **table}
    files[path] = content(data, project.document if project else None)
    for what, number in sorted((+lost).items()):
        warnings.warn(f"{path}: {what} ({number:,})", NotCarriedWarning, stacklevel=2)
    return files


def _mover(files: Mapping[str, str], path: Path) -> Move:
    """Spells the paths of these files as seen from a project at `path`."""
    folder = path.resolve().parent

    def move(name: str) -> str:
        if name not in files or Path(os.path.normpath(folder / name)) == Path(files[name]):
            return name
        with suppress(ValueError):  # On another drive, a file has no path from the project.
            return Path(os.path.relpath(files[name], folder)).as_posix()
        return files[name]

    return move


def _iids(levels: Sequence[Level], *more: str) -> Iterator[str]:
    """Ids follow from what is written, so that a seed gives the same file each time and any other gives other ids."""
    digest = hashlib.sha256(ascii(more).encode())
    for level in levels:
        digest.update(ascii((level.name, level.tiles, level.objects)).encode() + level.cells.tobytes())
    space = uuid.UUID(bytes=digest.digest()[:16])
    return (str(uuid.uuid5(space, str(number))) for number in count())


def _iids_in(levels: Sequence[Json]) -> set[str]:
    return {item["iid"] for level in levels for item in (level, *(entity for _, entity in fields.entities_of(level)))}


def _levels_in(worlds: Sequence[Json]) -> list[Json]:
    return [level for world in worlds for level in world["levels"]]


def _identifiers(levels: Sequence[Level], style: str | None) -> Iterator[str]:
    """Distinct names that the editor will leave as they are."""
    taken = set()
    for level in levels:
        name = re.sub(r"[^A-Za-z0-9]+", "_", level.name.rpartition("#")[2]).strip("_")
        name = name if name[:1].isalpha() else f"level_{name}".rstrip("_")
        styled = {"Uppercase": name.upper(), "Lowercase": name.lower(), "Free": name}
        name = styled.get(style or "", name[0].upper() + name[1:])
        name = next(free for n in count(1) if (free := name if n == 1 else f"{name}_{n}").lower() not in taken)
        taken.add(name.lower())
        yield name


def _shared_name(levels: Sequence[Level]) -> str:
    """level-7-0000 and level-7-0001 go into level-7."""
    names = [level.name.rpartition("#")[2] for level in levels]
    return names[0] if len(names) == 1 else os.path.commonprefix(names).rpartition("-")[0] or "levels"  # noqa: RUF071

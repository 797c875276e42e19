"""Writing projects. Levels that were read go back into a copy of their own. New levels get a new one."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from undertile.errors import NotCarriedWarning, UndertileError, about
from undertile.formats.images import read_image
from undertile.formats.ldtk import fields
from undertile.formats.ldtk.building import Builder
from undertile.formats.ldtk.naming import fresh_iids, identifiers, project_name
from undertile.formats.ldtk.offsets import Offsets
from undertile.formats.ldtk.output import Output
from undertile.formats.ldtk.project import LEVEL, PROJECT, Project, worlds_of
from undertile.formats.ldtk.reading import read_entry
from undertile.formats.ldtk.schema import Json
from undertile.formats.ldtk.source import PROJECT_FILE, LdtkSource, Template, files_named_by, shared_source, template_of
from undertile.formats.ldtk.worlds import arranged, background_place, located, world_iid
from undertile.levels.level import Level


def encode(level: Level, path: Path) -> dict[Path, bytes]:
    """A level that was read is written with the rest of its project, or as a level file if it has one."""
    project = _home(level, {})
    if path.suffix.lower() == PROJECT:
        return _copy(project, [level], path, whole=True) if project else _new([level], path)
    if path.suffix.lower() == LEVEL and project and (file := project.named[level.source.name].file):
        return _level_file(project, level, file, path)
    raise UndertileError(f"cannot write {path}: {level.label} needs a project, so name a file that ends in {PROJECT}")


def encode_all(levels: Sequence[Level], folder: Path) -> dict[Path, bytes]:
    """A project for the new levels of each style, and a copy of each project that levels were read from."""
    projects: dict[str, Project] = {}
    groups: defaultdict[Project | str, list[Level]] = defaultdict(list)
    for level in levels:
        groups[_home(level, projects) or level.source.files[PROJECT_FILE]].append(level)
    files: dict[Path, bytes] = {}
    for home, group in groups.items():
        path = folder / (home.document.path.name if isinstance(home, Project) else project_name(group) + PROJECT)
        if path in files:
            raise UndertileError(f"cannot write two projects named {path.name} into one folder")
        files |= _copy(home, group, path, whole=False) if isinstance(home, Project) else _new(group, path)
    return files


def _home(level: Level, projects: dict[str, Project]) -> Project | None:
    """The project that has this level, under its name and at its size. It is read again, as it is now."""
    return _origin(level, projects) if level.name.endswith(f"#{level.source.name}") else None


def _origin(level: Level, projects: dict[str, Project]) -> Project | None:
    """The same, whatever the level is now called."""
    file, name = level.source.files[PROJECT_FILE], level.source.name
    if not name or not Path(file).is_file():
        return None
    project = projects[file] = projects.get(file) or Project(Path(file))
    entry = project.named.get(name)
    shape = entry and Offsets(project.level(entry), project.definitions).shape
    return project if shape == (level.height, level.width) else None


def _copy(project: Project, levels: Sequence[Level], path: Path, whole: bool) -> dict[Path, bytes]:
    """The project with these levels in place of its own of those names. If not `whole`, it has no others."""
    given, shared = {level.source.name: level for level in levels}, shared_source(project)
    old = _iids_in(map(project.level, project.entries))
    iids, lost, worlds = fresh_iids(levels, *sorted(old)), Counter[str](), []
    named = _named_by(levels) | shared.files
    for world in worlds_of(project.data):
        builder, members = Builder(project.definitions, world_iid(project.data, world), iids), []
        for entry in (e for e in project.entries if e.world is world and (whole or e.name in given)):
            data, level = project.level(entry), given.get(entry.name)
            if level and level != (before := read_entry(project, entry, shared)):
                with about(f"cannot write {level.label}"):
                    data = located(builder.changed(level, data, before), world, old)
            members.append(data)
            named |= files_named_by(project, entry)
        worlds += [world | {"levels": members}] if members or not world["levels"] else []
        lost += builder.lost
    gone = old - _iids_in(level for world in worlds for level in world["levels"])
    return Output(project.data, path, named, project).files(worlds, gone, lost)


def _level_file(project: Project, level: Level, own: Path, path: Path) -> dict[Path, bytes]:
    """In place of its own file, a level brings its project up to date. Elsewhere it goes alone."""
    home = project.document.path
    files = _copy(project, [level], home, whole=True)
    content = files.pop(home.with_suffix("") / own.name)
    others = {file: new for file, new in files.items() if not file.is_file() or file.read_bytes() != new}
    if path.resolve() == own.resolve():
        return {path: content} | others
    if others:
        problem = f"{home.name} lists or links to entities that {path.name} changes: write a {PROJECT} to update it"
        warnings.warn(problem, NotCarriedWarning, stacklevel=2)
    return {path: content}


def _new(levels: Sequence[Level], path: Path) -> dict[Path, bytes]:
    template, iids = template_of(levels[0]), fresh_iids(levels, path.stem)
    first = max(template.project["nextUid"], template.definitions.newest + 1)
    fresh = {key: next(iids) for key in ("iid", "dummyWorldIid") if key in template.project}
    project: Json = template.project | fresh | {"nextUid": first + len(levels)}
    world = worlds_of(project)[0] | ({"iid": next(iids)} if project.get("worlds") else {})
    builder, built = Builder(template.definitions, world_iid(project, world), iids), []
    projects: dict[str, Project] = {}
    with about(f"cannot write {path}"):
        builder.lost += _missing_tilesets(levels[0].source, template)
    for uid, level, name in zip(count(first), levels, identifiers(levels, str(project.get("identifierStyle")))):
        with about(f"cannot write {level.label}"):
            home = _origin(level, projects)
            origin = home.level(home.named[level.source.name]) if home else None
            data = builder.new(level, template_of(level), uid, origin)
        built.append(data | _background(data, level) | {"identifier": name, "useAutoIdentifier": False})
        builder.lost += _doubts(data, level)
    builder.lost += _excess(levels, template)
    world = arranged(world, built)
    world["levels"] = [located(data, world, set()) for data in world["levels"]]
    links = (
        link for data in built for field in fields.fields_of(data, fields.LINK) for link in fields.values_of(field)
    )
    gone = {link["entityIid"] for link in links} - _iids_in(built)
    return Output(project, path, _named_by(levels)).files([world], gone, builder.lost)


def _background(data: Json, level: Level) -> Json:
    file = Path(level.source.files.get(data.get("bgRelPath"), ""))
    return {"__bgPos": background_place(data, *read_image(file).size)} if file.is_file() else {}


def _missing_tilesets(source: LdtkSource, template: Template) -> Counter[str]:
    """As in reading, a layer cannot do without its tileset. One that only gives icons is reported."""
    instances = template.level["layerInstances"]
    used = {layer.get("tilesetDefUid") for layer in template.definitions.layers.values()}
    used |= {instance.get("overrideTilesetUid") for instance in instances}
    missing: Counter[str] = Counter()
    for uid, tileset in template.definitions.tilesets.items():
        if (name := tileset["relPath"]) and uid in used:
            source.need(name, "tileset's image")
        elif name and not (file := Path(source.files.get(name) or name)).is_file():
            missing[f"tilesets whose image, {file}, is missing"] += 1
    return missing


def _excess(levels: Sequence[Level], template: Template) -> Counter[str]:
    """The layers, levels and worlds that have more of an entity than the editor allows."""
    excess: Counter[str] = Counter()
    kinds, counts = template.definitions.entity_named, Counter[tuple[str, str, object]]()
    for number, level in enumerate(levels):
        for item in level.objects:
            scopes = {"PerWorld": ("worlds", 0), "PerLayer": ("layers", (number, item.layer))}
            counts[item.type, *scopes.get(str(kinds[item.type].get("limitScope")), ("levels", number))] += 1
    for (kind, scope, _), found in counts.items():
        limit = kinds[kind]["maxCount"]
        excess[f"{scope} with more {kind} entities than the limit of {limit}"] += 0 < limit < found
    return excess


def _doubts(data: Json, level: Level) -> Counter[str]:
    """What a new level has that its designer should look at."""
    doubts: Counter[str] = Counter()
    for field in data["fieldInstances"]:
        stale = fields.kind_of(field) == fields.POINT and bool(fields.values_of(field))
        doubts[f"levels whose field {field['__identifier']} still has the points of {level.source.name}"] += stale
    return doubts


def _named_by(levels: Sequence[Level]) -> dict[str, str]:
    return {name: file for level in reversed(levels) for name, file in level.source.files.items()}


def _iids_in(levels: Iterable[Json]) -> set[str]:
    return {item["iid"] for level in levels for item in (level, *(entity for _, entity in fields.entities_of(level)))}

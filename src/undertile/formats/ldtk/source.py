"""What a level remembers of its project: enough to make a new one, and to put its art on new levels."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

from undertile.errors import UndertileError
from undertile.formats.ldtk import fields, values
from undertile.formats.ldtk.auto_layers import baked_art
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.json_text import compact
from undertile.formats.ldtk.project import Entry, Project
from undertile.formats.ldtk.schema import DefinitionsJson, Json, LayersJson, LevelJson, Settings
from undertile.formats.source import DAMAGED, VERSION, FileSource
from undertile.levels.level import Level, LevelObject
from undertile.levels.sources import Frame, Texts
from undertile.validation import validated

PROJECT_FILE = ":project"
"""The project's own key among the files. The others' keys are their paths as the project spells them."""

CONTENT = ("intGridCsv", "gridTiles", "autoLayerTiles", "entityInstances")
DEFINITIONS, ART = "definitions", "art"

Relocation = Callable[[str], str]


@dataclass(frozen=True, kw_only=True)
class LdtkSource(FileSource):
    format = "ldtk"

    name: str = ""
    project: str = ""
    level: str = ""
    """It and the project are JSON, without their content."""

    def __post_init__(self) -> None:
        if PROJECT_FILE not in self.files or not all(isinstance(text, str) for text in self.definitions.values()):
            raise UndertileError("it lacks its project, or holds something that did not come from one")

    @property
    def settings(self) -> Texts:
        return values.texts_in(self.level)

    def with_settings(self, settings: Mapping[str, str | None]) -> Self:
        return replace(self, level=values.changed(self.level, settings))

    def texts(self, item: LevelObject) -> Texts:
        return values.texts_in(item.data)

    def with_values(self, item: LevelObject, changes: Mapping[str, str]) -> LevelObject:
        return values.with_values(item, changes)

    def frame(self, level: Level) -> Frame:
        cell = _definitions(next(iter(_texts(level, DEFINITIONS)), "")).cell
        return Frame((cell, cell))


class Template(NamedTuple):
    """A project and a level, both empty."""

    project: Json
    level: Json
    definitions: Definitions
    files: dict[str, str]


def shared_source(project: Project) -> LdtkSource:
    """The part that all of a project's levels have in common."""
    definitions, names = project.definitions, list[str]()
    with_moved_definitions(definitions.data, lambda name: _noted(name, names))
    text = compact(definitions.data)
    identities = {"the grid": f"{definitions.cell} pixels"} | {
        f"the {kind} with uid {uid}": definition["identifier"]
        for kind, table in (("layer", definitions.layers), ("entity", definitions.entities))
        for uid, definition in table.items()
    }
    files = {name: project.file(name).as_posix() for name in names}
    return LdtkSource(
        version=VERSION,
        files={PROJECT_FILE: project.document.path.resolve().as_posix(), **files},
        definitions=_filed(DEFINITIONS, text),
        identities=identities,
        margin=int(any(definitions.rules.values())),
    )


def files_named_by(project: Project, entry: Entry) -> dict[str, str]:
    names = [entry.listed["externalRelPath"]] if entry.file else []
    with_moved_level(project.level(entry), lambda name: _noted(name, names))
    return {name: project.file(name).as_posix() for name in names}


def level_source(shared: LdtkSource, project: Project, entry: Entry, level: Json) -> LdtkSource:
    worlds: Json = {"worlds": [entry.world | {"levels": []}]} if entry.world is not project.data else {}
    layers = [layer | {key: [] for key in CONTENT} for layer in level["layerInstances"]]
    return replace(
        shared,
        files=shared.files | files_named_by(project, entry),
        definitions=shared.definitions | _filed(ART, baked_art(level, project.definitions)),
        name=entry.name,
        project=compact(project.data | {"defs": None, "levels": [], "toc": [], **worlds}),
        level=compact(level | {"layerInstances": layers}),
    )


def template_of(level: Level) -> Template:
    """Where levels came from several copies of a project, the copy with the newest definitions decides."""
    source: LdtkSource = level.source
    copies = [_definitions(text) for text in _texts(level, DEFINITIONS) or ("",)]
    definitions = max(copies, key=lambda found: found.newest)
    blank, project = _parsed(source.level), _parsed(source.project)
    validated(LevelJson, blank, DAMAGED)
    validated(LayersJson, blank, DAMAGED)
    validated(Settings, project, DAMAGED)
    return Template(project | {"defs": definitions.data}, blank, definitions, source.files)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UndertileError(f"{DAMAGED}: its source holds something that is not JSON") from error


def art_of(level: Level) -> tuple[str, ...]:
    """The baked tiles of the level itself, or of all those that it was made from."""
    return _texts(level, ART)


def without_art(level: Level) -> Level:
    others = {key: text for key, text in level.source.definitions.items() if not key.startswith(ART)}
    return replace(level, source=replace(level.source, definitions=others))


def with_moved_definitions(definitions: Json, move: Relocation) -> Json:
    """The definitions with each file's path changed."""

    def with_default(field: Json) -> Json:
        default = field.get("defaultOverride")
        if not default or fields.FILE not in str(field.get("__type")):
            return field
        return field | {"defaultOverride": default | {"params": [move(str(name)) for name in default["params"]]}}

    entities = [
        entity | {"fieldDefs": list(map(with_default, entity["fieldDefs"]))} for entity in definitions["entities"]
    ]
    return definitions | {
        "tilesets": [_moved(tileset, "relPath", move) for tileset in definitions["tilesets"]],
        "externalEnums": [_moved(enum, "externalRelPath", move) for enum in definitions["externalEnums"]],
        "entities": entities,
        "levelFields": list(map(with_default, definitions["levelFields"])),
    }


def with_moved_level(level: Json, move: Relocation) -> Json:
    layers = [_moved(layer, "__tilesetRelPath", move) for layer in level["layerInstances"]]
    return fields.with_changed(_moved(level, "bgRelPath", move) | {"layerInstances": layers}, fields.FILE, move)


def _filed(kind: str, text: str) -> dict[str, str]:
    """Filed by its content, so that levels that are learned together keep one of each."""
    return {f"{kind} {hashlib.sha256(text.encode()).hexdigest()[:16]}": text}


def _texts(level: Level, kind: str) -> tuple[str, ...]:
    return tuple(text for key, text in level.source.definitions.items() if key.startswith(kind))


def _moved(holder: Json, key: str, move: Relocation) -> Json:
    return holder | {key: move(holder[key])} if holder.get(key) else holder


def _noted(name: str, names: list[str]) -> str:
    names.append(name)
    return name


@lru_cache(maxsize=16)
def _definitions(text: str) -> Definitions:
    data = _parsed(text)
    validated(DefinitionsJson, data, DAMAGED)
    return Definitions(data)

"""Finding level files, and choosing the format that reads or writes each."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from undertile.errors import SkippedFileWarning, UndertileError
from undertile.formats import text
from undertile.formats.files import AnyPath, write_files
from undertile.formats.ldtk import reading as ldtk_reading
from undertile.formats.ldtk import showing as ldtk_showing
from undertile.formats.ldtk import writing as ldtk_writing
from undertile.formats.ldtk.source import LdtkSource
from undertile.formats.paths import shared
from undertile.formats.scene import Scene, Swatches
from undertile.formats.source import FileSource
from undertile.formats.tiled import changes as tiled_changes
from undertile.formats.tiled import documents as tiled_documents
from undertile.formats.tiled import drawing as tiled_drawing
from undertile.formats.tiled import projects as tiled_projects
from undertile.formats.tiled import reading as tiled_reading
from undertile.formats.tiled import writing as tiled_writing
from undertile.formats.tiled.source import TiledSource
from undertile.levels.level import Level, listed


@dataclass(frozen=True)
class Format:
    source: type[FileSource]
    suffixes: tuple[str, ...]
    read: Callable[[Path], list[Level]]
    encode: Callable[[Level, Path], dict[Path, bytes]]
    """The files that hold one level, given the path of the main one."""
    encode_all: Callable[[Sequence[Level], Path], dict[Path, bytes]]
    """The files that hold several levels in a folder. Their names are distinct and have no suffix."""
    chunk: Callable[[Level], dict[str, Any]]
    """A level's part of a line from `undertile stream`."""
    scene: Callable[[Level], Scene] | None = None
    """How its editor shows a level."""
    claims: Callable[[Path], bool] = lambda _: True
    """Whether a file in a folder is a level, where its suffix does not settle that."""
    change: Callable[[Sequence[Level]], str | None] = lambda _: None
    """What has changed in the files that a model's levels name, so that it needs to be fitted again."""
    swatches: Callable[[Sequence[Level]], Swatches] = lambda _: {}
    """The art of the tiles that some levels use."""


FORMATS = {
    "text": Format(text.TextSource, (".txt",), text.read, text.encode, text.encode_all, text.chunk),
    "tiled": Format(
        TiledSource,
        tiled_documents.SUFFIXES,
        tiled_reading.read,
        tiled_writing.encode,
        tiled_writing.encode_all,
        tiled_writing.chunk,
        tiled_drawing.scene,
        tiled_documents.is_map,
        tiled_changes.change,
        tiled_drawing.swatches,
    ),
    "ldtk": Format(
        LdtkSource,
        (".ldtk", ".ldtkl"),
        ldtk_reading.read,
        ldtk_writing.encode,
        ldtk_writing.encode_all,
        ldtk_showing.chunk,
        ldtk_showing.scene,
        swatches=ldtk_showing.swatches,
    ),
}

BY_SUFFIX = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}


def read_levels(paths: AnyPath | Iterable[AnyPath]) -> list[Level]:
    """The levels in files and folders. A folder gives its level files in order of name, without its subfolders'.
    A Tiled world or project gives its maps. A map's JSON export beside it is skipped, and so, with a
    `SkippedFileWarning`, is a stray level of another format.

    A level is named after its file, or after its path where two files have one name. A level of an LDtk project
    is named `world.ldtk#Level_1`, and that is also a path to it alone.
    """
    files = level_files(paths)
    names = Counter(file.name for file in files)
    # A model keeps its levels' names, so a whole path gives only what tells it from the others.
    twins = [file.parent for file in files if names[file.name] > 1 and file.is_absolute()]
    common = shared([folder.parts for folder in twins])
    folders = {folder: Path(*folder.parts[common:]) for folder in twins}
    read = {
        file: BY_SUFFIX.get(ldtk_reading.parted(file)[0].suffix.lower(), FORMATS["text"]).read(file) for file in files
    }
    return [
        level
        if names[file.name] == 1
        else replace(level, name=(folders.get(file.parent, file.parent) / level.name).as_posix())
        for file in files
        for level in read[file]
    ]


def read_level(path: AnyPath) -> Level:
    """The one level in a file."""
    levels = read_levels(path)
    if len(levels) > 1:
        example = Path(path).parent / levels[0].name if Path(path).is_file() else Path(path) / levels[0].name
        raise UndertileError(f"{path} holds {len(levels)} levels, and one is needed here, such as {example}")
    return levels[0]


def write_levels(levels: Sequence[Level], folder: AnyPath, *, overwrite: bool = False) -> list[Path]:
    """Write levels into a folder, under their names and in the format that they came from. Returns the files."""
    named = [replace(level, name=_stem(level) or f"level-{index:04}") for index, level in enumerate(listed(levels))]
    for name, count in Counter(level.name.casefold() for level in named).items():
        if count > 1:
            raise UndertileError(f"cannot write {count} levels named {name!r} into one folder")
    files: dict[Path, bytes] = {}
    for format in dict.fromkeys(map(format_of, named)):
        files |= format.encode_all([level for level in named if format_of(level) is format], Path(folder))
    write_files(files, overwrite=overwrite)
    return list(files)


def write_level(level: Level, path: AnyPath, *, overwrite: bool = False) -> None:
    """Write one level, in the format that it came from."""
    path, format = Path(path), format_of(level)
    if format is FORMATS["text"] and BY_SUFFIX.get(path.suffix.lower(), format) is not format:
        raise UndertileError(f"cannot write {path}: {level.label} is a text level, so name a file that ends in .txt")
    write_files(format.encode(level, path), overwrite=overwrite)


def scene_of(level: Level) -> Scene | None:
    """How its editor shows a level. A text level has no editor."""
    scene = format_of(level).scene
    return scene(level) if scene else None


def named_files(level: Level) -> list[Path]:
    """The other files that a level needs: tilesets, images, templates."""
    return sorted({Path(file) for file in level.source.files.values()}) if level.source else []


def level_files(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """The files that `read_levels` reads, each once."""
    files: dict[Path, Path] = {}
    for path in [Path(paths)] if isinstance(paths, str | os.PathLike) else map(Path, paths):
        for file in _in_folder(path) if path.is_dir() else tiled_projects.maps_of(path):
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _in_folder(folder: Path) -> list[Path]:
    if not (files := files_in(folder)):
        raise UndertileError(f"{folder} holds no levels: no file in it ends in {' or '.join(BY_SUFFIX)}")
    if all(files.values()):  # Where every file has one line, the levels are one row high.
        return list(files)
    for file, why_not in files.items():
        if why_not:
            warnings.warn(SkippedFileWarning(f"{file} is not read: {why_not}"), stacklevel=1)
    return [file for file, why_not in files.items() if not why_not]


def files_in(folder: Path, read: Callable[[Path], Sequence[Level]] | None = None) -> dict[Path, str | None]:
    """A folder's files that look like levels, each with the reason if it is not one of them.

    Beside an editor's levels, text files are notes or licences, unless more of them are levels than the editor's are.

    Args:
        read: Gives a file's levels, or none if it cannot be read.
    """
    visible = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    formats = {path: BY_SUFFIX[suffix] for path in visible if (suffix := path.suffix.lower()) in BY_SUFFIX}
    files = [path for path, format in formats.items() if not path.is_dir() and format.claims(path)]
    files = tiled_documents.without_exports(files)
    editors = [path for path in files if formats[path] is not FORMATS["text"]]
    notes = [path for path in files if path not in editors and text.is_one_line(path)]
    mixed = "most levels in this folder are {}, and one model cannot learn from both kinds"
    if editors:
        read = read or _readable
        grids = [path for path in files if path not in editors and path not in notes and read(path)]
        if not grids or any(count >= len(grids) for count in accumulate(len(read(path)) for path in editors)):
            return dict.fromkeys(editors) | dict.fromkeys(grids, mixed.format("an editor's"))
    odd = dict.fromkeys(editors, mixed.format("text"))
    return dict.fromkeys(files) | odd | dict.fromkeys(notes, "it has only one line, so it is taken for a note")


def _readable(path: Path) -> list[Level]:
    try:
        return BY_SUFFIX[path.suffix.lower()].read(path)
    except UndertileError:
        return []


def format_of(level: Level) -> Format:
    if level.source and not isinstance(level.source, FileSource):
        raise UndertileError(f"{level.label} has a source that no reader gave it")
    return FORMATS[level.source.format if level.source else "text"]


def _stem(level: Level) -> str:
    name = Path(level.name)
    return name.stem if name.suffix.lower() in BY_SUFFIX else name.name

"""A project's files in their new place, with every path, link and listing right."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from undertile.errors import NotCarriedWarning
from undertile.formats.files import read_bytes
from undertile.formats.ldtk import fields
from undertile.formats.ldtk.json_text import edited, laid_out
from undertile.formats.ldtk.project import LARGEST_PROJECT, LEVEL, Document, Project
from undertile.formats.ldtk.schema import Json
from undertile.formats.ldtk.source import PROJECT_FILE, with_moved_definitions, with_moved_level
from undertile.formats.ldtk.worlds import contents
from undertile.formats.paths import absolute, as_named, relative

HEADER = "__header__"
TILESET = ".ldtkt"
WORD = re.compile(r'(")([^"]*)"|\S+')


class Output:
    """A project at `path`. `named` has the files that it names, and `original` is the project that it is a copy of."""

    def __init__(self, root: Json, path: Path, named: Mapping[str, str], original: Project | None = None) -> None:
        self._root, self._path, self._named, self._original = root, path, named, original
        self._folder = as_named(path.parent)
        self._relative = cache(lambda file: relative(file, self._folder))
        self._files = {path: b""}
        self._entries = {(e.world.get("iid"), e.listed["identifier"]): e for e in original.entries} if original else {}

    def files(self, worlds: Sequence[Json], gone: set[str], lost: Counter[str]) -> dict[Path, bytes]:
        """The files that hold these worlds. Nothing may refer to the iids that are `gone`. All losses are reported."""
        root = self._root
        worlds = [w | {"levels": [self._finished(level, gone, lost) for level in w["levels"]]} for w in worlds]
        table = {"toc": contents(root, worlds)} if "toc" in root else {}
        worlds = [w | {"levels": [self._listed(w, *each) for each in enumerate(w["levels"])]} for w in worlds]
        data = root | ({"worlds": worlds} if root.get("worlds") else worlds[0])
        data |= {"defs": with_moved_definitions(root["defs"], self._moved), **table, **self._settings(lost)}
        self._files[self._path] = self._text(data, self._original.document if self._original else None)
        for what, number in sorted((+lost).items()):
            warnings.warn(f"{what}: {number:,}", NotCarriedWarning, stacklevel=2)
        return self._files

    def _finished(self, level: Json, gone: set[str], lost: Counter[str]) -> Json:
        def unless_gone(link: Json) -> Json | None:
            lost["links that were cleared, as their targets are gone"] += link["entityIid"] in gone
            return None if link["entityIid"] in gone else link

        neighbours = [neighbour for neighbour in level["__neighbours"] if neighbour["levelIid"] not in gone]
        level = fields.with_changed(with_moved_level(level, self._moved), fields.LINK, unless_gone)
        return level | {"__neighbours": neighbours}

    def _listed(self, world: Json, index: int, level: Json) -> Json:
        """What the project's file says of a level. If the level has a file of its own, that is made too."""
        entry = self._entries.get((world.get("iid"), level["identifier"]))
        if self._original and entry and entry.file:
            name, old, listed = entry.file.name, self._original.level_file(entry.file), entry.listed
        elif not entry and self._root.get("externalLevels"):
            prefix = f"{index:04}-" if "PrependIndexToLevelFileNames" in self._root.get("flags", ()) else ""
            name, old, listed = f"{prefix}{level['identifier']}{LEVEL}", None, level
        else:
            return level
        file = Path(self._path.stem, name)
        self._files[self._path.parent / file] = self._text(level, old)
        summary = {key: level.get(key, value) for key, value in listed.items() if key != HEADER}
        return summary | {"externalRelPath": file.as_posix(), "layerInstances": None}

    def _text(self, data: Json, old: Document | None) -> bytes:
        indent = "" if self._root.get("minifyJson") else "\n"
        return (edited(old.text, old.data, data) if old else laid_out(data, indent)).encode()

    def _moved(self, name: str) -> str:
        """A path, as seen from here."""
        if name not in self._named:
            return name
        file = self._named[name]
        stays = Path(os.path.normpath(self._folder / name)) == Path(file) and self._folder == self._folder.resolve()
        return name if stays else self._relative(file)

    def _settings(self, lost: Counter[str]) -> Json:
        """What names the project itself, or a path from it. The tilesets that LDtkToUnity exports come along."""
        root, old, new = self._root, Path(self._named[PROJECT_FILE]), self._path
        if old == new.resolve():
            return {}

        def from_here(path: str) -> str:
            moved = relative(str(absolute(path, old.parent)), self._folder) if old.parent != self._folder else path
            return moved.replace("/", "\\") if "\\" in path else moved

        def word(found: re.Match[str]) -> str:
            quote, text = found[1], found[2] if found[1] else found[0]
            if text in (old.stem, old.name):
                text = new.stem if text == old.stem else new.name
            elif text.startswith(("./", "../", ".\\", "..\\")):
                text = from_here(text)
            return f'"{text}"' if quote or " " in text else text

        settings: Json = {"backupRelPath": from_here(root["backupRelPath"])} if root.get("backupRelPath") else {}
        if commands := root.get("customCommands"):
            settings["customCommands"] = [each | {"command": WORD.sub(word, each["command"])} for each in commands]
        exported = sorted(old.with_suffix("").glob(f"*{TILESET}"))
        self._files |= {new.with_suffix("") / file.name: read_bytes(file, LARGEST_PROJECT) for file in exported}
        wanted = any("ExportTilesetDefinition" in each["command"] for each in commands or ())
        lost[f"projects without {TILESET} files, which LDtk writes when you save them"] += wanted and not exported
        return settings

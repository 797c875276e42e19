"""Tiled's files on disk, and the paths by which they name each other."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from undertile.errors import UndertileError, about
from undertile.formats.files import MEGABYTE, read_text
from undertile.formats.tiled import json_syntax, xml_syntax
from undertile.formats.tiled.tree import Node

SUFFIXES = (".tmx", ".tmj", ".json")
JSON_SUFFIXES = (".tmj", ".tsj", ".tj", ".json")
LARGEST_FILE = 64 * MEGABYTE

PATHS = {"image": "source", "tileset": "source", "object": "template", "export": "target"}
URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+:/")


def is_json(path: Path) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES


def load(path: Path, kind: str) -> Node:
    """A map, tileset or template."""
    if kind != "map" and not path.is_file():
        raise UndertileError(f"the {kind} {path} is missing")
    return parse(read_text(path, LARGEST_FILE), path, kind)


def parse(text: str, path: Path, kind: str) -> Node:
    with about(path):
        root = json_syntax.parse(text) if is_json(path) else xml_syntax.parse(text)
    if root.tag != kind:
        raise UndertileError(f"{path} is not a Tiled {kind}")
    return root


def is_map(path: Path) -> bool:
    """Folders hold other JSON too: tilesets, models, settings. A damaged map must still be noticed."""
    if path.suffix.lower() != ".json":
        return True
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE).replace(b"\0", b"")  # These words are then the same in UTF-16.
    return b'"layers"' in content and bool(re.search(rb'"(tilelayer|objectgroup|orientation)"\s*[,:}]', content))


def without_exports(files: Iterable[Path]) -> list[Path]:
    """Of maps that differ only in their suffix, the one that is edited."""
    maps: dict[Path, Path] = {}
    for file in (files := list(files)):
        if file.suffix.lower() in SUFFIXES:
            rivals = maps.get(file.with_suffix(""), file), file
            maps[file.with_suffix("")] = min(rivals, key=lambda map: SUFFIXES.index(map.suffix.lower()))
    return [file for file in files if file.suffix.lower() not in SUFFIXES or maps[file.with_suffix("")] == file]


def paths_in(root: Node) -> Iterator[tuple[Node, str]]:
    """Each attribute that names a file."""
    for node in root.walk():
        name = "value" if node.tag in ("property", "item") and node.get("type") == "file" else PATHS.get(node.tag)
        if name and node.get(name) and not URL.match(node.get(name)):
            yield node, name


def size_and_time(path: Path | str) -> tuple[int, int]:
    """Zeros if the file is missing."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return 0, 0
    return status.st_size, status.st_mtime_ns

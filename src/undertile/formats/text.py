"""Text levels: one character a tile, one line a row."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mode
from typing import Annotated, Any, Self

from pydantic import Field

from undertile.errors import UndertileError
from undertile.formats.files import MEGABYTE, read_bytes, read_encoded
from undertile.formats.source import FileSource, newline_of
from undertile.levels.level import Level

LARGEST_FILE = 16 * MEGABYTE

CONTROL = re.compile(r"[\x00-\x1f\x7f]")


@dataclass(frozen=True, kw_only=True)
class TextSource(FileSource):
    format = "text"

    encoding: Annotated[str, Field(exclude=True)] = "utf-8"
    ends_its_line: Annotated[bool, Field(exclude=True)] = True

    def for_new_level(self, most_alike: Callable[[], str]) -> Self:
        return type(self)()


def read(path: Path) -> list[Level]:
    content, encoding = read_encoded(path, LARGEST_FILE)
    lines = re.split(r"\r*\n|\r", unicodedata.normalize("NFC", content))
    if not any(map(str.strip, lines)):
        raise UndertileError(f"{path} is empty")
    lines = _without_padding(lines)
    rows = [_tiles(line) for line in lines]
    width = mode(len(row) for row, line in zip(rows, lines, strict=True) if line.strip())

    # Blank lines at either end are not rows, unless the space is a tile and they are as wide as the level.
    sky = " " * width if any(" " in line for line in lines if line.strip()) else None
    inside = [index for index, line in enumerate(lines) if line.strip() or line == sky]
    first, stop = inside[0], inside[-1] + 1
    for index in range(first, stop):
        place = f"{path}, line {index + 1}"
        if control := CONTROL.search(lines[index]):
            raise UndertileError(f"{place}, column {control.start()}: {control[0]!r} cannot be a tile")
        if len(rows[index]) != width:
            raise UndertileError(f"{place}: this row has {len(rows[index])} tiles, and others have {width}")
    source = TextSource(newline=newline_of(content), encoding=encoding, ends_its_line=stop < len(lines))
    return [Level.from_rows(rows[first:stop], name=path.name, source=source)]


def is_one_line(path: Path) -> bool:
    try:
        return len(read_bytes(path, LARGEST_FILE).strip(b" \t\r\n\0").splitlines()) == 1
    except UndertileError:  # Reading it as a level says why.
        return False


def encode(level: Level, path: Path) -> dict[Path, bytes]:
    if len(level.layers) > 1 or level.objects or any(len(_tiles(tile)) != 1 for tile in level.tiles):
        raise UndertileError(f"cannot write {path}: a text level has one layer, one character a tile and no objects")
    source = level.source or TextSource()
    content = source.newline.join(level.rows()) + source.newline * source.ends_its_line
    try:
        return {path: content.encode(source.encoding)}
    except UnicodeEncodeError:  # It has gained a tile that its old encoding lacks.
        return {path: content.encode()}


def encode_all(levels: Sequence[Level], folder: Path) -> dict[Path, bytes]:
    return {path: data for level in levels for path, data in encode(level, folder / f"{level.name}.txt").items()}


def chunk(level: Level) -> dict[str, Any]:
    return {"rows": level.rows()}


def _without_padding(lines: list[str]) -> list[str]:
    """Drop stray spaces after the rows, unless the space is one of this level's tiles."""
    trimmed = [line.rstrip(" \t") for line in lines]
    if any(" " in line for line in trimmed) or len({len(_tiles(line)) for line in trimmed if line}) > 1:
        return lines
    return [short or line for short, line in zip(trimmed, lines, strict=True)]


def _tiles(line: str) -> Sequence[str]:
    """An accent, or the mark that colours an emoji, belongs to the character before it."""
    if line.isascii():
        return line
    tiles: list[str] = []
    for character in line:
        if tiles and unicodedata.category(character) in ("Mn", "Me"):
            tiles[-1] += character
        else:
            tiles.append(character)
    return tiles

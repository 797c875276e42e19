"""Reading within a limit, and writing so that nothing is lost."""

import locale
import os
import re
import shutil
import sys
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import chardet

from undertile.errors import UndertileError

AnyPath = str | os.PathLike[str]

MEGABYTE = 1_000_000

# Short texts do not tell code pages apart, so the only other one is that in which this computer's programs save.
ENCODINGS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp932", "gb18030", locale.getencoding()


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise UndertileError(f"{path} is larger than the limit of {limit // MEGABYTE} MB for such a file")
        return path.read_bytes()
    except OSError as error:
        raise UndertileError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path, limit: int) -> str:
    return read_encoded(path, limit)[0]


def read_encoded(path: Path, limit: int) -> tuple[str, str]:
    """A file's text, and the codec in which to write it back."""
    content = read_bytes(path, limit)
    try:
        return content.decode(encoding := encoding_of(content)), encoding.lower().replace("ascii", "utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UndertileError(
            f"{path}, line {line}: this is not UTF-8, nor another known encoding; save the file as UTF-8"
        ) from error


def encoding_of(content: bytes) -> str:
    """The codec that reads some text, and drops its byte-order mark. Every reader of text asks here."""
    whole = content + b"\n\n"  # Or a last accent would pass for the first half of a character that was cut off.
    return chardet.detect(whole, include_encodings=ENCODINGS, max_bytes=len(whole) + 1)["encoding"] or "utf-8"


def open_shared(path: Path, buffering: int = -1) -> BinaryIO:
    """Open to read, so that the file's writer can still rename or delete it. On Windows, `open` would forbid that."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        share_all = 7  # reading, writing and deleting
        handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, share_all, 0, _winapi.OPEN_EXISTING, 0, 0)
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb", buffering)
    return path.open("rb", buffering)


def write_files(files: Mapping[Path, bytes], *, overwrite: bool = False) -> None:
    """Write each file whole. Unless told to overwrite, write none if one would replace something different."""
    changed = {path: content for path, content in files.items() if not _holds(path, content)}
    for path in changed:
        if _is_taken(path) and not overwrite:
            raise _in_the_way(path, "exists already")
    for path, content in changed.items():
        try:
            _replace(path.resolve(), content)
        except OSError as error:
            raise UndertileError(f"cannot write {path}: {error.strerror}") from error


def remove_drafts(folder: Path) -> None:
    """Remove the hidden drafts that a process leaves if it is killed while it writes."""
    for draft in folder.glob(f".{'[0-9a-f]' * 16}.tmp"):
        with suppress(OSError):
            draft.unlink()


def check_replaceable(path: Path, opening: bytes, kind: str) -> None:
    """A file may replace one of its own kind, which is known by how it opens: a pattern. Nothing else may go."""
    if _is_taken(path):
        with path.open("rb") as file:
            start = file.read(1024)
        if start and not re.match(opening, start.removeprefix(BOM_UTF8), re.DOTALL):
            raise _in_the_way(path, f"exists and is not an undertile {kind}")


def _is_taken(path: Path) -> bool:
    if path.exists() and not path.is_file():
        raise UndertileError(f"cannot write {path}: it is not a file")
    return path.exists()


def _in_the_way(path: Path, why: str) -> UndertileError:
    return UndertileError(f"{path} {why}: write somewhere else, or overwrite it with --force")


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and read_bytes(path, len(content)) == content


def _replace(path: Path, content: bytes) -> None:
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    file = draft.open("xb")
    try:
        with file:
            file.write(content)
            if path.exists():  # The old content must not go before the new is on the disk.
                file.flush()
                os.fsync(file.fileno())
                shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

"""From bytes to whole lines, a block at a time: a large one from a file, a line from a pipe."""

import os
import re
import time
from codecs import iterdecode
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from undertile.errors import UndertileError
from undertile.formats.files import MEGABYTE, encoding_of, open_shared

BLOCK = LONGEST_ROW = 16 * MEGABYTE
_POLL = 0.05  # seconds
_GLANCE = 4096  # bytes


def line_blocks(chunks: Iterator[bytes]) -> Iterator[pl.Series]:
    chunks, held, half_break = chain([first := next(chunks, b"")], chunks), b"", b""
    if "16" in (encoding := encoding_of(first[:_GLANCE])):
        chunks = map(str.encode, iterdecode(chunks, encoding, "replace"))
    for chunk in chain(chunks, [None]):
        chunk = b"\r" * bool(held) if chunk is None else chunk.replace(b"\0", b"")  # A crash may leave zeros.
        held += chunk.removeprefix(half_break).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        (block, end, held), half_break = held.rpartition(b"\n"), b"\n" * chunk.endswith(b"\r")
        if len(held) > LONGEST_ROW:
            raise UndertileError(f"a line is over {LONGEST_ROW // MEGABYTE} MB long")
        if encoding_of(block) == "Windows-1252":  # One torn character must not change how the others are read.
            block = re.sub(rb"[\x80-\xff]+", lambda letters: _in_utf8(letters[0]), block)
        if end:
            yield pl.Series([block.decode(errors="backslashreplace").replace("\ufeff", "")]).str.split("\n")[0]


@lru_cache(1 << 16)
def _in_utf8(letters: bytes) -> bytes:
    return letters.decode(encoding_of(b" %b " % letters), "backslashreplace").encode()


def followed(path: Path) -> Iterator[pl.Series]:
    """The lines of whichever file has this path, for ever."""
    while True:
        with suppress(FileNotFoundError), open_shared(path, buffering=0) as file:
            yield from line_blocks(_until_replaced(file, path))
        time.sleep(_POLL)


def _until_replaced(file: BinaryIO, path: Path) -> Iterator[bytes]:
    """Each read begins with the last one's tail: a truncated file may have grown again, so its size does not tell."""
    tail, own, rotated = b"", os.fstat(file.fileno()).st_ino, False
    while (read := file.read(len(tail) + BLOCK)).startswith(tail) and not (rotated and read == tail):
        if read == tail:
            time.sleep(_POLL)
        else:
            yield read[len(tail) :]
        file.seek(-len(tail := read[-_GLANCE:]), 1)
        with suppress(FileNotFoundError):  # Until the new file has something in it, rows may still go to the old.
            rotated = (now := path.stat()).st_ino != own and now.st_size > 0

"""From bytes to whole lines, a block at a time: a large one from a file, a line from a pipe."""

import os
import re
import time
from codecs import iterdecode
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from undertile.errors import UndertileError
from undertile.formats.files import MEGABYTE, encoding_of, open_shared

BLOCK = LONGEST_ROW = 16 * MEGABYTE
_POLL, _GLANCE = 0.05, 4096  # seconds, bytes


def line_blocks(chunks: Iterator[bytes]) -> Iterator[pl.Series]:
    chunks, held, half_break = chain([first := next(chunks, b"")], chunks), b"", b""
    if "16" in (encoding := encoding_of(first[:_GLANCE])):
        chunks = map(str.encode, iterdecode(chunks, encoding, "replace"))
    for chunk in chain(chunks, [None]):
        chunk = b"\r" * bool(held) if chunk is None else chunk.replace(b"\0", b"")  # A crash may leave zeros.
        held += chunk.removeprefix(half_break)
        held = held.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in held else held
        (block, end, held), half_break = held.rpartition(b"\n"), b"\n" * chunk.endswith(b"\r")
        if len(held) > LONGEST_ROW:
            raise UndertileError(f"a line is over {LONGEST_ROW // MEGABYTE} MB long")
        if end:
            yield _lines(block if block.isascii() else _as_utf8(block))


def _as_utf8(block: bytes) -> bytes:
    if not (encoding := encoding_of(block)).lower().startswith("utf"):
        block = re.sub(rb"(?:[\x80-\xff]+[@-~]?)+", partial(_word_in_utf8, encoding), block)
    return block.decode(errors="backslashreplace").replace("\ufeff", "").encode()


def _lines(block: bytes) -> pl.Series:
    """A large block is read as a table of one column, which splits it on every core."""
    if len(block) < _GLANCE:
        return pl.Series(block.decode().split("\n"))
    table = pl.read_csv(b"line\n%s\n" % block, separator="\0", quote_char=None, infer_schema=False)
    return table.to_series().fill_null("")


def _word_in_utf8(encoding: str, word: re.Match[bytes]) -> bytes:
    """Word by word, so that one torn character does not change how the others are read."""
    is_utf8 = word[0].decode(errors="ignore").encode() == word[0]
    return word[0] if is_utf8 else word[0].decode(encoding, "backslashreplace").encode()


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

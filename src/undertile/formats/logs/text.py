"""Logs that are lines of text. They go to Polars a block at a time: a large one from a file, a line from a pipe."""

import csv
import time
from codecs import getincrementaldecoder
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase, IncrementalNewlineDecoder

import polars as pl

from undertile.errors import UndertileError
from undertile.formats.files import MEGABYTE

from .fields import UNREADABLE, Fields
from .quotes import strict_blocks

SEPARATORS = ",\t;|"
LONGEST_ROW = 16 * MEGABYTE

_BLOCK = 16 * MEGABYTE
_TITLE_LINES = 30
_AFTER_OBJECT = ", \t"
_POLL = 0.05  # seconds


class Lines:
    """A stream's text, in whole lines."""

    def __init__(self, stream: BufferedIOBase, place: str, *, live: bool, follow: bool) -> None:
        self._read, self._place, self._follow = stream.read1 if live else stream.read, place, follow
        self._decoder = IncrementalNewlineDecoder(getincrementaldecoder("utf-8-sig")(), translate=True)
        self._held, self.number = b"", 1  # what is read but not given out, and its first line's number

    def peek(self) -> str | None:
        """The next line; None at the end."""
        while b"\n" not in self._held and self._more():
            pass
        if not self._held:
            return None
        return self._held[: self._held.index(b"\n")].decode()

    def skip(self) -> None:
        self._held, self.number = self._held[self._held.index(b"\n") + 1 :], self.number + 1

    def blocks(self) -> Iterator[bytes]:
        """All that is left."""
        while self.peek() is not None:
            end = self._held.rfind(b"\n") + 1
            block, self._held = self._held[:end], self._held[end:]
            self.number += block.count(b"\n")
            yield block

    def _more(self) -> bool:
        if len(self._held) > LONGEST_ROW:
            raise UndertileError(f"{self._place}, line {self.number} is over {LONGEST_ROW // MEGABYTE} MB long")
        while not (more := self._read(_BLOCK)) and self._follow:
            time.sleep(_POLL)
        try:
            self._held += self._decoder.decode(more, final=not more).encode()
        except UnicodeDecodeError as error:
            line = self.number + self._held.count(b"\n") + error.object.count(b"\n", 0, error.start)
            raise UndertileError(
                f"{self._place}, line {line}: this is not UTF-8 text; save the file as UTF-8"
            ) from error
        if not more and self._held and not self._held.endswith(b"\n"):
            self._held += b"\n"
        return bool(more)


def text_batches(lines: Lines, fields: Fields, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    """The header is the first line that has the wanted columns, with any separator."""
    best: list[str] = []
    cut_off = 0  # lines that hold part of a JSON object, and so are no title
    while lines.number <= _TITLE_LINES and (line := lines.peek()) is not None:
        if line.lstrip().startswith("{") and line.rstrip(_AFTER_OBJECT).endswith("}"):
            dropped += Counter({UNREADABLE: cut_off})
            return _json_lines(lines, fields, dropped)
        if line.lstrip().startswith("[{") or line.strip() == "[":
            raise UndertileError(f"{fields.place} is one JSON list: a log needs one object a line (JSON Lines)")
        cut_off += "{" in line or "}" in line
        lines.skip()
        for separator in SEPARATORS:
            with suppress(csv.Error):
                header = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if not fields.lacking(fields.matches(header)):
                    return _table(lines, header, separator, fields, dropped)
                best = max(best, header, key=lambda names: (len(fields.matches(names)), sum(map(bool, names))))
    if not any(best):
        raise UndertileError(f"{fields.place} is empty")
    raise fields.absent(fields.lacking(fields.matches(best))[0], best)


def _json_lines(lines: Lines, fields: Fields, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    """Each line is read alone, so one that a crash cut off costs only itself."""
    keys = {"session": ("",), "event": ("",)} | {role: tuple(name.split(".")) for role, name in fields.wanted.items()}
    documents = (pl.Series(block.decode().split("\n")[:-1]).str.strip_chars(_AFTER_OBJECT) for block in lines.blocks())
    return fields.cleaned((pl.DataFrame(dict.fromkeys(keys, block)) for block in documents), keys, dropped)


def _table(
    lines: Lines, header: list[str], separator: str, fields: Fields, dropped: Counter[str]
) -> Iterator[pl.DataFrame]:
    paths = fields.find(header)
    spare = len(header)  # A value in one more column means that a row's values have shifted.
    numbers = separator.join(map(str, range(spare + 1))).encode() + b"\n"
    used = sorted({spare, *(column for column, _ in paths.values())})
    faults = {
        "with more values than the header": pl.col(str(spare)).str.strip_chars() != "",
        "repeating the header": pl.all_horizontal(
            pl.col(str(column)).str.strip_chars(" \ufeff") == header[column].strip() for column in used[:-1]
        ),
    }

    def batch(block: bytes) -> pl.DataFrame:
        rows = pl.read_csv(
            numbers + block, separator=separator, columns=used, infer_schema=False, truncate_ragged_lines=True
        )
        for reason, fault in faults.items():
            if count := rows.select(fault.sum()).item():
                dropped[reason] += count
                rows = rows.remove(fault)
        return pl.DataFrame({role: rows[str(column)] for role, (column, _) in paths.items()})

    keys = {role: inner for role, (_, inner) in paths.items()}
    blocks = strict_blocks(lines.blocks(), separator, LONGEST_ROW)
    return fields.cleaned(map(batch, blocks), keys, dropped, decimal_comma=separator == ";")

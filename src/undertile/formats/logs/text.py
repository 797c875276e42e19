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

from .fields import Fields

SEPARATORS = ",\t;|"
LONGEST_ROW = 16 * MEGABYTE

_BLOCK = 16 * MEGABYTE
_TITLE_LINES = 30
_ROUNDED = r"^\d([.,]\d+)?E\+\d\d$"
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

    def blocks(self, *, quoted: bool) -> Iterator[bytes]:
        """All that is left. If `quoted`, a line break between quotes ends no row."""
        more = True
        while True:
            end = self._held.rfind(b"\n") + 1
            if quoted:
                odd = self._held.count(b'"', 0, end) % 2
                while odd:
                    end, later = self._held.rfind(b"\n", 0, end - 1) + 1, end
                    odd ^= self._held.count(b'"', end, later) % 2
            if end:
                block, self._held = self._held[:end], self._held[end:]
                yield block
                self.number += block.count(b"\n")
            if not more:
                break
            more = self._more()
        if self._held:
            raise self.stray_quote(self._held)

    def stray_quote(self, block: bytes) -> UndertileError:
        line = next((number for number, line in enumerate(block.split(b"\n")) if line.count(b'"') % 2), 0)
        return UndertileError(
            f'{self._place}, line {self.number + line}: a " is out of place. A value that holds one must stand in '
            "quotes, with its own doubled"
        )

    def _more(self) -> bool:
        if len(self._held) > LONGEST_ROW:
            if b"\n" in self._held:
                raise self.stray_quote(self._held)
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
    while lines.number <= _TITLE_LINES and (line := lines.peek()) is not None:
        if line.lstrip().startswith("{") and line.rstrip().endswith("}"):
            return _json_lines(lines, fields, dropped)
        if line.lstrip().startswith("[{") or line.strip() == "[":
            raise UndertileError(f"{fields.place} is one JSON list: a log needs one object a line (JSON Lines)")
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
    documents = (pl.Series(block.decode().split("\n")[:-1], dtype=pl.String) for block in lines.blocks(quoted=False))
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
        try:
            rows = pl.read_csv(
                numbers + block, separator=separator, columns=used, infer_schema=False, truncate_ragged_lines=True
            )
        except pl.exceptions.PolarsError as error:
            raise lines.stray_quote(block) from error
        for reason, fault in faults.items():
            if count := rows.select(fault.sum()).item():
                dropped[reason] += count
                rows = rows.remove(fault)
        sessions = rows[str(paths["session"][0])]
        if b"E+" in block and len(rounded := sessions.filter(sessions.str.contains(_ROUNDED))):
            raise UndertileError(
                f"{fields.place}: a spreadsheet has rounded the id {rounded[0]!r}, so different sessions may look "
                "the same. Export the log again, with that column as text"
            )
        return pl.DataFrame({role: rows[str(column)] for role, (column, _) in paths.items()})

    keys = {role: inner for role, (_, inner) in paths.items()}
    return fields.cleaned(map(batch, lines.blocks(quoted=True)), keys, dropped, decimal_comma=separator == ";")

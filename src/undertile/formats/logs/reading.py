"""Opening logs, and telling their formats apart by their content."""

import gzip
import io
import os
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath, open_shared
from undertile.play.guess import LogColumns, listed, position
from undertile.play.log import Log

from . import lines
from .documents import objects_in
from .fields import UNREADABLE, Fields, NotALog
from .tables import Delimited, split

SUFFIXES = ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet"
SEPARATORS = ",\t;|"
_BATCH, _TITLE_LINES = 1 << 20, 30  # rows
Logs = AnyPath | Iterable[AnyPath] | pl.DataFrame | pl.LazyFrame


def read_log(logs: Logs, columns: LogColumns | None = None, **names: Any) -> Log:
    """A log in files, in folders of them, or in a Polars data frame. It is read when it is used.

    Name its columns as `session=`, `event=` and perhaps `time=` and `label=`, or give a guess's `.log` or a model's
    `.columns`. A session may run on from one file into the next.
    """
    fields = Fields(_named(columns, names))
    if isinstance(logs, pl.DataFrame | pl.LazyFrame):
        return Log((partial(_read, logs.lazy(), "the data frame", fields, False),), fields.columns)
    if hasattr(logs, "columns"):
        raise UndertileError("a data frame must be one of Polars: convert it, as with polars.from_pandas")
    paths = map(Path, [logs] if isinstance(logs, str | os.PathLike) else logs)
    files = {file.resolve(): file for path in paths for file in (_files(path) if path.is_dir() else [path])}
    fields = replace(fields, alone=len(files) == 1)
    return Log(tuple(partial(_read, path, file, fields, False) for path, file in files.items()), fields.columns)


def live_log(
    source: AnyPath | io.BufferedIOBase,
    columns: LogColumns | None = None,
    *,
    follow: bool = False,
    needs_time: bool = True,
    **names: Any,
) -> Log:
    """A file or a binary stream to track. With `follow`, wait for more; unless `needs_time`, times may be absent."""
    if isinstance(source, io.TextIOBase):
        raise UndertileError("a stream must be binary: give sys.stdin.buffer, or open the file with 'rb'")
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    fields = Fields(replace(_named(columns, names), label=None), follow or not (path and path.is_file()), needs_time)
    return Log((partial(_read, path or source, path or "the input", fields, follow),), fields.columns, fields.live)


def _named(columns: LogColumns | None, names: dict[str, Any]) -> LogColumns:
    if not isinstance(columns, LogColumns | None):
        raise UndertileError("name the columns as session= and event=, or give a guess's .log or a model's .columns")
    for role in names:
        position(role, asdict(LogColumns()), "a log has no option")
    return replace(columns or LogColumns(), **{role: name for role, name in names.items() if name is not None})


def _files(folder: Path) -> list[Path]:
    """In counting order, as a session may run on from part-9 into part-10. Hidden ones are unfinished copies."""
    files = [file for file in folder.rglob("*") if not any(part[0] in "._" for part in file.relative_to(folder).parts)]
    files = [file for file in files if file.is_file() and file.stat().st_size]
    logs = {file for file in files if file.name.lower().removesuffix(".gz").endswith(SUFFIXES)}
    if not logs:
        raise UndertileError(f"{folder} holds no log: no file's name ends in {', '.join(SUFFIXES)}, gzipped or not")
    if others := sorted(file.name for file in files if file not in logs):
        warnings.warn(f"skipped in {folder}, as not named like logs: {listed(others, 5)}", stacklevel=2)
    return sorted(logs, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix()))


def _read(source: Any, place: object, fields: Fields, follow: bool, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    try:
        with open_shared(source) if isinstance(source, Path) else nullcontext(source) as stream:
            yield from _batches(stream, source, fields, follow, dropped)
    except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError) as error:
        raise UndertileError(f"{place} is cut off or damaged: {str(error).splitlines()[0]}") from error
    except OSError as error:
        raise UndertileError(f"cannot read {place}: {error.strerror or error}") from error
    except UndertileError as error:
        if not (isinstance(error, NotALog) and str(place).endswith(".json") and not fields.alone):
            raise UndertileError(f"{place}: {error}") from error
        warnings.warn(f"skipped {place}: {error}", stacklevel=1)  # A manifest or a model may lie among the logs.


def _batches(stream: Any, source: Any, fields: Fields, follow: bool, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    if isinstance(source, pl.LazyFrame):
        return _frame(source, fields, dropped)
    stream = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    if (is_file := isinstance(source, Path) and source.is_file()) and stream.peek(4).startswith(b"PAR1"):
        # Hive keeps some columns in the folders' names. Polars would read them too, but would make 7 of 007.
        table = pl.scan_parquet(source, glob=False)
        pairs = (map(unquote, folder.split("=", 1)) for folder in source.parent.parts if "=" in folder)
        outer = {name: pl.lit(value) for name, value in pairs if name not in table.collect_schema()}
        return _frame(table.with_columns(**outer), fields, dropped)
    if stream.peek(2).startswith(b"\x1f\x8b"):
        stream, follow = gzip.GzipFile(fileobj=stream), False
    if stream.peek(4).startswith(b"PK\x03\x04"):
        raise UndertileError("this is a workbook or a zip archive: save it as CSV, or unpack it")
    if stream.peek(4).startswith(b"PAR1"):
        return _frame(pl.scan_parquet(stream.read()), fields, dropped)
    blocks = lines.line_blocks(iter(partial(stream.read1 if fields.live else stream.read, lines.BLOCK), b""))
    return _text(lines.followed(source) if follow and is_file else blocks, fields, dropped)


def _text(blocks: Iterator[pl.Series], fields: Fields, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    """The log begins at the first line that opens JSON, or that has the wanted columns with any separator."""
    best, cut_off = list[str](), 0  # Lines that hold part of a JSON object are no title.
    for line, rest in islice(((block[at], block[at:]) for block in blocks for at in range(len(block))), _TITLE_LINES):
        if re.match(r'\s*(\[?\s*\{\s*("|$)|\[\]?\s*$)', line):
            dropped += Counter({UNREADABLE: cut_off})
            names, batches = {"session": ".", "event": "."} | fields.columns.names, objects_in(chain([rest], blocks))
            return fields.cleaned(({role: (rows, names[role]) for role in names} for rows in batches), dropped)
        cut_off += "{" in line or "}" in line
        rows = {separator: split(line, separator)[0] for separator in SEPARATORS}
        for separator in (separator for separator, row in rows.items() if fields.is_header(row)):
            cells = Delimited(line, separator, fields, dropped).cells(chain([rest[1:]], blocks))
            return fields.cleaned(cells, dropped, separator)
        if fields.live and len(best) > 1 and fields.matches(best) and len(best) in map(len, rows.values()):
            break  # A row has come under a header that lacks a column, and a pipe may never end.
        best = max(best, *rows.values(), key=lambda names: (len(fields.matches(names)), sum(map(bool, names))))
    raise UndertileError(fields.absent(fields.lacking(fields.matches(best))[0], best) if any(best) else "it is empty")


def _frame(table: pl.LazyFrame, fields: Fields, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    places = fields.find(table.collect_schema().names())
    table = table.select(pl.nth(column).alias(role) for role, (column, _) in places.items())
    size = _BATCH >> 6 if any(inner for _, inner in places.values()) else _BATCH  # These become Python's objects.
    batches = (table.slice(at, size).collect() for at in range(0, table.select(pl.len()).collect().item(), size))
    return fields.cleaned(({role: (rows[role], places[role][1]) for role in places} for rows in batches), dropped)

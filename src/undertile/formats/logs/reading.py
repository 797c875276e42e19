"""Opening logs, and telling their formats apart by their content."""

import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath
from undertile.play.guess import LogColumns, position
from undertile.play.log import Log

from .fields import Fields
from .text import Lines, text_batches
from .times import UNITS

SUFFIXES = ".csv", ".tsv", ".jsonl", ".ndjson", ".parquet"
_BATCH = 1 << 20  # rows


def read_log(
    logs: AnyPath | Iterable[AnyPath] | pl.DataFrame | pl.LazyFrame,
    columns: LogColumns | None = None,
    **names: str | None,
) -> Log:
    """A log in files, in folders of them, or in a Polars data frame. It is read when it is used.

    Name its columns as `session=`, `event=` and perhaps `time=` and `label=`, or give a guess's `.log` or a model's
    `.columns`. A session may run on from one file into the next.
    """
    columns = _named(columns, names)
    if isinstance(logs, pl.DataFrame | pl.LazyFrame):
        return Log((partial(_table_batches, logs.lazy(), Fields(columns, "the data frame")),), columns)
    if hasattr(logs, "columns"):
        raise UndertileError("a data frame must be one of Polars: convert it, as with polars.from_pandas")
    paths = [Path(path) for path in ([logs] if isinstance(logs, str | os.PathLike) else logs)]
    files = {file.resolve(): file for path in paths for file in _files(path)}
    return Log(tuple(partial(_file, path, Fields(columns, str(file))) for path, file in files.items()), columns)


def live_log(
    source: AnyPath | io.BufferedIOBase,
    columns: LogColumns | None = None,
    *,
    follow: bool = False,
    needs_time: bool = True,
    **names: str | None,
) -> Log:
    """A file or a binary stream, to be tracked as its lines arrive. With `follow`, wait at a file's end for more.

    A row whose time cannot be read is counted and left out. Unless `needs_time`, the time column may be absent.
    """
    columns = replace(_named(columns, names), label=None)
    fields = partial(Fields, columns, live=True, needs_time=needs_time)
    if isinstance(source, str | os.PathLike):
        return Log((partial(_file, Path(source), fields(str(source)), follow=follow),), columns)
    if isinstance(source, io.TextIOBase):
        raise UndertileError("a stream must be binary: give sys.stdin.buffer, or open the file with 'rb'")
    return Log((partial(_stream, source, fields("the input")),), columns)


def _named(columns: LogColumns | None, names: dict[str, Any]) -> LogColumns:
    if not isinstance(columns, LogColumns | None):
        raise UndertileError("name the columns as session= and event=, or give a guess's .log or a model's .columns")
    for role in names:
        position(role, asdict(LogColumns()), "a log has no option")
    columns = replace(columns or LogColumns(), **{role: name for role, name in names.items() if name is not None})
    if columns.time_unit not in (None, *UNITS):
        raise UndertileError(f"the time unit must be one of {', '.join(UNITS)}, not {columns.time_unit!r}")
    return columns


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*")
        if file.is_file()
        and file.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not any(part[0] in "._" for part in file.relative_to(path).parts)  # checkpoints and unfinished copies
    ]
    if not files:
        raise UndertileError(f"{path} holds no log: no file's name ends in {', '.join(SUFFIXES)}, with or without .gz")
    return sorted(files, key=_in_counting_order)


def _in_counting_order(file: Path) -> str:
    """A session may run on from part-9 into part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix())


def _file(path: Path, fields: Fields, dropped: Counter[str], *, follow: bool = False) -> Iterator[pl.DataFrame]:
    try:
        with path.open("rb") as file:
            if file.peek(4).startswith(b"PAR1") and path.is_file():
                yield from _table_batches(pl.scan_parquet(path, glob=False), fields, dropped)
            else:
                yield from _stream(file, fields, dropped, follow=follow)
    except OSError as error:
        raise UndertileError(f"cannot read {fields.place}: {error.strerror or error}") from error


def _stream(stream: Any, fields: Fields, dropped: Counter[str], *, follow: bool = False) -> Iterator[pl.DataFrame]:
    stream = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    try:
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream, follow = gzip.GzipFile(fileobj=stream), False
        if stream.peek(4).startswith(b"PK\x03\x04"):
            raise UndertileError(f"{fields.place} is a workbook or a zip archive: save it as CSV, or unpack it")
        if stream.peek(4).startswith(b"PAR1"):
            yield from _table_batches(pl.scan_parquet(stream.read()), fields, dropped)
        else:
            yield from text_batches(Lines(stream, fields.place, live=fields.live, follow=follow), fields, dropped)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UndertileError(f"{fields.place} is cut off or damaged: {error}") from error


def _table_batches(table: pl.LazyFrame, fields: Fields, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    try:
        paths = fields.find(table.collect_schema().names())
        table = table.select(pl.nth(column).alias(role) for role, (column, _) in paths.items())
        batches = (
            table.slice(first, _BATCH).collect() for first in range(0, table.select(pl.len()).collect().item(), _BATCH)
        )
        yield from fields.cleaned(batches, {role: inner for role, (_, inner) in paths.items()}, dropped)
    except pl.exceptions.PolarsError as error:
        raise UndertileError(f"{fields.place} is cut off or damaged: {str(error).splitlines()[0]}") from error

"""Finding the columns that a user named, and making clean rows of them."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from undertile.errors import UndertileError
from undertile.play.guess import LogColumns, listed
from undertile.play.log import reasons

from .times import complaint, in_microseconds, may_be_days

ROLES = "session", "event", "time", "label"
UNREADABLE = "empty or unreadable"

Keys = tuple[str, ...]

_NO_NAME = "", "NULL", "null", "#N/A", r"\N"  # how exports spell an empty cell
_NOTHING = *_NO_NAME, "NA", "N/A", "n/a", "NaN", "nan"  # These too, but they may also name a region or a player.
_ROUNDED = r"^\d([.,]\d+)?(E\+\d\d|e\+(1[5-9]|[2-9]\d))$"  # by a spreadsheet, or by being held in a float
_SAMPLE = 200  # JSON documents, to learn their keys from


def folded(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


@dataclass(frozen=True)
class Fields:
    columns: LogColumns
    place: str
    live: bool = False
    needs_time: bool = True

    @property
    def wanted(self) -> dict[str, str]:
        return {role: name for role in ROLES if (name := getattr(self.columns, role)) is not None}

    def matches(self, header: Sequence[str]) -> dict[str, tuple[int, Keys]]:
        """For each role that the header has: its column, and the keys that lead to it inside that column."""
        found = {}
        for role, name in self.wanted.items():
            keys = name.split(".")
            for split in range(len(keys), 0, -1):
                if (column := self._position(".".join(keys[:split]), header)) is not None:
                    found[role] = column, tuple(keys[split:])
                    break
        return found

    def lacking(self, found: Container[str]) -> list[str]:
        needed = ["session", "event", *(role for role in self.wanted if role != "time" or self.needs_time)]
        return [role for role in needed if role not in found]

    def find(self, header: Sequence[str]) -> dict[str, tuple[int, Keys]]:
        found = self.matches(header)
        for role in self.lacking(found):
            raise self.absent(role, header)
        return found

    def absent(self, role: str, names: Iterable[str]) -> UndertileError:
        there = listed(name.strip() for name in names if name.strip())
        if role not in self.wanted:
            return UndertileError(f"say which column holds the {role}, with --{role}; {self.place} has {there}")
        return UndertileError(f"{self.place} has no {self.wanted[role]!r} for the {role}; it has {there}")

    def cleaned(
        self,
        batches: Iterable[pl.DataFrame],
        keys: Mapping[str, Keys],
        dropped: Counter[str],
        *,
        decimal_comma: bool = False,
    ) -> Iterator[pl.DataFrame]:
        """Clean rows from batches that have a column for each role. Where it has `keys`, the value lies inside it."""
        inner = {role: _Inner(path, self.wanted.get(role, "")) for role, path in keys.items() if path}
        kept = 0
        for batch in batches:
            batch = batch.select(
                inner[role].taken(batch[role]) if role in inner else pl.col(role) for role in batch.columns
            )
            batch = batch.select(_value(column) for column in batch)
            self._check_ids(batch["session"])
            if not self.needs_time and "time" in inner and not inner["time"].seen:
                batch = batch.drop("time")
            if "time" in batch.columns and not kept and not self.live and may_be_days(batch["time"], self.columns):
                raise UndertileError(
                    f"{self.place}: times like {batch['time'].drop_nulls()[0]} are ambiguous: they may be a "
                    "spreadsheet's dates. Give --time-unit days or --time-unit s"
                )
            batch = self._complete(batch, dropped, decimal_comma)
            kept += len(batch)
            if len(batch):
                yield batch
        for role in self.lacking([role for role in keys if role not in inner or inner[role].seen]):
            if not kept and inner[role].names:
                raise self.absent(role, inner[role].names)
            if not kept and inner[role].not_json is not None:
                raise UndertileError(
                    f"{self.place}: the {role} should lie inside JSON, but {inner[role].not_json!r:.80} is not JSON"
                )
        if not kept and dropped:
            raise UndertileError(f"{self.place} has no row to use. Left out: {reasons(dropped)}")

    def _check_ids(self, sessions: pl.Series) -> None:
        signed = sessions.filter(sessions.str.contains("+", literal=True))
        if len(rounded := signed.filter(signed.str.contains(_ROUNDED))):
            raise UndertileError(
                f"{self.place}: a spreadsheet or a data frame has rounded the id {rounded[0]!r}, so different sessions "
                "may look the same. Export the log again, with that column as text"
            )

    def _complete(self, batch: pl.DataFrame, dropped: Counter[str], decimal_comma: bool) -> pl.DataFrame:
        def drop(reason: str, condition: pl.Expr) -> None:
            nonlocal batch
            before, batch = len(batch), batch.remove(condition)
            if len(batch) < before:
                dropped[reason] += before - len(batch)

        needed = [role for role in batch.columns if role != "label"]
        if any(batch[role].has_nulls() for role in needed):
            drop(UNREADABLE, pl.all_horizontal(pl.all().is_null()))
            for role in needed:
                drop(f"without {'an' if role == 'event' else 'a'} {role}", pl.col(role).is_null())
        if "time" not in needed:
            return batch
        times = in_microseconds(batch["time"], self.columns, decimal_comma=decimal_comma)
        if times.has_nulls() and not self.live:
            raise UndertileError(f"{self.place}: {complaint(batch['time'].filter(times.is_null())[0], self.columns)}")
        batch = batch.with_columns(time=times)
        if times.has_nulls():
            drop("with a time that cannot be read", pl.col("time").is_null())
        return batch

    def _position(self, name: str, header: Sequence[str]) -> int | None:
        exact = [column for column, title in enumerate(header) if title == name]
        alike = exact or [column for column, title in enumerate(header) if folded(title) == folded(name)]
        if len(alike) > 1:
            raise UndertileError(f"{self.place} has {len(alike)} columns called {name!r}: rename all but one")
        return alike[0] if alike else None


class _Inner:
    """A field inside a column of JSON or of structs."""

    def __init__(self, keys: Keys, name: str) -> None:
        self._keys, self._prefix = keys, name.removesuffix(".".join(keys))
        self.seen = False
        self.names: dict[str, None] = {}  # the fields that are there, for a message
        self.not_json: str | None = None

    def taken(self, column: pl.Series) -> pl.Series:
        column = column.struct.json_encode() if column.dtype == pl.Struct else column.cast(pl.String)
        values = self._found(column)
        if values.has_nulls() and column.str.contains_any(["NaN", "Infinity"]).any():
            # Python writes these, though JSON lacks them.
            mended = column.str.replace_all(r"([:,\[]\s*)(NaN|-?Infinity)\b", "${1}null")
            values = values.fill_null(self._found(mended))
        return values

    def _found(self, column: pl.Series) -> pl.Series:
        if not self.seen:
            self._learn_spelling(column)
        values = _at(column, self._keys)
        self.seen |= values.null_count() < len(values)
        return values

    def _learn_spelling(self, column: pl.Series) -> None:
        paths: dict[str, Keys] = {}
        for document in column.drop_nulls().head(_SAMPLE):
            try:
                paths |= {".".join(path): path for path in _paths(json.loads(document))}
            except (ValueError, RecursionError):
                self.not_json = self.not_json or document
        self.names |= dict.fromkeys(self._prefix + name for name in paths)
        wanted = ".".join(self._keys)
        alike = (path for name, path in paths.items() if folded(name) == folded(wanted))
        self._keys = paths.get(wanted) or next(alike, self._keys)


def _at(documents: pl.Series, keys: Keys) -> pl.Series:
    """A key at a time, because an inner object is often stored as text."""
    for key in keys:
        documents = documents.str.json_path_match("$['" + key.replace("\\", "\\\\").replace("'", "\\'") + "']")
    return documents


def _paths(value: Any) -> Iterator[Keys]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from [(key, *path) for path in _paths(inner)] or [(key,)]


def _value(values: pl.Series) -> pl.Expr:
    """Text without padding, or null. Only a time may stay a number or a date."""
    role, kind = values.name, values.dtype
    column = pl.col(role)
    if kind == pl.Binary and not _is_text(values):  # a UUID's 16 bytes, say
        return column.bin.encode("hex")
    if kind.is_float():
        column = column.fill_nan(None)
    if role == "time" and (kind.is_numeric() or kind.is_temporal()):
        return column
    if kind.is_nested():
        raise UndertileError(f"the {role} column holds {kind.base_type()}s, not plain values: name a field inside it")
    text = column.cast(pl.String)
    if kind.is_numeric():  # A data frame makes floats of whole numbers that have gaps.
        return text.str.strip_suffix(".0") if kind.is_float() else text
    text = text.str.strip_chars()
    return pl.when(~text.is_in(_NOTHING if role in ("time", "label") else _NO_NAME)).then(text)


def _is_text(values: pl.Series) -> bool:
    with suppress(pl.exceptions.PolarsError):
        values.cast(pl.String)
        return True
    return False

"""Finding the columns that a user named, and making clean rows of them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from undertile.errors import UndertileError
from undertile.play.guess import LogColumns, listed
from undertile.play.log import assembled, reasons

from .cores import computed, matching
from .documents import field, located, names_in, opened
from .times import Clock

UNREADABLE = "empty or unreadable"
Cells = dict[str, tuple[Any, str]]  # for each role, a column of a batch and the name of the field inside it, if any

_NO_NAME = "", "NULL", "null", "#N/A", r"\N", "__HIVE_DEFAULT_PARTITION__"  # how exports spell an empty cell
_NOTHING = *_NO_NAME, "NA", "N/A", "n/a", "NaN", "nan"  # These too, but they may also name a region or a player.
_ROUNDED = r"^\d([.,]\d+)?(E\+\d\d|e\+(1[5-9]|[2-9]\d))$"  # by a spreadsheet, or by being held in a float
_SAMPLE = 200  # rows, in which a field that lies inside another should have turned up


class NotALog(UndertileError):
    """One JSON object without the wanted fields."""


@dataclass(frozen=True)
class Fields:
    columns: LogColumns
    live: bool = False
    needs_time: bool = True
    alone: bool = True  # or one of several files

    def matches(self, header: Sequence[str]) -> dict[str, tuple[int, str]]:
        """For each role that the header has: its column, and the name of the field inside that column."""
        return {role: found for role, name in self.columns.names.items() if (found := located(name, tuple(header)))}

    def lacking(self, found: Container[str]) -> list[str]:
        needed = ["session", "event", *(role for role in self.columns.names if role != "time" or self.needs_time)]
        return [role for role in needed if role not in found]

    def is_header(self, values: Sequence[str]) -> bool:
        return not self.lacking(self.matches(values))

    def find(self, header: Sequence[str]) -> dict[str, tuple[int, str]]:
        if lacking := self.lacking(found := self.matches(header)):
            raise UndertileError(self.absent(lacking[0], header))
        return found

    def cleaned(self, batches: Iterable[Cells], dropped: Counter[str], separator: str = "") -> Iterator[pl.DataFrame]:
        """A live log's batches come even when they are empty, so that what they left out can be told at once."""
        clock, rows, kept, seen, first = Clock(self.columns, separator), 0, 0, set[str](), Cells()
        for cells in batches:
            batch = pl.DataFrame({role: _inside(*cell) for role, cell in cells.items()})
            seen |= {role for role, (_, inner) in cells.items() if not inner or batch[role].count()}
            first, rows = first if rows else cells, rows + len(batch)
            for role in self.lacking(seen | self.columns.optional) if self.live else ():
                if rows >= (_SAMPLE if "." in self.columns.names.get(role, "") else 1 if seen else 2):
                    raise UndertileError(self._not_inside(role, *first[role]))
            batch = batch if self.needs_time or "time" in seen else batch.drop("time", strict=False)
            kept += len(batch := _complete(pl.DataFrame(list(map(_value, batch))), self.columns, clock, dropped))
            if len(batch) or self.live:
                yield assembled(batch, self.columns)
        for role in self.lacking(seen) if rows else ():
            raise (NotALog if rows == 1 else UndertileError)(self._not_inside(role, *first[role]))
        if not kept and dropped and self.alone:
            raise UndertileError(f"there is no row to use. Left out: {reasons(dropped)}")

    def absent(self, role: str, names: Iterable[str]) -> str:
        there = listed(dict.fromkeys(filter(None, map(str.strip, names))))
        name, advice = self.columns.names.get(role), f"say which column holds the {role}, with --{role}"
        return f"{f'there is no {name!r} for the {role}' if name else advice}; it has {there}"

    def _not_inside(self, role: str, column: Any, inner: str) -> str:
        values, outer = list(column[:_SAMPLE]), self.columns.names.get(role, "").removesuffix(inner)
        if outer and not any(map(opened, values)):
            return f"the {role} should lie inside JSON, but {values[0]!r:.80} is not JSON with fields"
        return self.absent(role, (outer + name for value in values for name in names_in(value)))


def _inside(column: Any, name: str) -> Any:
    values = column.to_list() if name and isinstance(column, pl.Series) else column
    return pl.Series([field(value, name) for value in values], dtype=pl.String) if name else column


def _complete(batch: pl.DataFrame, columns: LogColumns, clock: Clock, dropped: Counter[str]) -> pl.DataFrame:
    def without(reason: str, *roles: str) -> pl.DataFrame:
        rest = batch.remove(pl.all_horizontal(pl.col(roles).is_null())) if batch[roles[0]].has_nulls() else batch
        dropped.update(+Counter({reason: len(batch) - len(rest)}))
        return rest

    for rounded in (each for ids in batch.select("^(ses.*|id)$") for each in ids.filter(matching(ids, _ROUNDED))):
        raise UndertileError(
            f"a spreadsheet or a data frame has rounded the id {rounded!r}, so different ones may look the same. "
            "Export the log again, with that column as text"
        )
    batch = without(UNREADABLE, *batch.columns)
    for role in [role for role in batch.columns if role not in columns.optional]:
        batch = without(f"without {'an' if role == 'event' else 'a'} {role.split()[0]}", role)
    if "time" in batch.columns:
        batch = batch.with_columns(time=clock.read(batch["time"]))
    return without("with a time that cannot be read", "time") if "time" in batch.columns else batch


def _value(values: pl.Series) -> pl.Series:
    """Text without padding, or null. Only a time may stay a number or a date."""
    role, kind, column = values.name, values.dtype, values.fill_nan(None) if values.dtype.is_float() else values
    if role == "time" and (kind.is_numeric() or kind.is_temporal()):
        return column
    if kind.is_nested():
        raise UndertileError(f"the {role} column holds {kind.base_type()}s, not plain values: name a field inside it")
    if kind.is_numeric():  # A data frame makes floats of whole numbers that have gaps.
        return column.cast(pl.String).str.strip_suffix(".0")
    try:
        text = computed(values.cast(pl.String), pl.first().str.strip_chars())
    except pl.exceptions.PolarsError:  # a UUID's 16 bytes, say
        return column.bin.encode("hex")
    is_ascii = role == "time" or text.str.len_bytes().equals(text.str.len_chars())
    if not is_ascii and ((names := text.unique()).str.normalize("NFC") != names).any():
        text = text.str.normalize("NFC")
    return text.set(text.is_in(_NOTHING if role.startswith(("time", "label", "number")) else _NO_NAME), None)

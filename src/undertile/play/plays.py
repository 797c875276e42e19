"""From a log's rows to sequences of steps, many at once. The director does the same one event at a time."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from undertile.errors import UndertileError
from undertile.hmm import Sequences

from .contexts import Floats, Integers
from .rules import IDLE, IGNORED, SECOND, UNKNOWN, Rules

Marks = Mapping[str, tuple[str, Callable[[str], int]]]
"""What to carry from the rows to the steps, by name: a column, and a function from its text to a number or UNKNOWN."""

_MOST_TICKS, _MOST_TICKS_AN_EVENT = 10_000_000, 200  # It takes both to be refused.


@dataclass(frozen=True)
class Plays:
    """Sequences end to end, a session's together. Symbols and marks are positions, or UNKNOWN."""

    steps: Integers  # with a column for each channel
    marks: dict[str, Integers]  # A tick has the last of its rows'.
    lengths: Integers
    owners: Integers  # each sequence's session, as a position among the names
    names: list[str]
    reordered: int = 0
    repeats: int = 0

    @classmethod
    def joined(cls, parts: list["Plays"]) -> "Plays":
        shifts = np.cumsum([0, *(len(part.names) for part in parts)])
        return cls(
            np.vstack([part.steps for part in parts]),
            {name: np.concatenate([part.marks[name] for part in parts]) for name in parts[0].marks},
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.owners + shift for part, shift in zip(parts, shifts, strict=False)]),
            [name for part in parts for name in part.names],
        )

    @property
    def firsts(self) -> Integers:
        return np.asarray(np.cumsum(self.lengths) - self.lengths)

    @cached_property
    def sessions(self) -> Integers:
        """Each step's."""
        return np.repeat(self.owners, self.lengths)

    def sequences(self, rows: Integers) -> Sequences:
        """For the HMM library. `rows` has each step's row in each channel's emission."""
        labels = self.marks.get("label")
        return Sequences(with_gaps(rows), lengths=self.lengths, labels=None if labels is None else with_gaps(labels))

    def sizes(self) -> tuple[int, int, int, int, int]:
        """How many rows were repeats and how many reordered, and how many sessions, sequences and steps there are."""
        return self.repeats, self.reordered, len(np.unique(self.owners)), len(self.lengths), len(self.steps)

    def label_counts(self, states: int, widths: list[int]) -> list[Integers]:
        """For each channel, how often each label goes with each symbol."""
        labels, steps = self.marks["label"][known := self.marks["label"] != UNKNOWN], self.steps[known]
        return [
            np.bincount((labels * width + symbols)[symbols != UNKNOWN], minlength=states * width).reshape(states, width)
            for symbols, width in zip(steps.T, widths, strict=True)
        ]

    def only(self, sequences: Any) -> "Plays":
        """Some sequences, by a mask or in the order of their positions."""
        lengths = self.lengths[sequences]
        at = np.arange(lengths.sum()) + np.repeat(self.firsts[sequences] - np.cumsum(lengths) + lengths, lengths)
        marks = {name: values[at] for name, values in self.marks.items()}
        return replace(self, steps=self.steps[at], marks=marks, lengths=lengths, owners=self.owners[sequences])

    def sample(self, share: float) -> "Plays":
        """That share of the steps, in sessions that their names do not choose, nor put in order."""
        order, wanted = np.argsort(self._digests()[self.owners], kind="stable"), int(share * len(self.steps))
        lengths = np.diff(np.minimum(np.cumsum(self.lengths[order]), wanted), prepend=0)
        some = self.only(order[lengths > 0])
        marks = {name: values[:wanted] for name, values in some.marks.items()}
        return replace(some, steps=some.steps[:wanted], marks=marks, lengths=lengths[lengths > 0])

    def signatures(self) -> Integers:
        """For each sequence, a number that tells its session, by name and steps, from any other."""
        names = np.array([zlib.crc32(name.encode()) for name in self.names], np.uint64)
        return (_mixed(self._digests() + names)[self.owners] >> np.uint64(16)).astype(np.int64)

    def _digests(self) -> NDArray[np.uint64]:
        """A hash of each session's steps."""
        ages = np.arange(len(self.steps)) - np.repeat(self.firsts, self.lengths)
        weights = _mixed(np.arange(1, self.lengths.max(initial=0) + 1, dtype=np.uint64))[ages]
        digests = np.zeros(len(self.names), np.uint64)
        np.add.at(
            digests, self.owners, np.add.reduceat(weights * (self.steps[:, 0] + 1.0).astype(np.uint64), self.firsts)
        )
        return _mixed(digests)

    def __sizeof__(self) -> int:
        return self.steps.nbytes


def with_gaps(codes: Integers) -> NDArray[Any]:
    """NaN is how the HMM library is told that something is missing."""
    return np.where(codes == UNKNOWN, np.float32("nan"), codes) if (codes == UNKNOWN).any() else codes


def plays_of(rules: Rules, actions: Sequence[str], marks: Marks, *batches: list[pl.DataFrame]) -> Plays:
    """The sequences in some rows, which hold all of each of their sessions, in the order of the sessions' names."""
    rows, names, reordered, repeats = _events(rules, actions, marks, batches)
    codes, firsts = rows["event"].to_numpy(), _firsts(rules, rows)
    lengths, marked = np.diff(firsts, append=len(rows)), {name: rows[f"mark {name}"].to_numpy() for name in marks}
    bins = [
        np.where(np.isnan(values), UNKNOWN, np.searchsorted(edges, values, side="right"))
        for (_, edges), values in zip(rules.measures, _measures(rules, rows, firsts), strict=True)
    ]
    if rules.tick_length:
        places, lengths = _ticks(rows["time"].to_numpy(), firsts, lengths, rules.tick_length)
        total = int(lengths.sum())
        steps = _levels(rules, places, codes, total) if rules.counts else _leaders(actions, places, codes, total)
        marked = {name: _spread(places, values, total) for name, values in marked.items()}
        bins = [_spread(places, values, total) for values in bins]
    else:
        steps = codes[:, None]
    narrow = np.min_scalar_type(-max(map(len, rules.alphabets(actions))))
    steps = np.column_stack([steps, *bins]).astype(narrow)
    return Plays(steps, marked, lengths, rows["session"].to_numpy()[firsts].astype(int), names, reordered, repeats)


def measures_of(rules: Rules, stride: int, *batches: list[pl.DataFrame]) -> list[Floats]:
    """Every so many of each column's numbers, and then of the gaps, in rising order."""
    rows = _events(rules, (), {}, batches)[0]
    return [np.sort(values[np.isfinite(values)])[::stride] for values in _measures(rules, rows, _firsts(rules, rows))]


def _events(
    rules: Rules, actions: Sequence[str], marks: Marks, batches: Sequence[list[pl.DataFrame]]
) -> tuple[pl.DataFrame, list[str], int, int]:
    """The rows that count, coded and in order; the sessions' names; and how many rows were late, and repeats."""
    rows = pl.concat([batch for source in batches for batch in source])
    names = rows["session"].unique().cast(pl.String).sort()
    rows = rows.with_columns(
        pl.col("session").cast(pl.Enum(names)).to_physical(),
        *(_coded(rows[column], code).alias(f"mark {name}") for name, (column, code) in marks.items()),
        *([pl.struct("id", pl.col("event").cast(pl.String)).hash().alias("key")] if "id" in rows.columns else []),
        event=_coded(rows["event"], rules.coder(actions)),
    )
    rows, reordered = _in_order(rows.filter(pl.col("event") != IGNORED).drop("bucket", "label", "by", strict=False))
    count = len(rows)
    if "id" in rows.columns:
        rows = rows.filter(pl.col("id").is_null() | pl.struct("session", "key").is_first_distinct())
    return rows, names.to_list(), reordered, count - len(rows)


def _firsts(rules: Rules, rows: pl.DataFrame) -> Integers:
    sessions, begins = rows["session"].to_numpy(), np.ones(len(rows), bool)
    begins[1:] = sessions[1:] != sessions[:-1]
    if rules.pause_length:
        begins[1:] |= np.diff(rows["time"].to_numpy()) > rules.pause_length
    return np.flatnonzero(begins)


def _measures(rules: Rules, rows: pl.DataFrame, firsts: Integers) -> list[Floats]:
    measures = [rows[name].to_numpy() for name in rows.columns if name.startswith("number")]
    if rules.gaps:
        measures.append(np.diff(rows["time"].to_numpy(), prepend=0) / SECOND)
        measures[-1][firsts] = np.nan
    return measures


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def _coded(column: pl.Series, code: Callable[[str], int]) -> pl.Series:
    names = column.unique().drop_nulls().cast(pl.String)
    codes = pl.Series([*map(code, names), UNKNOWN], dtype=pl.Int32)
    return codes.gather(column.cast(pl.Enum(names)).to_physical().cast(pl.UInt32).fill_null(len(names)))


def _in_order(rows: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Rows by session and then by time, with ties as they came; and how many came just after a later one."""
    rows = rows.sort("session", maintain_order=True)
    if "time" not in rows.columns:
        return rows, 0
    session, time = pl.col("session"), pl.col("time")
    late = rows.select(((session == session.shift()) & (time < time.shift())).sum()).item()
    return rows.sort("session", "time", maintain_order=True) if late else rows, late


def _ticks(times: Integers, firsts: Integers, lengths: Integers, tick: int) -> tuple[Integers, Integers]:
    """Each event's step, and each sequence's length. Ticks count from a sequence's first event."""
    ticks = (times - np.repeat(times[firsts], lengths)) // tick
    spans = ticks[firsts + lengths - 1] + 1
    if spans.sum() > max(_MOST_TICKS, _MOST_TICKS_AN_EVENT * len(times)):
        raise UndertileError(
            f"{len(times):,} events would make {spans.sum():,} ticks, nearly all empty: use a longer tick or a "
            "shorter pause or, if the times are not in seconds, give --time-unit"
        )
    return ticks + np.repeat(np.cumsum(spans) - spans, lengths), spans


def _levels(rules: Rules, places: Integers, codes: Integers, total: int) -> Integers:
    channels = [
        np.searchsorted(edges, np.bincount(places[codes == code], minlength=total), side="right").astype(np.int32)
        for code, edges in enumerate(rules.counts.values())
    ]
    return np.column_stack(channels)


def _leaders(actions: Sequence[str], places: Integers, codes: Integers, total: int) -> Integers:
    """Each tick's commonest action or, of several, the first to get to that count."""
    steps = np.full(total, actions.index(IDLE), np.int32)
    steps[places] = UNKNOWN
    leaders = (
        pl.DataFrame({"place": places, "code": codes})
        .with_row_index()
        .filter(pl.col("code") != UNKNOWN)
        .group_by("place", "code")
        .agg(pl.len(), pl.col("index").max())
        .sort("len", "index", descending=[True, False])
        .unique("place", keep="first")
    )
    steps[leaders["place"].to_numpy()] = leaders["code"].to_numpy()
    return steps[:, None]


def _spread(places: Integers, values: Integers, total: int) -> Integers:
    """Each tick's last known value."""
    spread, places, values = np.full(total, UNKNOWN, np.int32), places[values != UNKNOWN], values[values != UNKNOWN]
    last = np.diff(places, append=total) > 0
    spread[places[last]] = values[last]
    return spread

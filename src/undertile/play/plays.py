"""From a log's rows to sequences of steps, many at once. The director does the same one event at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from undertile.errors import UndertileError
from undertile.hmm import Sequences

from .rules import IDLE, IGNORED, UNKNOWN, Rules

Integers = NDArray[np.integer[Any]]

_MOST_TICKS, _MOST_TICKS_AN_EVENT = 10_000_000, 200  # It takes both to be refused.


@dataclass(frozen=True)
class Plays:
    """Sequences end to end, in the order of their sessions' names. Symbols and labels are positions, or UNKNOWN."""

    steps: Integers  # with a column for each channel
    labels: Integers | None
    lengths: Integers
    owners: Integers  # each sequence's session, counted from 0
    reordered: int

    def sequences(self) -> Sequences:
        labels = None if self.labels is None else with_gaps(self.labels)
        return Sequences(with_gaps(self.steps), lengths=self.lengths, labels=labels)

    def sizes(self) -> tuple[int, int, int, int]:
        """How many rows were reordered, and how many sessions, sequences and steps there are."""
        return self.reordered, len(np.unique(self.owners)), len(self.lengths), len(self.steps)

    def label_counts(self, states: int, widths: list[int]) -> list[Integers]:
        """For each channel, how often each label goes with each symbol."""
        assert self.labels is not None
        labels, steps = self.labels[known := self.labels != UNKNOWN], self.steps[known]
        return [
            np.bincount(labels * width + symbols, minlength=states * width).reshape(states, width)
            for symbols, width in zip(steps.T, widths, strict=True)
        ]

    def __sizeof__(self) -> int:
        return self.steps.nbytes


def with_gaps(codes: Integers) -> NDArray[Any]:
    """NaN is how the HMM library is told that something is missing."""
    return np.where(codes == UNKNOWN, np.float32("nan"), codes) if (codes == UNKNOWN).any() else codes


def plays_of(rules: Rules, actions: Sequence[str], states: Sequence[str], *batches: list[pl.DataFrame]) -> Plays:
    """The sequences in some rows, which hold all of each of their sessions. Only labels among `states` count."""
    rows = pl.concat([batch for source in batches for batch in source])
    names = rows["session"].unique().cast(pl.String).sort()
    rows = rows.with_columns(
        pl.col("session").cast(pl.Enum(names)).to_physical(), event=_coded(rows["event"], rules.coder(actions))
    )
    if states:
        rows = rows.with_columns(label=_coded(rows["label"], states.index))
    rows = rows.filter(pl.col("event") != IGNORED).select(r"^(session|event|time)$", *["label"][: len(states)])
    rows, reordered = _in_order(rows)

    sessions, codes = rows["session"].to_numpy(), rows["event"].to_numpy()
    labels = rows["label"].to_numpy() if states else None
    begins = np.ones(len(rows), bool)
    begins[1:] = sessions[1:] != sessions[:-1]
    if rules.pause_length:
        begins[1:] |= np.diff(rows["time"].to_numpy()) > rules.pause_length
    firsts = np.flatnonzero(begins)
    lengths = np.diff(firsts, append=len(rows))
    if rules.tick_length:
        places, lengths = _ticks(rows["time"].to_numpy(), firsts, lengths, rules.tick_length)
        total = int(lengths.sum())
        steps = _levels(rules, places, codes, total) if rules.counts else _leaders(actions, places, codes, total)
        if labels is not None:
            labels = _spread(places[labels != UNKNOWN], labels[labels != UNKNOWN], total)
    else:
        steps = codes[:, None]
    narrow = np.min_scalar_type(-max(map(len, rules.alphabets(actions))))
    return Plays(steps.astype(narrow), labels, lengths, sessions[firsts], reordered)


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


def _spread(places: Integers, labels: Integers, total: int) -> Integers:
    """Each tick's last label."""
    spread = np.full(total, UNKNOWN, np.int32)
    last = np.diff(places, append=total) > 0
    spread[places[last]] = labels[last]
    return spread

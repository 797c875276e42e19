"""A log, as fitting sees it: sources of clean rows, which are read where the work is done."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from undertile.errors import UndertileError

from .guess import LogColumns, expect, listed
from .rules import Rules

BUCKETS = 256  # A session's rows all fall in one bucket, whichever files they are in.

LogSource = Callable[[Counter[str]], Iterator[pl.DataFrame]]
"""Yields batches with the text columns session, event and perhaps label, and perhaps a time in microseconds.

It counts each row that it leaves out, by reason.
"""


@dataclass(frozen=True)
class Log:
    """`read_log` makes one."""

    sources: tuple[LogSource, ...]
    columns: LogColumns
    live: bool = False
    """Whether rows are still arriving, so that they cannot be put in time order."""

    def batches(self, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
        for source in self.sources:
            yield from source(dropped)


def check_log(log: Log, rules: Rules) -> None:
    expect(log, Log, "a log from read_log or live_log")
    if rules.needs_time and log.columns.time is None:
        raise UndertileError("ticks and pauses need a time column: name it with --time")


def check_actions(actions: Collection[str]) -> None:
    if actions and all(action.startswith('{"') for action in actions):
        raise UndertileError(
            f"the events are JSON, such as {min(actions):.200}: name a field, as in --event COLUMN.FIELD"
        )


@dataclass
class Tally:
    """What some rows hold. Tallies add up."""

    dropped: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)
    labels: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for tally in tallies:
            total.dropped += tally.dropped
            total.events += tally.events
            total.labels |= tally.labels
        return total

    def actions(self, rules: Rules) -> Counter[str]:
        """How often each action occurs. The events that the rules ignore move to `dropped`."""
        actions: Counter[str] = Counter()
        for event, count in self.events.items():
            if (action := rules.action(event)) is None:
                self.dropped["ignored by a pattern"] += count
            else:
                actions[action] += count
        if not actions:
            raise UndertileError(f"the log has no events to use. Rows left out: {reasons(self.dropped)}")
        return actions


def reasons(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in dropped.items()) or "none"


@dataclass(frozen=True)
class Rows:
    """One source's rows, in 17 bytes each."""

    batches: list[pl.DataFrame]
    tally: Tally

    MOST_EVENTS = 1_000_000

    @classmethod
    def read(cls, source: LogSource) -> "Rows":
        batches, tally = [], Tally()
        for batch in source(tally.dropped):
            bucket = (pl.col("session").hash(seed=0) % BUCKETS).cast(pl.UInt8)
            batches.append(batch := batch.with_columns(pl.col(pl.String).cast(pl.Categorical), bucket=bucket))
            tally.events.update(dict(batch.group_by("event").len().iter_rows()))
            if "label" in batch.columns:
                tally.labels.update(batch["label"].drop_nulls().unique())
            if len(tally.events) > cls.MOST_EVENTS:
                raise UndertileError(
                    f"the log has over {cls.MOST_EVENTS:,} different events, such as {listed(tally.events, 3)}: "
                    "is that the right column?"
                )
        return cls(batches, tally)

    def part(self, part: int, parts: int) -> list[pl.DataFrame]:
        return [batch.filter(pl.col("bucket") % parts == part) for batch in self.batches]

    def __sizeof__(self) -> int:
        """Tells a cluster what it would cost to move."""
        return int(sum(batch.estimated_size() for batch in self.batches))

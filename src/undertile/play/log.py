"""A log, as fitting sees it: sources of clean rows, which are read where the work is done."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from undertile.errors import UndertileError

from .guess import LogColumns, expect, listed, position
from .rules import Rules

REPEATED = "repeating an id"
BUCKETS = 256  # A session's rows all fall in one bucket, whichever files they are in.

LogSource = Callable[[Counter[str]], Iterator[pl.DataFrame]]
"""Yields batches with the text columns session, event and perhaps label and by; and perhaps a time in microseconds,
an id's hash, and a float in each of the roles of numbers.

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


def check_log(log: Log, rules: Rules, *, is_fitted: bool = True) -> None:
    expect(log, Log, "a log from read_log or live_log")
    if rules.needs_time and log.columns.time is None:
        raise UndertileError("ticks, pauses and gaps need a time column: name it with --time")
    for name in rules.bins:
        position(name, log.columns.numbers, "there are bins, but the log is read without the number")
    if is_fitted and tuple(rules.bins) != log.columns.numbers:
        raise UndertileError(f"the model's numbers are {listed(rules.bins)}: read the log with those, in that order")


def assembled(batch: pl.DataFrame, columns: LogColumns) -> pl.DataFrame:
    """From a column for each role to the batch that a `LogSource` yields."""
    sessions, events = columns.roles("session"), columns.roles("event")
    made: list[Any] = [_numbers(batch[role], columns.names[role]) for role in columns.roles("number")]
    if sessions[1:]:  # Two sessions must not come to one name.
        made.append(pl.concat_str(pl.col(sessions).str.replace_all(r"[:\\]", r"\$0"), separator=":"))
    if events[1:]:
        made.append(pl.concat_str(events, separator=":", ignore_nulls=True))
    if columns.id:
        made.append(pl.when(pl.col("id").is_not_null()).then(pl.col("id").hash(seed=0)))
    return batch.with_columns(made).drop(*sessions[1:], *events[1:])


def _numbers(text: pl.Series, name: str) -> pl.Series:
    commas = text.filter(text.str.contains(",", literal=True))
    if len(commas) and commas.str.contains(r"^-?[1-9]\d{0,2},\d{3}$").all():
        raise UndertileError(f"{commas[0]!r} in {name!r} is ambiguous, as its comma may set off thousands")
    plain = text.str.to_lowercase().replace({"true": "1", "false": "0", "none": None})
    numbers = plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    for value in text.filter(numbers.is_null() & plain.is_not_null()):
        raise UndertileError(f"{name!r} should hold numbers, such as 1234.5, but has {value!r:.60}")
    return numbers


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
    """A source's rows, in 17 bytes each."""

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

    @classmethod
    def of(cls, log: Log) -> "Rows":
        """All of a log's, in this process."""
        sources = list(map(cls.read, log.sources))
        return cls([batch for each in sources for batch in each.batches], Tally.of(each.tally for each in sources))

    def part(self, part: int, parts: int) -> list[pl.DataFrame]:
        return [batch.filter(pl.col("bucket") % parts == part) for batch in self.batches]

    def __sizeof__(self) -> int:
        """Tells a cluster what it would cost to move."""
        return int(sum(batch.estimated_size() for batch in self.batches))

"""Following many players, whose events come interleaved."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from .director import Director, Reading
from .guess import expect
from .log import REPEATED, Log, check_actions, check_log
from .model import PlayModel
from .rules import SECOND

_FAR = 10  # ticks. A wrong time that is nearer holds the belief up for no longer than this.
_SLICE = 1000  # rows


class Tracked(NamedTuple):
    session: str
    event: str | None
    """None where the log's end closes a session's last tick."""
    time: float | None
    reading: Reading


class _Leap(NamedTuple):
    """A live event whose time is far from the last one's. Only the next event can tell whether that time is true."""

    event: str
    numbers: dict[str, Any]
    time_before: float
    director_before: list[float]


class Tracking:
    """Iterate over it for a reading of each event. It counts what it could not use.

    A finished log is put in time order if time runs backwards in any session. A live one is taken as it comes.
    """

    def __init__(self, model: PlayModel, log: Log) -> None:
        expect(model, PlayModel, "a model from fit_play or load")
        check_log(log, model.rules)
        self.model, self.log = model, log
        self.directors: dict[str, Director] = {}
        self.dropped: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()
        self.late = 0
        """How many events came just after a later one of their session."""
        self._times: dict[str, float] = {}
        self._leaps: dict[str, _Leap] = {}
        self._ids: set[tuple[str, str, int]] = set()
        rules = model.rules
        self._far = (_FAR * rules.tick if rules.tick else rules.pause) if log.live else None

    def __iter__(self) -> Iterator[Tracked]:
        for batch in self.batches():
            yield from batch

    def batches(self) -> Iterator[list[Tracked]]:
        """The readings of the events that arrived together: none, if all of those were left out."""
        for batch in self.log.batches(self.dropped) if self.log.live else self._in_time_order():
            if not self.directors:
                check_actions({self.model.rules.action(event) or "" for event in batch["event"].head(_SLICE)})
            time = pl.col("time") / SECOND if "time" in batch.columns else pl.lit(None)
            batch, numbers = self._without_repeats(batch), self.log.columns.roles("number")
            for rows in list(batch.select("session", "event", time, *numbers).iter_slices(_SLICE)) or [batch]:
                yield [self._observe(*row) for row in rows.iter_rows()]
        if self.model.rules.tick:
            yield [Tracked(name, None, self._times[name], each.finish()) for name, each in self.directors.items()]

    def _in_time_order(self) -> list[pl.DataFrame]:
        batches = [batch.cast({pl.String: pl.Categorical}) for batch in self.log.batches(self.dropped)]
        if batches and all("time" in batch.columns for batch in batches):
            rows = pl.concat(batches)
            self.late = rows.select((pl.col("time").diff().over("session") < 0).sum()).item()
            return [rows.sort("time", maintain_order=True)] if self.late else batches
        return batches

    def _without_repeats(self, batch: pl.DataFrame) -> pl.DataFrame:
        if "id" not in batch.columns:
            return batch
        fresh = []
        for key in batch.select("session", "event", "id").iter_rows():
            fresh.append(key[2] is None or key not in self._ids)
            self._ids.add(key)
        self.dropped.update(+Counter({REPEATED: fresh.count(False)}))
        return batch.filter(pl.Series(fresh, dtype=pl.Boolean))

    def _observe(self, session: str, event: str, time: float | None, *values: float | None) -> Tracked:
        numbers = dict(zip(self.model.rules.bins, values, strict=True)) if values else {}
        if session not in self.directors:
            self.directors[session] = self.model.director()
        director = self.directors[session]
        if time is not None:
            last = self._settled(session, time) if session in self._leaps else self._times.get(session, time)
            if self._far and abs(time - last) > self._far:
                self._leaps[session] = _Leap(event, numbers, last, director.save())
            self.late += time < last
            self._times[session] = time
        reading = director.observe(event, time, numbers)
        if reading.unknown:
            self.unknown[event] += 1
        return Tracked(session, event, time, reading)

    def _settled(self, session: str, time: float) -> float:
        """The session's last true time, now that the event after a leap has come."""
        leap, leapt_to, director = self._leaps.pop(session), self._times[session], self.directors[session]
        if abs(time - leap.time_before) < abs(time - leapt_to):
            director.restore(leap.director_before)
            self.dropped["with a time far from those round it"] += 1
            return leap.time_before
        if leapt_to < leap.time_before:  # The clock was set back, or the session's first time was wrong.
            director.reset()
            director.observe(leap.event, leapt_to, leap.numbers)
        return leapt_to

"""Following many players, whose events come interleaved."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from .director import Director, Reading
from .guess import expect
from .log import Log, check_log
from .model import PlayModel
from .rules import SECOND


class Tracked(NamedTuple):
    session: str
    event: str | None
    """None where the log's end closes a session's last tick."""
    time: float | None
    reading: Reading


class Tracking:
    """Iterate over it for a reading of each event, in the log's own order. It counts what it could not use."""

    def __init__(self, model: PlayModel, log: Log) -> None:
        expect(model, PlayModel, "a model from fit_play or load")
        check_log(log, model.rules)
        self.model, self.log = model, log
        self.directors: dict[str, Director] = {}
        self.dropped: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()
        self.late = 0
        """How many events came just after a later one of their session. Fitting sorts those; tracking cannot."""
        self._times: dict[str, float] = {}

    def __iter__(self) -> Iterator[Tracked]:
        for batch in self.batches():
            yield from batch

    def batches(self) -> Iterator[list[Tracked]]:
        """The readings of the events that arrived together."""
        for batch in self.log.batches(self.dropped):
            time = pl.col("time") / SECOND if "time" in batch.columns else pl.lit(None)
            for rows in batch.select("session", "event", time).iter_slices(1000):
                yield [self._observe(*row) for row in rows.iter_rows()]
        if self.model.rules.tick:
            yield [Tracked(name, None, self._times[name], each.finish()) for name, each in self.directors.items()]

    def _observe(self, session: str, event: str, time: float | None) -> Tracked:
        if session not in self.directors:
            self.directors[session] = self.model.director()
        if time is not None:
            self.late += time < self._times.get(session, time)
            self._times[session] = time
        reading = self.directors[session].observe(event, time)
        if reading.unknown:
            self.unknown[event] += 1
        return Tracked(session, event, time, reading)

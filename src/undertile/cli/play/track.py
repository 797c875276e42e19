from __future__ import annotations

import json as json_module
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import lru_cache, partial
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from undertile.cli.play import options
from undertile.cli.terminal import announce_compiling, counted, note, printable, send, waiting

if TYPE_CHECKING:
    from undertile.play.tracking import Tracked, Tracking

_MOST_NOTES = 20


def track(
    model: options.Model,
    log: Annotated[Path | None, Argument(metavar="[LOG]", help="Without one, or with -, standard input.")] = None,
    json: Annotated[bool, Option("--json", help="Print a line of JSON an event.")] = False,
    follow: Annotated[bool, Option("--follow", "-f", help="At the file's end, wait for more.")] = False,
    session: options.Session = None,
    event: options.Event = None,
    time: options.Time = None,
    id_column: options.Id = None,
    time_format: options.TimeFormat = None,
    time_unit: options.TimeUnit = None,
    triggers: options.Triggers = None,
) -> None:
    """Print each player's belief, and any triggers, as events arrive. The columns are the model's unless named."""
    from undertile.formats.logs.reading import live_log
    from undertile.play.tracking import Tracking

    modes = options.load_modes(model, triggers)
    source = cast(BufferedIOBase, sys.stdin.buffer) if log in (None, Path("-")) else log
    assert source is not None
    names = {"session": session, "event": event, "time": time, "time_format": time_format, "time_unit": time_unit}
    needs_time = modes.rules.needs_time or time is not None
    tracking = Tracking(
        modes, live_log(source, modes.columns, follow=follow, needs_time=needs_time, id=id_column, **names)
    )
    announce_compiling()
    line, noted = (_json_line if json else _text_line)(modes.states), set[str]()
    out = sys.stdout  # A progress bar would take its place.
    # Ctrl-C, or closing the pipe, is how a reader says that it has had enough.
    with suppress(KeyboardInterrupt), nullcontext() if tracking.log.live or out.isatty() else waiting("Tracking"):
        for batch in tracking.batches():
            if not send("".join(map(line, batch)), out):
                return
            _note_news(tracking, noted)
    _sum_up(tracking)


def _json_line(states: tuple[str, ...]) -> Callable[[Tracked], str]:
    def line(tracked: Tracked) -> str:
        session, event, time, reading = tracked
        belief = dict(zip(states, reading.belief.tolist(), strict=True))
        return json_module.dumps({
            "session": session, "time": time, "event": event, "mode": reading.mode, "belief": belief,
            "triggers": reading.triggers, "unknown": reading.unknown,
        }) + "\n"  # fmt: skip

    return line


def _text_line(states: tuple[str, ...]) -> Callable[[Tracked], str]:
    plain = lru_cache(1 << 16)(partial(printable, stream=sys.stdout))
    template = "  ".join(plain(state).replace("%", "%%") + " %.2f" for state in states)

    def line(tracked: Tracked) -> str:
        session, event, _, reading = tracked
        belief = template % tuple(reading.belief.tolist())
        happened = "(end)" if event is None else plain(event) + " (unknown)" * reading.unknown
        fired = "".join([f"  -> {plain(name)}" for name in reading.triggers])
        return f"{plain(session):10}  {happened:22}  {belief}{fired}\n"

    return line


def _note_news(tracking: Tracking, noted: set[str]) -> None:
    """A live stream may never end, so each kind of trouble is told when it first comes."""
    if len(noted) < _MOST_NOTES:
        news = [f"The model does not know {event!r:.60}: it counts as missing." for event in tracking.unknown]
        news += [f"Leaving out a row: {reason}." for reason in tracking.dropped]
        for text in [text for text in news if text not in noted][: _MOST_NOTES - len(noted)]:
            noted.add(text)
            note(text)


def _sum_up(tracking: Tracking) -> None:
    if tracking.unknown:
        note(f"Counted {counted(tracking.unknown.total(), 'unknown event')} as missing.")
    if tracking.dropped:
        note(options.left_out(tracking.dropped))
    if tracking.late:
        remedy = "Live events are taken as they come." if tracking.log.live else "The rows were put in time order."
        note(f"Time ran backwards at {counted(tracking.late, 'event')}. {remedy}")

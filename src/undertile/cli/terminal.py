"""Talking to the user. Results go to stdout; progress and errors go to stderr."""

import errno
import io
import json
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TextIO

PATIENCE = 2.0
"""Seconds."""


def say(text: str = "") -> None:
    _write(text, sys.stdout)


def note(text: str) -> None:
    _write(text, sys.stderr)


def say_json(data: Any) -> None:
    send(json.dumps(data, indent=2) + "\n", sys.stdout)


def send(text: str, stream: TextIO) -> bool:
    """False if the reader has closed the pipe. A command may still finish its work, and exit as it would have."""
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is how Windows says it.
            raise
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())
        return False
    return True


def use_utf8() -> None:
    """Python would speak the system's code page on pipes, and a program at the other end cannot know which that is."""
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """The lines of a table, header first. `align` has a < or a > for each column."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)).rstrip()
        for row in (header, *rows)
    ]


def bits(log_probability: float) -> float:
    """People are shown a level's score as bits of surprise."""
    return -log_probability / math.log(2)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(*, measured: bool = True) -> Iterator[Callable[[str, float], None]]:
    """Gives a function that takes a stage and the share done: a bar on a terminal, and a line a stage in a log."""
    if not sys.stderr.isatty():
        note_once = cache(note)
        yield lambda stage, share: note_once(f"{stage}...") if share < 1 else None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

    columns = (SpinnerColumn(), BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1 if measured else None)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)


@contextmanager
def waiting(stage: str) -> Iterator[None]:
    """For work that is usually quick: if it is not, show that it goes on."""
    done = threading.Event()

    def show() -> None:
        if not done.wait(PATIENCE):
            with progress(measured=False) as report:
                report(stage, 0)
                done.wait()

    (thread := threading.Thread(target=show, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@cache
def announce_compiling() -> None:
    when_compiling(lambda: note("Compiling for this computer. Later runs skip this."))


def when_compiling(act: Callable[[], None]) -> None:
    """From now on, act once if a kernel has to be compiled. Loading one from the cache raises no event."""
    from numba.core import event

    act_once = cache(act)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            act_once()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())


def printable(text: str, stream: TextIO) -> str:
    """Control characters in a name, and those that the stream cannot encode, are spelt out."""
    plain = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
    encoding = stream.encoding or "utf-8"
    return plain.encode(encoding, "backslashreplace").decode(encoding)


def _write(text: str, stream: TextIO) -> None:
    send(printable(text, stream) + "\n", stream)

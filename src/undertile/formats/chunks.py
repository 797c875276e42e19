"""A level stream as JSON lines: chunks out, steering in."""

from __future__ import annotations

import json
from collections import deque
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

from undertile.errors import UndertileError
from undertile.formats.files import encoding_of
from undertile.formats.level_files import format_of
from undertile.levels.game import Table
from undertile.validation import validated

if TYPE_CHECKING:
    from undertile.levels.streaming.stream import Stream


@dataclass(frozen=True)
class Steer(Table):
    sections: dict[str, float] | None = None
    tags: dict[str, float] | None = None
    temperature: float | None = None
    finish: bool = False


def next_line(stream: Stream) -> str:
    column, chunk = stream.column, next(stream)
    # The state is text, so that it survives a reader whose numbers are all doubles.
    state = json.dumps(stream.state, separators=(",", ":"))
    last = {"finished": True} if stream.finished else {}
    return json.dumps({"column": column, **format_of(chunk).chunk(chunk), **last, "state": state})


def read_state(path: Path) -> Any:
    """The state in a file's last line."""
    with path.open("rb") as file, TextIOWrapper(file, encoding_of(file.peek()), "replace") as lines:
        last = "".join(deque((line for line in lines if line.strip()), maxlen=1))
    try:
        return json.loads(json.loads(last)["state"])
    except (ValueError, KeyError, TypeError) as error:
        raise UndertileError(f"{path}: its last line is not a whole line from `undertile stream`") from error


def steer(stream: Stream, line: str, place: str) -> None:
    """Apply a request. An empty line changes nothing."""
    if line.strip():
        try:
            request = json.loads(line)
        except ValueError as error:
            raise UndertileError(f"{place} is not JSON: {error}") from error
        asked = validated(Steer, request, place)
        stream.steer(sections=asked.sections, tags=asked.tags, temperature=asked.temperature)
        if asked.finish:
            stream.finish()

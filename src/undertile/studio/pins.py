"""The pieces that every candidate holds. They are kept in a hidden file beside the levels, to outlast the studio."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from undertile.errors import UndertileError, about
from undertile.formats.files import MEGABYTE, read_bytes, write_files
from undertile.levels.game import Game
from undertile.levels.level import Level
from undertile.levels.record import LevelRecord, plain_data
from undertile.levels.sources import pooled
from undertile.validation import validated

NAME = ".undertile-pins.json"
LARGEST_FILE = 16 * MEGABYTE


@dataclass(frozen=True)
class Pin:
    at: int
    length: int
    piece: LevelRecord

    def level(self, approved: Sequence[Level], game: Game) -> Level:
        return self.piece.level(pooled(approved[0].source, (level.source for level in approved)), game)

    def overlaps(self, other: "Pin") -> bool:
        return self.at < other.at + other.length and other.at < self.at + self.length


def read_pins(folder: Path) -> list[Pin]:
    if not (path := folder / NAME).exists():
        return []
    try:
        data = json.loads(read_bytes(path, LARGEST_FILE))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UndertileError(f"{path} is damaged: delete it to pin afresh") from error
    pins = validated(list[Pin], data, path)
    with about(path):
        for pin in pins:
            pin.piece.level(None, Game())
    return pins


def write_pins(folder: Path, pins: Sequence[Pin]) -> None:
    if pins:
        write_files({folder / NAME: json.dumps(list(map(plain_data, pins))).encode()}, overwrite=True)
    else:
        (folder / NAME).unlink(missing_ok=True)


def with_piece(pins: Sequence[Pin], piece: Level, at: int, length: int) -> list[Pin]:
    """Where another pin is in its way, the new one goes to the first free place after it."""
    new = Pin(at, length, LevelRecord.of(piece, np.ones((length, 1))))
    for other in sorted(pins, key=lambda pin: pin.at):
        if new.overlaps(other):
            new = replace(new, at=other.at + other.length + min(length, other.length))
    return [*pins, new]


def with_move(pins: Sequence[Pin], place: int, at: int | None) -> list[Pin]:
    """None removes the pin."""
    if not 0 <= place < len(pins):
        raise UndertileError("that pin has gone")
    moved = [] if at is None else [replace(pins[place], at=at)]
    for other in (*pins[:place], *pins[place + 1 :]):
        if moved and moved[0].overlaps(other):
            raise UndertileError(f"it would overlap the pin at {other.at}:{other.at + other.length}")
    return [*pins[:place], *moved, *pins[place + 1 :]]

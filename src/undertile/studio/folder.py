"""A folder's levels and rules as they are on disk now. A bad file spoils nothing but itself."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from undertile.errors import UndertileError
from undertile.formats.game_file import NAME, game_files, read_game
from undertile.formats.level_files import level_files, named_files, read_levels
from undertile.levels.game import Game
from undertile.levels.level import Level
from undertile.levels.sources import check_alike

RETRY_SECONDS = 2.0
"""A file that cannot be read is tried again this often, since the fault may lie in another file that it names."""

Content = TypeVar("Content")
Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class Reading(Generic[Content]):
    content: Content | None
    error: str | None
    stamps: dict[Path, Stamp]
    """The file and those that it names, as they were."""
    moment: float = field(default_factory=time.monotonic)

    def is_current(self, stamp: Callable[[Path], Stamp]) -> bool:
        overdue = self.error is not None and time.monotonic() > self.moment + RETRY_SECONDS
        return not overdue and all(stamp(path) == old for path, old in self.stamps.items())


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.levels: list[Level] = []
        self.game = Game()
        """The last rules that could be read."""
        self.game_file = path / NAME
        self.errors: dict[str, str] = {}
        """By the name of a file or a level."""
        self._levels: dict[Path, Reading[list[Level]]] = {}
        self._rules: Reading[Game] | None = None

    def refresh(self) -> bool:
        """Read what has changed. Returns whether the levels or the rules are now different."""
        before = self.levels, self.game
        stamp = cache(_stamp)
        self.game_file = next(iter(game_files(self.path)), self.path / NAME)
        if stamp(self.game_file) is None:
            self._rules, self.game = None, Game()
        else:
            self._rules = _reading(self.game_file, self._rules, stamp, read_game, lambda _: ())
            self.game = self._rules.content or self.game
        self._levels = {
            file: _reading(file, self._levels.get(file), stamp, read_levels, _named_by) for file in self._files()
        }
        self.levels, misfits = _alike([level for reading in self._levels.values() for level in reading.content or ()])
        readings = {self.game_file: self._rules, **self._levels}
        self.errors = {file.name: read.error for file, read in readings.items() if read and read.error} | misfits
        return self.game != before[1] or list(map(id, self.levels)) != list(map(id, before[0]))

    def _files(self) -> list[Path]:
        try:
            return level_files(self.path)
        except UndertileError:  # It holds none yet, which the page says in its own way.
            return []


def _reading(
    file: Path,
    earlier: Reading[Content] | None,
    stamp: Callable[[Path], Stamp],
    read: Callable[[Path], Content],
    names: Callable[[Content], Iterable[Path]],
) -> Reading[Content]:
    if earlier and earlier.is_current(stamp):
        return earlier
    stamps = {file: stamp(file)}
    try:
        content = read(file)
    except UndertileError as error:
        return Reading(None, str(error), stamps)
    except Exception as error:  # Not even a file that trips its reader may stop the studio.
        return Reading(None, f"cannot read {file}: {error!r}", stamps)
    return Reading(content, None, {path: stamp(path) for path in names(content)} | stamps)


def _named_by(levels: list[Level]) -> set[Path]:
    return {path for level in levels for path in named_files(level)}


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _alike(levels: list[Level]) -> tuple[list[Level], dict[str, str]]:
    """The largest group of levels that can be learned together, and why each of the others cannot join it."""
    if not _objection(levels):
        return levels, {}
    groups: list[list[Level]] = []
    for level in levels:
        if group := next((group for group in groups if not _objection([*group, level])), None):
            group.append(level)
        else:
            groups.append([level])
    largest = max(groups, key=len)
    others = (level for group in groups if group is not largest for level in group)
    return largest, {level.name: _objection([*largest, level]) or "it goes with other levels" for level in others}


def _objection(levels: list[Level]) -> str | None:
    try:
        check_alike(levels)
    except UndertileError as error:
        return str(error)
    return None

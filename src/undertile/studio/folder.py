"""A folder's levels and rules as they are on disk now. A bad file spoils nothing but itself."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from undertile.errors import UndertileError
from undertile.formats.approving import has_copied_definitions
from undertile.formats.files import read_text
from undertile.formats.game_file import LARGEST_FILE, NAME, game_files, read_game
from undertile.formats.level_files import files_in, named_files, read_levels
from undertile.formats.toml import parse_toml
from undertile.levels.game import Game, SectionHint, Span, is_called
from undertile.levels.level import Level
from undertile.levels.sources import check_alike
from undertile.studio import pins

RETRY_SECONDS = 2.0
"""A file that cannot be read is tried again this often, since the fault may lie in another file that it names."""

Content = TypeVar("Content")
FileState = tuple[int, int, int] | None


@dataclass(frozen=True)
class Reading(Generic[Content]):
    content: Content | None
    error: str | None
    states: dict[Path, FileState]
    """The file and those that it names, as they were."""
    moment: float = field(default_factory=time.monotonic)

    def is_current(self, state_of: Callable[[Path], FileState]) -> bool:
        overdue = self.error is not None and time.monotonic() > self.moment + RETRY_SECONDS
        return not overdue and all(state_of(path) == old for path, old in self.states.items())


class Folder:
    """What it shows depends on the files alone, and never on what they were before."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.levels: list[Level] = []
        self.game = Game()
        self.game_file = path / NAME
        self.game_error: str | None = None
        self.pins: list[pins.Pin] = []
        self.errors: dict[str, str] = {}
        """Why each file or level is not used, by its name."""
        self.remarks: list[str] = []
        """What game.toml marks in vain."""
        self._readings: dict[Path, Reading[Any]] = {}

    def refresh(self) -> bool:
        """Read what has changed. Returns whether the levels or the rules are now different."""
        before, earlier = (self.game, self.game_error, list(map(id, self.levels))), self._readings
        state_of, readings = cache(_state), dict[Path, Reading[Any]]()

        def content(file: Path, read: Callable[[Path], Any], names: Callable[[Any], Iterable[Path]]) -> Any:
            readings[file] = readings.get(file) or _reading(file, earlier.get(file), state_of, read, names)
            return readings[file].content

        def levels_in(file: Path) -> list[Level]:
            return content(file, read_levels, _named_by) or []

        self.game_file = file = next(iter(game_files(self.path)), self.path / NAME)
        game = (state_of(file) and content(file, read_game, lambda game: _sheet(file) if game.art else ())) or Game()
        self.game_error = readings[file].error if file in readings else None
        self.pins = content(self.path / pins.NAME, lambda _: pins.read_pins(self.path), lambda _: ()) or []
        files = files_in(self.path, levels_in)
        found = [level for file, why_not in files.items() if not why_not for level in levels_in(file)]
        excluded = {level.name: "game.toml excludes it" for level in found if game.levels.excludes(level.name)}
        self.levels, misfits = _alike([level for level in found if level.name not in excluded])
        self.game, self.remarks = _within(game, self.levels)
        errors = {file.name: why_not for file, why_not in files.items() if why_not} | excluded | misfits
        for file in (self.game_file, self.path / pins.NAME, *files):
            if file in readings and (error := readings[file].error):
                errors.setdefault(file.name, error)
        self.errors, self._readings = dict(sorted(errors.items())), readings
        return before != (self.game, self.game_error, list(map(id, self.levels)))


def marks_of(game: Game) -> list[Span]:
    return [*(span for hint in game.sections.values() for span in hint.spans), *game.passages]


def _within(game: Game, levels: list[Level]) -> tuple[Game, list[str]]:
    """The game with its marks cut to the levels as they are now, and a remark on each that falls outside."""
    remarks: dict[str, None] = {}

    def cut(span: Span) -> Span:
        lengths = [game.direction.length(level) for level in levels if is_called(level.name, span.level)]
        first, stop = span.columns
        if levels and not lengths:
            remarks[f"game.toml marks {span.level}, which is not among the levels"] = None
        elif len(lengths) == 1 and stop > lengths[0]:
            remarks[f"game.toml marks columns {first}:{stop} of {span.level}, which has {lengths[0]}"] = None
            # A mark with nothing left is like one in a level that has gone.
            return Span(span.level, (first, lengths[0])) if first < lengths[0] else Span("", span.columns)
        return span

    sections = {name: SectionHint(tuple(map(cut, hint.spans)), hint.tiles) for name, hint in game.sections.items()}
    return replace(game, sections=sections, passages=tuple(map(cut, game.passages))), list(remarks)


def _sheet(game_file: Path) -> list[Path]:
    return [game_file.parent / parse_toml(read_text(game_file, LARGEST_FILE), game_file)["art"]["sheet"]]


def _reading(
    file: Path,
    earlier: Reading[Content] | None,
    state_of: Callable[[Path], FileState],
    read: Callable[[Path], Content],
    names: Callable[[Content], Iterable[Path]],
) -> Reading[Content]:
    if earlier and earlier.is_current(state_of):
        return earlier
    states = {file: state_of(file)}
    try:
        content = read(file)
        states = {path: state_of(path) for path in names(content)} | states
    except UndertileError as error:
        return Reading(None, str(error), states)
    except Exception as error:  # Not even a file that trips its reader may stop the studio.
        return Reading(None, f"cannot read {file}: {error!r}", states)
    return Reading(content, None, states)


def _named_by(levels: list[Level]) -> set[Path]:
    return {path for level in levels for path in named_files(level)}


def _state(path: Path) -> FileState:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _alike(levels: list[Level]) -> tuple[list[Level], dict[str, str]]:
    """The largest group of levels that can be learned together, and why each of the others cannot join it.

    The designer's own LDtk project outweighs any number of approved levels with older copies of its definitions.
    """
    if not _objection(levels):
        return levels, {}
    groups: list[list[Level]] = []
    for level in levels:
        if group := next((group for group in groups if not _objection([*group, level])), None):
            group.append(level)
        else:
            groups.append([level])
    largest = max(groups, key=lambda group: (sum(not has_copied_definitions(level) for level in group), len(group)))
    others = (level for group in groups if group is not largest for level in group)
    return largest, {level.name: _objection([*largest, level]) or "it goes with other levels" for level in others}


def _objection(levels: list[Level]) -> str | None:
    try:
        check_alike(levels)
    except UndertileError as error:
        return str(error)
    return None

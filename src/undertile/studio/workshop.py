"""One folder's studio: what is on disk, the style that is fitted to it, and the levels on show."""

from __future__ import annotations

import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from undertile.errors import UndertileError
from undertile.formats.game_edits import editing
from undertile.levels.game import is_called
from undertile.levels.level import Level
from undertile.studio.folder import Folder, marks_of
from undertile.studio.palette import Swatch, palette_of
from undertile.studio.shelf import Shelf, content_of, key_of
from undertile.studio.trainer import Order, Trained, Trainer

if TYPE_CHECKING:
    from undertile.levels.style import Style


class Workshop:
    def __init__(self, path: Path) -> None:
        self.folder, self.shelf, self.trainer = Folder(path), Shelf(), Trainer()
        self.approved: dict[str, Level] = {}
        """The folder's levels, by their keys on the shelf."""
        self.contents: dict[str, str] = {}
        """The content of each, by the same keys."""
        self.pins: list[str] = []
        """The key of each of the folder's pins."""
        self.saved: dict[str, str] = {}
        """The content of each draft that was approved, and that of its file: a format may round or tidy."""
        self.revision = ""
        """Changes whenever the levels or the rules do."""
        self.states: int | None = None
        """The number of sections, if the designer has chosen one."""
        self.disk = threading.RLock()
        """Held while the folder is read or written."""
        self._palette: list[Swatch] | None = None

    def look(self, *, same_sections: bool = False, delay: float = 0.0) -> None:
        """Pick up changes on disk, and refit if there are any."""
        with self.disk:
            folder, pins = self.folder, self.folder.pins
            if changed := folder.refresh():
                earlier = {self.approved[key].name: content for key, content in self.contents.items()}
                self._take_levels()
                if self._follow_renames(earlier):
                    folder.refresh()
                self.revision, self._palette = secrets.token_hex(4), None
                self.refit(same_sections=same_sections, delay=delay)
            if changed or folder.pins != pins:
                pieces = [pin.level(folder.levels, folder.game) for pin in folder.pins if folder.levels]
                self.pins = list(map(key_of, pieces))
                self.shelf.fixed = self.approved | dict(zip(self.pins, pieces, strict=True))

    def refit(self, *, same_sections: bool = False, delay: float = 0.0) -> None:
        levels = [] if self.folder.game_error else self.folder.levels
        self.trainer.order(Order(levels, self.folder.game, self.states, same_sections, delay))

    @property
    def fitted(self) -> Trained:
        if (fitted := self.trainer.fitted) is None:
            raise UndertileError("there is no model yet")
        return fitted

    @property
    def style(self) -> Style:
        return self.fitted.style

    @property
    def palette(self) -> list[Swatch]:
        with self.disk:
            if self._palette is None:
                self._palette = palette_of(self.folder.levels, self.folder.game)
            return self._palette

    def examine(self, key: str) -> bool:
        """Find the oddities of an approved level or its re-roll, which takes longer than a verdict. Are there any?"""
        from undertile.levels.judging.oddities import oddities

        with self.disk:
            level, is_current, fitted = self.shelf.get(key), self.trainer.progress is None, self.fitted
        if is_current and key not in fitted.oddities and any(level.name == own.name for own in fitted.style.levels):
            with suppress(UndertileError):  # The others may be too few to learn anything from.
                fitted.oddities[key] = oddities(fitted.style, level)
        return bool(fitted.oddities.get(key))

    def _take_levels(self) -> None:
        keys = {id(level): key for key, level in self.approved.items()}
        self.approved = {keys.get(id(level)) or key_of(level): level for level in self.folder.levels}
        self.contents = {key: self.contents.get(key) or content_of(level) for key, level in self.approved.items()}

    def _follow_renames(self, earlier: dict[str, str]) -> bool:
        """A level that game.toml marks keeps its marks under a new name. Returns whether there was one."""
        names = {level.name: self.contents[key] for key, level in self.approved.items()}
        arrived = {content: name for name, content in names.items() if name not in earlier}
        lost = [span.level for span in marks_of(self.folder.game) if not any(is_called(n, span.level) for n in names)]
        renames = {
            old: arrived[content]
            for old, content in earlier.items()
            if content in arrived and any(is_called(old, name) for name in lost)
        }
        if renames:
            # If the file cannot be changed, the page says which marks are lost.
            with suppress(UndertileError), editing(self.folder.game_file) as game:
                for old, new in renames.items():
                    game.rename_level(old, new)
        return bool(renames)

"""One folder's studio: what is on disk, the style that is fitted to it, and the levels on show."""

from __future__ import annotations

import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from undertile.errors import UndertileError
from undertile.levels.level import Level
from undertile.studio.folder import Folder
from undertile.studio.shelf import Shelf
from undertile.studio.trainer import Fitted, Order, Trainer

if TYPE_CHECKING:
    from undertile.levels.style import Style


class Workshop:
    def __init__(self, path: Path) -> None:
        self.folder, self.shelf, self.trainer = Folder(path), Shelf(), Trainer()
        self.approved: dict[str, Level] = {}
        """The folder's levels, by their keys on the shelf."""
        self.disk = threading.RLock()
        """Held while the folder is read or written."""
        self.critics: dict[str, Style] = {}
        """For each level that was edited meanwhile, the style from before: a refit takes its faults for habits."""

    def look(self, *, trusting: bool = False) -> None:
        """Pick up changes on disk, and refit if there are any. Unless `trusting`, changed levels get a critic."""
        with self.disk:
            if not self.folder.refresh():
                return
            earlier = {level.name: level for level in self.approved.values()}
            keys = {id(level): key for key, level in self.approved.items()}
            self.approved = {keys.get(id(level)) or self.shelf.put(level): level for level in self.folder.levels}
            critics = self.critics
            if (fitted := self.trainer.fitted) and not trusting:
                fresh = (level for level in self.folder.levels if id(level) not in keys)
                critics = {level.name: fitted.style for level in fresh if level != earlier.get(level.name)} | critics
            rules = replace(self.folder.game, sections={})
            self.critics = {name: style for name, style in critics.items() if replace(style.game, sections={}) == rules}
            self.refit()

    def refit(self, *, afresh: bool = False, states: int | None = None) -> None:
        self.trainer.order(Order(self.folder.levels, self.folder.game, afresh, states))

    @property
    def fitted(self) -> Fitted:
        if (fitted := self.trainer.fitted) is None:
            raise UndertileError("there is no model yet")
        return fitted

    @property
    def style(self) -> Style:
        return self.fitted.style

"""One folder's studio: what is on disk, the style that is fitted to it, and the levels on show."""

from __future__ import annotations

import threading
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

    def look(self) -> None:
        """Pick up changes on disk, and refit if there are any."""
        with self.disk:
            if self.folder.refresh():
                keys = {id(level): key for key, level in self.approved.items()}
                self.approved = {keys.get(id(level)) or self.shelf.put(level): level for level in self.folder.levels}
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

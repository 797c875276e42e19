"""The levels that the page may ask about. It knows them by random keys, and never sends a path."""

import secrets
from collections import deque
from weakref import WeakValueDictionary

from undertile.errors import UndertileError
from undertile.levels.level import Level

GLIMPSED, OPENED = 600, 2000


class GoneError(UndertileError):
    """The page asked for a level that is no longer kept."""


class Shelf:
    """Keeps the latest levels. Those that were opened are kept apart, so that browsing cannot cost an undo."""

    def __init__(self) -> None:
        self._levels: WeakValueDictionary[str, Level] = WeakValueDictionary()
        self._glimpsed: deque[Level] = deque(maxlen=GLIMPSED)
        self._opened: deque[Level] = deque(maxlen=OPENED)

    def put(self, level: Level) -> str:
        key = secrets.token_hex(8)
        self._levels[key] = level
        self._glimpsed.append(level)
        return key

    def get(self, key: str) -> Level:
        if (level := self._levels.get(key)) is None:
            raise GoneError("the studio no longer has this level: drafts last until it stops")
        return level

    def keep(self, key: str) -> None:
        self._opened.append(self.get(key))

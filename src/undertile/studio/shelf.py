"""The levels that the page may ask about. It knows them by keys, and never sends a path."""

import hashlib
import threading
from collections import OrderedDict

import numpy as np

from undertile.errors import UndertileError
from undertile.levels.level import Level

GLIMPSED, OPENED = 600, 2000


class GoneError(UndertileError):
    """The page asked for a level that is no longer kept."""


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def content_of(level: Level) -> str:
    """What equal levels share, whatever their names."""
    used = sorted(np.unique(level.cells).tolist(), key=level.tiles.__getitem__)
    ranks = np.zeros(len(level.tiles), np.int32)
    ranks[used] = np.arange(len(used))
    cells = hashlib.sha256(ranks[level.cells].tobytes()).digest()
    objects = sorted((o.layer, o.type, *map(float, (o.x, o.y, o.width, o.height)), o.data) for o in level.objects)
    return digest(level.layers, level.cells.shape, [level.tiles[tile] for tile in used], cells, objects)


def key_of(level: Level) -> str:
    """The same level has the same key when it is made again, so the page finds the work that was done on it."""
    return content_of(level) + digest(level.name)[:8]


class Shelf:
    """Keeps the latest levels. Those that were opened are kept apart, so that browsing cannot cost an undo."""

    def __init__(self) -> None:
        self.fixed: dict[str, Level] = {}
        """The folder's levels and pins."""
        self._glimpsed: OrderedDict[str, Level] = OrderedDict()
        self._opened: OrderedDict[str, Level] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, level: Level) -> str:
        self._store(self._glimpsed, key := key_of(level), level, GLIMPSED)
        return key

    def get(self, key: str) -> Level:
        if (level := self.fixed.get(key) or self._glimpsed.get(key) or self._opened.get(key)) is None:
            raise GoneError("the studio no longer has this level: drafts last until it stops")
        return level

    def keep(self, key: str) -> None:
        self._store(self._opened, key, self.get(key), OPENED)

    def _store(self, levels: OrderedDict[str, Level], key: str, level: Level, most: int) -> None:
        with self._lock:
            levels[key] = level
            levels.move_to_end(key)
            if len(levels) > most:
                levels.popitem(last=False)

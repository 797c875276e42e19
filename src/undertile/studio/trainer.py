"""Fitting in the background, while the last style goes on serving."""

from __future__ import annotations

import logging
import secrets
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from undertile.errors import UndertileError
from undertile.levels.game import Game
from undertile.levels.level import Level

if TYPE_CHECKING:
    from undertile.levels.judging.verdict import Reason
    from undertile.levels.style import Style


@dataclass(frozen=True)
class Order:
    levels: Sequence[Level]
    game: Game
    states: int | None = None
    same_sections: bool = False
    """Start from the last style, as after naming one of its sections. Any other fit is that of a fresh start."""
    delay: float = 0.0
    """Seconds to wait for a further order."""


class SupersededError(Exception):
    """Another order has come."""


@dataclass(frozen=True)
class Trained:
    style: Style
    history: tuple[tuple[int, float, float | None], ...]
    """The number of levels, the training score and the held-out score of each fit so far."""
    choices: dict[int, float]
    """From the last fit that chose the number of sections."""
    oddities: dict[str, list[Reason]] = field(default_factory=dict)
    """Those of each level that has been looked at, by its key."""
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    """Tells the page that this is another fit, even after a restart."""


class Trainer:
    def __init__(self) -> None:
        self.fitted: Trained | None = None
        self.progress: tuple[str, float] | None = None
        self.error: str | None = None
        self._next: Order | None = None
        self._same_sections = False
        self._lock = threading.Lock()

    def order(self, order: Order) -> None:
        """Fit this in place of whatever is under way or waiting."""
        with self._lock:
            # Sections that are themselves out of date are not worth keeping.
            stale = self.progress is not None and not self._same_sections
            self._same_sections = order.same_sections and not stale
            self._next = replace(order, same_sections=self._same_sections)
            if self.progress is None:
                self.progress = "Starting", 0.0
                threading.Thread(target=self._work, name="fit", daemon=True).start()

    def _work(self) -> None:
        while order := self._take():
            try:
                self.fitted, self.error = self._fit(order) if order.levels else None, None
            except SupersededError:
                continue
            except UndertileError as error:
                self.fitted, self.error = None, str(error)
            except Exception as error:  # The page would otherwise wait for ever.
                logging.getLogger(__name__).exception("The fit failed")
                self.fitted, self.error = None, f"the fit failed with {error!r}"

    def _take(self) -> Order | None:
        with self._lock:
            order, self._next = self._next, None
            self.progress = ("Starting", 0.0) if order else None
            return order

    def _fit(self, order: Order) -> Trained:
        from undertile.levels.learning.fitting import fit_levels

        def tell(stage: str, share: float) -> None:
            if self._next:
                raise SupersededError
            self.progress = stage, share

        start = time.monotonic() + order.delay
        while time.monotonic() < start:
            tell("Waiting for more changes", 0.0)
            time.sleep(0.05)
        last = self.fitted
        init = last.style if last and order.same_sections else None
        states = None if init else order.states and max(order.states, len(order.game.sections))
        style = fit_levels(order.levels, game=order.game, states=states, init=init, progress=tell)
        tell("Getting ready", 1.0)
        _warm_up(style)
        history = (*(last.history if last else ()), (len(order.levels), style.report.training, style.report.held_out))
        return Trained(style, history, last.choices if last and (init or states) else style.report.choices)


def _warm_up(style: Style) -> None:
    """Kernels are compiled and tables built at their first use, which should not be the designer's first click."""
    level = style.levels[0]
    style.explain(level)
    length = style.game.direction.length(level)
    with suppress(UndertileError):
        style.judge(style.reroll(level, (length // 2, min(length // 2 + 8, length))))

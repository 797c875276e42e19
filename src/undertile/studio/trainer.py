"""Fitting in the background, while the last style goes on serving."""

from __future__ import annotations

import logging
import secrets
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from undertile.errors import UndertileError
from undertile.levels.game import Game
from undertile.levels.level import Level

if TYPE_CHECKING:
    from undertile.levels.style import Style


@dataclass(frozen=True)
class Order:
    levels: Sequence[Level]
    game: Game
    afresh: bool = False
    """Forget the last style's sections."""
    states: int | None = None


@dataclass(frozen=True)
class Fitted:
    style: Style
    history: tuple[tuple[int, float, float | None], ...]
    """The number of levels, the training score and the held-out score of each fit so far."""
    choices: dict[int, float]
    """From the last fit that chose the number of sections."""
    chosen_on: int
    """How many levels that fit had."""
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    """Tells the page that this is another fit, even after a restart."""


class Trainer:
    def __init__(self) -> None:
        self.fitted: Fitted | None = None
        self.progress: tuple[str, float] | None = None
        self.error: str | None = None
        self._next: Order | None = None
        self._lock = threading.Lock()

    def order(self, order: Order) -> None:
        """Fit as soon as the fit under way is done. Of several that wait, only the last is made."""
        with self._lock:
            if self._next and self._next.afresh and not order.afresh:
                order = replace(order, afresh=True, states=self._next.states)
            self._next = order
            if self.progress is None:
                self.progress = "Starting", 0.0
                threading.Thread(target=self._work, name="fit", daemon=True).start()

    def _work(self) -> None:
        while order := self._take():
            try:
                self.fitted, self.error = self._fit(order) if order.levels else None, None
            except UndertileError as error:
                self.error = str(error)
            except Exception as error:  # The page would otherwise wait for ever.
                logging.getLogger(__name__).exception("The fit failed")
                self.error = f"the fit failed with {error!r}"

    def _take(self) -> Order | None:
        with self._lock:
            order, self._next = self._next, None
            self.progress = ("Starting", 0.0) if order else None
            return order

    def _fit(self, order: Order) -> Fitted:
        from undertile.levels.learning.fitting import fit_levels

        def tell(stage: str, share: float) -> None:
            self.progress = stage, share

        last = self.fitted
        # A set that has doubled may well have more sections.
        init = last.style if last and not order.afresh and len(order.levels) < 2 * last.chosen_on else None
        style = fit_levels(order.levels, game=order.game, states=order.states, init=init, progress=tell)
        tell("Getting ready", 1.0)
        _warm_up(style)
        history = (*(last.history if last else ()), (len(order.levels), style.report.training, style.report.held_out))
        if last and (init or order.states):
            return Fitted(style, history, last.choices, last.chosen_on)
        return Fitted(style, history, style.report.choices, len(order.levels))


def _warm_up(style: Style) -> None:
    """Kernels are compiled and tables built at their first use, which should not be the designer's first click."""
    level = style.levels[0]
    style.explain(level)
    with suppress(UndertileError):
        style.judge(style.reroll(level, (level.width // 2, min(level.width // 2 + 8, level.width))))

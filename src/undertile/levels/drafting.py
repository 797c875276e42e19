"""Draft one level's columns round those that are fixed."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from undertile.errors import UndertileError

from .arrays import Floats, Ints
from .corpus import spans
from .dice import Dice
from .ends import End
from .game import Role
from .kernels import drawing
from .kernels.drawing import Brief, Stock, draw
from .kit import HORIZON, Kit
from .physics import Physics
from .sampler import Sampler
from .steering import Steering

ATTEMPTS = 20
JOIN = 4
"""Columns left free between an end and what follows, where there is room."""
PLANNED_END = 4
"""Under a plan, ends are kept short, as they may belong to another section."""


class Failure(NamedTuple):
    cause: int
    column: int


class Drafter:
    """One request. `fixed` has a column number wherever the designer's own column stands, and -1 elsewhere."""

    def __init__(self, sampler: Sampler, kit: Kit, fixed: Ints, steering: Steering, cap: int) -> None:
        if cap < 1:
            raise UndertileError("the copy cap must be 1 or more")
        self.kit, self.fixed, self._cap = kit, fixed, cap
        self._ends, self._planned = sampler.ends, bool(steering.plan)
        self._followers, self._copies = sampler.followers(steering.temperature), sampler.copies(cap)
        self._tagged, self._tilts = steering.tilts(kit.alphabet, kit.stock.usable, len(fixed))
        self._own = fixed >= 0
        self._use(kit.physics_round(fixed))
        self._height = kit.alphabet.height
        self._openings: list[End] = []
        self._finishes: list[End] = []
        self._endless = False
        self._player: tuple[int, int] | None = None

    def confine(self, window: slice, height: int) -> None:
        """Draw for a window in a level of this height. Tags' curves then run across the window."""
        fitting = self.kit.alphabet.tops <= height
        self._stock: Stock = self._stock._replace(usable=self._stock.usable & fitting)
        self._tilts[window] = self._tilts[np.linspace(0, len(self.fixed) - 1, window.stop - window.start).astype(int)]
        self._height = height

    def add_ends(self, strict: bool) -> None:
        """Open and finish as approved levels do. If `strict`, a start or a goal that has no room is a conflict."""
        own, length = np.flatnonzero(self._own), len(self.fixed)
        rooms = (own[0], length - 1 - own[-1]) if len(own) else (length // 3, length - length // 3)
        self._add_end(self._openings, "start", rooms[0], strict)
        self._add_end(self._finishes, "goal", rooms[1], strict)

    def carry_on(self, player: tuple[int, int] | None) -> None:
        """Draw with no finish: from a cell that the player has got to, or else from an opening."""
        if player is None:
            self._add_end(self._openings, "start", len(self.fixed), strict=True)
        self._own[:] = False
        self._use(self.kit.physics_round(self.fixed[:0]))
        self._endless, self._player = True, player

    def draft(self, rng: Dice, paths: Callable[[Dice], Ints]) -> Ints:
        """Draw until a draft is whole and completable."""
        failures = []
        for _ in range(ATTEMPTS):
            brief = self._brief(rng, paths(rng))
            columns, dice = np.empty(len(self.fixed), np.int64), np.array([rng.getrandbits(64)], np.uint64)
            kit = self.kit
            outcome = draw(self._followers, kit.seams, self._copies, self._stock, kit.moves, brief, dice, columns)
            if outcome[0] == drawing.DRAWN:
                return columns
            failures.append(Failure(*outcome))
        raise UndertileError(self._conflict(Counter(failures).most_common(1)[0][0]))

    def _use(self, physics: Physics | None) -> None:
        self.physics = physics
        self._stock = self.kit.stock._replace(terrain=physics.terrain) if physics else self.kit.stock

    def _add_end(self, chosen: list[End], name: str, room: int, strict: bool) -> None:
        kit, opening = self.kit, chosen is self._openings
        markers, ends = (kit.starts, self._ends.openings) if opening else (kit.goals, self._ends.finishes)
        if markers[self.fixed[self._own]].any():
            return
        width = min(room - JOIN, PLANNED_END if self._planned else 2 * self._cap // 3)
        fitting = [end._replace(columns=end.columns[: max(end.core, width)]) for end in ends if end.core < room]
        fitting = [end for end in fitting if kit.alphabet.tops[end.columns].max() <= self._height]
        chosen += [end for end in fitting if end.core < self._cap] or fitting
        if strict and not chosen and (kit.alphabet.column_roles & (Role.START if opening else Role.GOAL)).any():
            if not ends:
                raise UndertileError(f"no approved level has a {name} that is allowed and playable: pin one")
            cause = "the pins leave" if self._own.any() else f"a level of {len(self.fixed)} columns leaves"
            need = min(end.core for end in ends) + 1
            raise UndertileError(f"the {name} needs {need} columns at its end of the level, but {cause} {room}")

    def _brief(self, rng: Dice, sections: Ints) -> Brief:
        fixed, exempt = self.fixed.copy(), self._own.copy()
        for ends, way in ((self._openings, 1), (self._finishes, -1)):
            if ends:
                section = sections[::way][0]
                end = rng.choices(ends, [end.suits[section] ** 2 + 1e-6 for end in ends])[0]
                fixed[::way][: len(end.columns)] = end.columns
                exempt[::way][: len(end.columns)] = len(end.columns) >= self._cap
        physics, start, finish = self.physics, (0, 0), drawing.UNCHECKED
        if physics:
            start = self._player or physics.start_of(fixed)
            finish = drawing.LAST_COLUMN if self._endless or self._own[-1] else drawing.LAST_FLOOR
            finish = drawing.GOAL if physics.has_goal(fixed) else finish
        guide_of, guides = self._guides(fixed)
        return Brief(sections, fixed, exempt, guide_of, guides, self._tagged, self._tilts, np.array(start), finish)

    def _guides(self, fixed: Ints) -> tuple[Ints, Floats]:
        guide_of, rows, size = np.full(len(fixed), -1), [np.empty((0, len(self.kit.alphabet)))], 0
        for first, stop in spans(fixed < 0):
            if stop < len(fixed) or not self._endless:
                count = min(stop - first, HORIZON)
                rows.append(self.kit.guides(int(fixed[stop]) if stop < len(fixed) else -1)[:count])
                guide_of[stop - count : stop] = range(size + count - 1, size - 1, -1)
                size += count
        if fixed[0] < 0:
            rows.append(self.kit.may_open[None] * (np.vstack(rows)[guide_of[0]] if guide_of[0] >= 0 else 1.0))
            guide_of[0] = size
        return guide_of, np.concatenate(rows)

    def _conflict(self, failure: Failure) -> str:
        place = f"column {failure.column}"
        for first, stop in spans(self._own):
            if first - 2 <= failure.column < stop + 2:
                place += f", {'in' if self._own[failure.column] else 'beside'} the fixed columns {first}:{stop}"
                break
        if failure.cause == drawing.STUCK:
            return f"no level can be made: however the rest is drawn, the player gets stuck at {place}"
        if failure.cause == drawing.COPIED:
            return f"no level can be made: every way past {place} copies more than the cap of {self._cap} columns"
        return f"no level can be made: no approved column that the game allows fits at {place}"

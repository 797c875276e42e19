"""Draft one level's columns round those that are fixed."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from undertile.errors import UndertileError

from .arrays import Flags, Floats, Ints
from .corpus import run_edges, spans
from .dice import Dice
from .ends import Choice, End, trimmed
from .game import Role
from .kernels import drawing, reaching
from .kernels.choosing import Brief, Stock
from .kernels.drawing import draw
from .kit import HORIZON, Kit
from .physics import Physics
from .sampler import Sampler
from .steering import Steering

ATTEMPTS = 20
"""Drafts that may fail in one place."""
FAR = 100
SETBACKS = 3
"""Each failure replays the level so far, so a long level keeps out of a section that has failed it this often."""
KEPT_NUMBERS = 4_000_000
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
        # The cold asks for the commonest patterns, and so may have more of each.
        quotas = np.ceil(kit.stock.quotas / min(max(steering.temperature, 0.1), 1) ** 3).astype(np.int64)
        self._stock: Stock = kit.stock._replace(quotas=quotas)
        self._use(kit.physics_round(fixed))
        self._corpus = sampler.corpus
        self._height: int | None = None
        """Unless it is set, a level is as high as the approved one that it opens with."""
        self._origin = 0
        self._suiting = cache(kit.suiting)
        self._matching: dict[tuple[int, bool], Choice] = {}
        self._openings = self._finishes = Choice([])
        self._endless, self._hasty = False, not self._own.any()
        self._start = self.physics.start_of(fixed) if self.physics else (0, 0)
        self._layouts: dict[tuple[int, int], tuple[Flags, Ints, Floats, int]] = {}

    def confine(self, window: slice, height: int, origin: int) -> None:
        """Draw for a window, across which tags' curves run, in the part of a level that begins at column `origin`."""
        self._tilts[window] = self._tilts[np.linspace(0, len(self.fixed) - 1, window.stop - window.start).astype(int)]
        self._height, self._origin = height, origin

    def add_ends(self, strict: bool) -> None:
        """Open and finish as approved levels do. If `strict`, a start or a goal that has no room is a conflict."""
        own, length = np.flatnonzero(self._own), len(self.fixed)
        rooms = (own[0], length - 1 - own[-1]) if len(own) else (length // 2, length - length // 2)
        self._openings = self._fitting(Role.START, rooms[0], strict)
        self._finishes = self._fitting(Role.GOAL, rooms[1], strict)

    def carry_on(self, player: tuple[int, int] | None, chunk: int) -> None:
        """Draw with no finish: from a cell that the player has got to, or else from an opening."""
        self._height = self._corpus.stream_height
        if player is None:
            ends = self._fitting(Role.START, chunk + 1, strict=True).ends
            self._openings = Choice([end for end in ends if self.kit.leading_on[end.columns[-1]]] or ends)
        self._own[:] = False
        self._use(self.kit.physics_round(self.fixed[:0]))
        self._stock = self._stock._replace(usable=self._stock.usable & self.kit.leading_on)
        self._endless, self._start = True, player or self._start

    def draft(self, rng: Dice, paths: Callable[[Dice], Ints]) -> Ints:
        """Draw until a draft is whole and completable."""
        failures: list[Failure] = []
        setbacks: Counter[int] = Counter()  # by section
        kit, columns, kept = self.kit, np.empty(len(self.fixed), np.int64), 0
        while len(failures) < ATTEMPTS:
            if not kept:
                sections = paths(rng)
                opening = self._openings.choose(rng, sections[0])
            else:  # Go over to another path where it meets this one, so that no change of section is made up.
                other = paths(rng)
                sections = np.where(np.cumsum((other == sections) & (np.arange(len(other)) >= kept)), other, sections)
                if not self._planned:
                    sections = _skirting(sections, kept, {s for s, count in setbacks.items() if count >= SETBACKS})
            brief = self._brief(
                sections, opening, self._finishes_for(opening, bool(failures)).choose(rng, sections[-1])
            )
            stock = self._stock._replace(usable=self._stock.usable & self._suiting(self._height_with(opening)))
            brief.fixed[:kept] = columns[:kept]
            dice = np.array([rng.getrandbits(64)], np.uint64)
            cause, at = draw(self._followers, kit.seams, self._copies, stock, kit.moves, brief, dice, columns)
            if cause == drawing.DRAWN:
                return columns
            if failures and at > max(failure.column for failure in failures) + FAR:
                failures.clear()
            failures.append(Failure(cause, at))
            setbacks[int(sections[at])] += 1
            # A long level keeps what lies well before the trouble, so that time stays linear in length.
            kept = max(at - FAR * len(failures) ** 2, 0)
            kept *= kept > len(opening.columns)
        raise UndertileError(self._conflict(Counter(failures).most_common(1)[0][0]))

    def embolden(self) -> None:
        """Make new joins likelier from now on."""
        self._followers = self._followers._replace(escapes=self._followers.escapes * 2)

    def _height_with(self, opening: End) -> int:
        if self._height:
            return self._height
        fixed = int(self.kit.alphabet.tops[self.fixed[self.fixed >= 0]].max(initial=0))
        return max(self._corpus.height_for(opening.level) if opening.level >= 0 else self._corpus.height, fixed)

    def _finishes_for(self, opening: End, surely: bool) -> Choice:
        """Those of the right height. Once a draft has failed, only those that the opening's theme surely leads to."""
        key = (opening.level, surely)
        if key not in self._matching:
            suiting, ends = self._suiting(self._height_with(opening)), self._finishes.ends
            ends = [end for end in ends if suiting[end.columns].all()] or ends
            if surely and opening.level >= 0 and not self._planned and not self._own.any():
                ends = [end for end in ends if self._corpus.kin[opening.level, end.level]] or ends
            self._matching[key] = Choice(ends)
        return self._matching[key]

    def _use(self, physics: Physics | None) -> None:
        self.physics = physics
        self._stock = self._stock._replace(terrain=physics.terrain) if physics else self._stock

    def _fitting(self, role: Role, room: int, strict: bool) -> Choice:
        kit, opening = self.kit, role == Role.START
        name = "start" if opening else "goal"
        markers, ends = (kit.starts, self._ends.openings) if opening else (kit.goals, self._ends.finishes)
        if markers[self.fixed[self._own]].any():
            return Choice([])
        width = min(room - JOIN, PLANNED_END if self._planned else self._cap * 5 // 6)
        fitting = [trimmed(end, width, kit.counts) for end in ends if end.core < room]
        fitting = [end for end in fitting if self._suiting(self._height_with(end))[end.columns].all()]
        chosen = [end for end in fitting if end.core < self._cap] or fitting
        if strict and not chosen and (kit.alphabet.column_roles & role).any():
            if not ends:
                raise UndertileError(f"no approved level has a {name} that is allowed and playable: pin one")
            need = min(end.core for end in ends) + 1
            if self._own.any():
                raise UndertileError(
                    f"the pins have no {name} and leave {room} columns for one, which needs {need}: "
                    f"put the {name} in a piece, or pin further in"
                )
            raise UndertileError(f"too short to have a {name}: ask for at least {2 * need} columns")
        return Choice(chosen)

    def _brief(self, sections: Ints, opening: End, finish: End) -> Brief:
        fixed, start = self.fixed.copy(), self._start
        fixed[: len(opening.columns)], fixed[::-1][: len(finish.columns)] = opening.columns, finish.columns
        if opening.marker >= 0:
            start = (opening.marker, reaching.MARKER)
        key = (len(opening.columns), id(finish))
        if key not in self._layouts:
            if len(self._layouts) * (len(fixed) + HORIZON * len(self.kit.alphabet)) > KEPT_NUMBERS:
                self._layouts.clear()
            self._layouts[key] = self._layout(fixed, len(opening.columns), len(finish.columns))
        exempt, guide_of, guides, aim = self._layouts[key]
        taste = self.kit.tastes[opening.level]
        return Brief(
            sections,
            fixed,
            exempt,
            guide_of,
            guides,
            taste,
            self._tagged,
            self._tilts,
            np.array(start),
            aim,
            self._hasty,
        )

    def _layout(self, fixed: Ints, opening: int, finish: int) -> tuple[Flags, Ints, Floats, int]:
        exempt = self._own.copy()
        # An end that is essential and still longer than the cap has to be let off.
        exempt[:opening], exempt[::-1][:finish] = opening > self._cap, finish > self._cap
        aim = drawing.LAST_COLUMN if self._endless or self._own[-1] else drawing.LAST_FLOOR
        aim = (drawing.GOAL if self.physics.has_goal(fixed) else aim) if self.physics else drawing.UNCHECKED
        return exempt, *self._guides(fixed), aim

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
        place = f"column {self._origin + failure.column}"
        for first, stop in spans(self._own):
            if first - 2 <= failure.column < stop + 2:
                span = f"{self._origin + first}:{self._origin + stop}"
                place += f", {'in' if self._own[failure.column] else 'beside'} the fixed columns {span}"
                break
        if failure.cause == drawing.STUCK:
            return f"no level can be made: however the rest is drawn, the player gets stuck at {place}"
        if failure.cause == drawing.COPIED:
            return f"no level can be made: every way past {place} copies more than the cap of {self._cap} columns"
        hint = "; the planned sections may have no tiles that join" if self._planned else ""
        return f"no level can be made: no approved column that the game allows fits at {place}{hint}"


def _skirting(sections: Ints, first: int, shunned: set[int]) -> Ints:
    """The path from `first` on without some sections. The one before goes on until the path comes back to it."""
    path, held = sections.copy(), -1
    for begin, stop in pairwise(run_edges(sections).tolist()):
        if held < 0 and begin >= first and sections[begin] in shunned:
            held = path[begin - 1]
        if sections[begin] == held:
            held = -1
        if held >= 0:
            path[begin:stop] = held
    return path

"""Would a designer accept this level, and if not, why not?"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from undertile.errors import UndertileError

from ..arrays import Ints, spans
from ..columns.approved import Approved
from ..columns.catalogue import Catalogue
from ..columns.forbidden import forbidden
from ..game import Role
from ..level import Level
from ..model.models import Model
from ..movement.physics import Physics
from ..record import Standards
from ..rules.faults import broken_rules

SPREADS = 3.0
"""A level may lie this many standard deviations beyond the approved ones, before any margin."""
LEAST_SPREAD = 0.15
MEMORY = 32
"""A column is fresh if none of this many before it is the same."""
STRETCH = 16
UPSIDE_DOWN = 0.15
"""Nats a column by which a level must gain from being turned over."""

Kind = Literal["surprising", "dull", "stuck", "trap", "broken", "forbidden", "rule"]


@dataclass(frozen=True)
class Reason:
    columns: tuple[int, int]
    message: str
    kind: Kind


@dataclass(frozen=True)
class Verdict:
    level: str
    columns: int
    log_probability: float
    per_column: float
    accepted: bool
    completable: bool | None
    """None where the game has no physics."""
    reasons: tuple[Reason, ...]


class Judge:
    def __init__(self, approved: Approved, model: Model, standards: Standards) -> None:
        self.approved, self.model, self._standards = approved, model, standards
        self.physics = Physics(approved)
        self._shortest = int(approved.lengths.min())
        self._marker_counts = {
            role: {len(_places(approved.catalogue, sequence, role)) for sequence in approved.sequences}
            for role in (Role.START, Role.GOAL)
        }
        self._longest_repeat = int(approved.repeats.max())
        variety = np.log([max(_variety(sequence), 1e-3) for sequence in approved.sequences])
        self._variety_spread = max(float(variety.std()), 2 * LEAST_SPREAD)
        self._least_variety = min(variety.mean() - SPREADS * self._variety_spread, variety.min() - LEAST_SPREAD)

    def verdicts(
        self, levels: Sequence[Level], catalogue: Catalogue, sequences: Sequence[Ints], margin: float
    ) -> Iterator[Verdict]:
        if not math.isfinite(margin):
            raise UndertileError("the margin must be a number")
        scores = self.model.log_probabilities(catalogue, sequences).tolist()
        for level, sequence, score in zip(levels, sequences, scores, strict=True):
            hindrances, height = list(self.hindrances(level, sequence)), catalogue.game.direction.breadth(level)
            local = [*self.faults(catalogue, sequence, height), *self._strangers(catalogue, sequence), *hindrances]
            local += self.markers(catalogue, sequence)
            reasons = (*sorted(local, key=lambda r: r.columns), *self._overall(catalogue, sequence, score, margin))
            completable = all(reason.kind != "stuck" for reason in hindrances) if self.physics.decides else None
            yield Verdict(level.name, len(sequence), score, score / len(sequence), not reasons, completable, reasons)

    def hindrances(self, level: Level, sequence: Ints) -> Iterator[Reason]:
        """Where the player gets stuck, or can be trapped although the approved levels trap nobody, and broken rules."""
        course = self.physics.course(level, sequence) if self.physics.decides else None
        if course and (obstacle := course.obstacle()):
            yield Reason(*obstacle, "stuck")
        for columns in course.traps() if course else ():
            if not self.physics.has_traps:
                yield Reason(columns, "the player can be trapped here, with no way out and no way to die", "trap")
        # What lies beyond a place where the player is stuck is out of reach for that reason alone.
        for fault in broken_rules(level, self.approved.game, course if course and course.completable else None):
            yield Reason(fault.columns, fault.message, "rule")

    def broken_rules(self, level: Level, sequence: Ints) -> dict[tuple[str, str], str]:
        """What is wrong, by each broken rule's kind and tag."""
        course = self.physics.course(level, sequence) if self.physics.decides else None
        faults = broken_rules(level, self.approved.game, course if course and course.completable else None)
        return {fault.rule: f"at columns {fault.columns[0]}:{fault.columns[1]}, {fault.message}" for fault in faults}

    def faults(self, catalogue: Catalogue, sequence: Ints, height: int | None = None) -> Iterator[Reason]:
        """Broken structures, and what the game forbids."""
        places: dict[tuple[int, int], Reason] = {}
        for found in self.approved.structure.breaks(catalogue, sequence, self._standards.least_support, height):
            places.setdefault(found.columns, Reason(found.columns, found.message, "broken"))
        yield from _joined(places.values())
        for columns, width, what in forbidden(catalogue, sequence):
            for first, stop in spans(columns):
                yield Reason((first, stop + width - 1), f"the game forbids {what}", "forbidden")

    def overall(self, catalogue: Catalogue, sequences: Sequence[Ints], scored: bool) -> list[list[Reason]]:
        """For each level, too little variety, and if they are `scored`, too much surprise."""
        scores = self.model.log_probabilities(catalogue, sequences).tolist() if scored else [0.0] * len(sequences)
        return [list(self._overall(catalogue, *level, 0)) for level in zip(sequences, scores, strict=True)]

    def are_familiar(self, catalogue: Catalogue, sequences: Sequence[Ints]) -> bool:
        """Whether these levels' surprise is so low that one like them would need eight deviations to be rejected."""
        surprise = -self.model.log_probabilities(catalogue, sequences) / [len(sequence) for sequence in sequences]
        return bool(surprise.mean() + 8 * surprise.std() < self._standards.surprise + SPREADS * self._standards.spread)

    def _overall(self, catalogue: Catalogue, sequence: Ints, score: float, margin: float) -> Iterator[Reason]:
        standards, length = self._standards, len(sequence)
        # The mean of fewer columns wanders further.
        spread = max(standards.spread, LEAST_SPREAD * standards.surprise)
        spread *= math.sqrt(max(self._shortest / length, 1))
        limit = standards.surprise + (SPREADS + margin) * spread
        if -score / length > limit:
            width = min(STRETCH, length)
            first = int(np.convolve(self.model.surprise(catalogue, sequence), np.ones(width), "valid").argmax())
            bits = f"{-score / length / math.log(2):.1f} bits a column, against a limit of {limit / math.log(2):.1f}"
            yield Reason(
                (first, first + width), f"too unlike the approved levels ({bits}), most of all here", "surprising"
            )
        if -score / length > standards.surprise and length >= MEMORY:
            # A row order mixed up on export leaves each platform whole, and costs less than an unusual theme does.
            flipped = catalogue.decode(sequence, height=self.approved.height).flipped()
            turned = self.approved.catalogue.encode([flipped])
            if (self.model.log_probabilities(*turned)[0] - score) / length > UPSIDE_DOWN:
                yield Reason(
                    (0, length), "it looks upside down: turned over, it is far more like the others", "surprising"
                )
        least = math.exp(min(self._least_variety - margin * self._variety_spread, 0))
        least *= min(len(self.approved.columns) / min(length, 4 * MEMORY), 1)  # One small room has little to offer.
        if (variety := _variety(sequence)) < least and (length >= MEMORY or (not variety and length >= STRETCH / 2)):
            message = f"too dull: {variety:.0%} of its columns bring something new, and {least:.0%} are needed"
            yield Reason((0, length), message, "dull")
        yield from self._monotony(sequence, margin)

    def _monotony(self, sequence: Ints, margin: float) -> Iterator[Reason]:
        longest = self._longest_repeat
        allowed = min(int(max(longest, MEMORY / 2) * max(2 + margin / 2, 1)), len(sequence))
        for run in re.finditer(b"\1" * allowed + b"+", (sequence[1:] == sequence[:-1]).tobytes()):
            first, stop = run.start(), run.end() + 1
            if stop - first < len(sequence):
                message = f"nothing changes for {stop - first} columns; in approved levels, {longest} at most"
                yield Reason((first, stop), message, "dull")

    def markers(self, catalogue: Catalogue, sequence: Ints) -> Iterator[Reason]:
        """No start or goal, or several, where the approved levels agree on having one."""
        for role, counts in self._marker_counts.items():
            places, name = _places(catalogue, sequence, role), "start" if role == Role.START else "goal"
            if not places and min(counts):
                edge = (len(sequence) - 1) * (role == Role.GOAL)
                yield Reason((edge, edge + 1), f"it has no {name}, and every approved level has one", "broken")
            for place in places[:: 1 if role == Role.START else -1][1:] if max(counts) == 1 else ():
                yield Reason(place, f"here is another {name}, and no approved level has two", "broken")

    def _strangers(self, catalogue: Catalogue, sequence: Ints) -> Iterator[Reason]:
        known = self.approved.catalogue
        if self._standards.closed and catalogue is not known:
            tiles = catalogue.columns[sequence][:, catalogue.tile_planes]
            for symbol in np.unique(tiles[tiles >= len(known.symbols)]):
                for span in spans((tiles == symbol).any(axis=(1, 2))):
                    yield Reason(span, f"no approved level has the tile {catalogue.symbols[symbol].tile!r}", "broken")


def _joined(reasons: Iterable[Reason]) -> list[Reason]:
    """The same fault in columns side by side is one fault."""
    joined: list[Reason] = []
    for reason in reasons:
        if joined and (joined[-1].message, joined[-1].columns[1]) == (reason.message, reason.columns[0]):
            reason = replace(reason, columns=(joined.pop().columns[0], reason.columns[1]))
        joined.append(reason)
    return joined


def _places(catalogue: Catalogue, sequence: Ints, role: Role) -> list[tuple[int, int]]:
    return list(spans(catalogue.column_roles[sequence] & role.value > 0))


def _variety(sequence: Ints) -> float:
    """The share of columns that are fresh, apart from the first."""
    places = sequence * (len(sequence) + MEMORY) + np.arange(len(sequence))
    places.sort()
    return np.count_nonzero(places[1:] - places[:-1] > MEMORY) / len(sequence)

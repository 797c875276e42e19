"""Would a designer accept this level, and if not, why not?"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from undertile.errors import UndertileError

from .alphabet import Alphabet
from .arrays import Ints
from .corpus import Corpus, spans
from .game import Role
from .kernels import reaching
from .level import Level
from .models import Model
from .physics import Physics
from .record import Standards
from .structure import forbidden

SPREADS = 3.0
"""A level may lie this many standard deviations beyond the approved ones, before any margin."""
LEAST_SPREAD = 0.15
MEMORY = 32
"""A column is fresh if none of this many before it is the same."""
STRETCH = 16
UPSIDE_DOWN = 0.15
"""Nats a column by which a level must gain from being turned over."""

Kind = Literal["surprising", "dull", "stuck", "broken", "forbidden"]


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
    def __init__(self, corpus: Corpus, model: Model, standards: Standards) -> None:
        self._corpus, self._model, self._standards = corpus, model, standards
        self._physics = Physics(corpus.game.player, corpus.alphabet) if corpus.game.player else None
        self._shortest = int(corpus.lengths.min())
        self._marker_counts = {
            role: {len(_places(corpus.alphabet, sequence, role)) for sequence in corpus.sequences}
            for role in (Role.START, Role.GOAL)
        }
        self._longest_repeat = int(corpus.repeats.max())
        variety = np.log([max(_variety(sequence), 1e-3) for sequence in corpus.sequences])
        self._variety_spread = max(float(variety.std()), 2 * LEAST_SPREAD)
        self._least_variety = min(variety.mean() - SPREADS * self._variety_spread, variety.min() - LEAST_SPREAD)

    def physics(self, alphabet: Alphabet) -> Physics | None:
        if self._corpus.game.player is None or alphabet is self._corpus.alphabet:
            return self._physics
        return Physics(self._corpus.game.player, alphabet)

    def verdicts(
        self, levels: Sequence[Level], alphabet: Alphabet, sequences: Sequence[Ints], margin: float
    ) -> Iterator[Verdict]:
        if not math.isfinite(margin):
            raise UndertileError("the margin must be a number")
        physics = self.physics(alphabet)
        scores = self._model.log_probabilities(alphabet, sequences).tolist()
        for level, sequence, score in zip(levels, sequences, scores, strict=True):
            stuck = list(_stuck(physics, sequence)) if physics else []
            local = [*self.faults(alphabet, sequence, level.height), *self._strangers(alphabet, sequence), *stuck]
            local += self._markers(alphabet, sequence)
            reasons = (*sorted(local, key=lambda r: r.columns), *self.overall(alphabet, sequence, score, margin))
            completable = not stuck if physics else None
            yield Verdict(level.name, len(sequence), score, score / len(sequence), not reasons, completable, reasons)

    def faults(self, alphabet: Alphabet, sequence: Ints, height: int | None = None) -> Iterator[Reason]:
        """Broken structures, and what the game forbids."""
        places: dict[tuple[int, int], Reason] = {}
        for found in self._corpus.structure.breaks(alphabet, sequence, self._standards.least_support, height):
            places.setdefault(found.columns, Reason(found.columns, found.message, "broken"))
        yield from _joined(places.values())
        for columns, width, what in forbidden(alphabet, sequence):
            for first, stop in spans(columns):
                yield Reason((first, stop + width - 1), f"the game forbids {what}", "forbidden")

    def overall(self, alphabet: Alphabet, sequence: Ints, score: float, margin: float = 0.0) -> Iterator[Reason]:
        """Too much surprise, or too little variety."""
        standards, length = self._standards, len(sequence)
        # The mean of fewer columns wanders further.
        spread = max(standards.spread, LEAST_SPREAD * standards.surprise)
        spread *= math.sqrt(max(self._shortest / length, 1))
        limit = standards.surprise + (SPREADS + margin) * spread
        if -score / length > limit:
            width = min(STRETCH, length)
            first = int(np.convolve(self._model.surprise(alphabet, sequence), np.ones(width), "valid").argmax())
            bits = f"{-score / length / math.log(2):.1f} bits a column, against a limit of {limit / math.log(2):.1f}"
            yield Reason(
                (first, first + width), f"too unlike the approved levels ({bits}), most of all here", "surprising"
            )
        if -score / length > standards.surprise and length >= MEMORY:
            # A row order mixed up on export leaves each platform whole, and costs less than an unusual theme does.
            turned = self._corpus.alphabet.encode([alphabet.decode(sequence, height=self._corpus.height).flipped()])
            if (self._model.log_probabilities(*turned)[0] - score) / length > UPSIDE_DOWN:
                yield Reason(
                    (0, length), "it looks upside down: turned over, it is far more like the others", "surprising"
                )
        least = math.exp(min(self._least_variety - margin * self._variety_spread, 0))
        least *= min(len(self._corpus.columns) / min(length, 4 * MEMORY), 1)  # One small room has little to offer.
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

    def _markers(self, alphabet: Alphabet, sequence: Ints) -> Iterator[Reason]:
        """No start or goal, or several, where the approved levels agree on having one."""
        for role, counts in self._marker_counts.items():
            places, name = _places(alphabet, sequence, role), "start" if role == Role.START else "goal"
            if not places and min(counts):
                edge = (len(sequence) - 1) * (role == Role.GOAL)
                yield Reason((edge, edge + 1), f"it has no {name}, and every approved level has one", "broken")
            for place in places[1:] if max(counts) == 1 else ():
                yield Reason(place, f"here is another {name}, and no approved level has two", "broken")

    def _strangers(self, alphabet: Alphabet, sequence: Ints) -> Iterator[Reason]:
        known = self._corpus.alphabet
        if self._standards.closed and alphabet is not known:
            tiles = alphabet.columns[sequence][:, alphabet.tile_planes]
            for symbol in np.unique(tiles[tiles >= len(known.symbols)]):
                for span in spans((tiles == symbol).any(axis=(1, 2))):
                    yield Reason(span, f"no approved level has the tile {alphabet.symbols[symbol].tile!r}", "broken")


def _joined(reasons: Iterable[Reason]) -> list[Reason]:
    """The same fault in columns side by side is one fault."""
    joined: list[Reason] = []
    for reason in reasons:
        if joined and (joined[-1].message, joined[-1].columns[1]) == (reason.message, reason.columns[0]):
            reason = replace(reason, columns=(joined.pop().columns[0], reason.columns[1]))
        joined.append(reason)
    return joined


def _stuck(physics: Physics, sequence: Ints) -> Iterator[Reason]:
    flood = physics.flood(sequence)
    if physics.finishes(sequence, flood):
        return
    footing, furthest = flood.tally[[reaching.FOOTING, reaching.FURTHEST]].tolist()
    if footing < 0:
        first = physics.start_of(sequence)[0]
        stop, message = first + reaching.FIRST_COLUMNS, "the player has no safe floor to start on"
    elif furthest == len(sequence) - 1:
        first = int(physics.goal_columns(sequence)[0])
        stop, message = first + 1, "the player cannot get to the goal"
    elif furthest > footing:
        first, stop, message = footing, furthest + 2, "the player cannot get across: it is too far to the next footing"
    else:
        first, stop, message = footing, footing + 2, "the player cannot get past: the way is blocked or too high"
    yield Reason((first, min(stop, len(sequence))), message, "stuck")


def _places(alphabet: Alphabet, sequence: Ints, role: Role) -> list[tuple[int, int]]:
    return list(spans(alphabet.column_roles[sequence] & role.value > 0))


def _variety(sequence: Ints) -> float:
    """The share of columns that are fresh, apart from the first."""
    places = sequence * (len(sequence) + MEMORY) + np.arange(len(sequence))
    places.sort()
    return np.count_nonzero(places[1:] - places[:-1] > MEMORY) / len(sequence)

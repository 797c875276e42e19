"""An endless level, a chunk at a time."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.validation import validated

from .arrays import Floats, Ints
from .corpus import run_edges
from .dice import Dice
from .drafting import Drafter
from .generator import Generator
from .kernels import reaching
from .level import Level
from .physics import Physics
from .record import plain_data
from .steering import Steering, section_number, wander

LOOK_AHEAD = 48
"""Each chunk is drawn with this many more columns, which are dropped: they show that it leads somewhere."""
TAIL = 48
RAREST_CHANGE = 0.005
CHUNKS = range(8, 100_001)


@dataclass(frozen=True)
class Position:
    """All that a stream remembers."""

    style: str
    seed: int
    chunk: int
    column: int
    tail: tuple[int, ...]
    """The last columns given out."""
    ahead: tuple[int, ...]
    """The columns that were drawn after them: a way on, should no other be found."""
    player: tuple[int, int]
    """A cell of the tail that the player can get to."""
    section: int
    held: int
    weights: dict[str, float]
    tags: dict[str, float]
    temperature: float


class Stream:
    """An iterator of chunks. Laid end to end, they make one level that the player can always go on in."""

    def __init__(self, generator: Generator, cap: int, identity: str, seed: int, chunk: int, state: Any) -> None:
        self._generator, self._cap = generator, cap
        self._at = Position(identity, seed, chunk, 0, (), (), (0, 0), 0, 0, {}, {}, 1.0)
        if state is not None:
            self._at = at = validated(Position, state, "the stream's state is damaged")
            if at.style != identity:
                raise UndertileError("this stream was saved from another model")
            kit = generator.sampler.kit
            rows = kit.physics.terrain.shape[1] if kit.physics else 1
            if not (
                all(0 <= column < len(kit.alphabet) for column in (*at.tail, *at.ahead))
                and len(at.ahead) <= LOOK_AHEAD
                and 0 <= at.player[0] < max(len(at.tail), 1)
                and 0 <= at.player[1] < rows
                and 0 <= at.section < len(generator.names)
            ):
                raise UndertileError("the stream's state is damaged")
        if self._at.chunk not in CHUNKS:
            raise UndertileError(f"a chunk must be from {CHUNKS[0]} to {CHUNKS[-1]:,} columns")
        self.steer()

    @property
    def state(self) -> dict[str, Any]:
        """Plain data from which `Style.stream(state=...)` carries on exactly."""
        return plain_data(self._at)

    @property
    def column(self) -> int:
        """The number of the next chunk's first column."""
        return self._at.column

    def steer(
        self,
        *,
        sections: Mapping[str, float] | None = None,
        tags: Mapping[str, float] | None = None,
        temperature: float | None = None,
    ) -> None:
        """Change what comes next. What is not given stays as it was.

        A section's weight multiplies how often it comes and how long it lasts. Sections not named have weight 1.
        """
        at = replace(
            self._at,
            weights=dict(self._at.weights if sections is None else sections),
            tags=dict(self._at.tags if tags is None else tags),
            temperature=self._at.temperature if temperature is None else temperature,
        )
        generator, kit = self._generator, self._generator.sampler.kit
        weights = np.ones(len(generator.names))
        for name, weight in at.weights.items():
            weights[section_number(name, generator.names)] = weight
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise UndertileError("section weights must be 0 or more, and not all 0")
        steering = Steering((), at.tags, at.temperature)
        steering.tilts(kit.alphabet, kit.stock.usable, 1)
        usual = generator.model.chain.transition
        # No weight could make much of a change that the approved levels hardly ever make.
        toward = (usual > 0) & (weights > weights[:, None])
        transition = np.maximum(usual, RAREST_CHANGE * toward) * (weights / weights.max())
        if not transition.any(axis=1).all():
            name = generator.names[transition.any(axis=1).argmin()]
            raise UndertileError(f"the game forbids every change from {name!r} to a section that has weight")
        self._transition: Floats = transition / transition.sum(axis=1, keepdims=True)
        self._start = (generator.model.chain.start * weights).tolist()
        self._at, self._steering = at, steering

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Level:
        at, sampler = self._at, self._generator.sampler
        rng, first = Dice(at.seed, "stream", at.column), len(at.tail)
        stop = first + at.chunk
        fixed = np.concatenate([np.array(at.tail, np.int64), np.full(at.chunk + LOOK_AHEAD, -1)])
        section = at.section if at.tail else rng.choices(range(len(self._start)), self._start)[0]
        path = np.full(len(fixed), section)
        path[first:] = wander(rng, self._transition, section, len(fixed) - first, at.held)
        drafter, columns = self._drafted(rng, fixed, path)

        player = self._player(drafter.physics, columns, stop)
        kept = max(min(stop - max(TAIL, self._cap), player[0]), 0)
        edges = run_edges(path[first:stop])
        held = int(edges[-1] - edges[-2]) + (at.held if len(edges) == 2 and path[first] == section else 0)
        self._at = replace(
            at,
            column=at.column + at.chunk,
            tail=tuple(columns[kept:stop].tolist()),
            ahead=tuple(columns[stop:].tolist()),
            player=(player[0] - kept if sampler.kit.physics else 0, player[1]),
            section=int(path[stop - 1]),
            held=held,
        )
        corpus = sampler.corpus
        name = f"columns {at.column}:{self._at.column}"
        return corpus.alphabet.decode(
            columns[first:stop], height=corpus.stream_height, name=name, source=corpus.source, ends=False
        )

    def _drafted(self, rng: Dice, fixed: Ints, path: Ints) -> tuple[Drafter, Ints]:
        """By the path. Failing that, by any section, as the path's may lie out of reach; and last, by the known way."""
        at, sampler = self._at, self._generator.sampler

        def attempt(fixed: Ints, paths: Callable[[Dice], Ints]) -> tuple[Drafter, Ints]:
            drafter = Drafter(sampler, sampler.kit, fixed, self._steering, self._cap)
            drafter.carry_on(at.player if at.tail else None, at.chunk)
            return drafter, drafter.draft(rng, paths)

        def any_section(rng: Dice) -> Ints:
            return np.full(len(path), rng.choice(np.flatnonzero(self._transition.any(axis=0)).tolist()))

        with suppress(UndertileError):
            return attempt(fixed, lambda _: path)
        with suppress(UndertileError):
            return attempt(fixed, any_section)
        known = (*at.tail, *at.ahead[: at.chunk])
        return attempt(np.concatenate([np.array(known, np.int64), fixed[len(known) :]]), any_section)

    def _player(self, physics: Physics | None, columns: Ints, stop: int) -> tuple[int, int]:
        """The player's last footing before the route leaves the columns given out, and from which it goes on."""
        if physics is None:
            return stop - 1, 0
        cells = physics.path(columns, physics.flood(columns, self._at.player if self._at.tail else None))
        leaves = next(i for i, (x, _) in enumerate(cells) if x >= stop)
        footings = [(x, row) for x, row in cells[:leaves] if physics.terrain[columns[x], row] & reaching.STANDING]
        return footings[-1] if footings else cells[0]

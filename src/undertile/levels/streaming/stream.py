"""An endless level, a chunk at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from undertile.chance import counter_for
from undertile.errors import UndertileError

from ..drawing.requests import tagged
from ..level import Level
from ..record import KEPT_STATES, Position, plain_data
from ..steering import Steering, section_weights
from .endless import Endless
from .weighing import finishing, steered


class Stream:
    """An iterator of chunks. Laid end to end, they make one level that the player can always go on in.

    Its columns depend on the seed and on where it was steered, and not on the size of its chunks.
    """

    def __init__(self, endless: Endless, position: Position) -> None:
        self._endless, self._at = endless, position
        self._steering = self._checked(position.weights, position.tags, position.temperature)
        self._weighed = finishing(endless) if position.finishing else steered(endless, *self._steering)

    @property
    def state(self) -> dict[str, Any]:
        """Plain data from which `Style.stream(state=...)` carries on exactly."""
        return plain_data(self._at)

    @property
    def column(self) -> int:
        """The number of the next chunk's first column."""
        return self._at.column

    @property
    def finished(self) -> bool:
        """Whether the last chunk has been given out."""
        at = self._at
        return not at.pending and at.unused > 0 and at.path[-at.unused] == self._endless.end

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
        at = self._at
        sections, tags = dict(at.weights if sections is None else sections), dict(at.tags if tags is None else tags)
        temperature = at.temperature if temperature is None else temperature
        steering = self._checked(sections, tags, temperature)
        self._at = replace(at, weights=sections, tags=tags, temperature=temperature)
        if steering != self._steering and not at.finishing:
            self._steering, self._weighed = steering, steered(self._endless, *steering)
            self._drop_unused()

    def finish(self) -> None:
        """Make for a finish, whatever the steering. The chunk that gets there is the last, and may be shorter."""
        if not self._endless.can_finish:
            raise UndertileError("this stream cannot finish: no approved finish can follow its columns")
        if not self._at.finishing:
            self._at, self._weighed = replace(self._at, finishing=True), finishing(self._endless)
            self._drop_unused()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Level:
        if self.finished:
            raise StopIteration
        at, endless = self._at, self._endless
        path, given, wanted = list(at.path), len(at.path) - at.unused, max(at.chunk - len(at.pending), 0)
        while len(path) < given + wanted + at.finishing:  # One more shows whether this chunk is the last.
            column = at.column + len(at.pending) + len(path) - given
            path += self._weighed.block(path[-KEPT_STATES:], counter_for(at.seed, column))
        drawn = [state for state in path[given : given + wanted] if state != endless.end]
        columns, given = [*at.pending[: at.chunk], *endless.graph.states.columns[drawn]], given + len(drawn)
        kept, pending = tuple(path[max(given - KEPT_STATES, 0) :]), at.pending[at.chunk :]
        self._at = replace(at, column=at.column + len(columns), path=kept, unused=len(path) - given, pending=pending)
        return endless.chunk(np.array(columns), f"columns {at.column}:{self.column}", self.finished)

    def _checked(
        self, sections: Mapping[str, float], tags: Mapping[str, float], temperature: float
    ) -> tuple[list[float], list[float], float]:
        Steering.of(None, (), (), tags, temperature)
        for tag, amount in tags.items():
            if tag not in self._endless.tags_in_use:  # Only such a one can be refused.
                tagged(self._endless.graph, tag, amount)
        weights = section_weights(sections, self._endless.drawer.names).tolist()
        return weights, [tags.get(tag, 0) for tag in self._endless.tags], temperature

    def _drop_unused(self) -> None:
        at = self._at
        self._at = replace(at, path=at.path[: len(at.path) - at.unused], unused=0)

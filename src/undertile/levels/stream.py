"""An endless level, a chunk at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from undertile.chance import counter_for

from .drawing.endless import Endless
from .level import Level
from .record import KEPT_STATES, Position, plain_data


class Stream:
    """An iterator of chunks. Laid end to end, they make one level that the player can always go on in."""

    def __init__(self, endless: Endless, position: Position) -> None:
        self._endless, self._at = endless, position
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
        at = self._at
        sections, tags = dict(at.weights if sections is None else sections), dict(at.tags if tags is None else tags)
        temperature = at.temperature if temperature is None else temperature
        self._steered = self._endless.steered(sections, tags, temperature)
        self._at = replace(at, weights=sections, tags=tags, temperature=temperature)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Level:
        at, graph = self._at, self._endless.graph
        drawn = self._steered.extend(at.path, max(at.chunk - len(at.pending), 0), counter_for(at.seed, at.column))
        columns, path = (*at.pending, *graph.states.columns[drawn].tolist()), (*at.path, *drawn)[-KEPT_STATES:]
        self._at = replace(at, column=at.column + at.chunk, path=path, pending=columns[at.chunk :])
        name, source = f"columns {at.column}:{self.column}", self._endless.drawer.approved.source
        chunk = np.array(columns[: at.chunk])
        level = graph.catalogue.decode(chunk, height=self._endless.height, name=name, source=source, ends=False)
        return self._endless.drawer.conventions.streamed(level, graph.catalogue.game)

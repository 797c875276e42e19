"""Where a saved stream goes on from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.validation import validated

from ..drawing.requests import Demand
from ..drawing.states import States
from ..drawing.walks import Trellis, checks_for
from ..record import KEPT_STATES, Position
from .endless import Endless

DAMAGED = "the stream's state is damaged"


@dataclass(frozen=True)
class FirstFormat:
    """A state of format version 1, which knew the last columns but no graph."""

    style: str
    seed: int
    chunk: int
    column: int
    tail: tuple[int, ...]
    ahead: tuple[int, ...]
    """Columns that were drawn after the tail, and not given out."""
    player: tuple[int, int]
    """A column of the tail and a row from the floor that the player can get to."""
    weights: dict[str, float]
    tags: dict[str, float]
    temperature: float


def position_of(state: Any, identity: str, endless: Endless) -> Position:
    first = isinstance(state, dict) and "tail" in state
    saved = validated(FirstFormat, state, DAMAGED) if first else validated(Position, state, DAMAGED)
    if saved.style != identity:
        raise UndertileError("this stream was saved from another model")
    if isinstance(saved, FirstFormat):
        return _migrated(saved, endless)
    if not _is_sound(saved, endless):
        raise UndertileError(DAMAGED)
    return saved


def _is_sound(at: Position, endless: Endless) -> bool:
    """Whether a walk can go on from there, both as it is and after it is steered."""
    tables, given, columns = endless.tables, len(at.path) - at.unused, range(len(endless.graph.catalogue))
    if not (0 <= given <= len(at.path) and all(0 <= state <= endless.end for state in at.path)):
        return False
    goes_on = (np.diff(tables.starts) > 0) * endless.can_finish if at.finishing else tables.live
    ends = list(at.path[max(given - 1, 0) :])
    return bool(goes_on[ends].all()) and endless.start not in ends and all(column in columns for column in at.pending)


def _migrated(old: FirstFormat, endless: Endless) -> Position:
    """The old columns join the graph as a further level, and a walk from the last one given out finds the way in."""
    position = Position(old.style, old.seed, old.chunk, old.column)
    position = replace(position, weights=old.weights, tags=old.tags, temperature=old.temperature)
    if not old.tail:
        return position
    drawer, catalogue, known = endless.drawer, endless.graph.catalogue, len(endless.live)
    if not all(0 <= c < len(catalogue) for c in (*old.tail, *old.ahead)) or not 0 <= old.player[0] < len(old.tail):
        raise UndertileError(DAMAGED)
    columns, length = np.array([*old.tail, *old.ahead]), len(old.ahead) + KEPT_STATES
    level = catalogue.decode(columns, height=endless.height, ends=False)
    survey = drawer.surveyor.survey(level, catalogue, columns, (old.player[0], level.height - 1 - old.player[1]))
    own = States.of(survey, catalogue, columns, drawer.model.sections(catalogue, columns))
    own.entering[:], own.usable[:], own.theme[:, :2] = 0, True, 0
    graph, place = endless.graph.extended(drawer.approved, catalogue, own), np.arange(-known, len(columns))
    live = np.append(endless.live, np.zeros(len(columns), bool))
    trellis = Trellis(graph, [Demand(0, 1, place == len(old.tail) - 1), Demand(length - 1, length, live)], length)
    if not trellis.possible:
        raise UndertileError("the approved levels show no way on from where this stream was saved")
    checks = checks_for(graph, drawer.approved, drawer.cap)
    (path,) = trellis.draw(checks, [(old.seed, old.column)], lambda paths: [None])
    pending = tuple(graph.states.columns[path[1:]].tolist())
    return replace(position, path=tuple(path[path < known][-KEPT_STATES:].tolist()), pending=pending)

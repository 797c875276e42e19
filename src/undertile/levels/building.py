"""From approved levels to their graph."""

from typing import NamedTuple

import numpy as np

from undertile.errors import UndertileError

from .arrays import Flags, Ints
from .drawing.graph import Graph
from .drawing.states import RARE, States
from .joining.bridges import bridges
from .joining.shifts import shifted
from .movement.lending import with_goals
from .shipping.preparing import without_own_things
from .survey import Surveyor

PLENTY = 0.25
"""If this share of columns can lead into another level, levels are drawn from the approved columns alone."""
SHIFTS, MOST_STATES = (1, -1, 2, -2, 3, -3, 4, -4, 6, -6), 20_000


class Variety(NamedTuple):
    share: float
    """Of the approved columns, those from which a new level can go on in another approved one."""
    isolated: tuple[str, ...]
    """The levels that neither lead into another nor follow one."""
    mended: bool
    """Whether stretches are also moved up or down, and their art mended."""


def graph_of(surveyor: Surveyor, sections: Ints, may_follow: Flags, cap: int) -> Graph:
    """`sections` has that of each approved column. The approved columns are the first states, in their order."""
    approved, parts = surveyor.approved, []
    levels, catalogue, sequences = with_goals(without_own_things(approved), approved, surveyor.physics)
    for i, own in enumerate(np.split(sections, approved.offsets[1:])):
        survey = surveyor.survey(levels[i], catalogue, sequences[i])
        parts.append(States.of(survey, catalogue, sequences[i], own, i, approved.offsets[i]))
    states = States.joined(parts)
    if not (states.opens.any() and states.finishes.any()):
        end = "end" if states.opens.any() else "start"
        raise UndertileError(f"the player is stuck at the {end} of every approved level: check game.toml")
    graph = Graph.of(approved, catalogue, states, may_follow, cap)
    if variety_of(graph, surveyor).share >= PLENTY or len(levels) < 2:
        return graph

    # Without physics nothing says which floors meet, and in a vertical level the sides cannot move.
    movable = approved.game.player and not approved.game.direction.vertical
    for up in SHIFTS[: MOST_STATES // len(sections)] if movable else ():
        for i, original in enumerate(parts[: len(levels)]):
            level, whole = shifted(approved, catalogue, sequences[i], levels[i], up)
            if whole.any():
                catalogue, (sequence,) = catalogue.encode([level])
                moved = States.of(surveyor.survey(level, catalogue, sequence), catalogue, sequence, original.section, i)
                parts.append(moved._replace(origin=original.origin, theme=original.theme, usable=moved.usable & whole))
    catalogue, seams = bridges(approved, catalogue, States.joined(parts))
    states = States.joined([*parts, seams])
    # A level opens no more often for being there at several heights.
    opens = states.opens / np.bincount(states.level, states.opens).clip(1)[states.level]
    mended = Graph.of(approved, catalogue, states._replace(opens=opens), may_follow, cap, gentle=True)
    return max(graph, mended, key=lambda each: variety_of(each, surveyor).share)


def variety_of(graph: Graph, surveyor: Surveyor) -> Variety:
    approved, states = surveyor.approved, graph.states
    sources, targets = states.level[graph.sources], states.level[graph.targets]
    joins = (sources != targets) & (graph.weights > RARE)
    columns = np.unique(states.origin[graph.sources[joins]])
    joined = {*sources[joins].tolist(), *targets[joins].tolist()}
    isolated = tuple(level.label for i, level in enumerate(approved.levels) if i not in joined)
    return Variety(len(columns) / len(approved.columns), isolated, len(states.level) > len(approved.columns))

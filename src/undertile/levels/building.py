"""From approved levels to their graph, with no more liberties than it takes for them to join."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from undertile.errors import UndertileError

from .arrays import Flags, Ints
from .columns.approved import Approved
from .columns.catalogue import Catalogue
from .drawing.graph import Graph
from .drawing.partners import ROUGH, Joins, affinity_of
from .drawing.states import RARE, States
from .joining.bridges import mended_graph
from .joining.scenery import backdrop_layers
from .joining.shifts import shifted
from .level import Level
from .movement.lending import with_goals
from .shipping.preparing import without_own_things
from .survey import Surveyor

PLENTY_SHARE, PLENTY_COLUMNS = 0.35, 2500
"""If this share or this number of columns can lead into another level, no further liberty is taken."""
SHIFTS, MOST_STATES = (1, -1, 2, -2, 3, -3, 4, -4, 6, -6), 12_000
LEAST_THEME = 256
"""A small set's sections join freely if they share their art, or have fewer columns than this."""


class Variety(NamedTuple):
    share: float
    """Of the approved columns, those from which a new level can go on in another approved one."""
    isolated: tuple[str, ...]
    """The levels that neither lead into another nor follow one."""
    mended: bool
    """Whether the art at joins is mended, and stretches may be moved up or down."""
    plenty: bool


def graph_of(surveyor: Surveyor, sections: Ints, may_follow: Flags, cap: int) -> Graph:
    """`sections` has that of each approved column. The approved columns are the first states, in their order."""
    found = []
    for graph in _graphs(surveyor, sections, may_follow, cap):
        variety = variety_of(graph, surveyor.approved)
        if variety.plenty:
            return graph
        found.append((variety.share, graph))
    return max(found, key=lambda pair: pair[0])[1]


def variety_of(graph: Graph, approved: Approved) -> Variety:
    states = graph.states
    sources, targets = states.level[graph.sources], states.level[graph.targets]
    joins = (sources != targets) & (graph.weights > RARE)
    columns = np.unique(states.origin[graph.sources[joins]])
    joined = {*sources[joins].tolist(), *targets[joins].tolist()}
    isolated = tuple(level.label for i, level in enumerate(approved.levels) if i not in joined)
    share = len(columns) / len(approved.columns)
    return Variety(share, isolated, graph.mended, share >= PLENTY_SHARE or len(columns) >= PLENTY_COLUMNS)


def _graphs(surveyor: Surveyor, sections: Ints, may_follow: Flags, cap: int) -> Iterator[Graph]:
    """Of the columns as they are, then with mended joins, and then also at other heights."""
    approved, parts = surveyor.approved, []
    levels, catalogue, sequences = with_goals(without_own_things(approved), approved, surveyor.physics)
    for i, own in enumerate(np.split(sections, approved.offsets[1:])):
        survey = surveyor.survey(levels[i], catalogue, sequences[i])
        parts.append(States.of(survey, catalogue, sequences[i], own, i, approved.offsets[i]))
    states = States.joined(parts)
    if not (states.opens.any() and states.finishes.any()):
        end = "end" if states.opens.any() else "start"
        raise UndertileError(f"the player is stuck at the {end} of every approved level: check game.toml")
    affinity = affinity_of(approved, states, may_follow)
    joins = Joins.among(states, approved.structure.touching(catalogue), affinity)
    yield Graph.of(approved, catalogue, states, affinity, joins, cap)
    if len(levels) < 2:
        return

    # Mending lets nearly anything join, so that caves would open to the sky unless rough joins were kept out.
    small = np.bincount(sections, minlength=len(may_follow)) < LEAST_THEME
    kin = (affinity.kinship > ROUGH) | small & small[:, None]
    affinity = affinity._replace(kinship=np.where(kin, 1, ROUGH), rough=ROUGH)
    parts = [own._replace(lasting=kin.argmax(axis=1)[own.lasting]) for own in parts]
    backdrops = backdrop_layers(approved.structure, catalogue, states.columns)
    yield mended_graph(approved, catalogue, States.joined(parts), affinity, backdrops, cap)

    # Without physics nothing says which floors meet, and in a vertical level the sides cannot move.
    if approved.game.player and not approved.game.direction.vertical and len(sections) <= MOST_STATES:
        yield mended_graph(
            approved, *_at_all_heights(surveyor, catalogue, levels, parts, backdrops), affinity, backdrops, cap
        )


def _at_all_heights(
    surveyor: Surveyor, catalogue: Catalogue, levels: Sequence[Level], parts: Sequence[States], backdrops: Flags
) -> tuple[Catalogue, States]:
    approved, found = surveyor.approved, list(parts)
    moves = [
        (own, *shifted(approved, catalogue, own.columns, level, up, backdrops))
        for up in SHIFTS[: MOST_STATES // len(approved.columns)]
        for level, own in zip(levels, parts, strict=True)
    ]
    moves = [move for move in moves if move[2].any()]
    catalogue, sequences = catalogue.encode([level for _, level, _ in moves])
    for (own, level, whole), sequence in zip(moves, sequences, strict=True):
        moved = States.of(surveyor.survey(level, catalogue, sequence), catalogue, sequence, own.section, own.level[0])
        found.append(
            moved._replace(origin=own.origin, lasting=own.lasting, theme=own.theme, usable=moved.usable & whole)
        )
    states = States.joined(found)
    # A level opens no more often for being there at several heights.
    return catalogue, states._replace(
        opens=states.opens / np.bincount(states.level, states.opens).clip(1)[states.level]
    )

"""A pinned piece joins the graph as further levels: the piece, set between approved columns that suit it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from undertile.errors import UndertileError

from ..arrays import Ints, spans
from ..columns.catalogue import Catalogue
from ..columns.settings import SETTING, leading_to
from ..game import Role
from ..judging.verdict import Judge
from ..survey import Surveyor
from .graph import Graph
from .requests import Demand, Request
from .states import States


def pinned(graph: Graph, request: Request, surveyor: Surveyor, judge: Judge) -> tuple[Graph, list[Demand]]:
    """The graph with the request's pins, and the demands that each is met at its column and nowhere else."""
    if not request.pins:
        return graph, []
    catalogue, pieces = graph.catalogue.encode([level for _, level in request.pins])
    fixed, length, parts, begins = np.full(request.length, -1), request.length, [graph.states], []
    for (column, level), piece in zip(request.pins, pieces, strict=True):
        first, name = column + length * (column < 0), level.name or "the piece"
        if not 0 <= first <= length - len(piece):
            raise UndertileError(f"{name} is {len(piece)} wide, and at column {column} does not fit in {length}")
        if (fixed[first : first + len(piece)] >= 0).any():
            raise UndertileError(f"{name} at column {column} overlaps another pin")
        fixed[first : first + len(piece)] = piece
    for first, stop in spans(fixed >= 0):  # Pieces that touch are one pin.
        for states, lead in islice(_settings(fixed, first, stop, graph, catalogue, surveyor, judge), SETTING):
            begins.append((first, sum(len(part.columns) for part in parts) + lead))
            parts.append(states)
    graph, demands = graph.extended(surveyor.approved, catalogue, States.joined(parts[1:])), []
    for first, stop in spans(fixed >= 0):
        own = np.isin(np.arange(len(graph.states.columns)), [state for column, state in begins if column == first])
        demands += [
            Demand(0, first, ~own),
            Demand(first, first + 1, own, f"the pin at {first}:{stop}"),
            Demand(first + 1, length, ~own),
        ]
    return graph, demands


def _settings(
    fixed: Ints, first: int, stop: int, graph: Graph, catalogue: Catalogue, surveyor: Surveyor, judge: Judge
) -> Iterator[tuple[States, int]]:
    """The states of each setting in which a pin is whole and can be crossed, with the place of its first column."""
    piece, name, rooms = fixed[first:stop], f"the pin at {first}:{stop}", (first, len(fixed) - stop)
    roles, sides, faults = Role(int(np.bitwise_or.reduce(catalogue.column_roles[piece]))), [], []
    ends = ((1, Role.START, surveyor.start, "start", "0"), (-1, Role.GOAL, surveyor.goal, "goal", "end"))
    for (way, role, needed, word, place), room in zip(ends, rooms, strict=True):
        if room and role in roles and role not in surveyor.several:
            raise UndertileError(f"{name} has a {word}, which belongs at the level's edge: pin it at `{place}:`")
        if not room and needed not in roles:
            raise UndertileError(f"{name} is at the level's edge, but the pins have no {word}")
        sides.append(
            leading_to(piece, way, room, surveyor.approved, catalogue, graph.states.usable) if room else [piece[:0]]
        )
        if not sides[-1]:
            raise UndertileError(f"no approved column fits at column {first - 1 if way > 0 else stop}, beside {name}")
    for rank in range(tries := min(max(map(len, sides)), 4 * SETTING)):
        before, after = (side[rank % len(side)] for side in sides)
        sequence, lead, end, shift = (
            np.concatenate([before, piece, after]),
            len(before),
            len(before) + len(piece),
            first - len(before),
        )
        survey = surveyor.survey(catalogue.decode(sequence, height=surveyor.approved.height), catalogue, sequence)
        broken = [why for why in judge.faults(catalogue, sequence) if why.columns[0] < end and lead < why.columns[1]]
        stuck = [column for column in range(max(lead - 1, 0), end - (not len(after))) if not survey.onward[column]]
        found = [f"at columns {why.columns[0] + shift}:{why.columns[1] + shift}, {why.message}" for why in broken]
        if found := found or [f"the player gets stuck at column {column + shift}, in {name}" for column in stuck]:
            faults.append(found[0])
            continue
        states = States.of(survey, catalogue, sequence, judge.model.sections(catalogue, sequence))
        states.leaving[: end - 1] = states.entering[lead + 1 :] = states.theme[:, :2] = 0
        states.vouched[lead:end], states.opens[0] = True, states.opens[0] * (shift == 0)
        states.finishes[np.arange(len(sequence)) != len(fixed) - 1 - shift] = 0
        yield states, lead
    if len(faults) == tries:
        raise UndertileError(f"no level can be made: {faults[0]}")

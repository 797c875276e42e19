"""A re-roll. The level joins the graph, and each span is a walk from the state before it to the one after."""

from collections.abc import Hashable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Flags, Ints, run_edges, spans
from ..columns.splicing import spliced
from ..game import Rules
from ..level import Level
from ..rules.places import marks_of
from ..rules.quotas import Quotas
from .drawer import Drawer
from .requests import ODDS, Demand, Request, loosened, steered
from .states import RARE, States
from .walks import Trellis


def rerolled(drawer: Drawer, level: Level, free: Flags, request: Request, seed: int) -> Level:
    catalogue, (original,) = drawer.graph.catalogue.encode([level])
    height, known, steering = (
        catalogue.game.direction.breadth(level),
        len(drawer.graph.states.columns),
        request.steering,
    )
    origin, extent, draft = spans(free)[0][0], spans(free)[-1][1], original.copy()
    sections = drawer.model.sections(catalogue, original)
    faults = [*drawer.judge.faults(catalogue, original, height), *drawer.judge.markers(catalogue, original)]
    marks = marks_of(level, catalogue.game, drawer.rules)

    def hindrances(level: Level, columns: Ints) -> dict[Hashable, str]:
        """Its broken rules, and its traps by their columns."""
        found: dict[Hashable, str] = {}
        if drawer.rules != Rules():
            found.update(drawer.judge.broken_rules(level, columns).items())
        for why in drawer.judge.hindrances(level, columns) if drawer.may_trap else ():
            if why.kind == "trap" and free[slice(*why.columns)].any():
                found[why.columns] = f"at columns {why.columns[0]}:{why.columns[1]}, {why.message}"
        return found

    excused = hindrances(level, original)

    def trellis(first: int, stop: int) -> Trellis:
        lead = min(first, 1)
        survey = drawer.surveyor.survey(level, catalogue, original, within=range(first - lead, stop))
        for fault in faults:
            survey.usable[slice(*fault.columns)] = False
        states = States.of(survey, catalogue, original, sections).part(slice(first - lead, stop + 1))
        for kept in (slice(lead), slice(stop - first + lead, None)):
            states.usable[kept] = states.vouched[kept] = True
        states.entering[0] = states.leaving[-1] = 0
        graph, length = drawer.graph.extended(drawer.approved, catalogue, states), len(states.columns)
        graph = loosened(graph, steering)
        place, shift = np.arange(-known, length), origin - first + lead
        # The level's own columns stay only where nothing else fits. Its own ends stay unless they are faulty.
        ends = np.where(place < 0, RARE**12, 1)
        demands = [
            Demand(0, length, np.where(place < 0, catalogue.tops[graph.states.columns] <= height, RARE**0.5)),
            Demand(
                0,
                1,
                place == 0 if lead else graph.states.opens * ends,
                f"column {first - 1}" if lead else "the opening",
            ),
            *(
                d._replace(first=d.first + shift, stop=d.stop + shift)
                for d in steered(steering, graph, drawer.names, extent - origin)
            ),
        ]
        for a, b in pairwise([] if steering.plan else run_edges(states.section).tolist()):
            demands.append(Demand(a, b, np.where(graph.states.section == states.section[a], 1, ODDS**-2)))
        last = Demand(length - 1, length, place == length - 1, f"column {stop}")
        last = last if stop < len(free) else last._replace(likelihoods=graph.states.finishes * ends, name="a finish")
        return Trellis(graph, [*(d for d in demands if d.stop > 0 and d.first < length), last], length)

    def objections(columns: Ints, first: int, stop: int, paths: Ints) -> Iterator[str | None]:
        draft[first:stop] = columns[paths[0, min(first, 1) :][: stop - first]]
        if np.array_equal(draft[first:stop], original[first:stop]):
            yield f"nothing else fits in columns {first}:{stop}: try a wider span"
        careful = drawer.may_trap or drawer.rules != Rules()
        found = hindrances(spliced(level, catalogue, draft, free), draft) if careful else {}
        yield next((why for what, why in found.items() if what not in excused), None)

    for first, stop in spans(free):
        found, offset = trellis(first, stop), max(first - 1, 0)
        if not found.possible:
            wider = dict.fromkeys((max(first - more, 0), min(stop + more, len(free))) for more in range(1, 64))
            raise found.refusal(((f"columns {a}:{b}", partial(trellis, a, b)) for a, b in wider), offset)
        columns, checks = found.graph.states.columns, drawer.checks(found.graph, request, 1)
        quotas = Quotas.of(drawer.rules, found.graph.states.marks).for_stretch(marks, slice(offset, stop + 1))
        found.draw(checks._replace(quotas=quotas), [(seed, first)], partial(objections, columns, first, stop))
    return spliced(level, catalogue, draft, free)

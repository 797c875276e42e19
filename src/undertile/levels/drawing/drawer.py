"""New levels: a walk from an opening to a finish."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import chain, islice

import numpy as np

from undertile.errors import FewerLevelsWarning

from ..arrays import Ints
from ..columns.catalogue import Catalogue
from ..game import Role, Rules
from ..judging.verdict import Judge
from ..rules.quotas import Quotas
from ..steering import Steering
from ..survey import Surveyor
from .graph import Graph
from .kernels import Checks
from .pins import pinned
from .requests import Demand, Request, loosened, steered
from .states import SHORTEST_SECTION
from .walks import PATIENCE, Trellis, checks_for

BATCH_COLUMNS = 50_000
RECENT, MOST_SHARED, MOST_REPEATED = 16, 0.5, 0.25
"""A small set soon repeats itself. These limit what a level shares with each of so many before it, and with itself."""
PLAIN = Role.SOLID | Role.ONE_WAY | Role.DEADLY | Role.START | Role.GOAL


class Drawer:
    def __init__(self, graph: Graph, surveyor: Surveyor, judge: Judge, names: Sequence[str], cap: int) -> None:
        self.graph, self.surveyor, self.judge, self.names, self.cap = graph, surveyor, judge, names, cap
        self.approved, self.model, self.rules = judge.approved, judge.model, surveyor.rules
        self.may_trap = graph.mended or bool((graph.catalogue.column_roles & (~PLAIN).value).any())
        """A join keeps the route whole, but a door, a spring or a stretch at a new height can lead off it."""
        self.trellis = lru_cache(maxsize=1)(self._trellis)  # A designer asks the same again, with another seed.

    def _trellis(self, request: Request) -> Trellis:
        length, steering = request.length, request.steering
        graph, pins = pinned(self.graph, request, self.surveyor, self.judge)
        graph = loosened(graph, steering)
        states, lean = graph.states, Quotas.of(self.rules, graph.states.marks).likelihoods(length)
        ends = Demand(0, 1, states.opens, "the opening"), Demand(length - 1, length, states.finishes, "a finish")
        demands = [ends[0], *pins, *steered(steering, graph, self.names, length), Demand(0, length, lean), ends[1]]
        return Trellis(graph, demands, length)

    @cached_property
    def _may_surprise(self) -> bool:
        """Scoring takes most of a level's time. It is left out where trial levels are nowhere near the limit."""
        trellis = self.trellis(request := Request(int(self.approved.lengths.min()), Steering()))
        checks, seeds = self.checks(self.graph, request, SHORTEST_SECTION), [(0, i) for i in range(PATIENCE)]
        paths = trellis.draw(checks, seeds, lambda paths: [None] * len(paths)) if trellis.possible else np.empty(0, int)
        drafts = list(self.graph.states.columns[paths])
        return not drafts or not self.judge.are_familiar(self.graph.catalogue, drafts)

    def checks(self, graph: Graph, request: Request, shortest: int) -> Checks:
        parts = request.steering.parts(self.names, graph.affinity.may_follow, request.length)
        shortest = min([shortest, *((stop - first) // 2 for first, stop, _ in parts)])
        return checks_for(graph, self.approved, request.copy_cap or self.cap, bool(request.copy_cap), shortest)

    def generate(self, request: Request, seed: int) -> tuple[Catalogue, list[tuple[Ints, int]]]:
        """The columns and the height of each new level. No two are equal, so there may be fewer than were asked for."""
        if not (trellis := self.trellis(replace(request, count=1))).possible:
            raise trellis.refusal((what, partial(self.trellis, other)) for what, other in request.others())
        catalogue, states = trellis.graph.catalogue, trellis.graph.states
        quotas = Quotas.of(self.rules, states.marks)
        checks = self.checks(trellis.graph, request, SHORTEST_SECTION)._replace(quotas=quotas)
        plain = request == Request(request.length, Steering(), count=request.count)
        scored = plain and (request.length < self.approved.lengths.min() or self._may_surprise)

        def height(path: Ints) -> int:
            return self.approved.height_for(self.approved.levels[states.level[path].max()])

        def objections(paths: Ints) -> Iterator[str | None]:
            drafts = list(states.columns[paths])
            found = self.judge.overall(catalogue, drafts, scored) if plain else [[] for _ in drafts]
            for path, draft, reasons in zip(paths, drafts, found, strict=True):
                if request.pins or self.may_trap or self.rules != Rules() or states.finishes[path[-1]] < 1:
                    reasons += self.judge.hindrances(catalogue.decode(draft, height=height(path)), draft)
                yield next((f"at columns {why.columns[0]}:{why.columns[1]}, {why.message}" for why in reasons), None)

        def drawn(*seeds: tuple[int, ...]) -> Ints:
            return trellis.draw(checks, seeds, objections)

        made: dict[bytes, Ints] = {}
        originals, recent = trellis.graph.originals(self.approved), deque[Ints](maxlen=RECENT * self.graph.mended)

        def blemish(path: Ints) -> float:
            shared = max((np.isin(originals[path], originals[other]).mean() for other in recent), default=0)
            repeated = 1 - len(np.unique(originals[path])) / len(path) if self.graph.mended else 0
            return quotas.missed(path) + max(shared - MOST_SHARED, 0) + max(repeated - MOST_REPEATED, 0)

        for first in range(0, request.count, batch := max(BATCH_COLUMNS // request.length, 1)):
            numbers = range(first, min(first + batch, request.count))
            for i, path in zip(numbers, drawn(*((seed, i) for i in numbers)), strict=True):
                drafts = chain([path], (drawn((seed, i, attempt))[0] for attempt in range(PATIENCE)))
                path = _best((path for path in drafts if originals[path].tobytes() not in made), blemish)
                if path is None:
                    break
                made[originals[path].tobytes()] = path
                recent.append(path)
            if len(made) < numbers.stop:
                message = (
                    f"only {len(made)} of the {request.count} levels differ: the approved ones allow few like these"
                )
                warnings.warn(message, FewerLevelsWarning, stacklevel=3)
                break
        return catalogue, [(states.columns[path], height(path)) for path in made.values()]


def _best(paths: Iterator[Ints], blemish: Callable[[Ints], float]) -> Ints | None:
    """The first path without a blemish, or else the best of a few."""
    best, least = None, np.inf
    for path in islice(paths, RECENT):
        if (found := blemish(path)) < least:
            best, least = path, found
        if not least:
            break
    return best

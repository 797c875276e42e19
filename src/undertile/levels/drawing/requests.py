"""A request, and the likelihoods that say what it asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from undertile.errors import UndertileError

from ..arrays import Flags, Floats, run_edges
from ..level import Level
from ..steering import Steering, check_tag
from .graph import Graph
from .states import RARE, SHORTEST_SECTION

ODDS = 2.7
"""An amount of 1 multiplies the likelihood of a column with the tag by this. Off the plan, its square divides it."""
CURVE_STEPS, LONGEST_LEVEL, MOST_COLUMNS = 48, 1_000_000, 100_000_000


class Demand(NamedTuple):
    """A likelihood for each state in columns `first` to `stop`. If it can rule levels out, it has a name."""

    first: int
    stop: int
    likelihoods: Floats | Flags
    name: str = ""


@dataclass(frozen=True)
class Request:
    length: int
    steering: Steering
    pins: tuple[tuple[int, Level], ...] = ()
    """Pieces by the column at which they begin. A negative one counts from the end."""
    copy_cap: int | None = None
    """By default the model's, which gives way where it must."""
    count: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.length <= LONGEST_LEVEL:
            raise UndertileError(f"the length must be from 1 to {LONGEST_LEVEL:,} columns; a stream has no end")
        if not 1 <= self.count <= MOST_COLUMNS // self.length:
            raise UndertileError(f"the count must be from 1 to {MOST_COLUMNS // self.length:,} at this length")
        if self.copy_cap is not None and self.copy_cap < 1:
            raise UndertileError("the copy cap must be at least 1")

    def others(self) -> Iterator[tuple[str, Self]]:
        """Requests like this one, the nearest first."""
        for step in (way * distance for distance in range(1, 64) for way in (1, -1)):
            for i, (column, level) in enumerate(self.pins):
                if column and (column + step < 0) == (column < 0):
                    pins = (*self.pins[:i], (column + step, level), *self.pins[i + 1 :])
                    yield f"{level.name or 'the piece'} at column {column + step}", replace(self, pins=pins)
            if 0 < self.length + step <= LONGEST_LEVEL:
                yield f"a length of {self.length + step}", replace(self, length=self.length + step, count=1)
            if step == 4 and self.steering.plan:
                yield "the same without the plan", replace(self, steering=replace(self.steering, plan=()))


def loosened(graph: Graph, steering: Steering) -> Graph:
    """The graph at the request's temperature. A plan may go from any section to any other."""
    graph = graph if steering.temperature == 1 else graph.tempered(steering.temperature)
    if not steering.plan:
        return graph
    kinship = graph.affinity.kinship[graph.states.section[graph.sources], graph.states.section[graph.targets]]
    return graph._replace(weights=np.maximum(graph.weights, (graph.weights * RARE / kinship).clip(max=RARE)))


def steered(steering: Steering, graph: Graph, names: Sequence[str], length: int) -> Iterator[Demand]:
    sections, vouched = graph.states.section, graph.states.vouched
    for first, stop, section in steering.parts(names, graph.affinity.may_follow, length):
        yield Demand(first, stop, np.where(sections == section, 1, ODDS**-2))
        if stop - first >= 2 * SHORTEST_SECTION:
            middle = (first + stop) // 2
            yield Demand(middle, middle + 1, (sections == section) | vouched, f"the section {names[section]!r}")
    for tag, curve in steering.tags:
        has, steps = tagged(graph, tag, max(curve)), np.arange(length) * CURVE_STEPS // length * (len(set(curve)) > 1)
        for first, stop in pairwise(run_edges(steps).tolist()):
            amount = np.interp((first + stop) / 2 / length, np.linspace(0, 1, len(curve)), curve)
            yield Demand(first, stop, ODDS ** (amount * has))
    if steering.temperature != 1:
        yield Demand(0, length, ODDS ** ((1 - 1 / steering.temperature) * rarity(graph)))


def tagged(graph: Graph, tag: str, amount: float = 0) -> Flags:
    """Which states have a tag, of which this amount is wanted."""
    check_tag(tag, graph.catalogue.game)
    has = graph.catalogue.tagged(tag)[graph.states.columns]
    if amount > 0 and not (has & graph.states.usable).any():
        raise UndertileError(f"cannot add more {tag!r}: the approved levels have none that the game allows")
    return has


def rarity(graph: Graph) -> Floats:
    """For each state, from 0 for the commonest column toward a half for one that comes once."""
    counts = np.bincount(graph.states.columns)[graph.states.columns]
    return np.asarray(np.log(counts.max() / counts) / np.log(counts.max() + 1) / 2)

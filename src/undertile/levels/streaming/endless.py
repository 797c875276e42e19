"""The part of the level graph on which a walk can go on for ever, as tables of small whole numbers."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from undertile.errors import UndertileError

from ..arrays import Flags, Floats, Ints
from ..drawing.drawer import Drawer
from ..drawing.graph import Graph
from ..drawing.partners import SMOOTH
from ..drawing.requests import LONGEST_LEVEL, ODDS, rarity, tagged
from ..drawing.states import SHORTEST_SECTION
from ..drawing.walks import MEMORY, checks_for
from ..level import Level
from ..shipping.conventions import Conventions
from ..steering import tags_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

HALVING = 8
"""The cost that halves a weight. Costs are whole numbers, so that every language finds the same weights."""
MOST_COST = 255
CHANGE_COST = 61
"""The most that a change to a section costs if that is wanted more. No steering could make much of a rarer one."""
FADING = 1 - 4 / SHORTEST_SECTION
"""How much less each further column counts, in what lies ahead of a state."""
TAG_STEPS = 4
"""Tags are kept this much finer than costs, because an amount multiplies them."""


class Tables(NamedTuple):
    """What a walk needs. After the graph's states come two more: one before any opening, and one after a finish."""

    starts: Ints
    targets: Ints
    costs: Ints
    live: Ints
    """1 for the states from which a walk can go on for ever."""
    section: Ints
    near_sections: Ints
    """For each section and state, half the cost of the section's share in the columns ahead."""
    near_tags: Ints
    """For each tag and state, what an amount of 1 takes off the cost. The last row is for rare columns."""
    to_finish: Ints
    """The cost of all ways to a finish together."""


class Endless:
    """The graph of a stream. In place of a backward pass, each state knows what lies a few columns ahead of it."""

    def __init__(self, drawer: Drawer, conventions: Conventions) -> None:
        graph, approved, states = drawer.graph, drawer.approved, drawer.graph.states
        self.drawer, self._conventions, self.tags = drawer, conventions, tags_of(approved.game)
        self.start, self.end = len(states.columns), len(states.columns) + 1
        self.tags_in_use = {tag for tag in self.tags if (tagged(graph, tag) & states.usable).any()}
        self.height, levels = approved.endless_height
        allowed = levels[states.level] & (graph.catalogue.tops[states.columns] <= self.height)
        # Only an approved finish ends a stream, and leads nowhere, so one that is asked to finish has columns left.
        graph = graph._replace(states=states._replace(finishes=np.floor(states.finishes)))
        graph = graph.only((allowed & (states.finishes < 1))[graph.sources] & allowed[graph.targets])
        whole, (graph, self.can_finish, self.live, loops) = graph, _lasting_part(graph)
        # Balancing would make bridges as common as columns. Evener weights keep a walk from circling in a few joins.
        graph = (graph.tempered(2) if graph.mended else graph.balanced(loops, approved)).tempered(1)
        graph = _with_changes(graph, whole, self.live)
        self.graph = graph.only(self.live[graph.targets]).tempered(1)
        self.tables = self._tables(graph if self.can_finish else self.graph)

        checks = checks_for(graph, approved, drawer.cap)
        self.checks = checks._replace(
            looks=np.append(checks.looks, [0, 0]),
            sections=np.append(checks.sections, [0, 0]),
            repeats=np.append(checks.repeats, [1, 1]),
            vouched=np.append(checks.vouched, [True, True]),
            memory=LONGEST_LEVEL,  # A block is given only the last of the path.
        )

    def chunk(self, columns: Ints, name: str = "", last: bool = False) -> Level:
        """Only the last one has what lies beyond a level's side."""
        catalogue, source = self.graph.catalogue, self.drawer.approved.source
        level = catalogue.decode(columns, height=self.height, name=name, source=source, ends=last)
        return self._conventions.streamed(level, catalogue.game)

    def _tables(self, graph: Graph) -> Tables:
        states, sections = graph.states, len(self.drawer.names)
        graph = graph._replace(weights=graph.weights.clip(weight_of(MOST_COST)))
        openings, finishes = np.flatnonzero(states.opens * self.live), np.flatnonzero(states.finishes)
        sources = np.concatenate([graph.sources, finishes, np.full(len(openings), self.start), [self.end]])
        targets = np.concatenate([graph.targets, np.full(len(finishes), self.end), openings, [self.end]])
        weights = np.concatenate([graph.weights, states.finishes[finishes], states.opens[openings], [1]])
        order = np.argsort(sources, kind="stable")

        now = np.vstack(
            [np.eye(sections)[:, states.section], *(tagged(graph, tag) for tag in self.tags), rarity(graph)]
        )
        soon = np.pad(_ahead(self.graph, now), ((0, 0), (0, 2)))
        to_finish = np.append(_to_finish(graph), [1, 1])
        return Tables(
            np.append(0, np.bincount(sources).cumsum()),
            targets[order],
            cost_of(weights[order]).clip(0, MOST_COST),
            np.append(self.live, [0, 0]),
            np.append(states.section, [0, 0]),
            (cost_of(soon[:sections] * (1 - FADING)) // 2).clip(0, MOST_COST),
            np.round(soon[sections:] * np.log2(ODDS) * HALVING * TAG_STEPS).astype(np.int64),
            cost_of(to_finish / to_finish.max()) * self.can_finish,
        )


def _lasting_part(graph: Graph) -> tuple[Graph, bool, Flags, Flags]:
    """The graph to walk, whether it can finish, its live states and the edges on their loops.

    A walk with no backward pass cannot see a rough join coming. So if it can, it keeps to where it needs none.
    """
    for can_finish, least in product((True, False), (SMOOTH, 0)):
        own = graph.only(graph.weights > least)
        own = own.only(_to_finish(own.tempered(1))[own.targets] > 0) if can_finish else own
        live, loops = _lasting(own)
        if live @ graph.states.opens:
            return own, can_finish, live, loops
    raise UndertileError("no stream can be made: the approved levels have no opening that leads on for ever")


def _with_changes(graph: Graph, whole: Graph, live: Flags) -> Graph:
    """With the rough changes of section that the whole graph has, as steering may ask for one."""
    size, sections, (sources, targets) = len(live), graph.states.section, whole[3:5]
    missing = ~np.isin(sources * size + targets, graph.sources * size + graph.targets)
    more = whole.only(missing & (sections[sources] != sections[targets]) & live[sources] & live[targets])
    return graph.with_edges(more.sources, more.targets, more.weights)


def cost_of(weights: Floats) -> Ints:
    return np.asarray(np.round(-HALVING * np.log2(weights.clip(np.finfo(float).tiny))), np.int64)


def weight_of(costs: Ints | int) -> Floats:
    return np.asarray(0.5 ** (costs / HALVING))


def _links(graph: Graph) -> csr_array:
    from scipy.sparse import csr_array

    ends = graph.sources.astype(np.int32), graph.targets.astype(np.int32)  # SciPy 1.13's searches take no wider ones.
    return csr_array((graph.weights, ends), (len(graph.states.columns),) * 2)


def _lasting(graph: Graph) -> tuple[Flags, Flags]:
    """The states that lead to a part of the graph with room to go round in, and the edges on their loops."""
    from scipy.sparse import csgraph

    links = _links(graph)
    parts = csgraph.connected_components(links, connection="strong")[1]
    # The same columns at other heights give no more room.
    sizes = np.bincount(np.unique([parts, graph.states.origin], axis=1)[0])[parts]
    roomy = np.flatnonzero(sizes >= max(min(sizes.max() / 2, MEMORY), 2))
    live = np.isfinite(csgraph.dijkstra(links.T, indices=roomy, unweighted=True, min_only=True))
    return live, live[graph.sources] & (parts[graph.sources] == parts[graph.targets])


def _ahead(graph: Graph, now: Floats) -> Floats:
    """For each row of what states have, how much of it a walk from each state meets."""
    changes = graph.states.section[graph.sources] != graph.states.section[graph.targets]
    links = _links(graph._replace(weights=np.maximum(graph.weights, weight_of(CHANGE_COST) * changes)).tempered(1))
    soon = now.T
    for _ in range(2 * SHORTEST_SECTION):
        soon = now.T + FADING * (links @ soon)
    return soon.T


def _to_finish(graph: Graph) -> Floats:
    """The backward pass of a walk that must finish, and would rather do so soon. It is 0 where there is no way."""
    links, finishes = _links(graph), graph.states.finishes
    chances, settled = finishes, 0
    while settled < MEMORY:
        before, chances = chances, finishes + FADING * (links @ chances)
        settled = settled + 1 if np.count_nonzero(chances) == np.count_nonzero(before) else 0
    return chances

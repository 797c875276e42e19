"""The part of the graph on which a walk can go on for ever, and how such a walk is steered."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm.engine.sparse import Edges

from ..arrays import Flags, Floats
from ..steering import Steering, section_weights, tags_of
from .drawer import Drawer
from .kernels import Checks, walk
from .requests import ODDS, rarity, tagged
from .states import RARE, SHORTEST_SECTION
from .walks import MEMORY, checks_for, drawn_by_lot

RAREST_CHANGE = 0.005
"""The least weight of a change to a section that is wanted more. No steering could make much of a rarer one."""


class Steered(NamedTuple):
    edges: Edges
    ahead: Floats
    opens: Floats
    checks: Checks

    def extend(self, path: Sequence[int], count: int, counter: int) -> list[int]:
        """The next states after a path. More are drawn and dropped, to show that the checks can be kept later."""
        states, rows = np.zeros((2, len(path) + count + self.checks.cap), np.int64)
        states[: len(path) or 1] = path or drawn_by_lot(self.ahead * self.opens, counter)
        walk(self.edges, self.ahead[None], rows, self.checks, len(path) or 1, np.array([counter]), states[None])
        return states[len(path) :][:count].tolist()  # type: ignore[no-any-return]


class Endless:
    """The graph of a stream. In place of a backward pass, each state knows what lies a few columns ahead of it."""

    def __init__(self, drawer: Drawer) -> None:
        from scipy.sparse import csgraph, csr_array

        graph, approved, states, self.drawer = drawer.graph, drawer.approved, drawer.graph.states, drawer
        self.height, levels = approved.endless_height
        allowed = levels[states.level] & (graph.catalogue.tops[states.columns] <= self.height)
        graph = graph.only(allowed[graph.sources] & allowed[graph.targets])
        links = csr_array((graph.weights, (graph.sources, graph.targets)), (len(allowed),) * 2)
        parts = csgraph.connected_components(links, connection="strong")[1]
        sizes = np.bincount(parts)[parts]
        roomy = np.flatnonzero(sizes >= max(min(sizes.max(), MEMORY), 2))
        self.live: Flags = np.isfinite(csgraph.dijkstra(links.T, indices=roomy, unweighted=True, min_only=True))
        if not (self.live * states.opens).any():
            raise UndertileError("no stream can be made: the approved levels have no opening that leads on for ever")
        graph = graph.only(self.live[graph.sources] & self.live[graph.targets])
        self.graph = graph.balanced(parts[graph.sources] == parts[graph.targets]).tempered(1)
        self.changes: Flags = states.section[self.graph.sources] != states.section[self.graph.targets]
        self.checks, tags = checks_for(graph, approved, drawer.cap), tags_of(approved.game)
        now = np.column_stack(
            [np.eye(len(drawer.names))[states.section], *(tagged(graph, tag) for tag in tags), rarity(graph)]
        )
        # What a walk from each state meets, each step counting for less than the last.
        changing = self.graph._replace(weights=self.toward(self.changes).weights).tempered(1)
        links, soon = csr_array((changing.weights, (changing.sources, changing.targets)), links.shape), now
        for _ in range(2 * SHORTEST_SECTION):
            soon = now + (1 - 4 / SHORTEST_SECTION) * (links @ soon)
        self.sections: Floats = soon.T[: len(drawer.names)]
        self.tags, self.rarity = dict(zip(tags, soon.T[len(drawer.names) :], strict=False)), soon[:, -1]

    def toward(self, changes: Flags, temperature: float = 1.0) -> Edges:
        starts, targets, weights = self.graph.edges
        return Edges(starts, targets, np.maximum(weights ** (1 / temperature), RAREST_CHANGE * changes))

    def steered(self, sections: Mapping[str, float], tags: Mapping[str, float], temperature: float) -> Steered:
        tilt = (1 - 1 / Steering.of(None, (), (), tags, temperature).temperature) * self.rarity
        for tag, amount in tags.items():
            tagged(self.graph, tag, amount)
            tilt = tilt + amount * self.tags[tag]
        weights = section_weights(sections, self.drawer.names)
        pull = (weights @ self.sections + RARE**4) ** 2
        edges = self.toward(self.changes & (pull[self.graph.targets] > 2 * pull[self.graph.sources]), temperature)
        # A section that is not wanted at all is left as soon as it can be.
        checks = self.checks._replace(shortest=SHORTEST_SECTION if weights.all() else 1)
        return Steered(edges, pull * ODDS**tilt * self.live, self.graph.states.opens, checks)

"""From a stream's steering to the weights of its edges.

Only sums, products and quotients are taken, in a fixed order, so that the runtimes find the very same numbers.
"""

from typing import NamedTuple

import numpy as np

from undertile.hmm.engine.sparse import Edges

from ..arrays import Floats
from ..drawing.kernels import Checks, walk
from ..drawing.states import SHORTEST_SECTION
from ..drawing.walks import drawn_by_lot
from .endless import CHANGE_COST, TAG_STEPS, Endless

BLOCK = 32
"""How many columns are drawn at once, whatever the size of a chunk."""
SPAN = 2000
"""Costs count from -SPAN to SPAN."""
WEIGHTS = np.append(1, np.full(2 * SPAN, np.sqrt(np.sqrt(np.sqrt(0.5))))).cumprod()
"""By cost."""


class Weighed(NamedTuple):
    edges: Edges
    ahead: Floats
    checks: Checks

    def block(self, path: list[int], counter: int) -> list[int]:
        """The next states after a path. More are drawn and dropped, to show that the checks can be kept later."""
        states, rows = np.zeros((2, len(path) + BLOCK + max(self.checks.cap, SHORTEST_SECTION)), np.int64)
        states[: len(path) or 1] = path or self._opening(counter)
        walk(self.edges, self.ahead[None], rows, self.checks, len(path) or 1, np.array([counter]), states[None])
        return states[len(path) :][:BLOCK].tolist()  # type: ignore[no-any-return]

    def _opening(self, counter: int) -> int:
        starts, targets, weights = self.edges
        openings = slice(starts[-3], starts[-2])
        return int(targets[openings][drawn_by_lot(weights[openings] * self.ahead[targets[openings]], counter)])


def steered(endless: Endless, weights: list[float], amounts: list[float], temperature: float) -> Weighed:
    """`weights` are the sections', with 1 as the greatest, and `amounts` are the tags'."""
    tables, least = endless.tables, min(weights)
    pull, tilt = np.full(len(tables.live), least), np.zeros(len(tables.live))
    for weight, near in zip(weights, tables.near_sections, strict=True):
        pull += (weight - least) * WEIGHTS[2 * near]
    for amount, near in zip([*amounts, 1 - 1 / temperature], tables.near_tags, strict=True):
        tilt += amount / TAG_STEPS * near
    pull *= pull

    degrees, targets, costs = np.diff(tables.starts), tables.targets, tables.costs / temperature
    wanted = (tables.section[targets] != tables.section.repeat(degrees)) & (pull[targets] > 2 * pull.repeat(degrees))
    costs = np.where(wanted, np.minimum(costs, CHANGE_COST), costs) - tilt[targets]
    # A section that is not wanted at all is left as soon as it can be.
    return _weighed(endless, costs, pull * tables.live, SHORTEST_SECTION if least else 1)


def finishing(endless: Endless) -> Weighed:
    tables = endless.tables
    costs = tables.costs + tables.to_finish[tables.targets] - tables.to_finish.repeat(np.diff(tables.starts))
    return _weighed(endless, costs.astype(float), np.ones(len(tables.live)), 1)


def _weighed(endless: Endless, costs: Floats, ahead: Floats, shortest: int) -> Weighed:
    weights = WEIGHTS[(costs + SPAN).clip(0, 2 * SPAN).astype(np.int64)]
    edges = Edges(endless.tables.starts, endless.tables.targets, weights)
    return Weighed(edges, ahead, endless.checks._replace(shortest=shortest))

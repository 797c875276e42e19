"""Sampling from the graph given some demands: one backward pass, and then a forward draw for each level."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from undertile.chance import MASK, STRIDE, counter_for
from undertile.errors import UndertileError
from undertile.hmm.engine.sparse import look_ahead

from ..arrays import Floats, Ints
from ..columns.approved import Approved
from ..columns.copies import rolling_hashes
from ..game import Rules
from ..rules.quotas import Quotas
from .graph import Graph
from .kernels import BASE, Checks, walk
from .requests import Demand
from .states import SHORTEST_SECTION

MEMORY, STALE = 128, 0.1
"""A state that came within this many columns is so much less likely, or a small theme would go round in circles."""
PATIENCE = 50
"""How often a walk backs up from one column before it waives a check. As many whole drafts may be turned down."""
MOST_COPIES = 5
"""How many drafts may break the default copy cap before it gives way."""
HORIZON = 512
"""Further than this from any change in the demands, the backward pass has settled, and one row serves all columns."""

Objections = Callable[[Ints], Iterable[str | None]]
"""What is wrong with each of some paths, as a whole."""


class Trellis:
    """For each column and state, how likely the demands are from there on: `ahead[rows[column], state]`."""

    def __init__(self, graph: Graph, demands: Sequence[Demand], length: int) -> None:
        self.graph, self.demands, self.length, self.edges = graph, demands, length, graph.edges
        cuts = sorted({0, length, *(column for demand in demands for column in demand[:2] if 0 < column < length)})
        rows, widths = np.ones((len(cuts) - 1, len(graph.states.columns))), np.diff(cuts)
        for first, stop, likelihoods, _ in demands:
            rows[np.searchsorted(cuts, first) : np.searchsorted(cuts, stop)] *= likelihoods
        horizon, settled = length if length <= HORIZON else HORIZON // min(len(rows), 8), False
        while not settled:
            steps = np.minimum(widths, horizon)
            self.ahead = look_ahead(self.edges, rows, np.repeat(np.arange(len(rows)), steps), np.ones(rows.shape[1]))
            firsts, horizon = steps.cumsum() - steps, 4 * horizon
            settled = np.array_equal(*(self.ahead[firsts[steps < widths] + k] > 0 for k in (0, 1)))
        self.rows = np.concatenate(
            [at + np.arange(n - wide, n).clip(0) for at, n, wide in zip(firsts, steps, widths, strict=True)]
        )
        self.possible = bool(self.ahead[0].any())

    def draw(self, checks: Checks, seeds: Sequence[tuple[int, ...]], objections: Objections) -> Ints:
        """For each seed, its first path that meets no objection."""
        paths, waiting = np.empty((len(seeds), self.length), np.int64), list(range(len(seeds)))
        copies = np.zeros(len(seeds), np.int64)
        # In a small set, some themes have many more ways on than others, and would crowd those out.
        openings = np.sqrt(self.ahead[0]) if self.graph.mended else self.ahead[0]
        for attempt in range(PATIENCE):
            counters, drafts = [counter_for(*seeds[i], attempt) for i in waiting], paths[waiting]
            # First drafts take their openings in even steps round a circle, so that a batch has each in its due share.
            lots = counters if attempt else [counter_for(seed[0]) + seed[-1] * STRIDE & MASK for seed in seeds]
            drafts[:, 0] = drawn_by_lot(openings, np.array(lots))
            copied = walk(self.edges, self.ahead, self.rows, checks, 1, np.array(counters), drafts)
            copies[waiting] += copied >= 0
            if checks.firm and copies.max() > 2:
                raise UndertileError(
                    f"no level can be made: the copy cap of {checks.cap} fails at column {copied.max()}"
                )
            copied = np.where(copies[waiting] > MOST_COPIES, -1, copied)  # The default cap gives way.
            faults = iter(objections(drafts[copied < 0]) if (copied < 0).any() else ())
            found = ["a copy" if t >= 0 else next(faults) for t in copied]
            paths[waiting], waiting = drafts, [i for i, fault in zip(waiting, found, strict=True) if fault]
            if not waiting:
                return paths
        raise UndertileError(f"no level can be made: {next(filter(None, found))}")

    def refusal(self, others: Iterable[tuple[str, Callable[[], "Trellis"]]], offset: int = 0) -> UndertileError:
        """The first column that no walk gets to, the demands to blame, and the first of some others that can be met."""
        mirrored = [d._replace(first=self.length - d.stop, stop=self.length - d.first) for d in self.demands]
        forward = Trellis(self.graph.reversed(), mirrored, self.length)
        column = int(forward.ahead.max(axis=1)[forward.rows[::-1]].astype(bool).argmin())
        *_, before, last = (
            None,
            *sorted((d for d in self.demands if d.name and d.first <= column), key=lambda d: d.first),
        )
        why = f"nothing leads from {before.name} to {last.name}" if before else "no approved level opens so"
        message = f"no level can be made: at column {column + offset}, " + (
            why if last.stop > column else f"nothing leads on from {last.name}"
        )
        for what, other in islice(others, 2 * PATIENCE):
            with suppress(UndertileError):
                if other().possible:
                    return UndertileError(f"{message}. The nearest request that works is {what}")
        return UndertileError(message)


def drawn_by_lot(weights: Floats, lots: Ints | int) -> Ints:
    sums = weights.cumsum()
    return np.asarray(np.searchsorted(sums, lots / 2**32 * sums[-1], "right"))


def checks_for(
    graph: Graph, approved: Approved, cap: int, firm: bool = False, shortest: int = SHORTEST_SECTION
) -> Checks:
    states, cap = graph.states, min(cap, int(approved.lengths.max()))
    columns = graph.originals(approved)
    looks, copies = graph.catalogue.look_keys[columns] & MASK, rolling_hashes(approved, cap + 1, BASE)
    quotas = Quotas.of(Rules(), states.marks)  # Rules are for a whole level, which the caller may add.
    repeats = np.append(approved.repeats, 1).take(columns, mode="clip")
    return Checks(
        looks, states.lasting, repeats, states.vouched, copies, cap, firm, shortest, PATIENCE, MEMORY, STALE, quotas
    )

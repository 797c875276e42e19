"""Inference on a chain that is given by its edges.

One backward sweep says how well each state at each step leads on to the rest. Given that, the posterior is itself a
Markov chain: following it forward gives gamma and xi, and walking it gives samples.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.sampling import guided_edge_walks
from ..kernels.sparse import Edges as Edges
from ..kernels.sparse import Observed, climb, follow, log_sum_over, sweep, trace_back, visiting_order
from ..kernels.wide import SMALL, wide_logs, widened
from .backward import Expectation
from .edges import first_rows, reversed_edges, sums_by
from .evidence import AnyEvidence, Evidence, RowCounter
from .logspace import LogLinks, LogSpace
from .threads import in_order

_KEPT_CELLS = 1 << 22  # A sequence with more keeps only checkpoints, and each block is made a second time.
_BLOCK_CELLS = 1 << 17
_SHARE_EDGES = 1 << 19  # edges times steps that are worth a thread


def look_ahead(edges: Edges, rows: Floats, ids: Integers, last: Floats) -> Floats:
    """(T, N): `rows[ids[t], i]` times beta_t(i), where beta at the final step is `last`. No row need sum to 1.

    Each step has its own scale. An entry is 0 exactly where no path goes on to the end. Entries below 1e-240 keep
    their order but not their proportions: they are the stand-ins of kernels/wide.py, about 1e-243.
    """
    starts, targets, weights = edges
    states, numbers = len(starts) - 1, np.array(ids, np.int64)
    rows, last, weights = _at_most_one(rows), _at_most_one(last), widened(_at_most_one(weights))
    edges = Edges(np.require(starts, np.uint32, ("C", "W")), np.require(targets, np.uint32, ("C", "W")), weights)
    if rows.shape[1:] != (states,) or last.shape != (states,) or not edges.starts.max() == len(targets) == len(weights):
        raise ValueError("the edges, the rows and the last vector do not agree in size")
    if (len(targets) and edges.targets.max() >= states) or not ((numbers >= 0) & (numbers < len(rows))).all():
        raise ValueError("an edge leads to no state, or a step names no row")
    table, observed = np.empty((len(numbers), states)), Observed(widened(rows), numbers, _own_columns(states))
    sweep(edges, visiting_order(edges, states), observed, -1, widened(last), False, table)
    return table


class _Swept(NamedTuple):
    """Some steps of a sequence, swept."""

    begin: int
    end: int
    evidence: Evidence
    numbers: Integers
    table: Floats
    log_scale: float  # of the table's last made step, over that of the block before


class Sparse:
    """`edges` has each state's, and then the start's. They and `end` are wide numbers. `Dense` has the same methods.

    With `owners`, the states are stages of the caller's states, whose likelihoods they take and in whose terms all
    results but the edges' counts are given.
    """

    def __init__(self, edges: Edges, end: Floats, owners: Integers | None = None) -> None:
        self.edges, self.end, self._owners, self._size = edges, end, owners, len(end)
        self._columns = _own_columns(self._size) if owners is None else owners.astype(np.uint32)
        self._states = int(self._columns[-1]) + 1
        self._start = sums_by(edges.targets[edges.starts[-2] :], edges.weights[edges.starts[-2] :], self._size)

    @cached_property
    def log_links(self) -> LogLinks:
        back = first_rows(self.edges, self._size)
        return LogLinks(wide_logs(self._start), wide_logs(self.end), self._sources, back, self._owners)

    @cached_property
    def log_sources(self) -> Edges:
        return self._sources._replace(weights=wide_logs(self._sources.weights))

    def log_likelihoods(self, evidence: AnyEvidence) -> Floats:
        def score(share: range) -> list[float]:
            sweeper = _Sweeper(self, evidence, -1)
            return [self._look_ahead(sweeper, sequence, keep=False)[0] for sequence in share]

        return np.array([each for scores in in_order(score, self._shares(evidence)) for each in scores])

    def beliefs(self, evidence: AnyEvidence) -> Floats:
        out, first = np.empty((evidence.steps.total, self._states)), int(evidence.steps.begins[0])
        sweeper = _Sweeper(self, evidence, 1)
        for block in sweeper.blocks(self._bounds(evidence, 0, keep=False)):
            if block.log_scale == -np.inf:
                raise LogSpace(self.log_links, evidence).refusal(0)
            alpha = np.where(block.table > SMALL, block.table, 0)
            if self._owners is not None:
                alpha = np.add.reduceat(alpha, np.searchsorted(self._owners, range(self._states)), axis=1)
            np.divide(alpha, alpha.sum(axis=1, keepdims=True), out=out[block.begin - first : block.end - first])
        return out

    def posteriors(self, evidence: AnyEvidence) -> Floats:
        out, first = np.zeros((evidence.steps.total, self._states)), int(evidence.steps.begins[0])
        gamma, pairs = self._at_the_start(), np.zeros(len(self.edges.weights))
        for block in self._possible(_Sweeper(self, evidence, -1), 0)[1]:
            counted = Observed(out, np.arange(block.begin, block.end) - first, self._columns)
            gamma = follow(self.edges, block.table, counted, gamma, pairs)
        return out

    def expect(self, evidence: AnyEvidence) -> Expectation:
        """The links' counts are those of the edges, and then of each state's ending."""
        weights, edges = evidence.steps.weights, len(self.edges.weights)
        log_likelihoods = np.zeros(len(weights))

        def count(share: range) -> tuple[Floats, Any]:
            sweeper, counts, counter = _Sweeper(self, evidence, -1), np.zeros(edges + self._size), RowCounter()
            for sequence in filter(weights.__getitem__, share):
                log_likelihoods[sequence], blocks = self._possible(sweeper, sequence)
                gamma = weights[sequence] * self._at_the_start()
                for block in blocks:
                    counted = Observed(counter.counts_for(block.evidence), block.numbers, self._columns)
                    gamma = follow(self.edges, block.table, counted, gamma, counts)
                counts[edges:] += gamma[:-1]
            return counts, counter.total()

        counts, counter = np.zeros(edges + self._size), RowCounter()
        for more, emitted in in_order(count, self._shares(evidence)):
            counts += more
            counter.add(emitted)
        if counter.total() is None:
            counter.counts_for(evidence.stretch(0, 0)[0])
        return Expectation(counts, counter.total(), log_likelihoods, evidence.steps.weighted_sum(log_likelihoods))

    def decode(self, evidence: AnyEvidence) -> tuple[Integers, Floats]:
        path = np.zeros(len(evidence.steps.numbers), np.int32)
        log_links, sources = self.log_links, self.log_sources

        def climbed(begin: int, end: int, predicted: Floats) -> tuple[Integers, Floats, float]:
            made, numbers = evidence.stretch(begin, end)
            pointers = np.empty((end - begin, self._size), np.uint32)
            delta = climb(sources, Observed(made.log_rows(), numbers, self._columns), predicted, pointers)
            return pointers, delta, float(made.shifts_at(numbers).sum())

        def best(sequence: int) -> float:
            if not (bounds := self._bounds(evidence, sequence, keep=True)):
                return 0.0
            predicted, checkpoints, shifts = log_links.start.copy(), [], 0.0
            for begin, end in bounds:
                checkpoints.append(predicted.copy())
                pointers, delta, shift = climbed(begin, end, predicted)
                shifts += shift
            path[end - 1] = state = int((scores := delta + log_links.end).argmax())
            if (score := float(scores[state])) == -np.inf:
                raise LogSpace(log_links, evidence).refusal(sequence)
            state = trace_back(pointers, state, path[begin : end - 1])
            for (begin, end), entering in zip(bounds[-2::-1], checkpoints[-2::-1], strict=True):
                state = trace_back(climbed(begin, end, entering)[0], state, path[begin:end])
            return score + shifts

        parts = in_order(lambda share: list(map(best, share)), self._shares(evidence))
        scores = np.array([score for part in parts for score in part])
        return self.owned(path), scores

    def sample_paths(self, evidence: AnyEvidence, uniforms: Floats) -> Integers:
        paths, first = np.empty(uniforms.shape, np.int32), int(evidence.steps.begins[0])
        states = np.full(len(paths), self._size, np.int32)
        for block in self._possible(_Sweeper(self, evidence, -1), 0)[1]:
            steps = slice(block.begin - first, block.end - first)
            paths[:, steps] = guided_edge_walks(self.edges, block.table, uniforms[:, steps].copy(), states)
            states = paths[:, steps.stop - 1].copy()
        return self.owned(paths)

    def recursion(self, direction: int) -> tuple[Edges, Integers, Integers, Floats]:
        """For a sweep in this direction: the edges, the order of the states, their columns, and its first sums."""
        if direction < 0:
            return self.edges, self._order, self._columns, self.end.copy()
        return self._sources, visiting_order(self._sources, self._size), self._columns, self._start

    @cached_property
    def _sources(self) -> Edges:
        return reversed_edges(first_rows(self.edges, self._size))

    @cached_property
    def _order(self) -> Integers:
        return visiting_order(self.edges, self._size)

    def _look_ahead(self, sweeper: "_Sweeper", sequence: int, *, keep: bool) -> tuple[float, Iterator[_Swept]]:
        """A sequence's log-likelihood and, if it is to `keep` them, its blocks from first to last."""
        if not (bounds := self._bounds(sweeper.evidence, sequence, keep=keep)):
            return 0.0, iter(())
        scales, checkpoints = [], []
        for block in sweeper.blocks(bounds[::-1]):
            scales.append(block.log_scale)
            checkpoints += [block.table[0].copy()] * keep

        def again(first: _Swept) -> Iterator[_Swept]:
            yield first
            for (begin, end), after in zip(bounds[1:], [*checkpoints[::-1][2:], None], strict=False):
                yield sweeper.block(begin, end, after)

        return math.fsum([*scales, log_sum_over(self.edges, self._size, block.table[0])]), again(block)

    def _possible(self, sweeper: "_Sweeper", sequence: int) -> tuple[float, Iterator[_Swept]]:
        log_likelihood, blocks = self._look_ahead(sweeper, sequence, keep=True)
        if log_likelihood == -np.inf:
            raise LogSpace(self.log_links, sweeper.evidence).refusal(sequence)
        return log_likelihood, blocks

    def _bounds(self, evidence: AnyEvidence, sequence: int, *, keep: bool) -> list[tuple[int, int]]:
        """Blocks of a sequence. Where they must be kept, blocks and checkpoints each take about its length's root."""
        begin, end = int(evidence.steps.begins[sequence]), int(evidence.steps.ends[sequence])
        length = max(_BLOCK_CELLS // self._size, 1)
        if keep:
            is_small = (end - begin) * self._size <= _KEPT_CELLS
            length = max(length, end - begin if is_small else math.isqrt(end - begin))
        return list(pairwise([*range(begin, end, length), end]))

    def _shares(self, evidence: AnyEvidence) -> list[range]:
        """Runs of sequences of about equal work. As ever, they depend on the data alone."""
        steps = evidence.steps
        count = min(1 << (steps.total * len(self.edges.weights) // _SHARE_EDGES).bit_length(), 16)
        cuts = np.searchsorted(np.cumsum(steps.ends - steps.begins), np.arange(1, count) * steps.total / count, "right")
        return [range(a, b) for a, b in pairwise([0, *cuts.tolist(), len(steps)]) if a < b]

    def _at_the_start(self) -> Floats:
        gamma = np.zeros(self._size + 1)
        gamma[-1] = 1
        return gamma

    def owned(self, path: Integers) -> Integers:
        """A path through the engine's states as one through the caller's."""
        return path if self._owners is None else self._owners.astype(np.int32)[path]


class _Sweeper:
    """Runs the recursion over blocks of steps, in one direction."""

    def __init__(self, chain: Sparse, evidence: AnyEvidence, direction: int) -> None:
        self._edges, self._order, self._columns, self._entering = chain.recursion(direction)
        self.evidence, self._direction = evidence, direction
        self._made: Evidence | None = None

    def blocks(self, bounds: list[tuple[int, int]]) -> Iterator[_Swept]:
        before = None
        for begin, end in bounds:
            yield (block := self.block(begin, end, before))
            before = block.table[-1 if self._direction > 0 else 0]

    def block(self, begin: int, end: int, before: Floats | None) -> _Swept:
        made, numbers = self.evidence.stretch(begin, end)
        if made is not self._made:
            self._made, self._rows = made, widened(made.rows, None if made.shifts is None else made.log_rows())
        table, observed = np.empty((end - begin, len(self._order))), Observed(self._rows, numbers, self._columns)
        given = self._entering if before is None else before
        shifts = sweep(self._edges, self._order, observed, self._direction, given, before is not None, table)
        return _Swept(begin, end, made, numbers, table, float(shifts.sum() + made.shifts_at(numbers).sum()))


def _own_columns(states: int) -> Integers:
    return np.arange(states, dtype=np.uint32)


def _at_most_one(values: Floats) -> Floats:
    values = np.require(values, np.float64, ("C", "W"))
    largest = values.max(initial=0)
    if largest <= 1:
        return values
    with np.errstate(under="ignore"):
        return np.where(values > 0, np.maximum(values / largest, 5e-324), 0.0)

"""P(column | section, the columns before it): a blend of whole columns over a chain of single tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..columns.catalogue import Catalogue
from ..columns.index import Index, row_hashes
from . import kernels as cell
from .experts import USUAL_WEIGHTS, ContextCounts, Contexts, Tallies, gather, recall, scatter, tune

# A step is a column with what came before it.
COLUMN, BACK_1, BACK_2, BACK_3, BACK_4, BACK_5, OUTLINE = range(7)

MOST_TUNING_EVENTS = 50_000
LEAST_LOG = -600


class Experts(NamedTuple):
    """The contexts that one blend looks at, by where they are counted."""

    overall: Contexts
    by_section: Contexts
    this_level: Contexts = ()

    def usual_weights(self) -> Floats:
        return np.tile(USUAL_WEIGHTS, (sum(map(len, self)), 1))


_CORNER = (cell.LEFT, cell.BELOW, cell.LEFT_BELOW)
TILE_EXPERTS = Experts(
    overall=[
        (cell.PLANE, *places)
        for places in [
            (),
            (cell.LEFT,),
            (cell.BELOW, cell.GROUND, cell.ROW),
            (cell.LEFT, cell.LEFT_ABOVE_2, cell.LEFT_2, cell.BEHIND),
            (*_CORNER, cell.LEFT_2),
            (*_CORNER, cell.BELOW_2, cell.GROUND),
            (*_CORNER, cell.BELOW_2, cell.LEFT_ABOVE, cell.LEFT_2_BELOW, cell.CHANGES, cell.STEADY, cell.BEHIND),
            (*_CORNER, cell.GROUND, cell.LEFT_2_BELOW, cell.LEFT_HIGHER, cell.CHANGES, cell.ROW),
            (cell.LEFT, cell.BELOW, cell.BELOW_2, cell.LEFT_ABOVE, cell.LEFT_ABOVE_2, cell.LEFT_2, cell.RUNS, cell.ROW),
            tuple(range(cell.BELOW, cell.NEIGHBOURHOOD)),
        ]
    ],
    by_section=[
        (cell.PLANE, *_CORNER),
        (cell.PLANE, cell.LEFT, cell.BELOW, cell.ROW),
    ],
)

_COLUMN_CONTEXTS = [(OUTLINE,), (BACK_1, BACK_2), (BACK_1, BACK_2, BACK_3, BACK_4, BACK_5)]
COLUMN_EXPERTS = Experts(
    overall=[*_COLUMN_CONTEXTS, (BACK_1, BACK_2, BACK_3)], by_section=[(BACK_1,)], this_level=_COLUMN_CONTEXTS
)


@dataclass(frozen=True)
class Smoothing:
    """Each expert's weights, in the blend of tiles and in that of columns."""

    tiles: Floats
    columns: Floats


class Events:
    """Some levels, as the model sees them: a step for each column, and a neighbourhood for each cell."""

    def __init__(self, catalogue: Catalogue, sequences: Sequence[Ints]) -> None:
        self.lengths = np.array([len(sequence) for sequence in sequences])
        self.steps = steps_of(catalogue, sequences)
        triples = Index(row_hashes(self.steps[:, : BACK_2 + 1]))
        distinct = np.ascontiguousarray(self.steps[triples.examples(), : BACK_2 + 1])
        keys = np.empty((triples.size, catalogue.columns[0].size), np.uint64)
        cell.describe_cells(catalogue.columns, distinct, keys, np.empty((0, 0), np.int32), np.empty((0, 0), np.int64))
        cells = Index(keys)
        self.neighbourhoods = np.empty((cells.size, cell.NEIGHBOURHOOD), np.int64)
        cell.describe_cells(catalogue.columns, distinct, keys, cells.numbers, self.neighbourhoods)
        self._triples, self._cells = triples.numbers, cells.numbers

    def to_cells(self, mass: Floats) -> Floats:
        """Each neighbourhood's total, from a mass for each step."""
        return scatter(self._cells, scatter(self._triples, mass, len(self._cells)), len(self.neighbourhoods))

    def to_steps(self, values: Floats) -> Floats:
        """Each step's sum, over its cells, of a value for each neighbourhood."""
        return gather(self._cells, values)[self._triples]


def steps_of(catalogue: Catalogue, sequences: Sequence[Ints]) -> Ints:
    lengths = np.array([len(sequence) for sequence in sequences])
    columns = np.concatenate(sequences)
    firsts = lengths.cumsum() - lengths
    steps = np.empty((len(columns), OUTLINE + 1), np.int64)
    steps[:, COLUMN] = columns
    for back in range(BACK_1, BACK_5 + 1):
        steps[1:, back] = steps[:-1, back - 1]
        steps[firsts, back] = cell.OUTSIDE
    steps[:, OUTLINE] = catalogue.outline_keys[steps[:, BACK_1]]
    steps[firsts, OUTLINE] = cell.OUTSIDE
    return steps


class Blend:
    """One tier of the model: experts' counts, overall and by section."""

    def __init__(self, experts: Experts, events: Ints, mass: Floats) -> None:
        self._experts = experts
        self._overall = ContextCounts(experts.overall, events, mass.sum(axis=1, keepdims=True))
        self._by_section = ContextCounts(experts.by_section, events, mass)

    def weigh(self, weights: Floats) -> None:
        sizes = np.cumsum([len(self._experts.overall), len(self._experts.by_section)])
        overall, by_section, self._recall_weights = np.split(weights, sizes)
        self._overall.weigh(overall)
        self._by_section.weigh(by_section)

    def terms(self, events: Ints, lengths: Ints | None = None) -> tuple[Floats, Floats]:
        """An event's probability in each section is (its base + the first) / the second."""
        parts = [self._overall.terms(events), self._by_section.terms(events)]
        if lengths is not None:
            parts.insert(0, recall(self._experts.this_level, events, lengths).terms(self._recall_weights))
        above, below = zip(*parts, strict=True)
        return sum(above, np.zeros(1)), sum(below, np.ones(1))

    def evidence(self, events: Ints, sections: Ints, lengths: Ints | None = None) -> Tallies:
        parts = [self._overall.evidence(events), self._by_section.evidence(events, sections)]
        if lengths is not None:
            parts.append(recall(self._experts.this_level, events, lengths))
        return Tallies(*(np.hstack(part) for part in zip(*parts, strict=True)))


class ColumnScorer:
    """The counts of some levels, given each column's membership of each section."""

    def __init__(self, catalogue: Catalogue, events: Events, memberships: Floats) -> None:
        self.tiles = Blend(TILE_EXPERTS, events.neighbourhoods, events.to_cells(memberships))
        self.columns = Blend(COLUMN_EXPERTS, events.steps, memberships)
        # Any tile of the game is possible anywhere, and so is one more that stands for all unknown ones.
        self.any_tile = 1 / (len(catalogue.symbols) + 1)

    def smooth(self, smoothing: Smoothing) -> None:
        self.tiles.weigh(smoothing.tiles)
        self.columns.weigh(smoothing.columns)

    def by_tiles(self, events: Events) -> Floats:
        """Each column's log-probability by the chain of tiles alone."""
        above, below = self.tiles.terms(events.neighbourhoods)
        return events.to_steps(np.log((self.any_tile + above) / below))

    def log_rows(self, events: Events) -> Floats:
        """log P(column | section, the columns before it): (steps, sections)."""
        by_tiles = self.by_tiles(events)
        above, below = self.columns.terms(events.steps, events.lengths)
        with np.errstate(divide="ignore"):
            rows: Floats = np.log((np.exp(by_tiles) + above) / below)
        # A tall column of nonsense can be less likely than the smallest float.
        return np.where(rows < LEAST_LOG, by_tiles - np.log(below), rows)


class HeldOut(NamedTuple):
    """Levels, the counts of the other levels, and the section expected at each step."""

    emission: ColumnScorer
    events: Events
    sections: Ints


def choose_smoothing(folds: Sequence[HeldOut]) -> Smoothing:
    """The weights under which held-out levels are likeliest: first those of the tiles, then those of the columns."""
    if not folds:
        return Smoothing(TILE_EXPERTS.usual_weights(), COLUMN_EXPERTS.usual_weights())
    parts, repeats = [], []
    for emission, events, at in folds:
        cells, sections, times = _thinned(events.to_cells(np.eye(at.max() + 1)[at]), MOST_TUNING_EVENTS // len(folds))
        parts.append(emission.tiles.evidence(events.neighbourhoods[cells], sections))
        repeats.append(times)
    times = np.concatenate(repeats)
    tiles = tune(_joined(parts), np.full(len(times), folds[0].emission.any_tile), times)
    parts, bases = [], []
    for emission, events, at in folds:
        emission.tiles.weigh(tiles)
        bases.append(emission.by_tiles(events)[np.arange(len(at)), at])
        parts.append(emission.columns.evidence(events.steps, at, events.lengths))
    base = np.exp(np.maximum(np.concatenate(bases), LEAST_LOG))
    return Smoothing(tiles, tune(_joined(parts), base, np.ones(len(base))))


def _joined(parts: Sequence[Tallies]) -> Tallies:
    return Tallies(*(np.vstack(part) for part in zip(*parts, strict=True)))


def _thinned(mass: Floats, most: int) -> tuple[Ints, Ints, Floats]:
    """The rows, columns and values of the entries that have mass: every k-th, if there are too many."""
    rows, columns = np.nonzero(mass)
    every = -(-len(rows) // most) or 1
    return rows[::every], columns[::every], mass[rows[::every], columns[::every]] * every

"""P(column | section, the columns before it): a blend of whole columns over a chain of single tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..columns.catalogue import Catalogue
from ..columns.hashing import multipliers, row_hashes
from ..columns.index import BATCH, Index
from . import kernels as cell
from .experts import USUAL_WEIGHTS, ContextIndex, Contexts, Terms, WeightedCounts, recall, summed
from .lists import Lists

# A step is a column with what came before it. The hash of the last one's outline takes two places of 32 bits.
COLUMN, BACK_1, BACK_2, BACK_3, BACK_4, BACK_5, *OUTLINE = range(8)

LEAST_LOG = -600


class Experts(NamedTuple):
    """The contexts that one blend looks at, by where they are counted."""

    overall: Contexts
    by_section: Contexts
    this_level: Contexts = ()

    def usual_weights(self) -> Floats:
        return np.tile(USUAL_WEIGHTS, (sum(map(len, self)), 1))

    def split(self, weights: Floats) -> list[Floats]:
        """A blend's weights, as those of each kind of expert."""
        return np.split(weights, np.cumsum([len(self.overall), len(self.by_section)]))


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

_COLUMN_CONTEXTS = [(*OUTLINE,), (BACK_1, BACK_2), (BACK_1, BACK_2, BACK_3, BACK_4, BACK_5)]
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
        self.steps = _steps(catalogue, sequences)
        numbers, firsts = Index().add(row_hashes(self.steps[:, : BACK_2 + 1]))
        self._triples = Lists.of(numbers, len(firsts))
        self._cells, self.neighbourhoods = _neighbourhoods(catalogue.columns, self.steps[firsts])

    def to_cells(self, mass: Floats) -> Floats:
        """Each neighbourhood's total, from a mass for each step."""
        return self._cells.scatter(self._triples.scatter(mass))

    def to_steps(self, values: Floats) -> Floats:
        """Each step's sum, over its cells, of a value for each neighbourhood."""
        return self._triples.gather(self._cells.gather(values))


def _neighbourhoods(columns: Ints, steps: Ints) -> tuple[Lists, Ints]:
    """The numbers of each step's neighbourhoods, and the distinct ones. Few are, so they are made in batches."""
    index, size, distinct = Index(), columns[0].size, []
    numbers, at_once = np.empty((len(steps), size), np.int32), BATCH // size + 1
    for first in range(0, len(steps), at_once):
        batch = steps[first : first + at_once]
        every, keys = (
            np.empty((len(batch) * size, cell.NEIGHBOURHOOD), np.int32),
            np.empty(len(batch) * size, np.uint64),
        )
        cell.describe_cells(columns, batch, multipliers(cell.NEIGHBOURHOOD)[None], every, keys)
        numbers[first : first + at_once], new = index.add(keys.reshape(-1, size))
        distinct.append(every.take(new, axis=0))
    return Lists.of(numbers, index.size), np.concatenate(distinct)


def _steps(catalogue: Catalogue, sequences: Sequence[Ints]) -> Ints:
    lengths = np.array([len(sequence) for sequence in sequences])
    columns = np.concatenate(sequences)
    firsts = lengths.cumsum() - lengths
    steps = np.empty((len(columns), OUTLINE[-1] + 1), np.int32)
    steps[:, COLUMN] = columns
    for back in range(BACK_1, BACK_5 + 1):
        steps[1:, back] = steps[:-1, back - 1]
        steps[firsts, back] = cell.OUTSIDE
    steps[:, OUTLINE] = catalogue.outline_keys[steps[:, BACK_1, None]].view(np.int32)
    steps[firsts, OUTLINE[0] :] = cell.OUTSIDE
    return steps


class Census:
    """The approved levels' events, with every context in them numbered: overall, and for counts by section."""

    def __init__(self, catalogue: Catalogue, sequences: Sequence[Ints]) -> None:
        self.events = events = Events(catalogue, sequences)
        self.tiles = [ContextIndex(contexts, events.neighbourhoods) for contexts in TILE_EXPERTS[:2]]
        self.columns = [ContextIndex(contexts, events.steps) for contexts in COLUMN_EXPERTS[:2]]
        # Any tile of the game is possible anywhere, and so is one more that stands for all unknown ones.
        self.any_tile = 1 / (len(catalogue.symbols) + 1)


class ColumnScorer:
    """The weighted counts of the approved levels, given each column's membership of each section."""

    def __init__(self, census: Census, memberships: Floats, smoothing: Smoothing) -> None:
        *weights, self._recall_weights = COLUMN_EXPERTS.split(smoothing.columns)
        self._tiles = _weighted(census.tiles, census.events.to_cells(memberships), TILE_EXPERTS.split(smoothing.tiles))
        self._columns = _weighted(census.columns, memberships, weights)
        self._any_tile = census.any_tile

    def log_rows(self, events: Events) -> Floats:
        """log P(column | section, the columns before it): (steps, sections)."""
        tiles = [counts.terms(events.neighbourhoods) for counts in self._tiles]
        own = recall(COLUMN_EXPERTS.this_level, events.steps, events.lengths).terms(self._recall_weights)
        columns = [own, *(counts.terms(events.steps) for counts in self._columns)]
        return by_columns(by_tiles(events, self._any_tile, tiles), columns)


def _weighted(indexes: Sequence[ContextIndex], mass: Floats, weights: Sequence[Floats]) -> list[WeightedCounts]:
    overall, by_section = indexes
    return [overall.weighted(mass.sum(axis=1, keepdims=True), weights[0]), by_section.weighted(mass, weights[1])]


def by_tiles(events: Events, any_tile: float, terms: Sequence[Terms]) -> Floats:
    """Each column's log-probability in each section by the chain of tiles alone."""
    above, below = summed(terms)
    return events.to_steps(np.log((any_tile + above) / below))


def by_columns(base: Floats, terms: Sequence[Terms]) -> Floats:
    """The same by the blend of whole columns, whose `base` is what `by_tiles` gives."""
    above, below = summed(terms)
    with np.errstate(divide="ignore"):
        rows: Floats = np.log((np.exp(base) + above) / below)
    # A tall column of nonsense can be less likely than the smallest float.
    return np.where(rows < LEAST_LOG, base - np.log(below), rows)

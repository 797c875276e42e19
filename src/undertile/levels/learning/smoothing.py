"""Score each fold's levels with the counts of the others, and find the experts' weights under which they do best."""

from collections.abc import Iterable, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from ..arrays import Floats, Ints
from ..columns.catalogue import Catalogue
from ..model.emission import (
    COLUMN_EXPERTS,
    LEAST_LOG,
    TILE_EXPERTS,
    Census,
    Events,
    Experts,
    Smoothing,
    by_columns,
    by_tiles,
)
from ..model.experts import USUAL_WEIGHTS, Tallies, Terms, recall
from .folds import Fold

MOST_TUNING_EVENTS = 50_000
TUNING_STEPS = 16
FIRMNESS = 0.5
"""The precision of a Gaussian prior about the usual weights."""


class HeldOut:
    """A fold's held-out levels, and what the experts have seen of them in its training levels.

    `tiles` and `columns` have the tallies of each kind of expert. Those by section are made by `count`.
    """

    def __init__(self, catalogue: Catalogue, census: Census, fold: Fold) -> None:
        self.events = events = Events(catalogue, fold.held_out.sequences)
        self.any_tile, self._census, self._training = census.any_tile, census, fold.training.chosen
        (tiles, tile_sections), (columns, column_sections) = census.tiles, census.columns
        mass = self._training[:, None].astype(float)
        self._tiles = tiles.tallies(census.events.to_cells(mass), tiles.find(events.neighbourhoods))
        self._columns = columns.tallies(mass, columns.find(events.steps))
        self._this_level = recall(COLUMN_EXPERTS.this_level, events.steps, events.lengths)
        self._found = tile_sections.find(events.neighbourhoods), column_sections.find(events.steps)

    def count(self, memberships: Floats) -> None:
        """`memberships` has a row for each training column."""
        census, mass = self._census, np.zeros((len(self._training), memberships.shape[1]))
        mass[self._training] = memberships
        self.tiles = self._tiles, census.tiles[1].tallies(census.events.to_cells(mass), self._found[0])
        self.columns = self._columns, census.columns[1].tallies(mass, self._found[1]), self._this_level

    def by_tiles(self, weights: Floats) -> Floats:
        return by_tiles(self.events, self.any_tile, _terms(TILE_EXPERTS, self.tiles, weights))

    def log_rows(self, smoothing: Smoothing) -> Floats:
        return by_columns(self.by_tiles(smoothing.tiles), _terms(COLUMN_EXPERTS, self.columns, smoothing.columns))


def held_out_of(catalogue: Catalogue, folds: Sequence[Fold]) -> list[HeldOut]:
    if not folds:
        return []
    # The folds hold out each sequence once. In the order of their first columns, those are the approved columns.
    placed = {
        first: sequence
        for _, part in folds
        for first, sequence in zip(
            np.flatnonzero(part.chosen)[part.lengths.cumsum() - part.lengths], part.sequences, strict=True
        )
    }
    census = Census(catalogue, [placed[first] for first in sorted(placed)])
    return [HeldOut(catalogue, census, fold) for fold in folds]


def _terms(experts: Experts, tallies: Sequence[Tallies], weights: Floats) -> list[Terms]:
    return list(map(Tallies.terms, tallies, experts.split(weights)))


def choose_smoothing(folds: Sequence[HeldOut], expected: Sequence[Ints]) -> Smoothing:
    """First the tiles' weights, then the columns'. `expected` has the section expected at each step of each fold."""
    if not folds:
        return Smoothing(TILE_EXPERTS.usual_weights(), COLUMN_EXPERTS.usual_weights())
    parts, repeats = [], []
    for fold, at in zip(folds, expected, strict=True):
        mass = fold.events.to_cells(np.eye(at.max() + 1)[at])
        cells, sections, times = _thinned(mass, MOST_TUNING_EVENTS // len(folds))
        parts.append(_chosen(fold.tiles, cells, sections))
        repeats.append(times)
    times = np.concatenate(repeats)
    tiles = tune(np.concatenate(parts, axis=2), np.full(len(times), folds[0].any_tile), times)
    parts, bases = [], []
    for fold, at in zip(folds, expected, strict=True):
        bases.append(fold.by_tiles(tiles)[steps := np.arange(len(at)), at])
        parts.append(_chosen(fold.columns, steps, at))
    base = np.exp(np.maximum(np.concatenate(bases), LEAST_LOG))
    return Smoothing(tiles, tune(np.concatenate(parts, axis=2), base, np.ones(len(base))))


def _chosen(tallies: Iterable[Tallies], events: Ints, sections: Ints) -> Floats:
    """The n, c and d of some events, each in one section: (3, experts, events)."""
    parts = [[table[events, :, sections % table.shape[2]].T for table in own] for own in tallies]
    return np.concatenate(parts, axis=1, dtype=float)


def _thinned(mass: Floats, most: int) -> tuple[Ints, Ints, Floats]:
    """The rows, columns and values of the entries that have mass: every k-th, if there are too many."""
    rows, columns = np.nonzero(mass)
    every = -(-len(rows) // most) or 1
    return rows[::every], columns[::every], mass[rows[::every], columns[::every]] * every


def tune(tallies: Floats, base: Floats, repeats: Floats) -> Floats:
    """The weights that make held-out events likeliest, by damped Fisher scoring. `tallies` is as `_chosen` gives it.

    The prior about the usual weights keeps them sane where there are few events.
    """
    totals, hits, kinds = tallies
    features = np.stack([np.ones_like(totals), np.log1p(totals), np.log(np.maximum(kinds, 1))], axis=1)
    roots = np.sqrt(repeats)

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        gain = np.exp(weights[:, None] @ features)[:, 0]
        above, below = base + np.einsum("ke,ke->e", gain, hits), 1 + np.einsum("ke,ke->e", gain, totals)
        score = repeats @ np.log(above / below) - FIRMNESS * np.square(weights - USUAL_WEIGHTS).sum() / 2
        return float(score), gain * (hits / above - totals / below)

    weights = np.tile(USUAL_WEIGHTS, (len(totals), 1))
    # On a busy computer, BLAS's threads wait for each other a hundred times as long as these products take.
    with threadpool_limits(1, "blas"):
        score, pull = evaluate(weights)
        for _ in range(TUNING_STEPS):
            slopes = ((pull * roots)[:, None] * features).reshape(weights.size, -1)
            information = slopes @ slopes.T + FIRMNESS * np.eye(weights.size)
            gradient = slopes @ roots - FIRMNESS * (weights - USUAL_WEIGHTS).ravel()
            step = np.linalg.solve(information, gradient).reshape(weights.shape)
            step /= max(1.0, np.abs(step).max() / 2)
            for size in (1, 0.3, 0.1):
                if (trial := evaluate(weights + size * step))[0] > score:
                    weights, (score, pull) = weights + size * step, trial
                    break
            else:
                break
    return weights.round(4)

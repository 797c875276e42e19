"""The approved levels, as columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from undertile.errors import UndertileError

from .alphabet import Alphabet, sky_of
from .arrays import Flags, Floats, Ints, Keys
from .game import Game, Role
from .index import row_hashes
from .level import NOTHING, Level
from .sources import check_alike, pooled
from .structure import Structure

BATCH = 64
NEAR_AN_END = 16
OPENING, FINISH = 8, 20
"""The most columns that a new level takes from an approved one's ends."""
MOST_TILES, MOST_COLUMNS = 6_000, 100_000
"""Distinct ones. The tables of which may touch grow with their squares."""


class Corpus:
    def __init__(self, levels: Sequence[Level], game: Game) -> None:
        if not levels:
            raise UndertileError("there are no levels to learn from")
        check_alike(levels)
        self.levels, self.game = tuple(levels), game
        self.alphabet, self.sequences = Alphabet(game, sky_of(levels, game)).encode(levels)
        for level in levels:
            if not level.objects and {level.tiles[tile] for tile in np.unique(level.cells)} == {NOTHING}:
                raise UndertileError(f"there is nothing to learn from {level.label}: it has no tiles and no objects")
        if len(self.alphabet) < 2:
            raise UndertileError("there is nothing to learn: every column of these levels is the same")
        if sum(symbol.layer is not None for symbol in self.alphabet.symbols) > MOST_TILES:
            raise UndertileError(f"these levels use more than {MOST_TILES:,} different tiles")
        if len(self.alphabet) > MOST_COLUMNS:
            raise UndertileError(f"these levels have more than {MOST_COLUMNS:,} different columns")
        self.columns = np.concatenate(self.sequences)
        self.lengths = np.array([len(sequence) for sequence in self.sequences])
        self.offsets = self.lengths.cumsum() - self.lengths
        usual_height = Counter(level.height for level in levels).most_common(1)[0][0]
        typical = next(level for level in levels if level.height == usual_height)
        self.source = pooled(typical.source, (level.source for level in levels))
        self.height = usual_height if self.alphabet.empty == NOTHING else self.alphabet.height
        """The least height of a new level. Where the sky is a tile, as in text, all are as high as the tallest."""

    def height_for(self, level: int) -> int:
        """The height of a new level that opens as this approved one does."""
        return max(self.levels[level].height, self.height)

    @cached_property
    def stream_height(self) -> int:
        """Enough for half of the approved columns. A tower's columns lead nowhere for long, and only add sky."""
        heights = np.repeat([self.height_for(level) for level in range(len(self.levels))], self.lengths)
        return self.alphabet.roof or int(np.quantile(heights, 0.5, method="lower"))

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.alphabet, self.sequences, [self.height_for(i) for i in range(len(self.levels))])

    @cached_property
    def repeats(self) -> Ints:
        """The longest run of each column."""
        repeats = np.zeros(len(self.alphabet), np.int64)
        for sequence in self.sequences:
            edges = run_edges(sequence)
            np.maximum.at(repeats, sequence[edges[:-1]], np.diff(edges))
        return repeats

    @cached_property
    def landmarks(self) -> dict[Role, Ints]:
        """The symbols that most levels have near their start, or near their goal, and never anywhere else."""
        landmarks = {}
        for role, way in ((Role.START, 1), (Role.GOAL, -1)):
            ends = [np.unique(self.alphabet.columns[level[::way][:NEAR_AN_END]]) for level in self.sequences]
            rest = np.unique(np.concatenate([level[::way][NEAR_AN_END:] for level in self.sequences]))
            levels = np.bincount(np.concatenate(ends), minlength=len(self.alphabet.symbols))
            levels[self.alphabet.columns[rest]] = 0
            landmarks[role] = np.flatnonzero((levels >= max(3, len(ends) / 2)) & (len(rest) > 0))
        return landmarks

    @cached_property
    def end_shares(self) -> tuple[Ints, Floats]:
        """For each symbol: how many levels have it at an end or by the goal, and what share of it lies there."""
        size = len(self.alphabet.symbols)
        levels, at_ends, anywhere = np.zeros((3, size), np.int64)
        for sequence in self.sequences:
            cells = self.alphabet.columns[sequence]
            anywhere += np.bincount(cells.ravel(), minlength=size)
            end = np.zeros(len(sequence), bool)
            end[:OPENING] = end[-FINISH:] = len(sequence) >= 3 * (OPENING + FINISH)
            for goal in np.flatnonzero(self.alphabet.column_roles[sequence] & Role.GOAL):
                end[max(goal - OPENING // 2, 0) : goal + FINISH] = True
            found = np.bincount(cells[end].ravel(), minlength=size)
            levels, at_ends = levels + (found > 0), at_ends + found
        return levels, at_ends / np.maximum(anywhere, 1)

    @cached_property
    def kin(self) -> Flags:
        """For each two levels, whether one can surely lead into the other: they share a column with ground in it."""
        looks, grounded = self.alphabet.look_keys, self.alphabet.outlines.max(axis=1) > 0
        kinds = [set(looks[sequence[grounded[sequence]]].tolist()) for sequence in self.sequences]
        return np.array([[not one.isdisjoint(other) for other in kinds] for one in kinds])

    def batches(self, levels: Sequence[Level]) -> Iterator[tuple[list[Level], Alphabet, list[Ints]]]:
        """Other levels, encoded a few at a time.

        One that brings more rows or another layer goes alone, as that would change the others' scores.
        """
        known = self.alphabet

        def group(place: int) -> int:
            level = levels[place]
            planes = {*level.layers, *([None] if level.objects else [])}
            return place // BATCH if level.height <= known.height and planes <= set(known.planes) else ~place

        for _, places in groupby(range(len(levels)), group):
            batch = [levels[place] for place in places]
            yield batch, *known.encode(batch)

    def runs(self, length: int) -> list[Keys]:
        return [run_keys(self.alphabet, sequence, length) for sequence in self.sequences]


def run_keys(alphabet: Alphabet, sequence: Ints, length: int) -> Keys:
    """The hash of every run of this many columns, by how they look."""
    if len(sequence) < length:
        return np.empty(0, np.uint64)
    return row_hashes(sliding_window_view(alphabet.look_keys[sequence], length))


def run_edges(values: Ints | Flags) -> Ints:
    """Where each run of equal values begins, and where the last one ends."""
    return np.concatenate([[0], np.flatnonzero(np.diff(values)) + 1, [len(values)]])


def spans(flags: Flags) -> list[tuple[int, int]]:
    """Each run of true flags, as (first, stop)."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))

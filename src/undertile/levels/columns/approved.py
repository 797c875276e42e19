"""The approved levels, as columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from undertile.errors import UndertileError

from ..arrays import Flags, Ints, run_edges
from ..game import Game, Role, Span, is_called
from ..level import NOTHING, Level
from ..sources import check_alike, pooled, typical
from .catalogue import Catalogue, sky_of
from .structure import Structure

BATCH = 64
NEAR_AN_END = 16
MOST_TILES, MOST_COLUMNS = 6_000, 100_000
"""Distinct ones. The tables of which may touch grow with their squares."""


class Approved:
    def __init__(self, levels: Sequence[Level], game: Game) -> None:
        if not levels:
            raise UndertileError("there are no levels to learn from")
        check_alike(levels)
        self.levels, self.game = tuple(levels), game
        self.catalogue, self.sequences = Catalogue(game, sky_of(levels, game)).encode(levels)
        for level in levels:
            if not level.objects and {level.tiles[tile] for tile in np.unique(level.cells)} == {NOTHING}:
                raise UndertileError(f"there is nothing to learn from {level.label}: it has no tiles and no objects")
        if len(self.catalogue) < 2:
            raise UndertileError("there is nothing to learn: every column of these levels is the same")
        if sum(symbol.layer is not None for symbol in self.catalogue.symbols) > MOST_TILES:
            raise UndertileError(f"these levels use more than {MOST_TILES:,} different tiles")
        if len(self.catalogue) > MOST_COLUMNS:
            raise UndertileError(f"these levels have more than {MOST_COLUMNS:,} different columns")
        self.columns = np.concatenate(self.sequences)
        self.lengths = np.array([len(sequence) for sequence in self.sequences])
        self.offsets = self.lengths.cumsum() - self.lengths
        self.heights = np.array([game.direction.breadth(level) for level in levels])
        usual_height = game.direction.breadth(template := typical(levels, game.direction))
        self.source = pooled(template.source, (level.source for level in levels))
        self.height = usual_height if self.catalogue.empty == NOTHING else self.catalogue.height
        """The least height of a new level. Where the sky is a tile, as in text, all are as high as the tallest."""

    def fixed_height(self, level: Level) -> int:
        """The height that a new level with this one's columns must have, or 0 if sky may be added or dropped.

        A roof never has sky added above it, and the sides of a vertical level cannot move.
        """
        height = self.game.direction.breadth(level)
        return height if self.game.direction.vertical or height in self._roofed_heights else 0

    def height_for(self, level: Level) -> int:
        """The least height of a new level with this one's columns."""
        return self.fixed_height(level) or self.height

    @cached_property
    def endless_height(self) -> tuple[int, Flags]:
        """The height of a stream, and the levels that can be in it. It suits half of their columns, towers apart."""
        fixed = np.array([self.fixed_height(level) for level in self.levels])
        commonest = int(np.bincount(fixed, self.lengths).argmax())
        heights = np.repeat(self.heights, self.lengths * (fixed == commonest))
        usual = max(int(np.quantile(heights, 0.5, method="lower")), self.height)
        return commonest or self.catalogue.roof or usual, fixed == commonest

    @cached_property
    def _roofed_heights(self) -> set[int]:
        if self.catalogue.roof or self.catalogue.empty != NOTHING:
            return set()
        roofs = self.catalogue.tops * ~self.structure.open_above(self.catalogue)
        return {
            height for own, height in zip(self.sequences, self.heights.tolist(), strict=True) if height in roofs[own]
        }

    @cached_property
    def structure(self) -> Structure:
        heights = self.heights if self.catalogue.empty == NOTHING else [self.height] * len(self.levels)
        return Structure(self.catalogue, self.sequences, heights)

    @cached_property
    def repeats(self) -> Ints:
        """For each column, the longest run of columns that look like it."""
        looks = np.unique(self.catalogue.look_keys, return_inverse=True)[1]
        repeats = np.zeros(len(looks), np.int64)
        for sequence in self.sequences:
            edges = run_edges(looks[sequence])
            np.maximum.at(repeats, looks[sequence[edges[:-1]]], np.diff(edges))
        return repeats[looks]

    @cached_property
    def landmarks(self) -> dict[Role, Ints]:
        """The symbols that several levels have by their start, or by their goal, and hardly ever anywhere else."""
        catalogue, size, landmarks = self.catalogue, len(self.catalogue.symbols), {}
        anywhere = np.bincount(catalogue.columns[self.columns].ravel(), minlength=size)
        for role, way in ((Role.START, 1), (Role.GOAL, -1)):
            ends = [sequence[::way][: self.reach(catalogue, sequence, role)] for sequence in self.sequences]
            counts = np.array([np.bincount(catalogue.columns[end].ravel(), minlength=size) for end in ends])
            only_there = ((counts > 0).sum(axis=0) >= 3) & (counts.sum(axis=0) >= 0.9 * anywhere)
            landmarks[role] = np.flatnonzero(only_there & (3 * sum(map(len, ends)) <= len(self.columns)))
        return landmarks

    @staticmethod
    def reach(catalogue: Catalogue, sequence: Ints, role: Role) -> int:
        """How many columns from a level's start, or from its goal's end, are near that end."""
        near = catalogue.column_roles[sequence[:: 1 if role == Role.START else -1][: 2 * NEAR_AN_END]]
        return max(NEAR_AN_END, int(np.flatnonzero(near & role.value).max(initial=0)) + NEAR_AN_END // 3)

    def level_of(self, span: Span, marker: str) -> int | None:
        """Which level a span is in. One game.toml serves any choice of its folder's levels, so it may be in none."""
        names = [level.name for level in self.levels]
        found = [i for i, name in enumerate(names) if span.level == name]
        found = found or [i for i, name in enumerate(names) if is_called(name, span.level)]
        if len(found) > 1:
            raise UndertileError(f"{marker} marks {span.level!r}, which is the name of {len(found)} levels")
        (first, stop), width = span.columns, self.lengths[found].sum()
        if found and not 0 <= first < stop <= width:
            raise UndertileError(f"{marker} marks columns {first}:{stop} of {span.level}, which has {width}")
        return found[0] if found else None

    def batches(self, levels: Sequence[Level]) -> Iterator[tuple[list[Level], Catalogue, list[Ints]]]:
        """Other levels, encoded a few at a time.

        One that brings more rows or another layer goes alone, as that would change the others' scores.
        """
        known = self.catalogue

        def group(place: int) -> int:
            level = levels[place]
            planes = {*level.layers, *([None] if level.objects else [])}
            return (
                place // BATCH
                if self.game.direction.breadth(level) <= known.height and planes <= set(known.planes)
                else ~place
            )

        for _, places in groupby(range(len(levels)), group):
            batch = [levels[place] for place in places]
            yield batch, *known.encode(batch)

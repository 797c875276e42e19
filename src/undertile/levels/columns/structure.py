"""What touches what in the approved levels: the joins that drawing keeps to, and the rules that a verdict applies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from undertile.hmm.kernels.jit import inline

from ..arrays import Flags, Ints
from ..direction import Direction
from ..game import FOOTING
from .catalogue import EMPTY, Catalogue
from .patches import patches

ON, BACK, UP, DOWN = range(4)
"""The ways from a cell to its neighbours, as columns hold them: along the level, and within a column."""
WAYS = {
    Direction.RIGHT: ("on its right", "on its left", "above it", "below it"),
    Direction.LEFT: ("on its left", "on its right", "above it", "below it"),
    Direction.UP: ("above it", "below it", "on its left", "on its right"),
    Direction.DOWN: ("below it", "above it", "on its left", "on its right"),
}
"""What the designer calls them."""
LEAST_PATCHES = 3
RIGID = 0.9
"""A tile is part of a structure if it has one and the same other tile for a neighbour this often."""
TYPICAL = 0.05
"""A pair is no fluke if, for one of its two tiles, it is this share of the places where that meets another."""


class Break(NamedTuple):
    """A tile without the neighbour that it always has. `support` is how often the approved levels show the rule."""

    columns: tuple[int, int]
    support: int
    message: str
    at_edge: bool


class Touching(NamedTuple):
    """Two columns may stand side by side if `may_touch[left, right]` holds for each pair of their faces."""

    faces: Ints
    may_touch: Flags
    may_be_alone: Flags
    """Whether a face has been between two others. Ground that is never one cell wide may have no art for that."""

    def fit(self, lefts: Ints | int, rights: Ints | int) -> Flags:
        return np.asarray(self.may_touch[self.faces[lefts], self.faces[rights]].all(axis=-1))


@inline
def fit(touching: Touching, columns: Ints, left: int, right: int) -> bool:
    """Whether `columns[left]`, after the one before it, may go on with `columns[right]` and the one after that."""
    faces, before, after = touching.faces, columns[max(left - 1, 0)], columns[min(right + 1, len(columns) - 1)]
    for cell in range(faces.shape[1]):
        one, other = faces[columns[left], cell], faces[columns[right], cell]
        alone = (faces[before, cell] != one and not touching.may_be_alone[one]) or (
            faces[after, cell] != other and not touching.may_be_alone[other]
        )
        if not touching.may_touch[one, other] or (alone and one != other):
            return False
    return True


class Rests(NamedTuple):
    """For each cell of (columns, layers, rows), where the patch of its own tile that it is in rests on something."""

    patch: Ints
    first: Ints
    last: Ints
    """The first and last column in which it rests. If it floats, the first is after the last."""
    resting: Flags
    """Whether the cell itself does."""


class Structure:
    """Tiles are known here by their faces: 0 is empty, the approved tiles follow, and the last is any other."""

    def __init__(self, catalogue: Catalogue, sequences: Sequence[Ints], heights: Iterable[int] = ()) -> None:
        used, repeats = np.unique(np.concatenate(sequences), return_counts=True)
        self.symbols = np.flatnonzero(np.bincount(np.append(catalogue.columns[used][:, catalogue.tile_planes], EMPTY)))
        self._tiles = [catalogue.symbols[symbol].tile for symbol in self.symbols]
        self._unknown = len(self.symbols)
        faces = self.faces(catalogue, slice(None))
        steps = np.concatenate([sequence[:-1] * len(catalogue) + sequence[1:] for sequence in sequences])
        pairs, times = np.unique(steps, return_counts=True)
        lefts, rights = np.divmod(pairs, len(catalogue))
        self._ways = WAYS[catalogue.game.direction]
        beside = self._count(faces[lefts], faces[rights], times)
        upward = self._count(faces[used, :, :-1], faces[used, :, 1:], repeats)
        shown = self._shown(faces)
        self._seen_in_picture = np.zeros((self._unknown + 2,) * 2, bool)
        self._seen_in_picture[shown[lefts], shown[rights]] = True
        idle = np.bincount(shown[used].ravel(), (catalogue.outlines[used] == 0).ravel(), self._unknown + 2)
        self.scenery = idle >= RIGID * np.bincount(shown[used].ravel(), minlength=len(idle)).clip(1)
        """The tiles that show where a cell does nothing. A tag, a role or a shape makes a tile more than that."""
        self.scenery[:-2] &= (ordinary(catalogue) & (catalogue.symbol_roles == 0))[self.symbols]
        self.scenery[[EMPTY, -1]] = False
        self._seen_in_picture |= self._against_scenery(catalogue)
        counts = (beside, beside.T, upward, upward.T)
        self._seen: list[Flags] = [count > 0 for count in counts]
        # An enemy or a coin holds nothing up: a tile that has had one for a neighbour may have nothing there.
        loose = catalogue.named(tile for tiles in catalogue.game.tags.values() for tile in tiles)
        loose = (loose & (catalogue.symbol_roles & FOOTING == 0))[self.symbols]
        loose = np.append(loose, False) | (np.arange(self._unknown + 1) == EMPTY)
        self._loose = loose
        self._needs_something = [np.asarray(~seen[:, loose].any(axis=1)) for seen in self._seen]
        self._typical = _typical(beside), _typical(upward)
        self._support = [count.sum(axis=1) for count in counts]
        self._usual = [count.argmax(axis=1) for count in counts]
        self._rigid: list[Flags] = [
            ~loose[usual] & (usual != np.arange(len(usual))) & (count.max(axis=1) >= RIGID * count.sum(axis=1))
            for count, usual in zip(counts, self._usual, strict=True)
        ]
        self._under_sky = np.isin(np.arange(self._unknown + 1), [EMPTY, self._unknown])
        for sequence, height in zip(sequences, heights, strict=False):
            inside = faces[np.unique(sequence), :, :height]
            self._under_sky[inside[:, :, :-1][inside[:, :, 1:] == EMPTY]] = True
        # A tile may stand at an edge of a level if it did so before, or if it can have nothing on that side.
        self._at_edge: list[Flags] = [self._seen[way][:, EMPTY].copy() for way in (ON, BACK)]
        for sequence in sequences:
            self._at_edge[ON][faces[sequence[-1]]] = self._at_edge[BACK][faces[sequence[0]]] = True
        for tiles in self._at_edge:
            tiles[[EMPTY, self._unknown]] = True
        self._alone = np.arange(self._unknown + 2) >= self._unknown
        for grid in (np.concatenate([faces[sequence], shown[sequence, None]], axis=1) for sequence in sequences):
            self._alone[grid[1:-1][(grid[1:-1] != grid[:-2]) & (grid[1:-1] != grid[2:])]] = True
        self._propped = self._propped_tiles([faces[sequence] for sequence in sequences])
        """For a tile that can overhang but whose patches all rest on something, as leaves do: how many there are."""

    def faces(self, catalogue: Catalogue, columns: Ints | slice) -> Ints:
        """(columns, layers, rows)"""
        numbers = np.full(len(catalogue.symbols), self._unknown, np.int32)
        numbers[self.symbols] = np.arange(self._unknown)
        return numbers[catalogue.columns[columns][:, catalogue.tile_planes]]

    def touching(self, catalogue: Catalogue) -> Touching:
        """Tiles must have touched before in their layer, and also in the picture that the layers make together."""
        may_touch = np.pad(self._seen[ON], (0, 1))
        faces = self.faces(catalogue, slice(None))
        if faces.shape[1] > 1:
            may_touch |= self._seen_in_picture
            faces = np.concatenate([faces, self._shown(faces)[:, None]], axis=1)
        may_touch[EMPTY, EMPTY] = may_touch[-1, -1] = may_touch[self._unknown] = may_touch[:, self._unknown] = True
        return Touching(np.ascontiguousarray(faces.reshape(len(catalogue), -1)), may_touch, self._alone)

    def whole_at_the_end(self, catalogue: Catalogue, sequence: Ints) -> Flags:
        """Which columns' tiles need nothing after them."""
        return np.asarray(self._at_edge[ON][self.faces(catalogue, sequence)].all(axis=(1, 2)))

    def overhangs(self, catalogue: Catalogue, sequence: Ints) -> Ints:
        """For each cell (columns - 1, layers, rows): how a propped patch goes on into the next column, or else 0.

        That is its tile, and on which sides it rests. Joined where these agree, patches keep their props.
        """
        faces = self.faces(catalogue, sequence)
        if not self._propped[faces].any():
            return np.zeros_like(faces[1:])
        patch, first, last, resting = self._rests(faces)
        cut, propped = np.arange(len(faces) - 1)[:, None, None], self._propped[faces] > 0
        floored = (faces == faces[..., :1]).cumprod(axis=2, dtype=bool) & (self._ways[DOWN] == "below it")
        crosses = (patch[:-1] == patch[1:]) & propped[1:] & ~(floored[:-1] & floored[1:])
        found = crosses * (4 * faces[1:] + (first[1:] <= cut) + 2 * (last[1:] > cut))
        if self._ways[DOWN] != "below it":  # In a vertical level, a patch's prop is in the next column.
            side = slice(1, None) if self._ways[BACK] == "below it" else slice(-1)
            found -= (resting & propped)[side] * faces[side]
        return np.asarray(found)

    @property
    def neighbours(self) -> tuple[Flags, Flags, Flags]:
        """Which faces typically come after which, which above which, and which have been between two others."""
        return *self._typical, self._alone

    @property
    def rigid(self) -> Flags:
        """Which faces nearly always have the same other one after them."""
        return np.append(self._rigid[ON], False)

    @property
    def propped(self) -> Flags:
        return self._propped > 0

    def repeatable(self, catalogue: Catalogue) -> Flags:
        """Which symbols are tiles that have been seen on top of themselves."""
        return np.isin(np.arange(len(catalogue.symbols)), self.symbols[self._seen[UP].diagonal()[:-1]])

    def open_above(self, catalogue: Catalogue) -> Flags:
        """Which columns' highest tiles have had sky above them, within their level."""
        highest = np.maximum(catalogue.tops - 1, 0)[:, None, None]
        tiles = np.take_along_axis(self.faces(catalogue, slice(None)), highest, axis=2)
        return np.asarray(self._under_sky[tiles].all(axis=(1, 2)))

    def breaks(
        self, catalogue: Catalogue, sequence: Ints, least_support: int = 1, height: int | None = None
    ) -> Iterator[Break]:
        """Above the level's `height` there is no sky that a tile could be wrong to touch."""
        faces = self.faces(catalogue, sequence)[:, :, :height]
        for way, (axis, step) in enumerate([(0, 1), (0, -1), (2, 1), (2, -1)]):
            if step > 0:  # Only pairs that were never seen can break a rule, either way round.
                near, far = faces.swapaxes(0, axis)[:-1], faces.swapaxes(0, axis)[1:]
                unseen = ~self._seen[way].take(near * len(self._seen[way]) + far)
                columns = unseen.nonzero()[axis] if unseen.any() else sequence[:0]
            found: list[tuple[int, int, int]] = []
            if len(columns):
                tiles, beside = (near[unseen], far[unseen])[::step]
                broken = self._rigid[way][tiles] | (beside == EMPTY) & self._needs_something[way][tiles]
                found += zip(*(part[broken].tolist() for part in (columns + (way == BACK), tiles, beside)), strict=True)
            if axis == 0:
                x = (len(sequence) - 1) * (way == ON)
                found += [(x, tile, EMPTY) for tile in faces[x][~self._at_edge[way][faces[x]]].tolist()]
            yield from self._firmest(way, found, least_support, len(sequence))
        yield from self._floating(faces, least_support)

    def _firmest(self, way: int, found: list[tuple[int, int, int]], least_support: int, length: int) -> Iterator[Break]:
        """Of each column's broken rules, as (column, tile, neighbour), the one with most support."""
        by_support = sorted(found, key=lambda broken: self._support[way][broken[1]])
        for x, (tile, beside) in sorted({x: pair for x, *pair in by_support if pair[0] != EMPTY}.items()):
            if (support := int(self._support[way][tile])) >= least_support:
                wanted = repr(self._tiles[self._usual[way][tile]]) if self._rigid[way][tile] else "something"
                there = "nothing" if beside == EMPTY else "another tile"
                message = (
                    f"a structure is broken: {self._tiles[tile]!r} needs {wanted} {self._ways[way]}, but has {there}"
                )
                other = min(max(x + (way == ON) - (way == BACK), 0), length - 1)
                yield Break((min(x, other), max(x, other) + 1), support, message, way in (ON, BACK) and other == x)

    def has_new_tile(self, catalogue: Catalogue, sequence: Ints) -> bool:
        return bool((self.faces(catalogue, sequence) == self._unknown).any())

    def _rests(self, faces: Ints) -> Rests:
        """The floor holds a patch up, as does any other tile but an enemy or a coin."""
        way = self._ways.index("below it")
        below = neighbours(faces, way, self._unknown + 1)
        resting = (faces != below) & (faces != EMPTY) & ~np.append(self._loose, False)[below]
        layers = [patches(np.ascontiguousarray(faces[:, layer])) for layer in range(faces.shape[1])]
        patch = np.stack([found + 1 + layer * found.size for layer, found in enumerate(layers)], axis=1)
        first, last, columns = np.full(faces.size + 1, len(faces)), np.full(faces.size + 1, -1), resting.nonzero()[0]
        np.minimum.at(first, patch[resting], columns)
        np.maximum.at(last, patch[resting], columns)
        return Rests(patch, first[patch], last[patch], resting)

    def _inner_patches(self, faces: Ints, tiles: Flags) -> tuple[Ints, Flags, Flags]:
        """Of the patches of some tiles that touch neither end: each cell's patch, their cells, and which float."""
        patch, first, last, _ = self._rests(faces)
        inner = tiles[faces] & ~np.isin(patch, patch[[0, -1]])
        return patch, inner, inner & (first > last)

    def _propped_tiles(self, levels: Sequence[Ints]) -> Ints:
        counts = np.zeros(self._unknown + 1, np.int64)
        candidates = self._seen[self._ways.index("below it")][:, self._loose].any(axis=1) & ~self._loose
        for faces in levels:
            patch, inner, floating = self._inner_patches(faces, candidates)
            counts += np.bincount(faces[inner][np.unique(patch[inner], return_index=True)[1]], minlength=len(counts))
            candidates[faces[floating]] = False
        return np.where(candidates & (counts >= LEAST_PATCHES), counts, 0)

    def _floating(self, faces: Ints, least_support: int) -> Iterator[Break]:
        tiles = self._propped >= least_support
        if tiles.any() and tiles[faces].any():
            patch, _, floating = self._inner_patches(faces, tiles)
            for number in np.unique(patch[floating]).tolist():
                columns, tile = np.nonzero(patch == number)[0], faces[patch == number][0]
                message = f"a structure is broken: {self._tiles[tile]!r} always rests on something, but here it floats"
                yield Break((int(columns[0]), int(columns[-1]) + 1), int(self._propped[tile]), message, False)

    def _against_scenery(self, catalogue: Catalogue) -> Flags:
        """A tile that has had sky beside it, or scenery that is further back, may have any of those."""
        layers = [catalogue.symbols[symbol].layer for symbol in self.symbols]
        depth = np.array([*(-1 if layer is None else catalogue.layers.index(layer) for layer in layers), -1, -1])
        behind = (depth < depth[:, None]) & (self.scenery | (np.arange(len(depth)) == len(depth) - 1))
        on_right, on_left = (
            behind & (behind & seen).any(axis=1)[:, None] for seen in (self._seen_in_picture, self._seen_in_picture.T)
        )
        return np.asarray(on_right | on_left.T)

    def _shown(self, faces: Ints) -> Ints:
        """The front tile of each cell: (columns, rows). Where no layer has one, a face after all the others."""
        shown = np.full((len(faces), faces.shape[2]), self._unknown + 1, np.int32)
        for layer in faces.transpose(1, 0, 2):
            shown = np.where(layer == EMPTY, shown, layer)
        return shown

    def _count(self, firsts: Ints, seconds: Ints, repeats: Ints) -> Ints:
        size = self._unknown + 1
        weights = np.broadcast_to(repeats[:, None, None], firsts.shape).ravel()
        pairs = (firsts.astype(np.int64) * size + seconds).ravel()
        return np.bincount(pairs, weights, size * size).astype(np.int32).reshape(size, size)


def ordinary(catalogue: Catalogue) -> Flags:
    """Which symbols have no tag, and no shape of their own."""
    tagged = catalogue.named(name for names in catalogue.game.tags.values() for name in names)
    shaped = [(symbol.layer, symbol.tile) in catalogue.tile_shapes for symbol in catalogue.symbols]
    return np.asarray(~tagged & ~np.array(shaped))


def _typical(counts: Ints) -> Flags:
    (firsts, seconds), found = counts.nonzero(), np.zeros(counts.shape, bool)
    after, before = (counts.sum(axis=axis) - counts.diagonal() for axis in (1, 0))
    usual = counts[firsts, seconds] >= TYPICAL * np.minimum(after[firsts], before[seconds])
    found[firsts, seconds] = usual | (firsts == seconds)
    return found


def neighbours(cells: Ints, way: int, outside: int) -> Ints:
    """What lies one step away from each cell of (columns, planes, rows)."""
    found = np.full_like(cells, outside)
    axis, near, far = 0 if way < UP else 2, *(slice(-1), slice(1, None))[:: 1 if way in (ON, UP) else -1]
    found.swapaxes(0, axis)[near] = cells.swapaxes(0, axis)[far]
    return found

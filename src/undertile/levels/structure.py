"""What touches what in the approved levels: the seams that drawing keeps to, and the rules that a verdict applies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .alphabet import EMPTY, FOOTING, Alphabet
from .arrays import Flags, Ints
from .game import matches
from .kernels.seams import Seams

WAYS = ("on its right", "on its left", "above it", "below it")
RIGHT, LEFT, UP, DOWN = range(4)
RIGID = 0.9
"""A tile is part of a structure if it has one and the same other tile for a neighbour this often."""


class Break(NamedTuple):
    """A tile without the neighbour that it always has. `support` is how often the approved levels show the rule."""

    columns: tuple[int, int]
    support: int
    message: str
    at_edge: bool


class Structure:
    """Tiles are known here by their faces: 0 is empty, the approved tiles follow, and the last is any other."""

    def __init__(self, alphabet: Alphabet, sequences: Sequence[Ints], heights: Sequence[int] = ()) -> None:
        used, repeats = np.unique(np.concatenate(sequences), return_counts=True)
        self._symbols = np.union1d(alphabet.columns[used][:, alphabet.tile_planes], [EMPTY])
        self._tiles = [alphabet.symbols[symbol].tile for symbol in self._symbols]
        self._unknown = len(self._symbols)
        faces = self.faces(alphabet, slice(None))
        steps = np.concatenate([sequence[:-1] * len(alphabet) + sequence[1:] for sequence in sequences])
        pairs, times = np.unique(steps, return_counts=True)
        lefts, rights = np.divmod(pairs, len(alphabet))
        self.neighbours = lefts, rights, times
        """Each pair of columns that stand side by side, and how often."""
        beside = self._count(faces[lefts], faces[rights], times)
        upward = self._count(faces[used, :, :-1], faces[used, :, 1:], repeats)
        shown = self._shown(faces)
        self._seen_in_picture = np.zeros((self._unknown + 2,) * 2, bool)
        self._seen_in_picture[shown[lefts], shown[rights]] = True
        counts = (beside, beside.T, upward, upward.T)
        self._seen: list[Flags] = [count > 0 for count in counts]
        # An enemy or a coin holds nothing up: a tile that has had one for a neighbour may have nothing there.
        loose = alphabet.named(tile for tiles in alphabet.game.tags.values() for tile in tiles)
        loose = (loose & (alphabet.symbol_roles & FOOTING == 0))[self._symbols]
        loose = np.append(loose, False) | (np.arange(self._unknown + 1) == EMPTY)
        self._needs_something = [np.asarray(~seen[:, loose].any(axis=1)) for seen in self._seen]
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
        self._at_edge: list[Flags] = [self._seen[way][:, EMPTY].copy() for way in (RIGHT, LEFT)]
        for sequence in sequences:
            self._at_edge[RIGHT][faces[sequence[-1]]] = self._at_edge[LEFT][faces[sequence[0]]] = True
        for tiles in self._at_edge:
            tiles[[EMPTY, self._unknown]] = True

    def faces(self, alphabet: Alphabet, columns: Ints | slice) -> Ints:
        """(columns, layers, rows)"""
        numbers = np.full(len(alphabet.symbols), self._unknown, np.int32)
        numbers[self._symbols] = np.arange(self._unknown)
        return numbers[alphabet.columns[columns][:, alphabet.tile_planes]]

    def seams(self, alphabet: Alphabet) -> Seams:
        """Tiles must have touched before in their layer, and also in the picture that the layers make together."""
        may_touch = np.pad(self._seen[RIGHT], (0, 1))
        faces = self.faces(alphabet, slice(None))
        if faces.shape[1] > 1:
            may_touch |= self._seen_in_picture
            faces = np.concatenate([faces, self._shown(faces)[:, None]], axis=1)
        may_touch[EMPTY, EMPTY] = may_touch[-1, -1] = may_touch[self._unknown] = may_touch[:, self._unknown] = True
        for left, right in alphabet.game.forbid.beside:
            may_touch[np.ix_(self._named(left), self._named(right))] = False
        faces = np.ascontiguousarray(faces.reshape(len(alphabet), -1))
        fitting = np.zeros((len(alphabet), len(alphabet) // 32 + 1), np.uint32)
        unknown, openings = np.zeros(len(alphabet), bool), np.zeros(len(alphabet), np.int64)
        return Seams(faces, may_touch, *_crossings(alphabet), fitting, unknown, openings)

    def whole_at_edge(self, alphabet: Alphabet, seams: Seams, way: int) -> Flags:
        """Which columns cut no structure if they are a level's last (RIGHT) or first (LEFT)."""
        whole = self._at_edge[way][self.faces(alphabet, slice(None))].all(axis=(1, 2))
        return np.asarray(whole & ((seams.leaving, seams.entering)[way] == 0))

    def open_above(self, alphabet: Alphabet) -> Flags:
        """Which columns' highest tiles have had sky above them, within their level."""
        highest = np.maximum(alphabet.tops - 1, 0)[:, None, None]
        tiles = np.take_along_axis(self.faces(alphabet, slice(None)), highest, axis=2)
        return np.asarray(self._under_sky[tiles].all(axis=(1, 2)))

    def breaks(
        self, alphabet: Alphabet, sequence: Ints, least_support: int = 1, height: int | None = None
    ) -> Iterator[Break]:
        """Above the level's `height` there is no sky that a tile could be wrong to touch."""
        faces = self.faces(alphabet, sequence)[:, :, :height]
        for way, (axis, step) in enumerate([(0, 1), (0, -1), (2, 1), (2, -1)]):
            neighbours = np.roll(faces, -step, axis)
            edge = (*(slice(None),) * axis, -1 if step > 0 else 0)
            bare = (neighbours == EMPTY) & self._needs_something[way][faces]
            broken = np.asarray(~self._seen[way][faces, neighbours] & (bare | self._rigid[way][faces]))
            broken[edge] = False
            if axis == 0:
                broken[edge] = ~self._at_edge[way].take(faces[edge])
            neighbours[edge] = EMPTY
            broken &= (faces != EMPTY) & (self._support[way][faces] >= least_support)
            for x in np.flatnonzero(broken.any(axis=(1, 2))).tolist():
                cells = faces[x][broken[x]]
                firmest = self._support[way][cells].argmax()
                tile, found = cells[firmest], neighbours[x][broken[x]][firmest]
                wanted = repr(self._tiles[self._usual[way][tile]]) if self._rigid[way][tile] else "something"
                there = "nothing" if found == EMPTY else "another tile"
                message = f"a structure is broken: {self._tiles[tile]!r} needs {wanted} {WAYS[way]}, but has {there}"
                other = min(max(x + step * (axis == 0), 0), len(sequence) - 1)
                span = (min(x, other), max(x, other) + 1)
                yield Break(span, int(self._support[way][tile]), message, axis == 0 and other == x)

    def has_new_tile(self, alphabet: Alphabet, sequence: Ints) -> bool:
        return bool((self.faces(alphabet, sequence) == self._unknown).any())

    def _shown(self, faces: Ints) -> Ints:
        """The front tile of each cell: (columns, rows). Where no layer has one, a face after all the others."""
        shown = np.full((len(faces), faces.shape[2]), self._unknown + 1, np.int32)
        for layer in faces.transpose(1, 0, 2):
            shown = np.where(layer == EMPTY, shown, layer)
        return shown

    def _named(self, pattern: str) -> list[int]:
        return [face for face, tile in enumerate(self._tiles) if matches(tile, [pattern])]

    def _count(self, firsts: Ints, seconds: Ints, repeats: Ints) -> Ints:
        size = self._unknown + 1
        weights = np.broadcast_to(repeats[:, None, None], firsts.shape).ravel()
        pairs = (firsts.astype(np.int64) * size + seconds).ravel()
        return np.bincount(pairs, weights, size * size).astype(np.int32).reshape(size, size)


def forbidden(alphabet: Alphabet, sequence: Ints) -> Iterator[tuple[Flags, int, str]]:
    """For each thing that the game forbids: the columns at which it begins, its width, and what it is."""
    forbid = alphabet.game.forbid
    for name in forbid.tiles:
        yield alphabet.holding(alphabet.named([name]))[sequence], 1, repr(name)
    for first, second in forbid.above:
        upper, lower = (alphabet.named([name])[alphabet.columns[sequence]] for name in (first, second))
        yield _both(upper[:, :, 1:], lower[:, :, :-1]), 1, f"{first!r} above {second!r}"
    for first, second in forbid.beside:
        left, right = (alphabet.named([name])[alphabet.columns[sequence]] for name in (first, second))
        yield _both(left[:-1], right[1:]), 2, f"{first!r} on the left of {second!r}"


def _both(first: Flags, second: Flags) -> Flags:
    return np.asarray((first & second).any(axis=(1, 2)))


def _crossings(alphabet: Alphabet) -> tuple[Ints, Ints]:
    """For each column, a number for the objects that go on to its right, and for those that come from its left."""
    sides = np.zeros((2, len(alphabet)), np.int64)
    if None in alphabet.planes:
        grid = alphabet.columns[:, alphabet.planes.index(None)]
        numbers: dict[tuple[object, ...], int] = {(): 0}
        for side, step in enumerate((1, 0)):
            crossing = [
                frozenset((p.item, p.right + step, p.down) for p in symbol.pieces if (p.continues if step else p.right))
                for symbol in alphabet.symbols
            ]
            kinds = np.array([numbers.setdefault((c,), len(numbers)) if c else 0 for c in crossing])[grid]
            for column in np.flatnonzero(kinds.any(axis=1)):
                sides[side, column] = numbers.setdefault((kinds[column].tobytes(),), len(numbers))
    return sides[0], sides[1]

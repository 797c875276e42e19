"""Levels as sequences of numbered columns, and back."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from undertile.errors import UndertileError

from ..arrays import Cells, Flags, Ints
from ..game import FOOTING, GAP, Game, Role, matches
from ..level import NOTHING, Level, LevelObject, Shape
from .pieces import Piece, linked, merged, pieces_by_cell, placed

EMPTY = 0
"""The symbol of an empty cell, in every plane."""

MOST_CELLS = 200_000_000


class Symbol(NamedTuple):
    """What one cell of one plane holds: a tile of a layer, or pieces of objects."""

    layer: str | None
    tile: str
    pieces: tuple[Piece, ...] = ()

    def names(self, game: Game) -> list[str]:
        return [game.objects.type_of(piece.item.type) or piece.item.layer for piece in self.pieces] or [self.tile]


def sky_of(levels: Sequence[Level], game: Game) -> str:
    if any(NOTHING in level.tiles for level in levels):
        return NOTHING
    if game.tiles.empty is not None:
        return game.tiles.empty
    counts: Counter[str] = Counter()
    for level in levels:
        counts.update(dict(zip(level.tiles, np.bincount(level.cells.ravel()).tolist(), strict=False)))
    return counts.most_common(1)[0][0]


class Catalogue:
    """The distinct columns of some levels.

    `columns[column, plane, row]` is a symbol. Row 0 is the floor, so that levels of any height stand on it. Levels
    are turned to run to the right as they are encoded, and are upright again when decoded. Each layer
    of tiles is a plane, and the plane `None` holds all objects. A catalogue never changes: encoding new columns gives
    a larger one, in which the old numbers still hold.

    `roof` is 0 under an open sky. Where an editor's levels are caves or rooms, it is the height of the tallest: a lower
    level's top row is then continued up to it, so that no hole opens where their columns meet.
    """

    def __init__(
        self,
        game: Game,
        empty: str,
        planes: tuple[str | None, ...] = (),
        symbols: tuple[Symbol, ...] = (),
        columns: Ints | None = None,
        roof: int = 0,
        tile_shapes: Mapping[tuple[str, str], tuple[Shape, ...]] | None = None,
    ) -> None:
        self.game, self.empty, self.planes, self.roof = game, empty, planes, roof
        self.tile_shapes = dict(tile_shapes or {})
        self.symbols = symbols or (Symbol(None, empty),)
        self.columns = np.zeros((0, 0, 0), np.int32) if columns is None else columns
        self.height = int(self.columns.shape[2])
        self.layers = tuple(plane for plane in planes if plane is not None)
        self.tile_planes = np.array([planes.index(layer) for layer in self.layers], np.int64)

    def __len__(self) -> int:
        return len(self.columns)

    def encode(self, levels: Sequence[Level]) -> tuple[Catalogue, list[Ints]]:
        """A catalogue that holds these levels' columns too, and each level's column numbers in it."""
        symbols, levels = dict(self._symbol_numbers), [self.game.direction.turned(level) for level in levels]
        drawn = [self._planes_of(level, symbols) for level in levels]
        planes = tuple(dict.fromkeys([*self.planes, *(plane for grids in drawn for plane in grids)]))
        if self.columns.size:  # Empty sky above the known height changes nothing.
            heights = [_filled_height(grid) for grids in drawn for grid in grids.values()]
        else:
            heights = [level.height for level in levels]
        shape = (len(planes), max([self.height, *heights]))
        if shape[0] * shape[1] * sum(level.width for level in levels) > MOST_CELLS:
            raise UndertileError(f"these levels, made equally high, have more than {MOST_CELLS:,} cells")
        known = self if shape == self.columns.shape[1:] else self._grown(planes, shape[1])
        numbers = dict(known._column_numbers)
        sequences, roof = [], self.roof if self.columns.size else self._roof_of(levels)
        for level, grids in zip(levels, drawn, strict=True):
            columns = np.zeros((level.width, *shape), np.int32)
            for plane, grid in grids.items():
                columns[:, planes.index(plane), : level.height] = grid[:, : shape[1]]
                if plane is not None:
                    columns[:, planes.index(plane), level.height : roof] = grid[:, -1:]
            sequences.append(np.array([numbers.setdefault(key, len(numbers)) for key in _keys(columns)], np.int64))
        if len(numbers) == len(self) and known is self:
            return self, sequences
        columns = np.frombuffer(bytearray().join(numbers), np.int32).reshape(-1, *shape)
        shapes = {tile: shapes for level in levels for tile, shapes in level.tile_shapes.items()} | self.tile_shapes
        return Catalogue(self.game, self.empty, planes, tuple(symbols), columns, roof, shapes), sequences

    def of_columns(self, columns: Ints) -> Catalogue:
        """A catalogue with the same symbols, and these columns of them."""
        return Catalogue(self.game, self.empty, self.planes, self.symbols, columns, self.roof, self.tile_shapes)

    def with_columns(self, columns: Ints) -> tuple[Catalogue, Ints]:
        """A catalogue that holds these columns too, and their numbers in it."""
        numbers = dict(self._column_numbers)
        found = np.array([numbers.setdefault(key, len(numbers)) for key in _keys(columns)], np.int64)
        every = np.frombuffer(bytearray().join(numbers), np.int32).reshape(-1, *columns.shape[1:])
        return self.of_columns(every), found

    def decode(self, sequence: Ints, *, height: int, name: str = "", source: Any = None, ends: bool = True) -> Level:
        """The level that these columns make: `height` rows high, or as much more as it needs.

        A stretch of an endless level has no `ends`, and so nothing beyond its sides.
        """
        if height < self.height:
            height = max(height, int(self.tops[sequence].max()))
        cells = self._tile_grids[:, max(self.height - height, 0) :].take(sequence, axis=2)
        if height > self.height:
            cells = np.pad(cells, ((0, 0), (height - self.height, 0), (0, 0)))
        objects = linked(merged(self.objects(sequence, height, ends), self.game)) if None in self.planes else ()
        level = Level(self._tiles[0], cells, self.layers, objects, name, source, self.tile_shapes)
        return self.game.direction.upright(level)

    def objects(self, sequence: Ints, height: int, ends: bool = True) -> list[LevelObject]:
        """The whole objects that start in these columns, and their areas cell by cell."""
        if None not in self.planes:
            return []
        grid = self.columns[sequence, self.planes.index(None)]
        inside, beside = [], {}
        for x, row in np.argwhere(grid).tolist():
            for piece in self.symbols[grid[x, row]].pieces:
                if piece.right or piece.down:
                    continue
                if not (side := piece.side):
                    inside.append(placed(piece, x, height - 1 - row))
                elif ends:  # It stays beyond its side, once, wherever its column has gone.
                    beside[piece, row] = placed(piece, 0 if side < 0 else len(sequence) - 1, height - 1 - row)
        return [*inside, *beside.values()]

    @cached_property
    def tops(self) -> Ints:
        """Each column's height, without its empty sky, or with no more than one row of a plain roof."""
        needed = np.asarray(self.columns.any(axis=1))
        if self.roof > 1:
            tiles = self.columns[:, self.tile_planes, : self.roof]
            needed[:, 1 : self.roof] = (tiles[..., 1:] != tiles[..., :-1]).any(axis=1)
            needed |= self.columns[:, self.planes.index(None)] != EMPTY if None in self.planes else False
        tops: Ints = (needed * np.arange(1, self.height + 1)).max(axis=1)
        return tops

    @cached_property
    def symbol_roles(self) -> Cells:
        def role(symbol: Symbol) -> int:
            if symbol.layer is not None:
                return self.game.tile_role(symbol.layer, symbol.tile)
            return sum({bit for piece in symbol.pieces for bit in piece.role(self.game)})

        return np.array([role(symbol) for symbol in self.symbols], np.uint16)

    @cached_property
    def roles(self) -> Cells:
        """What each cell of each column does: (columns, rows)."""
        return np.asarray(np.bitwise_or.reduce(self.symbol_roles[self.columns], axis=1))

    @cached_property
    def column_roles(self) -> Cells:
        """All that each column's cells do."""
        return np.asarray(np.bitwise_or.reduce(self.roles, axis=1))

    @cached_property
    def outlines(self) -> Cells:
        """What each column does, apart from how it looks. In a game without roles, every tile counts as ground."""
        if self._has_ground:
            return self.roles & np.uint16(FOOTING | Role.DEADLY)
        return np.asarray(self.columns.any(axis=1), np.uint16)

    @cached_property
    def outline_keys(self) -> Ints:
        return cell_hashes(self.outlines[:, None])

    @cached_property
    def look_keys(self) -> Ints:
        """A hash of each column's tiles: moving an enemy makes no copy original, unless objects are all there is."""
        tiles = self.columns[:, self.tile_planes]
        return cell_hashes(tiles if tiles.any() else self.columns)

    def named(self, patterns: Iterable[str]) -> Flags:
        """Which symbols are one of these tiles or object types."""
        patterns, found = tuple(patterns), np.zeros(len(self.symbols), bool)
        for name, symbols in self._symbols_by_name.items():
            if matches(name, patterns):
                found[symbols] = True
        return found

    def holding(self, symbols: Flags) -> Flags:
        """Which columns hold any of these symbols."""
        return np.asarray(symbols[self.columns].any(axis=(1, 2)))

    def tagged(self, name: str) -> Flags:
        """Which columns have this tag, or else this tile or object type."""
        if name == GAP and name not in self.game.tags:
            foot = self.outlines if self.game.direction.vertical else self.outlines[:, :2]
            return np.asarray(((foot & FOOTING) == 0).all(axis=1) | (foot & Role.DEADLY).any(axis=1))
        return self.holding(self.named(self.game.tags.get(name, (name,))))

    @cached_property
    def _has_ground(self) -> bool:
        return bool(self.game.tiles.solid or self.game.objects.solid or self.game.objects.solid_layers)

    @cached_property
    def _symbol_numbers(self) -> dict[Symbol, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    @cached_property
    def _symbols_by_name(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, symbol in enumerate(self.symbols):
            for name in symbol.names(self.game):
                found[name].append(number)
        return found

    @cached_property
    def _column_numbers(self) -> dict[bytes, int]:
        return {key: number for number, key in enumerate(_keys(self.columns))}

    @cached_property
    def _tiles(self) -> tuple[tuple[str, ...], Ints]:
        """A palette for decoded levels, and each symbol's place in it."""
        places: dict[str, int] = {}
        numbers = [places.setdefault(symbol.tile, len(places)) for symbol in self.symbols]
        return tuple(places), np.array(numbers, np.int32)

    @cached_property
    def _tile_grids(self) -> Ints:
        """Every column as a level holds it: (layers, rows from the top, columns)."""
        return np.ascontiguousarray(self._tiles[1][self.columns[:, self.tile_planes, ::-1]].transpose(1, 2, 0))

    def _roof_of(self, levels: Sequence[Level]) -> int:
        def covered(level: Level) -> Flags:
            found = np.zeros(level.width, bool)
            for layer, row in zip(level.layers, level.cells[:, 0], strict=True):
                for number in np.unique(row).tolist():
                    tile = level.tiles[number]
                    if tile != NOTHING and (not self._has_ground or Role.SOLID in self.game.tile_role(layer, tile)):
                        found |= row == number
            return found

        enclosed = self.empty == NOTHING and not self.game.direction.vertical
        enclosed = enclosed and bool(np.concatenate(list(map(covered, levels))).mean() > 0.5)
        return max(level.height for level in levels) if enclosed else 0

    def _grown(self, planes: tuple[str | None, ...], height: int) -> Catalogue:
        room = ((0, 0), (0, len(planes) - len(self.planes)), (0, height - self.height))
        return Catalogue(
            self.game, self.empty, planes, self.symbols, np.pad(self.columns, room), self.roof, self.tile_shapes
        )

    def _planes_of(self, level: Level, symbols: dict[Symbol, int]) -> dict[str | None, Ints]:
        """A level's planes as (columns, rows from the floor), numbering new symbols as they come."""
        planes: dict[str | None, Ints] = {}
        if level.objects:
            planes[None] = np.zeros((level.width, level.height), np.int32)
            for pieces, cells in pieces_by_cell(level, self.game):
                planes[None].flat[cells] = symbols.setdefault(Symbol(None, self.empty, pieces), len(symbols))
        for layer, grid in zip(level.layers, level.cells, strict=True):
            numbers = np.zeros(len(level.tiles), np.int32)
            # In order of name, so that the numbers do not depend on how a level happens to order its palette.
            for used in sorted(np.flatnonzero(np.bincount(grid.ravel())).tolist(), key=level.tiles.__getitem__):
                if level.tiles[used] not in (self.empty, NOTHING):
                    numbers[used] = symbols.setdefault(Symbol(layer, level.tiles[used]), len(symbols))
            planes[layer] = numbers[grid[::-1].T]
        return planes


def _keys(columns: Ints) -> list[bytes]:
    rows = np.ascontiguousarray(columns).reshape(len(columns), math.prod(columns.shape[1:]))
    keys: list[bytes] = rows.view(f"V{rows[:1].nbytes}").ravel().tolist() if rows.size else [b""] * len(rows)
    return keys


def cell_hashes(columns: Ints | Cells) -> Ints:
    """A sum over each column's cells, to which an empty one adds nothing: more sky or layers change no hash."""
    _, planes, rows = columns.shape
    places = [np.random.PCG64(plane).random_raw(rows) for plane in range(planes)]
    return np.asarray(columns.reshape(len(columns), -1) @ np.concatenate(places).view(np.int64), np.int64)


def _filled_height(grid: Ints) -> int:
    return int(np.flatnonzero(grid.any(axis=0)).max(initial=-1)) + 1

"""What goes across the cut between two columns. Levels may be joined where the same things go across."""

import math
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from ..arrays import Ints
from .catalogue import Catalogue, Symbol, cell_hashes
from .structure import Structure


@lru_cache(maxsize=65536, typed=True)
def digest(value: object) -> int:
    """A hash that is the same in every process. Nothing, such as None, gives 0."""
    return int.from_bytes(blake2b(repr(value).encode(), digest_size=7).digest()) + 1 if value is not None else 0


def crossings(catalogue: Catalogue, structure: Structure, sequence: Ints) -> Ints:
    """A hash for the cut after each column, which is 0 where nothing goes across."""
    found = np.zeros(len(sequence), np.int64)
    found[:-1] = cell_hashes(structure.overhangs(catalogue, sequence)) if len(sequence) > 1 else 0
    if None not in catalogue.planes and not catalogue.tile_shapes:
        return found
    used, cells = np.unique(catalogue.columns[sequence], return_inverse=True)
    marks: dict[int, Ints] = {}
    for place, symbol in enumerate(used.tolist()):
        for cut, what in _reaches(catalogue, catalogue.symbols[symbol]):
            marks.setdefault(cut, np.zeros(len(used), np.int64))[place] = digest((cut, what))
    for cut, table in marks.items():
        hashes = cell_hashes(table[cells.reshape(len(sequence), -1, catalogue.height)].sum(axis=1, keepdims=True))
        columns = np.arange(max(-cut, 0), min(len(sequence), len(sequence) - cut))
        found[columns + cut] += hashes[columns]
    return found


def _reaches(catalogue: Catalogue, symbol: Symbol) -> list[tuple[int, object]]:
    """The cuts that a cell's content goes across, from 0 for the one after its own column, each with that content."""
    if symbol.layer is None:
        going_on = tuple((piece.item, piece.right, piece.down) for piece in symbol.pieces if piece.continues)
        # A zone over or under the level, such as one that kills, must not break off at a join.
        zones = tuple((piece.item.layer, piece.item.type) for piece in symbol.pieces if piece.is_zone)
        return [(0, (*going_on, *zones))] if going_on or zones else []
    shapes, direction = catalogue.tile_shapes.get((symbol.layer, symbol.tile)), catalogue.game.direction
    if not shapes or not catalogue.game.tile_role(symbol.layer, symbol.tile):
        return []
    along = [direction.place(x, y, 2)[0] for shape in shapes for x, y in shape.points]
    return [(cut, symbol.tile) for cut in range(math.floor(min(along)), math.ceil(max(along)) - 1)]

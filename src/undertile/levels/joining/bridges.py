"""Joins between junctions that agree in shape but not in art. Each is two mended columns: a further, tiny level."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Ints
from ..columns.approved import Approved
from ..columns.catalogue import EMPTY, Catalogue
from ..columns.forbidden import forbidden
from ..columns.structure import Touching
from ..drawing.states import States
from .seams import Palette, mend

MOST_TILES = 256
MOST_TRIES, CANDIDATES = 3000, 32
"""How many joins are tried in all, and among how many partners each is the one most alike in outline."""


def bridges(approved: Approved, catalogue: Catalogue, states: States) -> tuple[Catalogue, States]:
    structure, palette = approved.structure, _palette(approved, catalogue)
    faces, found, columns = structure.faces(catalogue, slice(None)), [], []
    for left, right in _wanted(states, catalogue, structure.touching(catalogue)):
        four = states.columns[[left - 1, left, right, right + 1]]
        layers = np.ascontiguousarray(faces[four].swapaxes(0, 1))
        if all(mend(palette, layer, grid) for layer, grid in enumerate(layers)):
            found += [left, right]
            columns.append(catalogue.columns[four[1:3]])
            columns[-1][:, catalogue.tile_planes] = structure.symbols[layers[:, 1:3].swapaxes(0, 1)]
    catalogue, numbers = catalogue.with_columns(np.concatenate([catalogue.columns[:0], *columns]))
    own = States._make(field[found] for field in states)._replace(columns=numbers)
    looks = catalogue.look_keys[numbers]
    own.looks[::2, 2] = own.looks[1::2, 1] = looks[::2]
    own.looks[::2, 3] = own.looks[1::2, 2] = looks[1::2]
    own.looks[1::2, 0] = own.looks[::2, 1]
    own.leaving[::2] = own.entering[1::2] = own.opens[:] = own.finishes[:] = 0
    # The layers were mended one by one, and must also make a picture that has been seen.
    own.onward[::2], own.onward[1::2] = structure.touching(catalogue).fit(numbers[::2], numbers[1::2]), False
    for where, width, _ in forbidden(catalogue, numbers):
        own.usable[:] &= ~where if width == 1 else True
    return catalogue, own


def _wanted(states: States, catalogue: Catalogue, touching: Touching) -> Iterator[tuple[int, int]]:
    """Pairs of junctions in two levels that have one key and whose columns do not fit. They need junctions beside."""
    inner = np.flatnonzero(states.usable & (states.leaving != 0) & (states.entering != 0) & ~states.vouched)
    inner = inner[states.usable[inner - 1] & states.usable[(inner + 1) % len(states.usable)]]
    rng, rights = np.random.default_rng(0), inner[np.argsort(states.entering[inner], kind="stable")]
    lefts = rng.permutation(np.repeat(inner, 3))[:MOST_TRIES]
    first, stop = (np.searchsorted(states.entering[rights], states.leaving[lefts], side) for side in ("left", "right"))
    lefts, first, stop = lefts[first < stop], first[first < stop], stop[first < stop]
    others = rights[rng.integers(first[:, None], stop[:, None], (len(lefts), CANDIDATES))]
    mine, theirs = states.columns[lefts, None], states.columns[others]
    unlike = (catalogue.outlines[mine] != catalogue.outlines[theirs]).sum(axis=2).astype(float)
    unlike[(states.level[lefts, None] == states.level[others]) | touching.fit(mine, theirs)] = np.inf
    best = others[np.arange(len(lefts)), unlike.argmin(axis=1)]
    yield from sorted(
        set(zip(*(side[np.isfinite(unlike).any(axis=1)].tolist() for side in (lefts, best)), strict=True))
    )


def _palette(approved: Approved, catalogue: Catalogue) -> Palette:
    """A tile may give way to one of its layer that does the same. What has a tag or a shape, or needs a prop, stays."""
    structure, symbols = approved.structure, approved.structure.symbols
    faces = structure.faces(catalogue, approved.columns)
    tiles = [catalogue.symbols[symbol] for symbol in symbols.tolist()]
    roles, counts = catalogue.symbol_roles[symbols], np.bincount(faces.ravel(), minlength=len(symbols))
    tagged = catalogue.named(name for names in catalogue.game.tags.values() for name in names)[symbols]
    free = (
        ~tagged & ~structure.propped[: len(symbols)] & [(t.layer, t.tile) not in catalogue.tile_shapes for t in tiles]
    )
    choices: Ints = np.full((faces.shape[1], len(symbols), MOST_TILES), -1, np.int16)
    for layer, table in enumerate(choices):
        own = np.union1d(faces[:, layer], [EMPTY])
        own = own[np.argsort(-counts[own], kind="stable")]
        for face in own.tolist():
            others = own[(roles[own] == roles[face]) & free[own] & free[face] & (own != face)][: MOST_TILES - 1]
            table[face, : len(others) + 1] = face, *others
    return Palette(*structure.neighbours, choices, 1 + np.log(counts.max() / np.maximum(counts, 1)))

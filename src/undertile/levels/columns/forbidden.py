"""Where a level has what `[forbid]` rules out."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Flags, Ints
from .catalogue import Catalogue
from .structure import BACK, ON, UP, WAYS


def forbidden(catalogue: Catalogue, sequence: Ints) -> Iterator[tuple[Flags, int, str]]:
    """For each thing that the game forbids: the columns at which it begins, its width, and what it is."""
    for name in catalogue.game.forbid.tiles:
        yield catalogue.holding(catalogue.named([name]))[sequence], 1, repr(name)
    for first, second, way, what in _pairs(catalogue):
        if way == ON:
            yield _both(first[sequence[:-1]], second[sequence[1:]]), 2, what
        else:
            yield _both(first[..., :-1], second[..., 1:])[sequence], 1, what


def kept_apart(catalogue: Catalogue, lefts: Ints, rights: Ints) -> Flags:
    """Which pairs of columns may not follow each other."""
    found = (_both(first[lefts], second[rights]) for first, second, way, _ in _pairs(catalogue) if way == ON)
    return np.asarray(np.logical_or.reduce([np.zeros(len(lefts), bool), *found]))


def _pairs(catalogue: Catalogue) -> Iterator[tuple[Flags, Flags, int, str]]:
    """The cells of each forbidden pair, and the way from the first to the second: ON or UP."""
    forbid, ways = catalogue.game.forbid, WAYS[catalogue.game.direction]
    for pairs, way, word in ((forbid.above, "below it", "above"), (forbid.beside, "on its right", "on the left of")):
        for pair in pairs:
            cells = [catalogue.named([name])[catalogue.columns] for name in pair]
            first, second = cells if ways.index(way) in (ON, UP) else cells[::-1]
            yield first, second, ON if ways.index(way) in (ON, BACK) else UP, f"{pair[0]!r} {word} {pair[1]!r}"


def _both(first: Flags, second: Flags) -> Flags:
    return np.asarray((first & second).any(axis=(1, 2)))

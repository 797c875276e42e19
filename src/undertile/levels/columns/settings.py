"""Stretches of the approved levels between which a piece can be set."""

import numpy as np

from ..arrays import Flags, Ints
from .approved import Approved
from .catalogue import Catalogue

SETTING = 12
"""How many columns a piece is given on each side."""


def leading_to(piece: Ints, way: int, room: int, approved: Approved, catalogue: Catalogue, usable: Flags) -> list[Ints]:
    """Stretches that fit before a piece (way 1) or after it (-1), where there are `room` columns to the level's end.

    Those come first whose own levels go on most like the piece, and each level's best before any level's second.
    """
    touching, piece, options = approved.structure.touching(catalogue), piece[::way], []
    for level, sequence in enumerate(approved.sequences):
        columns, merit, agrees = sequence[::way], np.zeros(len(sequence)), np.ones(len(sequence))
        for step, column in enumerate(piece[:SETTING], 1):
            alike = (
                np.roll(keys[columns], -step) == keys[column] for keys in (catalogue.look_keys, catalogue.outline_keys)
            )
            agrees = agrees * sum(alike) / 2
            merit += agrees
        merit[room - 1 : room] += SETTING * (room < SETTING)  # Close to an end, a level's own end is the way.
        fits = np.flatnonzero(
            touching.fit(*(columns, piece[0])[::way]) & usable[approved.offsets[level] :][: len(columns)][::way]
        )
        for rank, last in enumerate(fits[np.argsort(-merit[fits], kind="stable")[:SETTING]].tolist()):
            options.append((rank / 2 - merit[last], level, columns[max(last + 1 - SETTING, 0) : last + 1][::way]))
    return [stretch for *_, stretch in sorted(options, key=lambda option: option[:2])]

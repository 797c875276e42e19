"""Levels moved up or down, so that floors at different heights can meet."""

import numpy as np

from ..arrays import Flags, Ints
from ..columns.approved import Approved
from ..columns.catalogue import EMPTY, Catalogue
from ..level import Level


def shifted(
    approved: Approved, catalogue: Catalogue, sequence: Ints, level: Level, up: int, backdrops: Flags
) -> tuple[Level, Flags]:
    """The level so many rows higher, and which of its columns are whole like that.

    The row at the edge that it moves away from is repeated. Only repeats of the other edge's row may be lost.
    """
    height = approved.fixed_height(level) or catalogue.height
    columns, rows = catalogue.columns[sequence], np.arange(height)
    moved = columns[..., (rows - up).clip(0, height - 1)]
    still = catalogue.tile_planes[backdrops]
    moving = np.setdiff1d(np.arange(len(catalogue.planes)), still)
    moved[:, still] = columns[:, still, :height]
    edge, repeated = 0 if up > 0 else height - 1, approved.structure.repeatable(catalogue)
    repeated |= np.array([bool(s.pieces) and all(piece.item.area for piece in s.pieces) for s in catalogue.symbols])
    repeated[EMPTY] = True
    nothing_lost = (moved[..., (rows + up).clip(0, height - 1)] == columns[..., :height])[:, moving].all(axis=(1, 2))
    whole = nothing_lost & repeated[columns[:, moving, edge]].all(axis=1)
    # The others stay where they were. They are never drawn, but must not lose a start or a goal.
    columns[whole, :, :height] = moved[whole]
    return catalogue.of_columns(columns).decode(np.arange(len(columns)), height=approved.height_for(level)), whole

"""Stretches of the approved levels that show a section."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats
from ..level import Level
from .approved import Approved


def typical_stretches(approved: Approved, membership: Floats, count: int, width: int) -> list[Level]:
    """Stretches that lie in the section and have something in them: the best of each level, then the next best."""
    found = []
    for level, sequence, offset in zip(approved.levels, approved.sequences, approved.offsets, strict=True):
        size = min(max(width, 1), len(sequence))
        inside = sliding_window_view(membership[offset : offset + len(sequence)], size).mean(axis=1)
        variety = (np.diff(np.sort(sliding_window_view(sequence, size)), axis=1) > 0).sum(axis=1) / size
        merit = inside + 0.2 * variety
        for rank in range(count):
            first = int(merit.argmax())
            if merit[first] > 0 and inside[first] > 0.01:
                found.append((inside[first] < 0.75, rank * (inside[first] >= 0.75), -merit[first], level, first, size))
            merit[max(first - size + 1, 0) : first + size] = 0
    return [
        replace(
            approved.game.direction.crop(level, first, first + size),
            name=f"{level.name} {first}:{first + size}".strip(),
        )
        for *_, level, first, size in sorted(found, key=lambda stretch: stretch[:3])[:count]
    ]

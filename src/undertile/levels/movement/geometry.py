"""Which parts of which cells a shape fills. A cell's parts are an 8 by 8 grid, held as the bits of one number."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats
from ..level import Shape

Parts = NDArray[np.uint64]

FINE = 8
WHOLE = np.uint64(2**64 - 1)
SNAP = 1 / 8
"""A corner this near to a line of the grid is meant to be on it: shapes are drawn by hand."""


class Patch(NamedTuple):
    """The parts that are filled in a rectangle of cells."""

    left: int
    top: int
    parts: Parts


def box(width: float, height: float) -> Shape:
    """A rectangle. One with no area is a line."""
    return Shape(((0, 0), (width, 0), (width, height), (0, height)), closed=width > 0 and height > 0)


def filled(shapes: Sequence[Shape], x: float, y: float, bounds: tuple[int, int, int, int]) -> Patch:
    """What shapes with their corner at (x, y) fill of the cells within (left, top, right, bottom)."""
    outlines = [_snapped(np.array(shape.points, float) + np.array([x, y])) for shape in shapes]
    corners = np.concatenate(outlines)
    left, top = np.clip(np.floor(corners.min(axis=0)), bounds[:2], bounds[2:]).astype(int).tolist()
    right, bottom = np.clip(np.floor(corners.max(axis=0)) + 1, bounds[:2], bounds[2:]).astype(int).tolist()
    fine = np.zeros(((bottom - top) * FINE, (right - left) * FINE), bool)
    for shape, outline in zip(shapes, outlines, strict=True):
        points = (outline - (left, top)) * FINE
        inside = _inside(points, fine.shape) if shape.closed else np.zeros((), bool)
        # What is too thin to hold the middle of any part still counts, as a line.
        fine |= (
            inside if inside.any() or (shape.closed and np.ptp(points, axis=0).min() > 2) else _line(points, fine.shape)
        )
    cells = fine.reshape(bottom - top, FINE, right - left, FINE).swapaxes(1, 2)
    return Patch(left, top, np.ascontiguousarray(np.packbits(cells, axis=3)[..., 0]).view(np.uint64)[..., 0])


def unpacked(parts: Parts) -> Flags:
    """Each cell's parts as (..., row, column)."""
    return np.unpackbits(np.ascontiguousarray(parts)[..., None].view(np.uint8)[..., None], axis=-1).view(bool)


def touched(parts: Parts) -> Flags:
    return np.asarray(parts != 0)


def centred(parts: Parts) -> Flags:
    """The cells whose middles are filled. Of a shape that misses them all, the cells that it is nearest to filling."""
    fine, middle = unpacked(parts), FINE // 2
    upright, level = fine[..., middle].any(axis=-1), fine[..., middle, :].any(axis=-1)
    choices = (fine[..., middle, middle], upright | level)
    return np.asarray(next((cells for cells in choices if cells.any()), touched(parts)))


def _snapped(points: Floats) -> Floats:
    snapped = np.where(np.abs(points - points.round()) <= SNAP, points.round(), points)
    return np.where(np.ptp(snapped, axis=0) > 0, snapped, points)


def _inside(points: Floats, size: tuple[int, ...]) -> Flags:
    """By the even-odd rule: each edge flips all that lies to its right."""
    flips = np.zeros((size[0], size[1] + 1), bool)
    for (ax, ay), (bx, by) in pairwise([*points.tolist(), points[0].tolist()]):
        rows = np.arange(max(math.ceil(min(ay, by) - 0.5), 0), min(math.ceil(max(ay, by) - 0.5), size[0]))
        if len(rows):
            crossings = ax + (rows + 0.5 - ay) * (bx - ax) / (by - ay)
            flips[rows, np.clip(np.ceil(crossings - 0.5), 0, size[1]).astype(int)] ^= True
    return np.asarray(np.logical_xor.accumulate(flips, axis=1)[:, :-1])


def _line(points: Floats, size: tuple[int, ...]) -> Flags:
    fine = np.zeros(size, bool)
    for a, b in pairwise([*points, points[-1]]):
        steps = min(math.ceil(2 * np.abs(b - a).max()), 8 * max(size))
        x, y = np.floor(np.linspace(a, b, steps + 1)).T
        within = (x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0])
        fine[y[within].astype(int), x[within].astype(int)] = True
    return fine

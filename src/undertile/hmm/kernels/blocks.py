"""Blocks: pieces of sequences that take their steps together, so that a step is a matrix product.

A piece is a row of five numbers. It is a whole sequence, or a stretch of a long one between two seams. Seams are
numbered from 1; 0 stands for a sequence's own start or end. Two pieces share the step at their seam, so that no
transition falls between them. The kernels take pieces longest first.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers
from .jit import inline, kernel
from .tiles import WIDTH

BEGIN, LENGTH, SEQUENCE, ENTRY, EXIT = range(5)
LANES = 8  # pieces in a block: enough independent sums to keep the multipliers busy
SPAN = 2 if WIDTH == 8 else 1  # vectors across a block's tile: AVX-512 has the registers for two
LONE_SPAN = 4  # A lone piece finds its independent sums along the row instead.
WINDOW = 16  # steps between rescalings


class Block(NamedTuple):
    pieces: Integers
    lanes: int  # LANES, of which some may be idle, or 1


# What Python hands to a kernel is grouped in plain tuples: Numba takes half a microsecond over each named one.

Reading = tuple[Integers, int, int, Floats]
"""Each step's row number, as bytes; the bytes in a number; the direction, 1 or -1; and the likelihood rows."""

Crossings = tuple[Floats, Floats]
"""By seam: the prediction that the piece after it is to enter with, and the one that the piece before it leaves."""

Results = tuple[Floats, Floats]
"""The report, with a column for each sequence and each seam; and each step's belief or posterior, or else nothing."""


@kernel
def cut(begins: Integers, ends: Integers, longest: int) -> tuple[Integers, bool]:
    """Pieces of about `longest` steps at most, and whether they already stand longest first."""
    count = 0
    for sequence in range(len(begins)):
        length = ends[sequence] - begins[sequence]
        count += length > 0 if length <= longest else -(-length // longest)
    pieces = np.empty((count, 5), np.int64)
    piece, seams, in_order = 0, 0, True
    for sequence in range(len(begins)):
        begin, end, entry = begins[sequence], ends[sequence], 0
        size = end - begin
        if size > longest:
            size = -(-size // (-(-size // longest) * WINDOW)) * WINDOW
        while begin < end:
            is_last = end - begin <= size + 1
            length = end - begin if is_last else size + 1
            seams += not is_last
            pieces[piece, BEGIN], pieces[piece, LENGTH], pieces[piece, SEQUENCE] = begin, length, sequence
            pieces[piece, ENTRY], pieces[piece, EXIT] = entry, 0 if is_last else seams
            in_order = in_order and (piece == 0 or length <= pieces[piece - 1, LENGTH])
            piece, begin, entry = piece + 1, end if is_last else begin + size, seams
    return pieces[:piece], in_order


@inline
def next_block(pieces: Integers, first: int) -> tuple[int, int]:
    """Where the block from `first` stops, and its lanes. A piece that would keep most lanes idle goes alone."""
    last = min(first + LANES, len(pieces))
    steps = 0
    for piece in range(first, last):
        steps += pieces[piece, LENGTH]
    lanes = LANES if 2 * steps > 5 * pieces[first, LENGTH] else 1
    return min(first + lanes, last), lanes


@inline
def result_slot(pieces: Integers, lane: int) -> int:
    """Where a piece reports: under its sequence if it ends one, else under its seam, counted from the far end."""
    return int(-pieces[lane, EXIT] if pieces[lane, EXIT] else pieces[lane, SEQUENCE])


@inline
def read_window(numbers: Integers, block: Block, window: int, reading: Reading) -> None:
    """Copy a window's row numbers, step by step and lane by lane."""
    steps, size, direction, rows = reading
    if size == 1:
        _read(numbers, block, window, direction, steps, len(rows))
    elif size == 2:
        _read(numbers, block, window, direction, steps.view(np.uint16), len(rows))
    elif size == 4:
        _read(numbers, block, window, direction, steps.view(np.uint32), len(rows))
    else:
        _read(numbers, block, window, direction, steps.view(np.uint64), len(rows))


@inline
def _read(numbers: Integers, block: Block, window: int, direction: int, steps: Integers, rows: int) -> None:
    # Idle lanes keep whatever valid numbers they had. Unsigned indices spare the check for negative ones.
    (pieces, lanes), last = block, np.uint64(rows - 1)
    for lane in range(len(pieces)):
        source, target = pieces[lane, BEGIN] + window * direction, lane
        for _ in range(min(WINDOW, pieces[lane, LENGTH] - window)):
            numbers[np.uint64(target)] = min(np.uint64(steps[np.uint64(source)]), last)
            source, target = source + direction, target + lanes

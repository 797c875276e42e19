"""Blocks: pieces of sequences that take their steps together, so that a step is a matrix product.

A piece is a row of five numbers. It is a whole sequence, or a stretch of a long one between two seams. Seams are
numbered from 1; 0 stands for a sequence's own start or end. Two pieces share the step at their seam, so that no
transition falls between them. The kernels take pieces longest first.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .arrays import Floats, Integers
from .jit import inline, lean_kernel, part
from .slabs import WIDTH

BEGIN, LENGTH, SEQUENCE, ENTRY, EXIT = range(5)
TALL, SHORT = 8, 4  # lanes down a slab. Eight independent sums keep the multipliers busy.
MOST_LANES = TALL + SHORT
SPAN = 2 if WIDTH == 8 else 1  # vectors across a slab: AVX-512 has the registers for two
LONE_SPAN = 4  # A lone piece finds its independent sums along the row instead.
WINDOW = 16  # steps between rescalings
SLOTS = WINDOW + 2  # A window's step t is in slot t + 1, with a spare one at each end.


# What Python hands to a kernel is grouped in plain tuples: Numba takes half a microsecond over each named one.

Feed = tuple[Integers, int, int, Floats]
"""Each step's row number, as bytes; the bytes in a number; the direction, 1 or -1; and the likelihood rows."""

Crossings = tuple[Floats, Floats]
"""By seam: the prediction that the piece after it is to enter with, and the one that the piece before it leaves."""

Results = tuple[Floats, Floats]
"""The report, with a column for each sequence and each seam; and each step's belief or posterior, or else nothing."""


@lean_kernel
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


@part
def next_block(pieces: Integers, first: int) -> tuple[int, int]:
    """Where the block from `first` stops, and its lanes: whole slabs, of which some lanes may be idle, or 1 more."""
    left, count = len(pieces) - first, 1
    while count < (left if left <= MOST_LANES else TALL) and 4 * pieces[first + count, LENGTH] >= pieces[first, LENGTH]:
        count += 1
    return first + count, count if count % TALL == 1 else -(-count // SHORT) * SHORT


@inline
def most_lanes(pieces: Integers) -> int:
    return 1 if len(pieces) == 1 else min(-(-len(pieces) // SHORT) * SHORT, MOST_LANES)


@lean_kernel
def blank_numbers() -> Integers:
    return np.zeros(MOST_LANES * SLOTS, np.uint32)


@inline
def report_column(pieces: Integers, lane: int) -> int:
    """Where a piece reports: under its sequence if it ends one, else under its seam, counted from the far end."""
    return int(-pieces[lane, EXIT] if pieces[lane, EXIT] else pieces[lane, SEQUENCE])


def _copy_numbers(_: Any, numbers: Any, at: Any, feed: Any, position: Any, count: Any) -> Any:
    """Write a window of row numbers at `numbers[at]`: `count` from `position` on, and then the last row's."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def vector(bits: int) -> Any:
            return ir.VectorType(ir.IntType(bits), WINDOW)

        def repeated(number: Any) -> Any:
            first = builder.insert_element(vector(32)(None), builder.trunc(number, word), word(0))
            return builder.shuffle_vector(first, first, vector(32)(None))

        word, (target, at, packed, position, count) = ir.IntType(32), arguments
        steps, size, direction, rows = cgutils.unpack_tuple(builder, packed)
        steps, rows = (context.make_array(feed[i])(context, builder, each) for i, each in ((0, steps), (3, rows)))
        last = repeated(builder.sub(builder.extract_value(rows.shape, 0), size.type(1)))
        is_backward = builder.icmp_signed("<", direction, size.type(0))
        rising, falling = vector(32)(list(range(WINDOW))), vector(32)(list(reversed(range(WINDOW))))
        wanted = builder.icmp_signed("<", builder.select(is_backward, falling, rising), repeated(count))
        position = builder.select(is_backward, builder.sub(position, size.type(WINDOW - 1)), position)
        source = builder.gep(steps.data, [builder.mul(position, size)])
        target = builder.gep(context.make_array(numbers)(context, builder, target).data, [at])

        for bits in (8, 16, 32, 64):
            with builder.if_then(builder.icmp_signed("==", size, size.type(bits // 8))):
                given = [source, word(1), wanted, vector(bits)([-1] * WINDOW)]
                kind = ir.FunctionType(vector(bits), [each.type for each in given])
                load = cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.load.v{WINDOW}i{bits}.p0")
                read = (builder.zext if bits < 32 else builder.trunc)(builder.call(load, given), vector(32))
                read = builder.select(is_backward, builder.shuffle_vector(read, read, falling), read)
                read = builder.select(builder.icmp_unsigned("<", read, last), read, last)
                builder.store(read, builder.bitcast(target, read.type.as_pointer()), align=1)

    return types.void(numbers, types.intp, feed, types.intp, types.intp), emit


copy_numbers = intrinsic(_copy_numbers)


@inline
def read_window(numbers: Integers, block: Integers, window: int, feed: Feed) -> None:
    """Copy a window's row numbers into each lane's slots. Idle lanes keep whatever valid numbers they had."""
    for lane in range(len(block)):
        position, count = block[lane, BEGIN] + window * feed[2], min(block[lane, LENGTH] - window, WINDOW)
        copy_numbers(numbers, lane * SLOTS + 1, feed, position, count)

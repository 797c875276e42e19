"""The kernels' tables: one column a state, padded with zeros to whole cache lines."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .jit import inline, lean_kernel
from .slabs import LINE, WIDTH, filled, load, store, total

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]

# For kernels, where `int` keeps a number's type. An unsigned index spares the check for a negative one.
signed, unsigned = cast(Callable[[Any], int], np.int64), cast(Callable[[Any], int], np.uint64)

START, END = -2, -1  # A chain's `links` are its transition rows and then these two.


@lean_kernel
def empty_table(rows: int, states: int) -> Floats:
    """Vector loads that straddle two cache lines run at half speed, so each row starts on one."""
    width = -(-states // LINE) * LINE
    memory = np.empty(rows * width + LINE)
    skip = -(np.int64(memory.ctypes.data) // 8) % LINE
    return memory[skip : skip + rows * width].reshape(rows, width)


@lean_kernel
def zero_table(rows: int, states: int) -> Floats:
    table = empty_table(rows, states)
    for row in range(rows):
        for j in range(0, table.shape[1], WIDTH):
            store(table, row, j, filled(0.0, 1, 1))
    return table


@lean_kernel
def transposed(links: Floats) -> Floats:
    """The links of the backward pass, which is the forward pass from the end, against the arrows."""
    states = len(links) - 2
    result = zero_table(len(links), states)
    for i in range(states):
        for j in range(states):
            result[j, i] = links[i, j]
        result[START, i], result[END, i] = links[END, i], links[START, i]
    return result


@inline
def row_sum(table: Floats, row: int, states: int) -> float:
    result = filled(0.0, 1, 1)
    for j in range(0, states, WIDTH):
        result = result + load(table, row, j, 1, 1)
    return float(total(result))


@inline
def row_dot(a: Floats, a_row: int, b: Floats, b_row: int, states: int) -> float:
    result = filled(0.0, 1, 1)
    for j in range(0, states, WIDTH):
        result = result + load(a, a_row, j, 1, 1) * load(b, b_row, j, 1, 1)
    return float(total(result))


@inline
def set_row(out: Floats, to: int, table: Floats, row: int, states: int, factor: float, offset: float) -> None:
    """`out[to] = table[row] * factor + offset`."""
    for j in range(0, states, WIDTH):
        store(out, to, j, load(table, row, j, 1, 1) * filled(factor, 1, 1) + filled(offset, 1, 1))

"""The matrix products of a block's step, a register tile at a time."""

from collections.abc import Callable

import numpy as np

from .arrays import Floats, Integers
from .blocks import LANES
from .jit import inline
from .tiles import WIDTH, filled, if_greater, load, spread, store

SPAN = 2 if WIDTH == 8 else 1  # AVX-512 has the registers for twice as wide a tile.
LONE_SPAN = 4  # A lone piece finds its independent sums along the row instead.


def _product_in_tiles(height: int, span: int) -> Callable[..., int]:
    @inline
    def product(out: Floats, left: Floats, at: int, links: Floats, floor: float, j: int) -> int:
        states = len(links) - 2
        while j + (span - 1) * WIDTH < states:
            tile = filled(floor, height, span)
            for i in range(states):
                tile = tile + spread(left, at, i, height, False) * load(links, i, j, 1, span)
            store(out, 0, j, tile)
            j += span * WIDTH
        return j

    return product


_wide, _narrow = _product_in_tiles(LANES, SPAN), _product_in_tiles(LANES, 1)
_lone_wide, _lone_narrow = _product_in_tiles(1, LONE_SPAN), _product_in_tiles(1, 1)


@inline
def move(out: Floats, left: Floats, at: int, lanes: int, links: Floats, floor: float) -> None:
    """`out[:lanes] = left[at : at + lanes] @ transition + floor`."""
    if lanes == LANES:
        _narrow(out, left, at, links, floor, _wide(out, left, at, links, floor, 0))
    else:
        _lone_narrow(out, left, at, links, floor, _lone_wide(out, left, at, links, floor, 0))


@inline
def weigh(
    out: Floats, to: int, left: Floats, lanes: int, rows: Floats, numbers: Integers, at: int, states: int
) -> None:
    """`out[to : to + lanes] = left[:lanes] * rows[numbers[at : at + lanes]]`."""
    for j in range(0, states, WIDTH):
        for lane in range(LANES):  # A fixed count unrolls.
            store(out, to + lane, j, load(left, lane, j, 1, 1) * load(rows, numbers[np.uint64(at + lane)], j, 1, 1))
            if lanes == 1:
                break


def _outer_products_in_tiles(span: int) -> Callable[..., int]:
    @inline
    def add(out: Floats, left: Floats, at: int, right: Floats, first: int, last: int, states: int, j: int) -> int:
        while j + (span - 1) * WIDTH < states:
            for i in range(0, states, LANES):
                tile = load(out, i, j, LANES, span)
                for k in range(first, last):
                    tile = tile + spread(left, at + k, i, LANES, True) * load(right, k, j, 1, span)
                store(out, i, j, tile)
            j += span * WIDTH
        return j

    return add


_wide_outer, _narrow_outer = _outer_products_in_tiles(SPAN), _outer_products_in_tiles(1)


@inline
def add_outer_products(out: Floats, left: Floats, at: int, right: Floats, first: int, last: int, states: int) -> None:
    """`out += left[at + first : at + last].T @ right[first:last]`."""
    done = _wide_outer(out, left, at, right, first, last, states, 0)
    _narrow_outer(out, left, at, right, first, last, states, done)


def _best_in_tiles(height: int, span: int) -> Callable[..., int]:
    @inline
    def best_product(out: Floats, pointers: Integers, at: int, left: Floats, log_links: Floats, j: int) -> int:
        states = len(log_links) - 2
        while j + (span - 1) * WIDTH < states:
            best = spread(left, 0, 0, height, False) + load(log_links, 0, j, 1, span)
            origin = filled(0.0, height, span)
            for i in range(1, states):
                score = spread(left, 0, i, height, False) + load(log_links, i, j, 1, span)
                origin = if_greater(score, best, filled(i, 1, 1), origin)
                best = if_greater(score, best, score, best)
            store(out, 0, j, best)
            store(pointers, at, j, origin)
            j += span * WIDTH
        return j

    return best_product


_best, _lone_wide_best, _lone_best = _best_in_tiles(LANES, 1), _best_in_tiles(1, LONE_SPAN), _best_in_tiles(1, 1)


@inline
def best_move(out: Floats, pointers: Integers, at: int, left: Floats, lanes: int, log_links: Floats) -> None:
    """`move` with max for sum and plus for times. `pointers[at : at + lanes]` get the states that won."""
    if lanes == LANES:
        _best(out, pointers, at, left, log_links, 0)
    else:
        _lone_best(out, pointers, at, left, log_links, _lone_wide_best(out, pointers, at, left, log_links, 0))

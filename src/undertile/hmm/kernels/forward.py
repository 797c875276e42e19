"""The scaled forward recursion."""

import math

import numpy as np

from .arrays import END, START, Floats, Integers, empty_table, row_dot, row_sum, set_row, zero_table
from .blocks import BEGIN, ENTRY, EXIT, LANES, LENGTH, WINDOW, next_block, read_window, result_slot
from .floats import FLUSH_DENORMALS, TINY, binary_scale, set_mode
from .jit import inline, kernel, part, unfixed
from .products import move, weigh

LOG_LIKELIHOOD, SMALLEST, LARGEST = range(3)  # the rows of a report


@kernel
def workspace(steps: int, states: int) -> tuple[Floats, Integers, Floats, Floats, Floats]:
    """Room for a block to remember `steps` steps."""
    windows = -(-steps // WINDOW)
    alpha = empty_table(windows * WINDOW * LANES, states)
    numbers = np.zeros(windows * WINDOW * LANES, np.uint32)
    return alpha, numbers, np.empty(windows * LANES), zero_table(LANES, states), np.empty(2 * LANES)


@part
def forward_block(
    block: Integers,
    lanes: int,
    steps: Integers,
    size: int,
    direction: int,
    links: Floats,
    rows: Floats,
    floor: float,
    entering: Floats,
    leaving: Floats,
    report: Floats,
    beliefs: Floats,
    work: tuple[Floats, Integers, Floats, Floats, Floats],
) -> None:
    """alpha[t] = predicted * row[t], then predicted = alpha[t] @ transition, for each piece of a block.

    Alpha is kept for all steps if the workspace has room, and otherwise for one window at a time.
    """
    alpha, numbers, factors, predicted, tallies = work
    exponents, smallest = tallies[:LANES], tallies[LANES:]
    states, length, running = len(links) - 2, block[0, LENGTH], len(block)
    keep = length * LANES <= len(alpha)
    for lane in range(running):
        if block[lane, ENTRY]:
            set_row(predicted, lane, entering, block[lane, ENTRY], states, 1.0, floor)
        else:
            set_row(predicted, lane, links, len(links) + START, states, 1.0, floor)
        exponents[lane], smallest[lane] = 0.0, 1.0

    for window in range(0, length, WINDOW):
        first = window * lanes if keep else 0
        read_window(numbers, first, lanes, block, window, direction, steps, size, len(rows))
        for lane in range(running):
            mass = row_sum(predicted, lane, states)
            exponent, factor = binary_scale(mass)
            set_row(predicted, lane, predicted, lane, states, factor, 0.0)
            factors[first // WINDOW + lane] = factor
            exponents[lane] += exponent
            smallest[lane] = min(smallest[lane], mass)

        at = first
        for t in range(window, min(window + WINDOW, length)):
            weigh(alpha, at, predicted, lanes, rows, numbers, at, states)
            move(predicted, alpha, at, lanes, links, floor)

            while running and block[running - 1, LENGTH] == t + 1:
                running = lane = running - 1
                if block[lane, EXIT]:
                    mass = row_sum(predicted, lane, states)
                    if len(leaving):
                        set_row(leaving, block[lane, EXIT], predicted, lane, states, 1 / max(mass, TINY), 0.0)
                else:
                    mass = row_dot(alpha, at + lane, links, len(links) + END, states) + floor
                slot = result_slot(block, lane)
                report[LOG_LIKELIHOOD, slot] = exponents[lane] * math.log(2) + math.log(mass)
                report[SMALLEST, slot] = min(smallest[lane], mass)
            at += lanes

        if len(beliefs):
            _write_beliefs(beliefs, block, lanes, window, alpha, first)


@inline
def _write_beliefs(beliefs: Floats, block: Integers, lanes: int, window: int, alpha: Floats, first: int) -> None:
    states = beliefs.shape[1]
    for lane in range(len(block)):
        for t in range(min(WINDOW, block[lane, LENGTH] - window)):
            at = first + t * lanes + lane
            factor = 1 / max(row_sum(alpha, at, states), TINY)
            for j in range(states):
                beliefs[block[lane, BEGIN] + window + t, j] = alpha[at, j] * factor


@kernel
def forward(
    pieces: Integers,
    steps: Integers,
    size: int,
    direction: int,
    links: Floats,
    rows: Floats,
    floor: float,
    entering: Floats,
    leaving: Floats,
    report: Floats,
    beliefs: Floats,
) -> None:
    """Report each piece's log-likelihood, and fill `leaving` and `beliefs` unless they are empty."""
    work = workspace(WINDOW, len(links) - 2)
    mode = set_mode(FLUSH_DENORMALS)
    first = unfixed(0)
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        block = pieces[first:stop]
        forward_block(
            block, lanes, steps, size, direction, links, rows, floor, entering, leaving, report, beliefs, work
        )
        first = stop
    set_mode(mode)

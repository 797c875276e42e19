"""The forward pass: the recursion of recursion.py from first step to last, with its scales added up."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import END, START, Floats, Integers, empty_table, row_dot, row_sum, set_row, zero_table
from .bands import bands_of
from .blocks import (
    BEGIN,
    ENTRY,
    EXIT,
    LANES,
    LENGTH,
    WINDOW,
    Block,
    Crossings,
    Reading,
    Results,
    next_block,
    read_window,
    result_slot,
)
from .floats import FLUSH_DENORMALS, TINY, binary_scale, set_mode
from .jit import inline, kernel, unfixed
from .recursion import recurse
from .tiles import WIDTH, load, minimum, store

LOG_LIKELIHOOD, SMALLEST, LARGEST = range(3)  # the rows of a report


class Workspace(NamedTuple):
    alpha: Floats  # with a spare step at each end
    numbers: Integers  # of the likelihood rows, laid out like alpha
    predicted: Floats  # for one window, and the step after it
    factors: Floats  # that each window's lanes were scaled by
    exponents: Floats  # their sum for each lane, as powers of two
    smallest: Floats  # each lane's least mass before a rescaling
    lowest: Floats  # the least predictions so far
    bands: Integers


@kernel
def workspace(steps: int, links: Floats) -> Workspace:
    """Room for a block to remember `steps` steps."""
    states, windows = len(links) - 2, -(-steps // WINDOW)
    size = (windows * WINDOW + 2) * LANES
    alpha, numbers = empty_table(size, states), np.zeros(size, np.uint32)
    predicted, lowest = zero_table((WINDOW + 1) * LANES, states), empty_table(LANES, states)
    for lane in range(LANES):
        set_row(predicted, lane, links, len(links) + START, states, 1.0, 0.0)  # Lanes that stay idle need some start.
        set_row(lowest, lane, links, 0, states, 0.0, 1.0)
    factors, exponents, smallest = np.empty(windows * LANES), np.empty(LANES), np.empty(LANES)
    return Workspace(alpha, numbers, predicted, factors, exponents, smallest, lowest, bands_of(links))


@inline
def forward_block(
    block: Block,
    reading: Reading,
    links: Floats,
    floor: float,
    seams: Crossings,
    results: Results,
    work: Workspace,
    keep: int,
) -> None:
    """Run a block from its first step to its last, rescaling between windows.

    Step t's alpha begins at row `(t + 1) * lanes` if it is to `keep`; otherwise each window overwrites the last.
    """
    (pieces, lanes), (_, _, _, rows), (entering, leaving), (report, beliefs) = block, reading, seams, results
    alpha, numbers, predicted, factors, exponents, smallest, lowest, bands = work
    states, length, running = len(links) - 2, pieces[0, LENGTH], len(pieces)
    for lane in range(running):
        seam = pieces[lane, ENTRY]
        source, row = (entering, seam) if seam else (links, len(links) + START)
        set_row(predicted, lane, source, row, states, 1.0, floor)
        exponents[lane], smallest[lane] = 0.0, 1.0

    for window in range(0, length, WINDOW):
        first = (window * keep + 1) * lanes
        read_window(numbers[first:], block, window, reading)
        for lane in range(running if window else 0):
            mass = row_sum(predicted, WINDOW * lanes + lane, states)
            exponent, factor = binary_scale(mass)
            set_row(predicted, lane, predicted, WINDOW * lanes + lane, states, factor, 0.0)
            factors[window // WINDOW * lanes * keep + lane] = factor
            exponents[lane] += exponent
            smallest[lane] = min(smallest[lane], mass)

        t = 0
        while running and t < WINDOW:
            stop = min(WINDOW, pieces[running - 1, LENGTH] - 1 - window)  # where the next lane ends
            recurse((predicted, alpha[first:], numbers[first:], bands), t * lanes, lanes, stop - t, links, rows, floor)
            t = stop
            while running and t < WINDOW and pieces[running - 1, LENGTH] - 1 == window + t:
                running -= 1
                lane, at, seam = running, t * lanes + running, pieces[running, EXIT]
                if seam:  # The next piece scores the shared step.
                    mass = row_sum(predicted, at, states)
                    set_row(leaving, seam, predicted, at, states, 1 / max(mass, TINY), 0.0)
                else:
                    mass = row_dot(alpha, first + at, links, len(links) + END, states) + floor
                    lowest[0, 0] = min(lowest[0, 0], mass)
                slot = result_slot(pieces, lane)
                report[LOG_LIKELIHOOD, slot] = exponents[lane] * math.log(2) + math.log(mass)
                report[SMALLEST, slot] = min(smallest[lane], mass)

        if not keep:
            _note_lowest(lowest, predicted, lanes, t, states)
        if len(beliefs):
            _write_beliefs(beliefs, block, window, alpha, first)


@inline
def _note_lowest(lowest: Floats, predicted: Floats, lanes: int, steps: int, states: int) -> None:
    for j in range(0, states, WIDTH):
        if lanes == LANES:
            low = load(lowest, 0, j, LANES, 1)
            for t in range(1, steps + 1):
                low = minimum(low, load(predicted, t * LANES, j, LANES, 1))
            store(lowest, 0, j, low)
        else:
            for t in range(1, steps + 1):
                store(lowest, t % LANES, j, minimum(load(lowest, t % LANES, j, 1, 1), load(predicted, t, j, 1, 1)))


@inline
def _write_beliefs(beliefs: Floats, block: Block, window: int, alpha: Floats, first: int) -> None:
    (pieces, lanes), states = block, beliefs.shape[1]
    for lane in range(len(pieces)):
        for t in range(min(WINDOW, pieces[lane, LENGTH] - (pieces[lane, EXIT] > 0) - window)):
            at = first + t * lanes + lane
            factor = 1 / max(row_sum(alpha, at, states), TINY)
            for j in range(states):
                beliefs[pieces[lane, BEGIN] + window + t, j] = alpha[at, j] * factor


@kernel
def forward(
    pieces: Integers, reading: Reading, links: Floats, floor: float, seams: Crossings, results: Results
) -> float:
    """Report each piece's log-likelihood and its prediction at its exit seam, and each step's belief if wanted.

    Return the lowest prediction that followed a step, or total: if that is far above the floor, nothing was lost.
    """
    work = workspace(unfixed(WINDOW), links)
    mode = set_mode(FLUSH_DENORMALS)
    first = unfixed(0)
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        forward_block(Block(pieces[first:stop], lanes), reading, links, floor, seams, results, work, unfixed(0))
        first = stop
    set_mode(mode)
    lowest = 1.0
    for lane in range(LANES):
        for j in range(len(links) - 2):
            lowest = min(lowest, work.lowest[lane, j])
    return lowest

"""The forward pass: the recursion of recursion.py from first step to last, with its scales added up."""

import math

from .arrays import END, START, Floats, Integers, empty_table, row_dot, row_sum, set_row, unsigned
from .bands import bands_of
from .blocks import (
    BEGIN,
    ENTRY,
    EXIT,
    LENGTH,
    WINDOW,
    Crossings,
    Feed,
    Results,
    blank_numbers,
    most_lanes,
    next_block,
    read_window,
    report_column,
)
from .floats import FLUSH_DENORMALS, TINY, binary_scale, set_mode
from .jit import inline, lean_kernel, part
from .recursion import recurse

LOG_LIKELIHOOD, SMALLEST, LARGEST = range(3)  # the rows of a report


Workspace = tuple[Floats, Floats, Floats, Floats, Integers, Integers]
"""Alpha, by slot and lane; each lane's prediction; its scales; the least predictions; the row numbers; the bands."""

# The rows of the scales: the sum of the powers of two taken out, the least mass before a rescaling, the greatest beta,
# and then the factor that each window was scaled by.
EXPONENT, LEAST_MASS, LARGEST_SO_FAR, FACTORS = range(4)


@lean_kernel
def workspace(steps: int, lanes: int, links: Floats) -> Workspace:
    """Room for a block to remember `steps` steps."""
    states, windows = len(links) - 2, -(-steps // WINDOW)
    predicted, lowest = empty_table(lanes, states), empty_table(1, states)
    set_row(lowest, 0, links, 0, states, 0.0, 1.0)
    alpha, scales = empty_table((windows * WINDOW + 2) * lanes, states), empty_table(FACTORS + windows, lanes)
    return alpha, predicted, scales, lowest, blank_numbers(), bands_of(links)


@part
def forward_block(
    block: Integers,
    lanes: int,
    feed: Feed,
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
    (entering, leaving), (report, beliefs) = seams, results
    alphas, predicted, scales, lowest, numbers, bands = work
    states, running = len(links) - 2, len(block)
    for lane in range(lanes):
        if lane < running and block[lane, ENTRY]:
            set_row(predicted, lane, entering, block[lane, ENTRY], states, 1.0, floor)
        else:
            set_row(predicted, lane, links, len(links) + START, states, 1.0, floor)
        scales[EXPONENT, lane], scales[LEAST_MASS, lane] = 0.0, 1.0

    for window in range(0, block[0, LENGTH], WINDOW):
        alpha = alphas[window * lanes * keep :]
        read_window(numbers, block, window, feed)
        for lane in range(lanes if window else 0):
            mass = row_sum(predicted, lane, states)
            exponent, factor = binary_scale(mass)
            set_row(predicted, lane, predicted, lane, states, factor, 0.0)
            scales[unsigned(FACTORS + window // WINDOW * keep), lane] = factor
            scales[EXPONENT, lane] += exponent
            scales[LEAST_MASS, lane] = min(scales[LEAST_MASS, lane], mass)

        slot = 1
        while running and slot <= WINDOW:
            last = min(WINDOW + 1, block[running - 1, LENGTH] - window)  # where the next lane ends
            recurse((links, feed[3], predicted, alpha, numbers, bands, lowest), lanes, slot, last, 0, floor)
            slot = last
            while running and slot <= WINDOW and block[running - 1, LENGTH] == window + slot:
                running -= 1
                lane = unsigned(running)
                if block[lane, EXIT]:  # The next piece scores the shared step.
                    mass = row_sum(predicted, running, states)
                    set_row(leaving, block[lane, EXIT], predicted, running, states, 1 / max(mass, TINY), 0.0)
                else:
                    mass = row_dot(alpha, slot * lanes + running, links, len(links) + END, states) + floor
                    lowest[0, 0] = min(lowest[0, 0], mass)
                entry = report_column(block, running)
                report[LOG_LIKELIHOOD, entry] = scales[EXPONENT, lane] * math.log(2) + math.log(mass)
                report[SMALLEST, entry] = min(scales[LEAST_MASS, lane], mass)

        if len(beliefs):
            _write_beliefs(beliefs, block, lanes, window, alpha)


@inline
def _write_beliefs(beliefs: Floats, block: Integers, lanes: int, window: int, alpha: Floats) -> None:
    for lane in range(len(block)):
        for t in range(min(WINDOW, block[lane, LENGTH] - (block[lane, EXIT] > 0) - window)):
            at = (t + 1) * lanes + lane
            factor = 1 / max(row_sum(alpha, at, beliefs.shape[1]), TINY)
            for j in range(beliefs.shape[1]):
                beliefs[block[lane, BEGIN] + window + t, j] = alpha[at, j] * factor


@lean_kernel
def forward(pieces: Integers, feed: Feed, links: Floats, floor: float, seams: Crossings, results: Results) -> float:
    """Report each piece's log-likelihood and its prediction at its exit seam, and each step's belief if wanted.

    Return the lowest prediction that followed a step, or total: if that is far above the floor, nothing was lost.
    """
    work = workspace(WINDOW, most_lanes(pieces), links)
    mode = set_mode(FLUSH_DENORMALS)
    first = 0
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        forward_block(pieces[first:stop], lanes, feed, links, floor, seams, results, work, 0)
        first = stop
    set_mode(mode)
    lowest = 1.0
    for j in range(len(links) - 2):
        lowest = min(lowest, work[3][0, j])
    return lowest

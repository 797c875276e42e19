"""The scaled backward recursion, which turns alpha into expected counts as it goes."""

import numpy as np

from .arrays import END, START, Floats, Integers, row_dot, row_sum, set_row, transposed, zero_table
from .blocks import BEGIN, ENTRY, EXIT, LANES, LENGTH, SEQUENCE, WINDOW, next_block, result_slot
from .floats import FLOOR, FLUSH_DENORMALS, TINY, set_mode
from .forward import LARGEST, forward_block, workspace
from .jit import inline, kernel, part, unfixed
from .products import add_outer_products, move, weigh
from .tiles import WIDTH, load, store


@inline
def _add_posterior(out: Floats, to: int, alpha: Floats, at: int, beta: Floats, lane: int, states: int) -> None:
    for j in range(0, states, WIDTH):
        store(out, to, j, load(out, to, j, 1, 1) + load(alpha, at + lane, j, 1, 1) * load(beta, lane, j, 1, 1))


@part
def _backward_block(
    block: Integers,
    lanes: int,
    back_links: Floats,
    rows: Floats,
    weights: Floats,
    exiting: Floats,
    report: Floats,
    counts: Floats,
    posteriors: Floats,
    work: tuple[Floats, Integers, Floats, Floats, Floats],
    beta: Floats,
    ahead: Floats,
    pairs: Floats,
) -> None:
    """ahead[t] = beta * row[t], then beta = transition @ ahead[t]. Beta is scaled so that alpha * beta is a count.

    Two pieces share the step at their seam, so that no transition falls between them. The earlier one counts it.
    """
    alpha, numbers, factors, _, largest = work
    states, length, running = len(back_links) - 2, block[0, LENGTH], 0
    first_row = len(back_links)
    for lane in range(lanes):
        set_row(beta, lane, back_links, 0, states, 0.0, 0.0)
        largest[lane] = 0.0

    for window in range((length - 1) // WINDOW * WINDOW, -1, -WINDOW):
        stop = min(window + WINDOW, length)
        for t in range(stop - 1, window - 1, -1):
            at = t * lanes
            while running < len(block) and block[running, LENGTH] == t + 1:
                lane, running = running, running + 1
                seam = block[lane, EXIT]
                source, row = (exiting, seam) if seam else (back_links, first_row + START)
                factor = weights[block[lane, SEQUENCE]] / max(row_dot(alpha, at + lane, source, row, states), TINY)
                set_row(beta, lane, source, row, states, factor, 0.0)
                largest[lane] = factor
                if not seam:
                    _add_posterior(counts, first_row + END, alpha, at, beta, lane, states)

            for lane in range(running):
                if t == 0:
                    if block[lane, ENTRY]:
                        continue
                    _add_posterior(counts, first_row + START, alpha, at, beta, lane, states)
                if len(posteriors):
                    _add_posterior(posteriors, block[lane, BEGIN] + t, alpha, at, beta, lane, states)
                else:
                    _add_posterior(counts, first_row + numbers[np.uint64(at + lane)], alpha, at, beta, lane, states)

            here = at - window * lanes
            weigh(ahead, here, beta, lanes, rows, numbers, at, states)
            if t == window:
                for lane in range(running):
                    set_row(ahead, lane, ahead, lane, states, factors[at // WINDOW + lane], 0.0)
                    largest[lane] = max(largest[lane], row_sum(ahead, lane, states))
            if t:
                move(beta, ahead, here, lanes, back_links, 0.0)

        if not len(posteriors):
            skip = 0 if window else lanes  # Nothing leads to the first step.
            add_outer_products(pairs, alpha, (window - 1) * lanes, ahead, skip, (stop - window) * lanes, states)

    for lane in range(len(block)):
        report[LARGEST, result_slot(block, lane)] = largest[lane]


@kernel
def forward_backward(
    pieces: Integers,
    steps: Integers,
    size: int,
    links: Floats,
    rows: Floats,
    weights: Floats,
    entering: Floats,
    exiting: Floats,
    report: Floats,
    posteriors: Floats,
) -> Floats:
    """Expected counts in the shape of `links` above `rows`; or, if `posteriors` is not empty, those of each step."""
    states = len(links) - 2
    counts = zero_table(len(links) + (0 if len(posteriors) else len(rows)), states)
    work = workspace(pieces[0, LENGTH], states)
    beta, ahead = zero_table(LANES, states), zero_table(WINDOW * LANES, states)
    pairs, back_links = zero_table(links.shape[1], states), transposed(links)
    nothing, rightward = beta[:0], unfixed(1)
    mode = set_mode(FLUSH_DENORMALS)
    first = unfixed(0)
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        block = pieces[first:stop]
        forward_block(
            block, lanes, steps, size, rightward, links, rows, FLOOR, entering, nothing, report, nothing, work
        )
        _backward_block(
            block, lanes, back_links, rows, weights, exiting, report, counts, posteriors, work, beta, ahead, pairs
        )
        first = stop
    for i in range(states):
        for j in range(states):
            counts[i, j] = pairs[i, j] * links[i, j]
    set_mode(mode)
    return counts

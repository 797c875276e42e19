"""The backward pass, which turns alpha into expected counts as it goes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import END, START, Floats, Integers, row_dot, row_sum, set_row, transposed, zero_table
from .bands import bands_of
from .blocks import (
    BEGIN,
    ENTRY,
    EXIT,
    LANES,
    LENGTH,
    SEQUENCE,
    SPAN,
    WINDOW,
    Block,
    Crossings,
    Reading,
    Results,
    next_block,
    result_slot,
)
from .floats import FLOOR, FLUSH_DENORMALS, TINY, set_mode
from .forward import LARGEST, Workspace, forward_block, workspace
from .jit import inline, kernel, unfixed
from .recursion import recurse
from .tiles import WIDTH, load, spread, store

BothWays = tuple[Crossings, Crossings]  # of the forward pass, and of the backward pass


class Backward(NamedTuple):
    """Within a window, step t begins at row `(t + 1) * lanes`. A lane's beta is 0 until its last step is reached."""

    links: Floats  # transposed
    bands: Integers
    beta: Floats  # scaled so that alpha * beta is a count
    ahead: Floats  # beta times the step's likelihoods
    largest: Floats  # each lane's greatest beta so far
    pairs: Floats  # the transition counts, before the transitions are multiplied in
    counts: Floats


@inline
def _add_posterior(out: Floats, to: int, alpha: Floats, beta: Floats, at: int, states: int) -> None:
    for j in range(0, states, WIDTH):
        store(out, to, j, load(out, to, j, 1, 1) + load(alpha, at, j, 1, 1) * load(beta, at, j, 1, 1))


@inline
def _add_posteriors(
    counts: Floats, numbers: Integers, alpha: Floats, beta: Floats, first: int, stop: int, states: int
) -> None:
    for j in range(0, states, WIDTH):
        for at in range(first, stop):
            row = numbers[np.uint64(at)]
            store(counts, row, j, load(counts, row, j, 1, 1) + load(alpha, at, j, 1, 1) * load(beta, at, j, 1, 1))


def _pairs_in_tiles(span: int) -> Callable[..., int]:
    @inline
    def add(pairs: Floats, alpha: Floats, ahead: Floats, lanes: int, first: int, stop: int, states: int, j: int) -> int:
        """pairs[i, j] += alpha[t - 1, i] * ahead[t, j], over some rows and as many columns from j on as fill tiles."""
        while j + (span - 1) * WIDTH < states:
            for i in range(0, states, LANES):
                tile = load(pairs, i, j, LANES, span)
                for at in range(first, stop):
                    tile = tile + spread(alpha, at - lanes, i, LANES, True) * load(ahead, at, j, 1, span)
                store(pairs, i, j, tile)
            j += span * WIDTH
        return j

    return add


_add_pairs_in_spans, _add_pairs_in_vectors = _pairs_in_tiles(SPAN), _pairs_in_tiles(1)


@inline
def _backward_block(
    block: Block, rows: Floats, weights: Floats, seams: Crossings, results: Results, work: Workspace, back: Backward
) -> None:
    """Run a block from its last step to its first, with the forward pass's scales, and count each window."""
    (pieces, lanes), (exiting, back_leaving), (report, posteriors) = block, seams, results
    back_links, bands, beta, ahead, largest, pairs, counts = back
    states, length, running = len(back_links) - 2, pieces[0, LENGTH], 0
    first_row = len(back_links)
    for lane in range(lanes):
        set_row(beta, lane, back_links, 0, states, 0.0, 0.0)

    for window in range((length - 1) // WINDOW * WINDOW, -1, -WINDOW):
        alpha, numbers = work.alpha[window * lanes :], work.numbers[window * lanes :]
        left = size = min(WINDOW, length - window)
        for lane in range(lanes):
            set_row(beta, size * lanes + lane, beta, lane, states, 1.0, 0.0)
        while True:
            while running < len(pieces) and pieces[running, LENGTH] == window + left:
                lane, at, seam, running = running, left * lanes + running, pieces[running, EXIT], running + 1
                source, row = (exiting, seam) if seam else (back_links, first_row + START)
                largest[lane] = weights[pieces[lane, SEQUENCE]] / max(row_dot(alpha, at, source, row, states), TINY)
                set_row(beta, at, source, row, states, largest[lane], 0.0)
                if not seam:
                    _add_posterior(counts, first_row + END, alpha, beta, at, states)
            joins = pieces[running, LENGTH] - window if running < len(pieces) else 0  # where the next lane joins
            stop = max(joins, 0 if window else 1)
            recurse((beta, ahead, numbers, bands), left * lanes, -lanes, left - stop, back_links, rows, 0.0)
            left = stop
            if joins < 1:
                break

        for lane in range(running):
            at = lanes + lane
            if window:
                factor = work.factors[window // WINDOW * lanes + lane]
                set_row(ahead, at, ahead, at, states, factor, 0.0)
                set_row(beta, lane, beta, lane, states, factor, 0.0)
                largest[lane] = max(largest[lane], row_sum(ahead, at, states))
            elif pieces[lane, ENTRY]:  # The earlier piece counts the shared step.
                factor = 1 / max(row_sum(beta, at, states), TINY)
                set_row(back_leaving, pieces[lane, ENTRY], beta, at, states, factor, 0.0)
                set_row(beta, at, back_links, 0, states, 0.0, 0.0)
            else:
                _add_posterior(counts, first_row + START, alpha, beta, at, states)

        if len(posteriors):
            for lane in range(running):
                for t in range(window == 0 and pieces[lane, ENTRY] > 0, min(size, pieces[lane, LENGTH] - window)):
                    position = pieces[lane, BEGIN] + window + t
                    _add_posterior(posteriors, position, alpha, beta, (t + 1) * lanes + lane, states)
        else:
            first, stop = lanes if window else 2 * lanes, (size + 1) * lanes  # Nothing leads to the first step.
            _add_posteriors(counts[first_row:], numbers, alpha, beta, lanes, stop, states)
            done = _add_pairs_in_spans(pairs, alpha, ahead, lanes, first, stop, states, unfixed(0))
            _add_pairs_in_vectors(pairs, alpha, ahead, lanes, first, stop, states, done)

    for lane in range(len(pieces)):
        report[LARGEST, result_slot(pieces, lane)] = largest[lane]


@kernel
def forward_backward(
    pieces: Integers, reading: Reading, links: Floats, weights: Floats, seams: BothWays, results: Results
) -> Floats:
    """Expected counts in the shape of `links` above the likelihood rows; or, if they are wanted, each step's."""
    (steps, size, _, rows), (rightward, leftward), (report, posteriors) = reading, seams, results
    states, reading = len(links) - 2, (steps, size, unfixed(1), rows)  # A constant direction is quicker.
    counts = zero_table(len(links) + (0 if len(posteriors) else len(rows)), states)
    work = workspace(pieces[0, LENGTH], links)
    size_of_window = (WINDOW + 1) * LANES
    beta, ahead = zero_table(size_of_window, states), zero_table(size_of_window, states)
    pairs, back_links = zero_table(links.shape[1], states), transposed(links)
    back = Backward(back_links, bands_of(back_links), beta, ahead, np.empty(LANES), pairs, counts)
    unkept = report, beta[:0]
    mode = set_mode(FLUSH_DENORMALS)
    first = unfixed(0)
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        block = Block(pieces[first:stop], lanes)
        forward_block(block, reading, links, FLOOR, rightward, unkept, work, unfixed(1))
        _backward_block(block, rows, weights, leftward, results, work, back)
        first = stop
    for i in range(states):
        for j in range(states):
            counts[i, j] = pairs[i, j] * links[i, j]
    set_mode(mode)
    return counts

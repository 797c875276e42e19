"""The backward pass, which turns alpha into expected counts as it goes."""

from collections.abc import Callable

from .arrays import (
    END,
    START,
    Floats,
    Integers,
    empty_table,
    row_dot,
    row_sum,
    set_row,
    signed,
    transposed,
    unsigned,
    zero_table,
)
from .bands import bands_of
from .blocks import (
    BEGIN,
    ENTRY,
    EXIT,
    LENGTH,
    SEQUENCE,
    SLOTS,
    SPAN,
    TALL,
    WINDOW,
    Crossings,
    Feed,
    Results,
    most_lanes,
    next_block,
    read_window,
    report_column,
)
from .floats import FLOOR, FLUSH_DENORMALS, TINY, set_mode
from .forward import FACTORS, LARGEST, LARGEST_SO_FAR, Workspace, forward_block, workspace
from .jit import inline, lean_kernel, part
from .recursion import recurse
from .slabs import WIDTH, load, spread, store

BothWays = tuple[Crossings, Crossings]  # of the forward pass, and of the backward pass


Backward = tuple[Floats, Integers, Floats, Floats, Floats, Floats]
"""The transposed links and their bands; a window's beta, and that times the likelihoods; the pairs; and the counts.

Beta is scaled so that alpha * beta is a count, and is 0 until its lane's last step is reached. The pairs are the
transition counts, before the transitions are multiplied in.
"""


@inline
def _add_posterior(out: Floats, to: int, alpha: Floats, beta: Floats, at: int, states: int) -> None:
    for j in range(0, states, WIDTH):
        store(out, to, j, load(out, to, j, 1, 1) + load(alpha, at, j, 1, 1) * load(beta, at, j, 1, 1))


@inline
def _add_posteriors(
    counts: Floats, numbers: Integers, alpha: Floats, beta: Floats, lanes: int, running: int, steps: int, states: int
) -> None:
    for j in range(0, states, WIDTH):
        for slot in range(1, steps + 1):
            for lane in range(running):
                row, at = states + 2 + signed(numbers[unsigned(lane * SLOTS + slot)]), slot * lanes + lane
                store(counts, row, j, load(counts, row, j, 1, 1) + load(alpha, at, j, 1, 1) * load(beta, at, j, 1, 1))


def _pairs_in_slabs(span: int) -> Callable[..., int]:
    @inline
    def add(pairs: Floats, alpha: Floats, ahead: Floats, lanes: int, first: int, stop: int, states: int, j: int) -> int:
        """pairs[i, j] += alpha[t - 1, i] * ahead[t, j], over some rows and as many columns from j on as fill slabs."""
        while j + (span - 1) * WIDTH < states:
            for i in range(0, states, TALL):
                slab = load(pairs, i, j, TALL, span)
                for at in range(first, stop):
                    slab = slab + spread(alpha, at - lanes, i, TALL, True) * load(ahead, at, j, 1, span)
                store(pairs, i, j, slab)
            j += span * WIDTH
        return j

    return add


_add_pairs_in_spans, _add_pairs_in_vectors = _pairs_in_slabs(SPAN), _pairs_in_slabs(1)


@part
def _backward_block(
    block: Integers,
    lanes: int,
    feed: Feed,
    weights: Floats,
    seams: Crossings,
    results: Results,
    work: Workspace,
    back: Backward,
) -> None:
    """Run a block from its last step to its first, with the forward pass's scales, and count each window."""
    (exiting, leaving), (report, posteriors) = seams, results
    alphas, _, scales, lowest, numbers, _ = work
    links, bands, beta, ahead, pairs, counts = back
    states, length, running = len(links) - 2, block[0, LENGTH], 0
    for lane in range(lanes):
        set_row(beta, lane, links, 0, states, 0.0, 0.0)

    for window in range((length - 1) // WINDOW * WINDOW, -1, -WINDOW):
        alpha = alphas[window * lanes :]
        slot = steps = min(WINDOW, length - window)
        if window + steps < length:  # The forward pass left the last window's.
            read_window(numbers, block, window, feed)
        for lane in range(lanes):
            set_row(beta, steps * lanes + lane, beta, lane, states, 1.0, 0.0)
        joins = slot
        while joins > 0:
            while running < len(block) and block[running, LENGTH] == window + slot:
                at, seam = slot * lanes + running, block[running, EXIT]
                source, row = (exiting, seam) if seam else (links, len(links) + START)
                factor = weights[block[running, SEQUENCE]] / max(row_dot(alpha, at, source, row, states), TINY)
                set_row(beta, at, source, row, states, factor, 0.0)
                if not seam:
                    _add_posterior(counts, len(links) + END, alpha, beta, at, states)
                scales[LARGEST_SO_FAR, running] = factor
                running += 1
            joins = block[running, LENGTH] - window if running < len(block) else 0  # where the next lane joins
            last = max(joins, 0 if window else 1)
            recurse((links, feed[3], beta, ahead, numbers, bands, lowest), lanes, slot, last, 1, 0.0)
            slot = last

        for lane in range(running):
            at = lanes + lane
            if window:
                factor = scales[FACTORS + window // WINDOW, lane]
                set_row(ahead, at, ahead, at, states, factor, 0.0)
                set_row(beta, lane, beta, lane, states, factor, 0.0)
                scales[LARGEST_SO_FAR, lane] = max(scales[LARGEST_SO_FAR, lane], row_sum(ahead, at, states))
            elif block[lane, ENTRY]:  # The earlier piece counts the shared step.
                set_row(leaving, block[lane, ENTRY], beta, at, states, 1 / max(row_sum(beta, at, states), TINY), 0.0)
                set_row(beta, at, links, 0, states, 0.0, 0.0)
            else:
                _add_posterior(counts, len(links) + START, alpha, beta, at, states)

        if len(posteriors):
            for lane in range(running):
                for t in range(window == 0 and block[lane, ENTRY] > 0, min(steps, block[lane, LENGTH] - window)):
                    position = block[lane, BEGIN] + window + t
                    _add_posterior(posteriors, position, alpha, beta, (t + 1) * lanes + lane, states)
        else:
            _add_posteriors(counts, numbers, alpha, beta, lanes, running, steps, states)
            first, stop = lanes if window else 2 * lanes, (steps + 1) * lanes  # Nothing leads to the first step.
            done = _add_pairs_in_spans(pairs, alpha, ahead, lanes, first, stop, states, 0)
            _add_pairs_in_vectors(pairs, alpha, ahead, lanes, first, stop, states, done)

    for lane in range(len(block)):
        report[LARGEST, report_column(block, lane)] = scales[LARGEST_SO_FAR, lane]


@lean_kernel
def forward_backward(
    pieces: Integers, feed: Feed, links: Floats, weights: Floats, seams: BothWays, results: Results
) -> Floats:
    """Expected counts in the shape of `links` above the likelihood rows; or, if they are wanted, each step's."""
    (rightward, leftward), (report, posteriors), states = seams, results, len(links) - 2
    counts = zero_table(len(links) + (0 if len(posteriors) else len(feed[3])), states)
    lanes, pairs, back_links = most_lanes(pieces), zero_table(links.shape[1], states), transposed(links)
    work = workspace(pieces[0, LENGTH], lanes, links)
    beta, ahead = empty_table(SLOTS * lanes, states), empty_table(SLOTS * lanes, states)
    back, unkept = (back_links, bands_of(back_links), beta, ahead, pairs, counts), (report, beta[:0])
    mode = set_mode(FLUSH_DENORMALS)
    first = 0
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        block = pieces[first:stop]
        forward_block(block, lanes, feed, links, FLOOR, rightward, unkept, work, 1)
        _backward_block(block, lanes, feed, weights, leftward, results, work, back)
        first = stop
    for i in range(states):
        for j in range(0, links.shape[1], WIDTH):
            store(counts, i, j, load(pairs, i, j, 1, 1) * load(links, i, j, 1, 1))
    set_mode(mode)
    return counts

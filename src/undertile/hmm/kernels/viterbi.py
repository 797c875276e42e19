"""The Viterbi recursion. It adds logs, so nothing underflows."""

from collections.abc import Callable

import numpy as np

from .arrays import END, START, Floats, Integers, empty_table, set_row, unsigned
from .bands import FIRST, STOP, bands_of
from .blocks import (
    BEGIN,
    ENTRY,
    EXIT,
    LENGTH,
    LONE_SPAN,
    SHORT,
    SLOTS,
    SPAN,
    TALL,
    WINDOW,
    Crossings,
    Feed,
    blank_numbers,
    most_lanes,
    next_block,
    read_window,
    report_column,
)
from .jit import inline, lean_kernel, part
from .slabs import WIDTH, column_of, filled, gather, if_greater, labelled, load, maximum, narrow, spread, store

Climb = tuple[Floats, Floats, Floats, Floats, Integers, Integers, Integers]
"""The links and the likelihood rows, as logs; predicted; delta, for two steps; the pointers, row numbers and bands."""

Decoded = tuple[Floats, Integers, Integers]
"""The scores, by sequence and seam; the path; and each step's pointers for `join_paths`, or nothing without seams."""


def _step_in_slabs(height: int, span: int) -> Callable[..., int]:
    @inline
    def step(work: Climb, lane: int, at: int, to: int, pointer: int, slot: int, vector: int) -> int:
        """predicted[j] = max over i of delta[i] + log transition[i, j], and the next delta adds its step's log row."""
        log_links, log_rows, predicted, delta, pointers, numbers, bands = work
        while vector + span <= len(bands):
            j, best, origin = vector * WIDTH, filled(-np.inf, height, span), labelled(0, height, span)
            i, stop = bands[unsigned(vector), FIRST], bands[unsigned(vector + span - 1), STOP]
            while i < stop:
                score = spread(delta, at + lane, i, height, False) + load(log_links, i, j, 1, span)
                best, origin = maximum(score, best), if_greater(score, best, labelled(i, 1, 1), origin)
                i += 1
            store(delta, to + lane, j, best + gather(log_rows, numbers, lane * SLOTS + slot, SLOTS, j, height, span))
            store(predicted, lane, j, best)
            store(pointers, pointer + lane, j, origin)
            vector += span
        return vector

    return step


def _run_in_registers(height: int) -> Callable[..., None]:
    @inline
    def run(work: Climb, lanes: int, lane: int, window: int, slot: int, last: int) -> None:
        """Where the states fit one vector, a step need not wait for memory."""
        log_links, log_rows, pointers, numbers = narrow(work[0]), narrow(work[1]), narrow(work[4]), work[5]
        best = load(work[2], lane, 0, height, 1)
        while True:
            delta = best + gather(log_rows, numbers, lane * SLOTS + slot, SLOTS, 0, height, 1)
            if slot == last:
                break
            best, origin, i = column_of(delta, 0) + load(log_links, 0, 0, 1, 1), labelled(0, height, 1), 1
            while i < len(log_links) - 2:
                score = column_of(delta, i) + load(log_links, i, 0, 1, 1)
                best, origin, i = maximum(score, best), if_greater(score, best, labelled(i, 1, 1), origin), i + 1
            store(pointers, (window + slot - 1) * lanes + lane, 0, origin)
            slot += 1
        store(work[2], lane, 0, best)
        store(work[3], (slot & 1) * lanes + lane, 0, delta)

    return run


_tall_run, _short_run, _lone_run = map(_run_in_registers, (TALL, SHORT, 1))
_short_spans, _short_vectors = _step_in_slabs(SHORT, SPAN), _step_in_slabs(SHORT, 1)
_lone_spans, _lone_vectors = _step_in_slabs(1, LONE_SPAN), _step_in_slabs(1, 1)


@part
def _recurse(work: Climb, lanes: int, window: int, slot: int, last: int) -> None:
    _, log_rows, predicted, delta, _, numbers, bands = work
    if len(bands) == 1:
        lane = TALL if lanes >= TALL else 0
        if lane:
            _tall_run(work, lanes, 0, window, slot, last)
        if lanes - lane == SHORT:
            _short_run(work, lanes, lane, window, slot, last)
        elif lanes > lane:
            _lone_run(work, lanes, lane, window, slot, last)
        return

    for lane in range(lanes):
        for j in range(0, len(bands) * WIDTH, WIDTH):
            row = gather(log_rows, numbers, lane * SLOTS + slot, SLOTS, j, 1, 1)
            store(delta, (slot & 1) * lanes + lane, j, load(predicted, lane, j, 1, 1) + row)
    while slot < last:
        at, pointer, lane = (slot & 1) * lanes, (window + slot - 1) * lanes, 0
        slot += 1
        while lane + SHORT <= lanes:
            done = _short_spans(work, lane, at, lanes - at, pointer, slot, 0)
            _short_vectors(work, lane, at, lanes - at, pointer, slot, done)
            lane += SHORT
        if lane < lanes:
            done = _lone_spans(work, lane, at, lanes - at, pointer, slot, 0)
            _lone_vectors(work, lane, at, lanes - at, pointer, slot, done)


@part
def _climb(
    block: Integers, lanes: int, feed: Feed, seams: Crossings, scores: Floats, work: Climb, lasts: Integers
) -> None:
    """Fill a block's pointers, and note each piece's score, its best last state and what it leaves."""
    (entering, leaving), (log_links, _, predicted, delta, _, numbers, _) = seams, work
    states, running = len(log_links) - 2, len(block)
    for lane in range(lanes):
        if lane < running and block[lane, ENTRY]:
            set_row(predicted, lane, entering, block[lane, ENTRY], states, 1.0, 0.0)
        else:
            set_row(predicted, lane, log_links, len(log_links) + START, states, 1.0, 0.0)

    for window in range(0, block[0, LENGTH], WINDOW):
        read_window(numbers, block, window, feed)
        slot = 1
        while running and slot <= WINDOW:
            last = min(WINDOW + 1, block[running - 1, LENGTH] - window)  # where the next lane ends
            _recurse(work, lanes, window, slot, last)
            slot = last
            while running and slot <= WINDOW and block[running - 1, LENGTH] == window + slot:
                running -= 1
                lane, at = unsigned(running), unsigned((slot & 1) * lanes + running)
                seam, best, state = block[lane, EXIT], -np.inf, 0
                for j in range(states):  # After a seam, the next piece scores the shared step.
                    score = predicted[lane, j] if seam else delta[at, j] + log_links[END, j]
                    best, state = (score, j) if score > best else (best, state)
                if seam:
                    set_row(leaving, seam, predicted, running, states, 1.0, -best if best > -np.inf else 0.0)
                scores[report_column(block, running)], lasts[lane] = best, state


@part
def _trace(block: Integers, lanes: int, pointers: Integers, lasts: Integers, decoded: Decoded) -> None:
    """The lanes take turns, a window each, because every look-up must wait for the one before it."""
    _, path, trail = decoded
    for lane in range(len(block)):
        if not block[lane, EXIT]:
            path[unsigned(block[lane, BEGIN] + block[lane, LENGTH] - 1)] = lasts[lane]
    for window in range((block[0, LENGTH] - 2) // WINDOW * WINDOW, -1, -WINDOW):
        for lane in range(len(block)):
            begin, stop = block[lane, BEGIN], min(window + WINDOW, block[lane, LENGTH] - 1)
            state, t = lasts[lane], stop
            while t > window:
                t -= 1
                path[unsigned(begin + t)] = state = np.uint32(pointers[unsigned(t * lanes + lane), state])
            lasts[lane] = state
            for j in range(0, trail.shape[1], WIDTH):
                for t in range(window, stop):
                    store(trail, begin + t, j, load(pointers, t * lanes + lane, j, 1, 1))


@lean_kernel
def viterbi(pieces: Integers, feed: Feed, links: Floats, log_links: Floats, seams: Crossings, decoded: Decoded) -> None:
    """Score each piece and trace its path, which before a seam is a guess. The rows that it reads are logs."""
    states, lanes, lasts = len(log_links) - 2, most_lanes(pieces), blank_numbers()
    pointers = np.empty((pieces[0, LENGTH] * lanes, log_links.shape[1]), np.uint16)
    predicted, delta = empty_table(lanes, states), empty_table(2 * lanes, states)
    work = log_links, feed[3], predicted, delta, pointers, blank_numbers(), bands_of(links)
    first = 0
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        block = pieces[first:stop]
        _climb(block, lanes, feed, seams, decoded[0], work, lasts)
        _trace(block, lanes, pointers, lasts, decoded)
        first = stop


@lean_kernel
def join_paths(pieces: Integers, trail: Integers, path: Integers) -> None:
    """From each piece's exit, follow the pointers back until they meet its guessed path. Later pieces come first."""
    for piece in range(len(pieces)):
        t = pieces[piece, BEGIN] + pieces[piece, LENGTH] - 2
        while t >= pieces[piece, BEGIN] and path[t] != trail[t, path[t + 1]]:
            path[t] = trail[t, path[t + 1]]
            t -= 1

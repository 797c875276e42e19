"""The Viterbi recursion. It adds logs, so nothing underflows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arrays import END, START, Floats, Integers, set_row, zero_table
from .bands import band, bands_of
from .blocks import (
    BEGIN,
    ENTRY,
    EXIT,
    LANES,
    LENGTH,
    LONE_SPAN,
    WINDOW,
    Block,
    Crossings,
    Reading,
    next_block,
    read_window,
    result_slot,
)
from .jit import inline, kernel, unfixed
from .tiles import WIDTH, column_of, filled, gather, if_greater, labelled, load, spread, store


class Climb(NamedTuple):
    pointers: Integers
    numbers: Integers
    predicted: Floats
    delta: Floats
    bands: Integers


Decoded = tuple[Floats, Integers, Integers]
"""The scores, by sequence and seam; the path; and each step's pointers for `trace`, or nothing without seams."""


@inline
def _better(score: Any, state: int, best: Any, origin: Any) -> tuple[Any, Any]:
    return if_greater(score, best, score, best), if_greater(score, best, labelled(state, 1, 1), origin)


def _step_in_tiles(lanes: int, span: int) -> Callable[..., int]:
    height = min(lanes, WIDTH)  # Each lane takes two registers, and without AVX-512 there are only sixteen.

    @inline
    def step(work: Climb, at: int, log_links: Floats, j: int) -> int:
        pointers, _, predicted, delta, bands = work
        while j + (span - 1) * WIDTH < len(log_links) - 2:
            first, stop = band(bands, j, unfixed(span))
            for lane in range(0, lanes, height):
                best, origin = filled(-np.inf, height, span), labelled(0, height, span)
                for i in range(first, stop):
                    score = spread(delta, lane, i, height, False) + load(log_links, i, j, 1, span)
                    best, origin = _better(score, i, best, origin)
                store(predicted, lane, j, best)
                store(pointers, at + lane, j, origin)
            j += span * WIDTH
        return j

    return step


def _recursion_for(lanes: int, span: int) -> Callable[..., None]:
    step_in_spans, step_in_vectors = _step_in_tiles(lanes, span), _step_in_tiles(lanes, 1)

    @inline
    def run(work: Climb, window: int, first: int, stop: int, log_links: Floats, log_rows: Floats) -> None:
        """delta = predicted + log row of step t, then predicted[j] = max over i of delta[i] + log transition[i, j]."""
        pointers, numbers, predicted, delta, _ = work
        states = len(log_links) - 2
        if states <= WIDTH:  # The narrow form, which stays in registers.
            best = load(predicted, 0, 0, lanes, 1)
            for t in range(first, stop):
                current = best + gather(log_rows, numbers, t * lanes, 0, lanes, 1)
                best, origin = column_of(current, 0) + load(log_links, 0, 0, 1, 1), labelled(0, lanes, 1)
                for i in range(1, WIDTH):  # A fixed count unrolls.
                    if i == states:
                        break
                    best, origin = _better(column_of(current, i) + load(log_links, i, 0, 1, 1), i, best, origin)
                store(pointers, (window + t) * lanes, 0, origin)
            store(predicted, 0, 0, best)
            return

        for t in range(first, stop):
            for j in range(0, states, WIDTH):
                store(delta, 0, j, load(predicted, 0, j, lanes, 1) + gather(log_rows, numbers, t * lanes, j, lanes, 1))
            done = step_in_spans(work, (window + t) * lanes, log_links, 0)
            if span > 1:
                step_in_vectors(work, (window + t) * lanes, log_links, done)

    return run


_run_block, _run_alone = _recursion_for(LANES, 1), _recursion_for(1, LONE_SPAN)


@inline
def _climb(block: Block, reading: Reading, log_links: Floats, seams: Crossings, decoded: Decoded, work: Climb) -> None:
    """Fill a block's pointers, and note each piece's score and its last state or what it leaves."""
    (pieces, lanes), (_, _, _, log_rows), (entering, leaving), (scores, path, _) = block, reading, seams, decoded
    _, numbers, predicted, _, _ = work
    states, length, running = len(log_links) - 2, pieces[0, LENGTH], len(pieces)
    for lane in range(running):
        seam = pieces[lane, ENTRY]
        source, row = (entering, seam) if seam else (log_links, len(log_links) + START)
        set_row(predicted, lane, source, row, states, 1.0, 0.0)

    for window in range(0, length, WINDOW):
        read_window(numbers, block, window, reading)
        t = unfixed(0)
        while running and t < WINDOW:
            stop = min(WINDOW, pieces[running - 1, LENGTH] - 1 - window)  # where the next lane ends
            if lanes == LANES:
                _run_block(work, window, t, stop, log_links, log_rows)
            else:
                _run_alone(work, window, t, stop, log_links, log_rows)
            t = stop
            while running and t < WINDOW and pieces[running - 1, LENGTH] - 1 == window + t:
                running -= 1
                lane, seam, best, last = running, pieces[running, EXIT], -np.inf, 0
                for j in range(states):
                    score = predicted[lane, j]
                    if not seam:  # Otherwise the next piece scores the shared step.
                        score += log_rows[numbers[t * lanes + lane], j] + log_links[END, j]
                    if score > best:
                        best, last = score, j
                if seam:
                    set_row(leaving, seam, predicted, lane, states, 1.0, -best if best > -np.inf else 0.0)
                else:
                    path[pieces[lane, BEGIN] + window + t] = last
                scores[result_slot(pieces, lane)] = best


@inline
def _trace_block(block: Integers, lanes: int, pointers: Integers, path: Integers) -> None:
    # The lanes take turns, a window each, because every look-up must wait for the one before it.
    for window in range((block[0, LENGTH] - 2) // WINDOW * WINDOW, -1, -WINDOW):
        for lane in range(len(block)):
            begin, stop = block[lane, BEGIN], min(window + WINDOW, block[lane, LENGTH] - 1)
            state = np.uint16(path[begin + stop])
            for t in range(stop - 1, window - 1, -1):
                state = pointers[np.uint64(t * lanes + lane), state]
                path[np.uint64(begin + t)] = state


@kernel
def viterbi(
    pieces: Integers, reading: Reading, links: Floats, log_links: Floats, seams: Crossings, decoded: Decoded
) -> None:
    """Score each piece, and trace its path or leave its trail. The rows that it reads are logs."""
    (steps, size, _, log_rows), (_, path, trail) = reading, decoded
    reading = steps, size, unfixed(1), log_rows  # A constant direction is quicker.
    states = len(log_links) - 2
    pointers = np.empty((pieces[0, LENGTH] * LANES, log_links.shape[1]), np.uint16)
    numbers = np.zeros(WINDOW * LANES, np.uint32)
    work = Climb(pointers, numbers, zero_table(LANES, states), zero_table(LANES, states), bands_of(links))
    first = unfixed(0)
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        block = pieces[first:stop]
        _climb(Block(block, lanes), reading, log_links, seams, decoded, work)
        if len(trail):
            for lane in range(len(block)):
                for t in range(block[lane, LENGTH] - 1):
                    for j in range(0, states, WIDTH):
                        store(trail, block[lane, BEGIN] + t, j, load(pointers, t * lanes + lane, j, 1, 1))
        else:
            _trace_block(block, lanes, pointers, path)
        first = stop


@kernel
def trace(begins: Integers, ends: Integers, trail: Integers, path: Integers) -> None:
    """Follow the pointers back from each sequence's last state."""
    for sequence in range(len(begins)):
        begin, end = begins[sequence], ends[sequence]
        state = np.uint16(path[end - 1] if end > begin else 0)
        for t in range(end - 2, begin - 1, -1):
            state = trail[np.uint64(t), state]
            path[np.uint64(t)] = state

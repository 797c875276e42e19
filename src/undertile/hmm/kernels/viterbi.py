"""The Viterbi recursion. It adds logs, so nothing underflows."""

import numpy as np

from .arrays import END, START, Floats, Integers, set_row, zero_table
from .blocks import BEGIN, ENTRY, EXIT, LANES, LENGTH, WINDOW, next_block, read_window, result_slot
from .jit import inline, kernel, part, unfixed
from .products import best_move
from .tiles import WIDTH, load, store


@part
def _climb(
    block: Integers,
    lanes: int,
    steps: Integers,
    size: int,
    log_links: Floats,
    log_rows: Floats,
    entering: Floats,
    leaving: Floats,
    scores: Floats,
    path: Integers,
    pointers: Integers,
    numbers: Integers,
    predicted: Floats,
    delta: Floats,
) -> None:
    """delta = predicted + row[t], then predicted[j] = max over i of delta[i] + transition[i, j]."""
    states, length, running = len(log_links) - 2, block[0, LENGTH], len(block)
    for lane in range(running):
        if block[lane, ENTRY]:
            set_row(predicted, lane, entering, block[lane, ENTRY], states, 1.0, 0.0)
        else:
            set_row(predicted, lane, log_links, len(log_links) + START, states, 1.0, 0.0)

    for window in range(0, length, WINDOW):
        read_window(numbers, 0, lanes, block, window, 1, steps, size, len(log_rows))
        for t in range(window, min(window + WINDOW, length)):
            for j in range(0, states, WIDTH):
                for lane in range(LANES):  # A fixed count unrolls.
                    row = load(log_rows, numbers[np.uint64((t - window) * lanes + lane)], j, 1, 1)
                    store(delta, lane, j, load(predicted, lane, j, 1, 1) + row)
                    if lanes == 1:
                        break
            best_move(predicted, pointers, t * lanes, delta, lanes, log_links)

            while running and block[running - 1, LENGTH] == t + 1:
                running = lane = running - 1
                seam, best, last = block[lane, EXIT], -np.inf, 0
                for j in range(states):
                    score = predicted[lane, j] if seam else delta[lane, j] + log_links[END, j]
                    if score > best:
                        best, last = score, j
                if seam:
                    set_row(leaving, seam, predicted, lane, states, 1.0, -best if best > -np.inf else 0.0)
                else:
                    path[block[lane, BEGIN] + t] = last
                scores[result_slot(block, lane)] = best


@inline
def _trace_block(block: Integers, lanes: int, pointers: Integers, path: Integers) -> None:
    # The lanes take turns, because each look-up must wait for the one before it.
    running = 0
    for t in range(block[0, LENGTH] - 2, -1, -1):
        while running < len(block) and block[running, LENGTH] > t + 1:
            running += 1
        for lane in range(running):
            at = np.uint64(block[lane, BEGIN] + t)
            path[at] = pointers[np.uint64(t * lanes + lane), np.uint32(path[at + np.uint64(1)])]


@kernel
def viterbi(
    pieces: Integers,
    steps: Integers,
    size: int,
    log_links: Floats,
    log_rows: Floats,
    entering: Floats,
    leaving: Floats,
    scores: Floats,
    path: Integers,
    trail: Integers,
) -> None:
    """Score each piece, and trace its path; or, if `trail` is not empty, leave the pointers there for `trace`."""
    states = len(log_links) - 2
    pointers = np.empty((pieces[0, LENGTH] * LANES, log_links.shape[1]), np.uint16)
    numbers = np.zeros(WINDOW * LANES, np.uint32)
    predicted, delta = zero_table(LANES, states), zero_table(LANES, states)
    first = unfixed(0)
    while first < len(pieces):
        stop, lanes = next_block(pieces, first)
        block = pieces[first:stop]
        _climb(
            block,
            lanes,
            steps,
            size,
            log_links,
            log_rows,
            entering,
            leaving,
            scores,
            path,
            pointers,
            numbers,
            predicted,
            delta,
        )
        if len(trail):
            for lane in range(len(block)):
                for t in range(block[lane, LENGTH]):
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

"""The scaled recursion, which serves both directions:

    weighed[t] = predicted[t] * likelihood row of step t
    predicted[t + 1] = weighed[t] @ transition + floor

Going forward, `weighed` is alpha. Going backward along the transposed transitions, `predicted` is beta. A table has
`lanes` rows a step, so a step is a matrix product, which is done a register slab at a time.
"""

from collections.abc import Callable

from .arrays import Floats, Integers, unsigned
from .bands import FIRST, STOP
from .blocks import LONE_SPAN, SHORT, SLOTS, SPAN, TALL
from .jit import inline, part
from .slabs import WIDTH, column_of, filled, gather, least_of_rows, load, minimum, narrow, spread, store

Operands = tuple[Floats, Floats, Floats, Floats, Integers, Integers, Floats]
"""The links, the likelihood rows, predicted, weighed, the row numbers, the bands, and the least predictions so far."""


def _step_in_slabs(height: int, span: int) -> Callable[..., int]:
    @inline
    def step(operands: Operands, at: int, to: int, kept: int, number: int, floor: float, vector: int) -> int:
        links, rows, predicted, weighed, numbers, bands, lowest = operands
        while vector + span <= len(bands):
            j, slab = vector * WIDTH, filled(floor, height, span)
            i, stop = bands[unsigned(vector), FIRST], bands[unsigned(vector + span - 1), STOP]
            while i < stop:
                slab = slab + spread(weighed, at, i, height, False) * load(links, i, j, 1, span)
                i += 1
            store(weighed, to, j, slab * gather(rows, numbers, number, SLOTS, j, height, span))
            store(predicted, kept, j, slab)
            store(lowest, 0, j, minimum(load(lowest, 0, j, 1, span), least_of_rows(slab)))
            vector += span
        return vector

    return step


def _run_in_registers(height: int) -> Callable[..., None]:
    @inline
    def run(operands: Operands, lanes: int, lane: int, slot: int, last: int, keeps: int, floor: float) -> None:
        """Where the states fit one vector, a step need not wait for memory."""
        links, rows, predicted, weighed, numbers, _, lowest = operands
        links, rows, predicted, weighed = narrow(links), narrow(rows), narrow(predicted), narrow(weighed)
        direction = 1 if last > slot else -1
        slab, low = load(predicted, slot * lanes * keeps + lane, 0, height, 1), load(lowest, 0, 0, 1, 1)
        while True:
            current = slab * gather(rows, numbers, lane * SLOTS + slot, SLOTS, 0, height, 1)
            store(weighed, slot * lanes + lane, 0, current)
            if keeps or slot == last:
                store(predicted, slot * lanes * keeps + lane, 0, slab)
            if slot == last:
                break
            slab, slot, i = filled(floor, height, 1), slot + direction, 0
            while i < len(links) - 2:
                slab, i = slab + column_of(current, i) * load(links, i, 0, 1, 1), i + 1
            low = minimum(low, least_of_rows(slab))
        store(lowest, 0, 0, low)

    return run


_tall_run, _short_run, _lone_run = map(_run_in_registers, (TALL, SHORT, 1))
_tall_spans, _tall_vectors = _step_in_slabs(TALL, SPAN), _step_in_slabs(TALL, 1)
_short_spans, _short_vectors = _step_in_slabs(SHORT, SPAN), _step_in_slabs(SHORT, 1)
_lone_spans, _lone_vectors = _step_in_slabs(1, LONE_SPAN), _step_in_slabs(1, 1)


@part
def recurse(operands: Operands, lanes: int, slot: int, last: int, keeps: int, floor: float) -> None:
    """Weigh the prediction in a slot, and go on to the `last`. Unless it `keeps` them, predictions stay in slot 0."""
    _, rows, predicted, weighed, numbers, bands, _ = operands
    if len(bands) == 1:
        lane = TALL if lanes >= TALL else 0
        if lane:
            _tall_run(operands, lanes, 0, slot, last, keeps, floor)
        if lanes - lane == SHORT:
            _short_run(operands, lanes, lane, slot, last, keeps, floor)
        elif lanes > lane:
            _lone_run(operands, lanes, lane, slot, last, keeps, floor)
        return

    for lane in range(lanes):
        for j in range(0, len(bands) * WIDTH, WIDTH):
            likelihoods = gather(rows, numbers, lane * SLOTS + slot, SLOTS, j, 1, 1)
            store(weighed, slot * lanes + lane, j, load(predicted, slot * lanes * keeps + lane, j, 1, 1) * likelihoods)

    direction = 1 if last > slot else -1
    while slot != last:
        at, slot = slot * lanes, slot + direction
        to, kept, number, left = slot * lanes, slot * lanes * keeps, slot, lanes
        if left >= TALL:
            done = _tall_spans(operands, at, to, kept, number, floor, 0)
            _tall_vectors(operands, at, to, kept, number, floor, done)
            at, to, kept, number, left = at + TALL, to + TALL, kept + TALL, number + TALL * SLOTS, left - TALL
        if left == SHORT:
            done = _short_spans(operands, at, to, kept, number, floor, 0)
            _short_vectors(operands, at, to, kept, number, floor, done)
        elif left:
            done = _lone_spans(operands, at, to, kept, number, floor, 0)
            _lone_vectors(operands, at, to, kept, number, floor, done)

"""The scaled recursion, which serves both directions:

    weighed[t] = predicted[t] * likelihood row of step t
    predicted[t + 1] = weighed[t] @ transition + floor

Going forward, `weighed` is alpha. Going backward along the transposed transitions, `predicted` is beta. A table has
`lanes` rows a step, so a step is a matrix product, which is done a register tile at a time.
"""

from collections.abc import Callable

from .arrays import Floats, Integers
from .bands import band
from .blocks import LANES, LONE_SPAN, SPAN
from .jit import inline, unfixed
from .tiles import WIDTH, column_of, filled, gather, load, spread, store

Tables = tuple[Floats, Floats, Integers, Integers]  # predicted, weighed, the row numbers, and the bands


def _step_in_tiles(lanes: int, span: int) -> Callable[..., int]:
    @inline
    def step(tables: Tables, at: int, to: int, links: Floats, rows: Floats, floor: float, j: int) -> int:
        predicted, weighed, numbers, bands = tables
        states = len(links) - 2
        while j + (span - 1) * WIDTH < states:
            first, stop = band(bands, j, unfixed(span))
            tile = filled(floor, lanes, span)
            for i in range(first, stop):
                tile = tile + spread(weighed, at, i, lanes, False) * load(links, i, j, 1, span)
            store(predicted, to, j, tile)
            store(weighed, to, j, tile * gather(rows, numbers, to, j, lanes, span))
            j += span * WIDTH
        return j

    return step


def _recursion_for(lanes: int, span: int) -> Callable[..., None]:
    step_in_spans, step_in_vectors = _step_in_tiles(lanes, span), _step_in_tiles(lanes, 1)

    @inline
    def run(tables: Tables, at: int, stride: int, count: int, links: Floats, rows: Floats, floor: float) -> None:
        predicted, weighed, numbers, _ = tables
        states = len(links) - 2
        for j in range(0, states, WIDTH):
            store(weighed, at, j, load(predicted, at, j, lanes, 1) * gather(rows, numbers, at, j, lanes, 1))

        if states > WIDTH:
            for _ in range(count):
                done = step_in_spans(tables, at, at + stride, links, rows, floor, 0)
                step_in_vectors(tables, at, at + stride, links, rows, floor, done)
                at += stride
            return

        # The narrow form: where the states fit one vector, a step need not wait for memory.
        current = load(weighed, at, 0, lanes, 1)
        for _ in range(count):
            tile = filled(floor, lanes, 1)
            for i in range(WIDTH):  # A fixed count unrolls.
                tile = tile + column_of(current, i) * load(links, i, 0, 1, 1)
                if i + 1 == states:
                    break
            at += stride
            current = tile * gather(rows, numbers, at, 0, lanes, 1)
            store(predicted, at, 0, tile)
            store(weighed, at, 0, current)

    return run


_run_block, _run_alone = _recursion_for(LANES, SPAN), _recursion_for(1, LONE_SPAN)


@inline
def recurse(tables: Tables, at: int, stride: int, count: int, links: Floats, rows: Floats, floor: float) -> None:
    """Weigh the prediction at row `at`, and go `count` steps on from it, `stride` rows apart."""
    if abs(stride) == LANES:
        _run_block(tables, at, stride, count, links, rows, floor)
    else:
        _run_alone(tables, at, stride, count, links, rows, floor)

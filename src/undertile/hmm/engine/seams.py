"""Running the pieces of one long sequence side by side.

A piece needs the prediction that the piece before it ends with. Most chains forget where they began, so the last steps
before a seam give a good guess. Each guess is checked against the real thing, and a wrong one runs again.
"""

from collections.abc import Callable

import numpy as np

from ..kernels.arrays import Floats, Integers, zero_table
from ..kernels.blocks import BEGIN, ENTRY, EXIT, LENGTH, WINDOW
from .pieces import Plan, longest_first, share_out
from .threads import run_all

Sweep = Callable[[Integers, Floats, Floats], None]  # pieces, entering, leaving

_LONGEST_RUN_UP = 512


def settle(
    plan: Plan, pieces: Integers, states: int, sweep: Sweep, *, direction: int = 1, logs: bool = False
) -> Floats:
    """Sweep `pieces` until each began with what the one before it left. Return those vectors, a row a seam."""
    entering, leaving = zero_table(plan.seams + 1, states), zero_table(plan.seams + 1, states)

    def run(chosen: Integers) -> None:
        shares = share_out(chosen, plan.cost, int(chosen[:, LENGTH].sum()))
        run_all(lambda share: sweep(share, entering, leaving), shares)

    def differ(seams: Integers) -> np.ndarray:
        guess, real = entering[seams, :states], leaving[seams, :states]
        margin = 1e-9 if logs else 1e-13 * real
        return np.asarray(((guess > real + margin) | (guess < real - margin)).any(axis=1))

    entering[:, :states] = 0 if logs else 1 / states
    run(_run_ups(pieces[pieces[:, EXIT] > 0], direction))
    entering[:] = leaving
    run(pieces)

    follower = np.full(plan.seams + 1, -1)
    follower[pieces[:, ENTRY]] = np.arange(len(pieces))
    stale = differ(np.arange(plan.seams + 1))
    before, together = np.inf, True
    while len(seams := np.flatnonzero(stale)):
        together = together and len(seams) <= 0.75 * before
        before = len(seams)
        if not together:  # This chain does not forget: mend each sequence from its front.
            seams = seams[::direction]
            seams = seams[np.diff(plan.owners[seams], prepend=-1) != 0]
        entering[seams], stale[seams] = leaving[seams], False
        again = pieces[np.sort(follower[seams[follower[seams] >= 0]])]
        run(again)
        stale[again[:, EXIT]] = differ(again[:, EXIT])
    return entering


def _run_ups(pieces: Integers, direction: int) -> Integers:
    """The last steps of each piece, begun from the flat vector that waits at the piece's exit."""
    run_ups = pieces.copy()
    skipped = np.maximum(pieces[:, LENGTH] * 3 // 4, pieces[:, LENGTH] - _LONGEST_RUN_UP) // WINDOW * WINDOW
    run_ups[:, BEGIN] += direction * skipped
    run_ups[:, LENGTH] -= skipped
    run_ups[:, ENTRY] = pieces[:, EXIT]
    return longest_first(run_ups)


def overlapping(pieces: Integers) -> Integers:
    """Each piece with the first step of the next, so that the transition across their seam is counted."""
    longer = pieces.copy()
    longer[:, LENGTH] += pieces[:, EXIT] > 0
    return longest_first(longer)


def mirrored(pieces: Integers) -> Integers:
    """Overlapping pieces that follow a seam, to be run from their last step back to their second."""
    pieces = pieces[pieces[:, ENTRY] > 0]
    mirror = pieces.copy()
    mirror[:, LENGTH] -= 1
    mirror[:, BEGIN] += mirror[:, LENGTH]
    mirror[:, ENTRY], mirror[:, EXIT] = pieces[:, EXIT], pieces[:, ENTRY]
    return mirror

"""Running the pieces of one long sequence side by side.

A piece needs the prediction that the piece before it ends with. Most chains forget where they began, so the last steps
before a seam give a good guess. Each guess is checked against the real thing, and a wrong one runs again.
"""

from collections.abc import Callable

import numpy as np

from ..kernels.arrays import Floats, Integers, zero_table
from ..kernels.blocks import BEGIN, ENTRY, EXIT, LENGTH, WINDOW, Crossings
from .pieces import Schedule, longest_first, share_out, step_cost
from .threads import run_all

Sweep = Callable[[Integers, Crossings], None]  # runs some pieces

_RUN_UP = 512


class Seams:
    """For one direction, the vector that each piece enters with and the one that it leaves, a row a seam."""

    def __init__(
        self, schedule: Schedule, pieces: Integers, states: int, sweep: Sweep, *, direction: int = 1, logs: bool = False
    ) -> None:
        self._schedule, self._pieces, self._states, self._sweep = schedule, pieces, states, sweep
        self._direction, self._logs = direction, logs
        self.leaving = zero_table(schedule.seams + 1, states)
        self.entering = self._guess(1)

    @property
    def crossings(self) -> Crossings:
        return self.entering, self.leaving

    def look_right(self) -> bool:
        """Whether run-ups of half the length lead to the same guesses."""
        self._guess(0.5)
        return self.are_right()

    def are_right(self) -> bool:
        return not self._differ(slice(None)).any()

    def settle(self) -> None:
        """Sweep the pieces until each began with what the one before it left."""
        pieces, owners = self._pieces, self._schedule.owners
        follower = np.full(len(owners), -1)
        follower[pieces[:, ENTRY]] = np.arange(len(pieces))
        self._run(pieces, self.entering)
        stale = self._differ(slice(None))
        before, together = np.inf, True
        while len(seams := np.flatnonzero(stale)):
            together, before = together and len(seams) <= 0.75 * before, len(seams)
            if not together:  # This chain does not forget: mend each sequence from its front.
                seams = seams[:: self._direction]
                seams = seams[np.concatenate(([True], owners[seams[1:]] != owners[seams[:-1]]))]
            self.entering[seams], stale[seams] = self.leaving[seams], False
            again = pieces[np.sort(follower[seams[follower[seams] >= 0]])]
            self._run(again, self.entering)
            stale[again[:, EXIT]] = self._differ(again[:, EXIT])

    def _guess(self, share: float) -> Floats:
        """Run the last steps of each piece, from a flat vector."""
        run_ups = self._pieces[self._pieces[:, EXIT] > 0]
        length = (share * np.minimum(run_ups[:, LENGTH] // 4, _RUN_UP)).astype(np.int64)
        skipped = (run_ups[:, LENGTH] - 1 - length) // WINDOW * WINDOW
        run_ups[:, BEGIN] += self._direction * skipped
        run_ups[:, LENGTH] -= skipped
        run_ups[:, ENTRY] = 1
        flat = zero_table(2, self._states)
        flat[:, : self._states] = 0 if self._logs else 1 / self._states
        self._run(longest_first(run_ups), flat)
        return self.leaving.copy()

    def _run(self, pieces: Integers, entering: Floats) -> None:
        shares = share_out(pieces, step_cost(self._states, remember=False), int(pieces[:, LENGTH].sum()))
        run_all(lambda share: self._sweep(share, (entering, self.leaving)), shares)

    def _differ(self, seams: Integers | slice) -> np.ndarray:
        guess, real = self.entering[seams, : self._states], self.leaving[seams, : self._states]
        margin = 1e-9 if self._logs else 1e-13 * real
        return np.asarray(~((guess <= real + margin) & (guess >= real - margin)).all(axis=1))


def mirrored(pieces: Integers) -> Integers:
    """The pieces that follow a seam, to be run from their last step back to their first."""
    mirror = pieces[pieces[:, ENTRY] > 0]
    mirror[:, BEGIN] += mirror[:, LENGTH] - 1
    mirror[:, [ENTRY, EXIT]] = mirror[:, [EXIT, ENTRY]]
    return mirror

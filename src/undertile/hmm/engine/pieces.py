"""Dividing the work: long sequences into pieces, and pieces into shares for the threads.

The division depends on the data alone, so that sums come out the same with any number of threads.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..kernels.arrays import Floats, Integers
from ..kernels.blocks import EXIT, LENGTH, SEQUENCE, TALL, cut
from ..kernels.forward import LARGEST, LOG_LIKELIHOOD, SMALLEST
from .evidence import Steps

# Rough costs in nanoseconds. They decide only how work is divided.
_WORTH_CUTTING = 150_000
_WORTH_A_THREAD = 40_000
_SHARE = 1_000_000
_LONGEST_SHARE = 100_000_000  # Ctrl-C waits for a share.

_SHORTEST_PIECE = 512
_ALPHA_CELLS = 1 << 16  # of one piece that must remember its steps


@dataclass(slots=True)
class Schedule:
    pieces: Integers  # longest first
    shares: list[Integers]
    owners: Integers  # the sequence of each seam; entry 0 is unused
    seams: int

    def blank_report(self, sequences: int) -> Floats:
        return _BLANK.repeat(sequences + self.seams, 1)

    def by_sequence(self, report: Floats) -> Floats:
        """Fold what the pieces before each seam reported into their sequence's entry."""
        if not self.seams:
            return report
        whole, pieces = report[:, : -self.seams], report[:, : -self.seams - 1 : -1]
        with np.errstate(invalid="ignore"):
            for row, fold in ((LOG_LIKELIHOOD, np.add), (SMALLEST, np.minimum), (LARGEST, np.maximum)):
                fold.at(whole[row], self.owners[1:], pieces[row])
        return np.ascontiguousarray(whole)


_BLANK = np.eye(3)[:, [SMALLEST]]
_NO_SEAMS = np.zeros(1, np.int64)


def step_cost(states: int, remember: bool) -> float:
    return (2 + states * (states + 8) / 64) * (3 if remember else 1)


def schedule_for(steps: Steps, states: int, *, remember: bool, forgets: bool = True) -> Schedule:
    """For a pass that must `remember` each piece's steps, or need not; on a chain that `forgets` its start, or not."""
    key = states, remember, forgets
    if key not in steps.schedules:
        cost = step_cost(states, remember)
        longest = _longest_piece(steps, states, cost, remember) if forgets else int(_LONGEST_SHARE / cost)
        pieces, in_order = cut(steps.begins, steps.ends, longest)
        owners = _NO_SEAMS
        if steps.total > _SHORTEST_PIECE and (seams := int(pieces[:, EXIT].max())):
            owners = np.zeros(seams + 1, np.int64)
            owners[pieces[:, EXIT]] = pieces[:, SEQUENCE]
        pieces = pieces if in_order else longest_first(pieces)
        steps.schedules[key] = Schedule(pieces, share_out(pieces, cost, steps.total), owners, len(owners) - 1)
    schedule: Schedule = steps.schedules[key]
    return schedule


def _longest_piece(steps: Steps, states: int, cost: float, remember: bool) -> int:
    if 4 * cost * steps.total < _WORTH_CUTTING:  # A lone piece takes about four times as long a step.
        return max(steps.total, 1)
    limit = _ALPHA_CELLS // max(states, TALL) if remember else int(_LONGEST_SHARE / TALL / cost)
    longest = int((steps.ends - steps.begins).max())
    if 4 * cost * longest < _WORTH_CUTTING:  # Its seams would cost more than the lanes that it leaves empty.
        return longest
    fills_lanes = longest * (TALL + TALL // 2) <= steps.total
    return max(min(longest if fills_lanes else -(-steps.total // (4 * TALL)), limit), _SHORTEST_PIECE)


def longest_first(pieces: Integers) -> Integers:
    shortfall = pieces[:, LENGTH].max(initial=0) - pieces[:, LENGTH]
    small = shortfall.astype(np.min_scalar_type(shortfall.max(initial=0)))  # NumPy sorts 16 bits by radix.
    return pieces.take(np.argsort(small, kind="stable"), axis=0)


def share_out(pieces: Integers, cost: float, total: int) -> list[Integers]:
    """Runs of pieces, of about equal work."""
    work = cost * total
    if work < _WORTH_A_THREAD or len(pieces) < 2:
        return [pieces] if len(pieces) else []
    wanted = min(1 << int(work / _SHARE).bit_length() >> 1, 32, len(pieces) // (8 * TALL) * 2)
    count = min(max(wanted, 2, int(work / _LONGEST_SHARE)), max(len(pieces) // TALL, 2))
    done = np.cumsum(pieces[:, LENGTH])
    bounds = np.searchsorted(done, np.arange(1, count) * (done[-1] / count), "right")
    return [pieces[a:b] for a, b in pairwise([0, *bounds.tolist(), len(pieces)]) if a < b]

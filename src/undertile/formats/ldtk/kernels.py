"""The search for the approved cell whose surroundings are most like a new one's."""

from undertile.hmm.kernels.jit import kernel
from undertile.levels.arrays import Ints


@kernel
def nearest(windows: Ints, wanted: Ints, approved: Ints, among: Ints, order: Ints, weights: Ints, best: Ints) -> None:
    """For each wanted window, the first of `among` whose unlike places weigh least. `order` has the heaviest first."""
    for own in wanted:
        least = 1 << 62
        for other in among:
            cost = 0
            for place in order:
                cost += weights[place] * (windows[own, place] != approved[other, place])
                if cost >= least:
                    break
            if cost < least:
                least, best[own] = cost, other

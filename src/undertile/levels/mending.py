"""From a reason for rejection to the narrowest re-roll that does away with it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from undertile.errors import UndertileError

from .arrays import spans
from .judging.verdict import Reason
from .level import Level
from .style import Style

MARGINS = (3, 8, 20, 50, 120)
"""A fault is often the fruit of the columns beside it, so more and more of these are drawn with it."""
TRIES = 3


class Mend(NamedTuple):
    columns: tuple[int, int]
    level: Level


def mended(style: Style, level: Level, reason: Reason, locked: Sequence[tuple[int, int]] = ()) -> Mend | None:
    """The level without this fault and with no new one in its place, or None if no re-roll near it gives that."""
    length, known = style.game.direction.length(level), {*style.judge(level).reasons} - {reason}
    (start, end), whole = reason.columns, (0, length)
    for first, stop in dict.fromkeys((max(start - more, 0), min(end + more, length)) for more in MARGINS):
        free = np.zeros(length, bool)
        free[first:stop] = True
        for span in locked:
            free[slice(*span)] = False
        for seed in range(TRIES):
            try:
                redrawn = style.reroll(level, spans(free), seed=seed)
            except UndertileError:
                break
            # The player who gets past one obstacle may meet the next, which the verdict could not see before.
            left = [why for why in style.judge(redrawn).reasons if why not in known]
            here = [why for why in left if why.columns[0] < stop and (first < why.columns[1] or why.kind == "stuck")]
            if not any(why.kind == reason.kind or why.columns != whole for why in here):
                return Mend((first, stop), redrawn)
    return None

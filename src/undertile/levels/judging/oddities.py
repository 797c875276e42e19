"""An approved level, as the others see it. A style has learned its levels' faults, and so finds none in them."""

from dataclasses import replace
from functools import lru_cache

from ..columns.approved import Approved
from ..level import Level
from ..style import Style
from .verdict import Reason


@lru_cache(maxsize=1)  # One level is judged again after each re-roll.
def without(style: Style, name: str) -> Style:
    """The style with the same sections and standards, but none of the counts of the approved level of this name."""
    kept = [place for place, level in enumerate(style.levels) if level.name != name]
    others = Approved([style.levels[place] for place in kept], style.game)
    return Style(replace(style.record, levels=[style.record.levels[place] for place in kept]), others)


def oddities(style: Style, level: Level) -> list[Reason]:
    """What else would be wrong with an approved level, or with a re-roll of it, if its counts were left out.

    Each is a slip, or else something that only this level does. New levels may copy either.
    """
    if len(style.levels) < 2 or style.plain:
        return []
    # Physics and rules learn nothing, and would only miss the passages that this level has.
    known, found = style.judge(level).reasons, without(style, level.name).judge(level).reasons
    return [reason for reason in found if reason not in known and reason.kind in ("broken", "surprising", "dull")]

"""The rules that a game's levels nearly all keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..game import Game, Rules
from ..level import Level
from ..movement.course import Course
from ..rules.faults import broken_rules
from ..rules.places import collectables, places_of

NEARLY_ALL, FEWEST_LEVELS = 0.8, 3
NEAREST, REGULAR = 10, 6
"""Things come at intervals if they are never nearer than this, and the longest is at most so many shortest ones."""


def proposed_rules(levels: Sequence[Level], game: Game) -> Rules:
    if len(levels) < FEWEST_LEVELS:
        return Rules()
    game = replace(game, rules=Rules())
    count: dict[str, int | tuple[int, int]] = {}
    every: dict[str, tuple[int, int]] = {}
    tags = [tag for tag in collectables(game) if any(places_of(level, game, tag) for level in levels)]
    for tag in tags:
        ((usual, _),) = Counter(len(places_of(level, game, tag)) for level in levels).most_common(1)
        count |= {tag: usual} if usual else {}
        posts = [[place.column for place in places_of(level, game, tag, joined=True)] for level in levels]
        if len(spaced := [(own, level) for own, level in zip(posts, levels, strict=True) if len(own) > 1]):
            least = min(int(np.diff(own).min()) for own, _ in spaced)
            most = max(int(np.diff([0, *own, game.direction.length(level) - 1]).max()) for own, level in spaced)
            every |= {tag: (least, most)} if least >= NEAREST and most <= REGULAR * least else {}
    before = {key: door for key in tags for door in tags if "key" in key.lower() and "door" in door.lower()}
    trial = replace(game, rules=Rules(count, every, before, tuple(tags) if game.player else ()))
    courses = (Course(level, game) if game.player else None for level in levels)
    broken = Counter(
        rule
        for level, course in zip(levels, courses, strict=True)
        for rule in {f.rule for f in broken_rules(level, trial, course)}
    )

    def kept(kind: str, tag: str) -> bool:
        return len(levels) - broken[kind, tag] >= NEARLY_ALL * len(levels)

    return Rules(
        {tag: n for tag, n in count.items() if kept("count", tag)},
        {tag: span for tag, span in every.items() if kept("every", tag)},
        {key: door for key, door in before.items() if kept("before", key)},
        tuple(tag for tag in trial.rules.reachable if kept("reachable", tag)),
    )

"""The rules that a level breaks, and where."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..arrays import Flags
from ..game import Game
from ..level import Level
from ..movement.course import Course
from .places import Place, places_of


class Fault(NamedTuple):
    rule: tuple[str, str]
    """Its kind and its tag."""
    columns: tuple[int, int]
    message: str


def broken_rules(level: Level, game: Game, course: Course | None) -> Iterator[Fault]:
    """Without a course there are no physics: then everything can be reached, in the order of the columns."""
    rules, length = game.rules, game.direction.length(level)
    for tag, (least, most) in rules.counts.items():
        places = places_of(level, game, tag)
        if not least <= len(places) <= most:
            columns = (0, length) if len(places) < least else (places[most].column, places[-1].column + 1)
            wanted = least if least == most else f"{least} to {most}"
            yield Fault(("count", tag), columns, f"it has {len(places)} of {tag!r}, and the rules ask for {wanted}")
    for tag, (least, most) in rules.every.items():
        posts = [0, *(place.column for place in places_of(level, game, tag, joined=True)), length - 1]
        for number, (first, last) in enumerate(pairwise(posts), 1):
            if last - first > most:
                yield Fault(
                    ("every", tag),
                    (first, last + 1),
                    f"{last - first} columns go by without a {tag!r}, and the rules allow {most}",
                )
            elif last - first < least and 1 < number < len(posts) - 1:
                yield Fault(
                    ("every", tag),
                    (first, last + 1),
                    f"two of {tag!r} are {last - first} columns apart, and the rules ask for {least}",
                )
    for key, door in rules.before.items():
        keys, doors = places_of(level, game, key), places_of(level, game, door, joined=True)
        for opened, place in enumerate(doors):
            got = [other.column < place.column for other in keys]
            if course:
                got = _reached(keys, level, course, course.reach([shut.mask(level) for shut in doors[opened:]]))
            if sum(got) <= opened:
                yield Fault(
                    ("before", key),
                    (place.column, place.column + 1),
                    f"the player cannot get a {key!r} for this {door!r} first",
                )
                break
    for tag in rules.reachable:
        places = places_of(level, game, tag)
        for place, within_reach in zip(
            places, _reached(places, level, course, course.reach()) if course else (), strict=False
        ):
            if not within_reach:
                yield Fault(
                    ("reachable", tag), (place.column, place.column + 1), f"the player cannot get to this {tag!r}"
                )


def _reached(places: list[Place], level: Level, course: Course, reach: Flags) -> list[bool]:
    return [bool(reach[course.touching(place.mask(level))].any()) for place in places]

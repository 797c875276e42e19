"""Names by which one object points to another. Two stretches may bring the same one into a new level."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

from ..game import Game, labels
from ..level import Level, LevelObject
from ..sources import OBJECT_NAME
from .kinds import words
from .links import is_identity, links_of

POINTERS = {"target", "dest", "destination", "to", "opens", "activates", "triggers", "link", "path"}

Ways = tuple[tuple[float, float], ...]
"""How far right and down an object is from those that point to it."""


def linking_names(levels: Sequence[Level], game: Game) -> dict[str, Ways]:
    """The names that objects point to, and that no level gives to two."""
    names: defaultdict[str, set[tuple[float, float]]] = defaultdict(set)
    for level in levels:
        for item, target in links_of(level, game):
            for name in _pointed_to(item) & set(_called(target).values()):
                names[name].add((target.x - item.x, target.y - item.y))
    common = set()
    for level in levels if names else ():
        borne = Counter(name for item in level.objects for name in set(_called(item).values()))
        common |= {name for name, bearers in borne.items() if bearers > 1}
    return {name: tuple(sorted(names[name])) for name in sorted(names.keys() - common)}


def with_distinct_names(level: Level, names: Mapping[str, Ways], kept: Collection[LevelObject] = ()) -> Level:
    """A second "gate" becomes "gate_2", in it and in those that came with it. What is `kept` stays as it is."""
    objects = list(level.objects)
    for name, ways in names.items():
        bearers = [place for place, item in enumerate(objects) if name in _called(item).values()]
        bearers.sort(key=lambda place: objects[place] not in kept)
        if len(bearers) < 2:
            continue
        taken = {text for item in objects for text in _called(item).values()}
        fresh = (text for number in count(2) if (text := f"{name}_{number}") not in taken)
        given = {bearers[0]: name} | dict(zip(bearers[1:], fresh, strict=False))
        for place, item in enumerate(objects):
            own = {key: given[place] for key, text in _called(item).items() if text == name}
            if name in _pointed_to(item):
                _, nearest = min(
                    (abs(objects[other].x - item.x - right) + abs(objects[other].y - item.y - down), other)
                    for other in bearers
                    for right, down in ways
                )
                own |= {key: given[nearest] for key, text in item.properties if text == name and _points(key)}
            objects[place] = level.source.with_values(item, own) if own and item not in kept else item
    return replace(level, objects=tuple(objects))


def _points(name: str) -> bool:
    return not POINTERS.isdisjoint(words(name))


def _pointed_to(item: LevelObject) -> set[str]:
    return {text for name, text in item.properties if _points(name)}


def _called(item: LevelObject) -> dict[str, str]:
    """Its names, by what holds each. An object's own name follows its class among its labels."""
    own = dict(zip([OBJECT_NAME], (label for label in labels(item.type)[1:2] if "=" not in label), strict=False))
    return own | {name: text for name, text in item.properties if is_identity(name) and not _points(name)}

"""Which objects point to which."""

from collections import defaultdict
from collections.abc import Iterator

from ..game import Game, Role, is_called, labels
from ..level import Level, LevelObject
from .kinds import kind_of, words

IDENTITIES = {"id", "name", "targetname"}
"""A property that ends in such a word says what its object is called."""


def links_of(level: Level, game: Game) -> Iterator[tuple[LevelObject, LevelObject]]:
    """Each object with one that it points to, by its editor's link or by a name that only that one has."""
    keyed = {item.key: item for item in level.objects}
    yield from ((item, keyed[key]) for item in level.objects for key in item.links if key in keyed)
    naming = [(item, name, text) for item in level.objects for name, text in item.properties if is_name(text)]
    called: defaultdict[str, list[LevelObject]] = defaultdict(list)
    for item in level.objects if naming else ():
        # Every new level has its start and its goal.
        if not game.object_role(item.layer, item.type) & (Role.START | Role.GOAL):
            own = (text for name, text in item.properties if is_identity(name))
            for name in {*labels(item.type)[:2], *own}:
                called[name].append(item)
    for item, name, text in naming:
        where, _, text = text.rpartition(":")
        others = [other for other in called.get(text, ()) if other is not item]
        # Two that only bear one name are linked if they differ in kind, as a key and its door do.
        twins = is_identity(name) and any(kind_of(item, game) == kind_of(other, game) for other in others)
        if len(others) == 1 and not twins and (not where or is_called(level.name, where)):
            yield item, others[0]


def is_identity(name: str) -> bool:
    return not IDENTITIES.isdisjoint(words(name)[-1:])


def is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and text not in ("true", "false")

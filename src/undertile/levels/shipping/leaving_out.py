"""What belongs to one level alone: its texts, its scripts, its ways to other levels, and what only they refer to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..game import TERRAIN, Game, Role, is_called, labels, matches
from ..level import Level, LevelObject
from ..sources import ELSEWHERE, Texts
from .kinds import kind_of, words
from .links import is_identity, is_name, links_of
from .ties import column_of

LEVEL_FILE = re.compile(r"\.(tm[xj]|ldtkl?)\b", re.IGNORECASE)
SCRIPT = re.compile(r"\.(json|lua|js|ts|gd|py|cs|nut|txt|xml|ya?ml|ink|yarn|dialogue)$", re.IGNORECASE)
SENTENCE = re.compile(r"[A-Z]\S*( \S+)* [a-z]\S* \S+.*|\S+ .*[.!?]", re.DOTALL)
TEXTS = {"text", "message", "msg", "dialog", "dialogue", "caption", "title", "hint", "credits"}
DESTINATIONS = {"level", "map", "room", "scene", "stage", "next", "dest", "destination", "target", "to", "goto", "warp"}
LONGEST_LINK = 32
"""Columns. Two objects that are further apart could only come with a copy of all between them."""


class OwnThings:
    """What the approved levels show to be a single level's."""

    def __init__(self, levels: Sequence[Level], game: Game) -> None:
        self._game, self._names = game, [level.name for level in levels]
        self._users: defaultdict[str, set[int]] = defaultdict(set)
        self._addresses: set[str] = set()
        """The properties that lead to other levels."""
        values: defaultdict[str, set[str]] = defaultdict(set)
        for number, level in enumerate(levels):
            for texts in (_settings(level), *(_texts(item, level) for item in level.objects)):
                for name, text in _each(texts):
                    self._users[text].add(number)
                    values[name].add(text)
                    if self._leads_away(name, text, level):
                        self._addresses.add(name)
        arrivals = {part for name in self._addresses for text in values[name] for part in re.split(r"[:#,@ ]", text)}
        self._arrivals = {name for name, texts in values.items() if is_identity(name) and texts & arrivals}
        """The properties that name a place at which the player arrives from another level."""
        roles = (game.object_role(item.layer, item.type) for level in levels for item in level.objects)
        self._ends_at_doors = not (game.tiles.goal or any(Role.GOAL in role for role in roles))

    def among(self, texts: Texts, level: Level, also: Iterable[str] = ()) -> list[str]:
        """The names of those of an object's or a level's properties that are its level's own."""
        own = (name for name, text in _each(texts) if self._is_own(name, text, level))
        return [name for name in dict.fromkeys([*own, *also]) if not matches(name, self._game.levels.keep)]

    def without(self, level: Level) -> Level:
        """The level as new ones may use it. An object that it cannot do without has its own properties emptied."""
        if not level.source or not level.objects:
            return level
        game, links = self._game, list(links_of(level, self._game))
        own = {id(item): self.among(_texts(item, level), level) for item in level.objects}
        local = {id(item) for item, _ in links}
        scripted = any(
            SCRIPT.search(text) and self._is_own(name, text, level)
            for texts in (_settings(level), *(_texts(item, level) for item in level.objects))
            for name, text in _each(texts)
        )
        wanted, gone = {id(target) for _, target in links}, set()
        for item in level.objects:
            texts = _texts(item, level)
            if id(item) not in local and not self._is_asked_for(item):
                # An address that leads to nothing in this level leads out of it, however it is spelt.
                own[id(item)] += [name for name in texts if name in self._addresses]
            called = any(name in self._arrivals or (scripted and name.lower() == "id") for name in texts)
            if own[id(item)] or (called and id(item) not in wanted) or self._is_called(item, game.levels.leave_out):
                gone.add(id(item))
        for ends in links:
            first, last = sorted(column_of(end, level, game) for end in ends)
            if last - first > LONGEST_LINK and Role.WARP not in game.object_role(ends[0].layer, ends[0].type):
                gone |= set(map(id, ends))
        doors = [item for item in level.objects if Role.DOOR in game.object_role(item.layer, item.type)]
        exit = max(doors, key=lambda door: column_of(door, level, game)) if doors and self._ends_at_doors else None
        staying = {id(item) for item in level.objects if item is exit or self._is_needed(item)}
        gone -= staying
        while more := {id(end) for ends in links if gone & set(map(id, ends)) for end in ends} - gone - staying:
            gone |= more
        objects = tuple(
            level.source.with_values(item, dict.fromkeys(own[id(item)], ""))
            if own[id(item)] and not self._is_asked_for(item)
            else item
            for item in level.objects
            if id(item) not in gone
        )
        return level if objects == level.objects else replace(level, objects=objects)

    def cleared(self, item: LevelObject, level: Level) -> LevelObject:
        own = [] if self._is_asked_for(item) else self.among(_texts(item, level), level)
        return level.source.with_values(item, dict.fromkeys(own, "")) if own else item

    def losses(self, level: Level) -> set[str]:
        """What a level loses, in words."""
        game, left = self._game, self.without(level).objects
        places = {(item.layer, item.x, item.y, kind_of(item, game)): item for item in left}
        found = {f"the setting {name!r}" for name in self.settings(level)}
        for item in set(level.objects) - set(left):
            kind = kind_of(item, game)
            if emptied := places.get((item.layer, item.x, item.y, kind)):
                names = _texts(item, level).keys() - _texts(emptied, level).keys()
                found |= {f"the {name!r} of {kind}" for name in names}
            else:
                found.add(kind)
        return found

    def settings(self, level: Level) -> list[str]:
        """A level's name is its own, even if it is one word."""
        return self.among(texts := _settings(level), level, also=[name for name in texts if name.lower() == "name"])

    def _is_asked_for(self, item: LevelObject) -> bool:
        return self._is_called(item, self._game.levels.keep)

    def _is_called(self, item: LevelObject, patterns: Sequence[str]) -> bool:
        if not patterns:
            return False
        names = (*labels(item.type), kind_of(item, self._game), item.layer, *dict(item.properties))
        return any(matches(name, patterns) for name in names)

    def _is_needed(self, item: LevelObject) -> bool:
        role = self._game.object_role(item.layer, item.type)
        ground = item.area and not item.links and bool(role) and not role & ~TERRAIN
        return ground or bool(role & (Role.START | Role.GOAL)) or self._is_asked_for(item)

    def _is_own(self, name: str, text: str, level: Level) -> bool:
        prose = not TEXTS.isdisjoint(words(name)[-1:]) or SENTENCE.fullmatch(text)
        return self._leads_away(name, text, level) or bool(
            (prose or SCRIPT.search(text)) and len(self._users[text]) < 2
        )

    def _leads_away(self, name: str, text: str, level: Level) -> bool:
        """A theme or a tune may be called as a level is, so a bare name counts only under a fitting property."""
        if text == ELSEWHERE or LEVEL_FILE.search(text):
            return True
        where = re.split(r"[:#,@]", text)[0].rpartition("/")[2]
        named = not DESTINATIONS.isdisjoint(words(name)) and (is_name(where) or words(name) != ["level"])
        return named and any(is_called(other, where) for other in self._names if other != level.name)


def without_tiles(level: Level, game: Game, sky: str) -> Level:
    """With sky in the place of the tiles that the game leaves out."""
    gone = [bool(game.levels.leave_out) and matches(tile, game.levels.leave_out) for tile in level.tiles]
    if not any(gone):
        return level
    tiles = tuple(dict.fromkeys([sky, *(tile for tile, out in zip(level.tiles, gone, strict=True) if not out)]))
    places = np.array([0 if out else tiles.index(tile) for tile, out in zip(level.tiles, gone, strict=True)])
    return replace(level, tiles=tiles, cells=places[level.cells])


def with_common_settings(levels: Sequence[Level], own: OwnThings) -> list[Level]:
    """Without the settings, such as a title or a cut scene, that are their own. One that all have stays, but empty."""
    settings, found = [_settings(level) for level in levels], []
    for level in levels:
        values = {name: "" if all(name in others for others in settings) else None for name in own.settings(level)}
        found.append(replace(level, source=level.source.with_settings(values)) if values else level)
    return found


def _texts(item: LevelObject, level: Level) -> Texts:
    return level.source.texts(item) if level.source else {}


def _settings(level: Level) -> Texts:
    return level.source.settings if level.source else {}


def _each(texts: Mapping[str, Sequence[str]]) -> Iterable[tuple[str, str]]:
    return ((name, text) for name, own in texts.items() for text in own)

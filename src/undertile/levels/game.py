"""What a game's tiles and objects do, and what its designer asks for. The classes mirror the tables of game.toml."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntFlag
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from undertile.errors import UndertileError
from undertile.validation import known_keys_only

GAP = "gap"
"""The one tag that every game has: a column with nothing to stand on at its foot."""

LONGEST_JUMP = 64


class Role(IntFlag):
    """What a cell does."""

    NONE = 0
    SOLID = 1
    ONE_WAY = 2
    DEADLY = 4
    START = 8
    GOAL = 16


@known_keys_only
class Table:
    """Read from a file, a misspelt key is an error."""


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A `*` in a longer pattern stands for anything. Alone it is a tile like any other, as are `?` and `[`."""
    return any(
        label == pattern or (len(pattern) > 1 and fnmatchcase(label, pattern.replace("[", "[[]").replace("?", "[?]")))
        for pattern in patterns
        for label in (name, *labels(name))
    )


def labels(name: str) -> list[str]:
    """An editor's tile or object may go by several names, as in "snow:12|ice". A rule may use any of them."""
    return name.split("|") if len(name) > 2 else [name]


@dataclass(frozen=True)
class Roles(Table):
    solid: tuple[str, ...] = ()
    one_way: tuple[str, ...] = ()
    deadly: tuple[str, ...] = ()
    start: tuple[str, ...] = ()
    goal: tuple[str, ...] = ()

    @lru_cache(maxsize=65536)  # noqa: B019
    def role(self, name: str) -> Role:
        patterns = (self.solid, self.one_way, self.deadly, self.start, self.goal)
        return Role(sum(role for role, names in zip(Role, patterns, strict=True) if matches(name, names)))


@dataclass(frozen=True)
class Tiles(Roles):
    """Roles by tile."""

    empty: str | None = None
    """The sky. By default, the commonest tile."""


@dataclass(frozen=True)
class Objects(Roles):
    """Roles by an object's type, and by layer for all that the layer holds, objects or tiles."""

    solid_layers: tuple[str, ...] = ()
    one_way_layers: tuple[str, ...] = ()
    deadly_layers: tuple[str, ...] = ()
    type_property: str | None = None
    """The property of its tile from which a tile object takes its type."""

    def type_of(self, type: str) -> str:
        """What an object is called. Its tile's properties are among its labels, as "cls=player"."""
        prefix = f"{self.type_property}="
        return next((label.removeprefix(prefix) for label in labels(type) if label.startswith(prefix)), type)

    def layer_role(self, layer: str) -> Role:
        return Roles(self.solid_layers, self.one_way_layers, self.deadly_layers).role(layer)


@dataclass(frozen=True)
class Player(Table):
    """How the player moves. Give `jumps`, or `jump_height` with `jump_distance`."""

    height: int = 1
    jumps: tuple[tuple[tuple[int, int], ...], ...] = ()
    """Each jump's cells, as (right, down) from take-off. They are mirrored for leftward jumps."""
    jump_height: int | None = None
    """The highest ledge that the player can get onto, in cells."""
    jump_distance: int | None = None
    """The widest gap that the player can clear on level ground, in cells."""

    def __post_init__(self) -> None:
        sizes = [size for size in (self.jump_height, self.jump_distance) if size is not None]
        if len(sizes) != (0 if self.jumps else 2):
            raise UndertileError("[player] needs either jumps, or both jump_height and jump_distance")
        if not all(1 <= size <= LONGEST_JUMP for size in (self.height, *sizes)):
            raise UndertileError(f"[player] height, jump_height and jump_distance must be from 1 to {LONGEST_JUMP}")
        if not all(jump and all(max(map(abs, cell)) <= LONGEST_JUMP for cell in jump) for jump in self.jumps):
            raise UndertileError(f"[player] each jump must list cells within {LONGEST_JUMP} of its take-off")


@dataclass(frozen=True)
class Span(Table):
    """Columns A to B of the approved level with this name, with or without its extension."""

    level: str
    columns: tuple[int, int]


@dataclass(frozen=True)
class SectionHint(Table):
    """A named section: stretches that belong to it, or a guess at it, or both."""

    spans: tuple[Span, ...] = ()
    tiles: dict[str, float] = field(default_factory=dict)
    """How much more (above 1) or less (below 1) of a tile, object type or tag it has than the levels overall."""


@dataclass(frozen=True)
class Forbid(Table):
    tiles: tuple[str, ...] = ()
    """Tiles or object types."""
    beside: tuple[tuple[str, str], ...] = ()
    """Pairs of tiles, as (left, right)."""
    above: tuple[tuple[str, str], ...] = ()
    """Pairs of tiles, as (upper, lower)."""
    changes: tuple[tuple[str, str], ...] = ()
    """Changes of section, as (from, to)."""


@dataclass(frozen=True)
class Game(Table):
    """A game's rules. Without a player there are no physics, and completability is not checked."""

    tiles: Tiles = Tiles()
    objects: Objects = Objects()
    tags: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each tag's tiles or object types."""
    player: Player | None = None
    sections: dict[str, SectionHint] = field(default_factory=dict)
    forbid: Forbid = Forbid()
    art: dict[str, Any] | None = None
    """How pictures draw text levels: JSON-able, and opaque to the model."""

    def __post_init__(self) -> None:
        for name, hint in self.sections.items():
            if not hint.spans and not hint.tiles:
                raise UndertileError(f"section {name!r} needs spans or tile weights")
            if not all(0 <= weight < math.inf for weight in hint.tiles.values()):
                raise UndertileError(f"the tile weights of section {name!r} must be 0 or more")
        for before, after in self.forbid.changes:
            if before == after:
                raise UndertileError(f"[forbid] changes: {before!r} to {after!r} is no change of section")

    def tile_role(self, layer: str, tile: str) -> Role:
        return self.tiles.role(tile) | self.objects.layer_role(layer)

    def is_terrain(self, layer: str, type: str) -> bool:
        """Whether such a rectangle means the same when it is cut up or joined to the next. An enemy does not."""
        if role := self.object_role(layer, type):
            return not role & (Role.START | Role.GOAL)
        return not type and self.objects == Objects()

    def object_role(self, layer: str, type: str) -> Role:
        """An object's type decides. Its layer does where the type has no role."""
        return self.objects.role(self.objects.type_of(type)) or self.objects.layer_role(layer)

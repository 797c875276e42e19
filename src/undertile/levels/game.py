"""What a game's tiles and objects do, and what its designer asks for. The classes mirror the tables of game.toml."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntFlag
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.validation import known_keys_only

from .arrays import Cells
from .direction import Direction
from .level import NOTHING

GAP = "gap"
"""The one tag that every game has: a column with nothing to stand on at its foot."""

LONGEST_JUMP = 64
MOST_AIR_JUMPS, MOST_COUNTED = 8, 1_000_000
ID_RANGE = re.compile(r"(.*:)(\d{1,9})-(\d{1,9})")


class Role(IntFlag):
    """What a cell does."""

    NONE = 0
    SOLID = 1
    ONE_WAY = 2
    DEADLY = 4
    START = 8
    GOAL = 16
    CLIMBABLE = 32
    WATER = 64
    SPRING = 128
    CARRIER = 256
    BREAKABLE = 512
    DOOR = 1024
    WARP = 2048
    SLOPE_UP = 4096
    SLOPE_DOWN = 8192


SLOPES = Role.SLOPE_UP | Role.SLOPE_DOWN
FOOTING = Role.SOLID | Role.ONE_WAY | Role.CARRIER | Role.BREAKABLE | SLOPES
TERRAIN = Role.SOLID | Role.ONE_WAY | Role.DEADLY | Role.CLIMBABLE | Role.WATER
"""The roles of stuff, which is the same when it is cut up, as against those of things."""


@known_keys_only
class Table:
    """Read from a file, a misspelt key is an error."""


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A `*` in a longer pattern stands for anything. Alone it is a tile like any other, as are `?` and `[`."""
    return _matches_any(name, tuple(patterns))


@lru_cache(maxsize=65536)
def _matches_any(name: str, patterns: tuple[str, ...]) -> bool:
    return any(_matches(label, pattern) for pattern in patterns for label in {name, *labels(name)})


def _matches(label: str, pattern: str) -> bool:
    if label == pattern or len(pattern) == 1:
        return label == pattern
    if ids := ID_RANGE.fullmatch(pattern):
        tileset, colon, id = label.rpartition(":")
        return id.isdecimal() and int(ids[2]) <= int(id) <= int(ids[3]) and _matches(tileset + colon, ids[1])
    return fnmatchcase(label, pattern.replace("[", "[[]").replace("?", "[?]"))


def is_called(level: str, name: str) -> bool:
    """Whether `name` is that of a level, with or without its folder, its extension or its project."""
    return name in (level, level.rpartition(".")[0], PurePosixPath(level).stem, level.rpartition("#")[2])


def labels(name: str) -> list[str]:
    """An editor's tile or object may go by several names, as in "snow:12|ice". A rule may use any of them."""
    return name.split("|") if len(name) > 2 else [name]


@dataclass(frozen=True)
class Levels(Table):
    direction: Direction = Direction.RIGHT
    wraps: bool = False
    """The player leaves one side of a vertical level and enters the other."""
    exclude: tuple[str, ...] = ()
    """Levels that are not learned from."""
    keep: tuple[str, ...] = ()
    """Objects and properties that new levels get although they belong to one level, such as a sign or a warp."""
    leave_out: tuple[str, ...] = ()
    """Tiles and objects that new levels do not get, such as a tutorial's signs. What is round them is still used."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "direction", Direction(self.direction))
        if self.wraps and not self.direction.vertical:
            raise UndertileError('[levels] wraps is for vertical levels: set direction to "up" or "down"')

    def excludes(self, level: str) -> bool:
        return any(matches(name, self.exclude) for name in (level, PurePosixPath(level).stem, level.rpartition("#")[2]))


@dataclass(frozen=True)
class Roles(Table):
    """The names that have each role, in the order of `Role`."""

    solid: tuple[str, ...] = ()
    one_way: tuple[str, ...] = ()
    deadly: tuple[str, ...] = ()
    start: tuple[str, ...] = ()
    goal: tuple[str, ...] = ()
    climbable: tuple[str, ...] = ()
    water: tuple[str, ...] = ()
    spring: tuple[str, ...] = ()
    carrier: tuple[str, ...] = ()
    breakable: tuple[str, ...] = ()
    door: tuple[str, ...] = ()
    warp: tuple[str, ...] = ()
    slope_up: tuple[str, ...] = ()
    slope_down: tuple[str, ...] = ()

    def role(self, name: str) -> Role:
        listed = ((role, getattr(self, key)) for role, key in zip(Role, ROLE_KEYS, strict=True))
        return Role(sum(role for role, patterns in listed if patterns and matches(name, patterns)))


ROLE_KEYS = tuple(vars(Roles()))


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
    climbable_layers: tuple[str, ...] = ()
    water_layers: tuple[str, ...] = ()
    type_property: str | None = None
    """The property of its tile from which a tile object takes its type."""
    destination_property: str | None = None
    """The property in which a warp names the object that it leads to."""

    def type_of(self, type: str) -> str:
        """What an object is called. Its tile's properties are among its labels, as "cls=player"."""
        prefix = f"{self.type_property}="
        return next((label.removeprefix(prefix) for label in labels(type) if label.startswith(prefix)), type)

    @property
    def by_layer(self) -> Roles:
        return Roles(**{key: getattr(self, f"{key}_layers", ()) for key in ROLE_KEYS})

    @lru_cache(maxsize=4096)  # noqa: B019
    def layer_role(self, layer: str) -> Role:
        return self.by_layer.role(layer)


@dataclass(frozen=True)
class Player(Table):
    """How the player moves. Give `jumps`, or `jump_height` with `jump_distance`."""

    height: int = 1
    jumps: tuple[tuple[tuple[int, int], ...], ...] = ()
    """Each jump's cells, as (right, down) from take-off. They are mirrored for leftward jumps."""
    jump_height: float | None = None
    """The highest ledge that the player can get onto, in cells."""
    jump_distance: float | None = None
    """The widest gap that the player can clear on level ground, in cells."""
    spring_height: float | None = None
    """The highest ledge onto which a spring throws the player. By default, twice a jump."""
    air_jumps: int = 0
    wall_jump: bool = False
    dash: int = 0
    """How many columns the player can dash, once in a jump."""

    def __post_init__(self) -> None:
        sizes = [size for size in (self.jump_height, self.jump_distance) if size is not None]
        if len(sizes) != (0 if self.jumps else 2):
            raise UndertileError("[player] needs either jumps, or both jump_height and jump_distance")
        if not all(1 <= size <= LONGEST_JUMP for size in (self.height, *sizes)):
            raise UndertileError(f"[player] height, jump_height and jump_distance must be from 1 to {LONGEST_JUMP}")
        if not 1 <= (1 if self.spring_height is None else self.spring_height) <= LONGEST_JUMP:
            raise UndertileError(f"[player] spring_height must be from 1 to {LONGEST_JUMP}")
        if not (0 <= self.dash <= LONGEST_JUMP and 0 <= self.air_jumps <= MOST_AIR_JUMPS):
            raise UndertileError(f"[player] dash must be from 0 to {LONGEST_JUMP}, and air_jumps to {MOST_AIR_JUMPS}")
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
class Rules(Table):
    """What must hold of a whole level, by tag."""

    count: dict[str, int | tuple[int, int]] = field(default_factory=dict)
    """How many it has: exactly, or at least and at most."""
    every: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The least and most columns from one to the next. The most also holds from each end of the level."""
    before: dict[str, str] = field(default_factory=dict)
    """Keys and their doors. Each door has a key of its own that the player can get first."""
    reachable: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key, spans in (("count", self.counts), ("every", self.every)):
            for tag, (least, most) in spans.items():
                if not 0 <= least <= most <= MOST_COUNTED or (key == "every" and not most):
                    raise UndertileError(
                        f"[rules] {key}: {tag!r} needs whole numbers from 0 to {MOST_COUNTED:,}, the lesser first"
                    )

    @property
    def counts(self) -> dict[str, tuple[int, int]]:
        return {tag: (n, n) if isinstance(n, int) else n for tag, n in self.count.items()}

    @property
    def to_reach(self) -> tuple[str, ...]:
        return (*self.reachable, *self.before)

    @property
    def tallies(self) -> list[tuple[str, bool]]:
        """What is counted along a level: each a tag, and whether its tiles that touch count as one."""
        single, joined = [*self.count, *self.before], [*self.every, *self.before.values()]
        return list(dict.fromkeys([*((tag, False) for tag in single), *((tag, True) for tag in joined)]))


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
    levels: Levels = Levels()
    passages: tuple[Span, ...] = ()
    """Stretches that the designer vouches for, although the physics cannot get through them."""
    rules: Rules = field(default_factory=Rules)

    def __post_init__(self) -> None:
        for name, hint in self.sections.items():
            if not hint.spans and not hint.tiles:
                raise UndertileError(f"section {name!r} needs spans or tile weights")
            if not all(0 <= weight < math.inf for weight in hint.tiles.values()):
                raise UndertileError(f"the tile weights of section {name!r} must be 0 or more")
        for before, after in self.forbid.changes:
            if before == after:
                raise UndertileError(f"[forbid] changes: {before!r} to {after!r} is no change of section")

    @property
    def direction(self) -> Direction:
        return self.levels.direction

    @cached_property
    def roles(self) -> Role:
        """Those that any tile, object or layer is given."""
        tables = (self.tiles, self.objects, self.objects.by_layer)
        keys = zip(Role, ROLE_KEYS, strict=True)
        return Role(sum(role for role, key in keys if any(getattr(table, key) for table in tables)))

    def tile_role(self, layer: str, tile: str) -> Role:
        if (role := self._tile_roles.get((layer, tile))) is None:
            role = self.tiles.role(tile) | self.objects.layer_role(layer) if tile != NOTHING else Role.NONE
            role = self._tile_roles[layer, tile] = _settled(role)
        return role

    def tile_roles(self, layer: str, tiles: tuple[str, ...]) -> Cells:
        return np.array([self.tile_role(layer, tile) for tile in tiles], np.uint16)

    @cached_property
    def _tile_roles(self) -> dict[tuple[str, str], Role]:
        return _known_roles(self.tiles, self.objects)[0]

    def is_terrain(self, layer: str, type: str) -> bool:
        """Whether such a rectangle means the same when it is cut up or joined to the next. An enemy does not."""
        if role := self.object_role(layer, type):
            return role in TERRAIN
        return not type and self.objects == Objects()

    def object_role(self, layer: str, type: str) -> Role:
        """An object's type decides, and one without a type goes by its layer's name. Failing that, its layer does."""
        if (role := self._object_roles.get((layer, type))) is None:
            role = self.objects.role(self.objects.type_of(type) or layer) or self.objects.layer_role(layer)
            role = self._object_roles[layer, type] = _settled(role)
        return role

    @cached_property
    def _object_roles(self) -> dict[tuple[str, str], Role]:
        return _known_roles(self.tiles, self.objects)[1]


@lru_cache(maxsize=16)
def _known_roles(tiles: Tiles, objects: Objects) -> list[dict[tuple[str, str], Role]]:
    """Those of tiles and of objects, by layer and name. Games that differ only in other tables share them."""
    return [{}, {}]


def _settled(role: Role) -> Role:
    """A ladder among a range of solid tiles, or in a solid layer, is still a way through."""
    return role & ~Role.SOLID if role & (Role.CLIMBABLE | Role.WATER | Role.CARRIER | Role.BREAKABLE) else role

"""What an editor's layers, tiles and objects do, going by what the designer has called them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..game import ROLE_KEYS, Game, Objects, Tiles, labels
from ..level import NOTHING, Level

# Whole words, in the singular or the plural. The first that matches decides.
WORDS = {
    "": "background|back|bg|bgtile|decor|decoration|deco|hidden|wallpaper|solid (left|right|bottom)",
    "enemy": "enemy|enemies|monster|mob|npc|walking|flying",
    "carrier": "moving platform|lift|elevator",
    "breakable": "breakable|destructible|thin ice",
    "climbable": "ladder|vine|climbable",
    "water": "water",
    "spring": "spring|trampoline|bouncer|jump ?pad",
    "one_way": "one ?way|solid top|semi ?solid|jump ?thr(u|ough)|ledge|platform",
    "deadly": "death|deadly|kill|killzone|spike|lava|hazard|danger",
    "solid": "solid|colli(sion|der?)|wall|ground|terrain|floor|dirt|stone|\\w*block|\\w*brick|slope",
    "checkpoint": "check ?point|save ?point",
    "key": "key",
    "start": "player|hero|start|spawn",
    "goal": "goal|finish|end|exit",
    "door": "door",
    "coin": "coin|gem|gemstone|diamond|collect[ai]ble|pick ?up",
}
TAGS = ("enemy", "coin", "checkpoint", "key")
PLAIN_NAME = re.compile(r"[^=:]+")


def guess_by_names(levels: Sequence[Level]) -> Game:
    """The game has no player yet, and nothing solid if no name says so."""
    type_property = _type_property(levels)
    types, object_layers = _object_names(levels, Objects(type_property=type_property))
    tiles, tile_layers = _tile_names(levels)
    if not (types["solid"] or object_layers["solid"] or tiles["solid"] or tile_layers["solid"]):
        tile_layers["solid"] = _ground_layers(levels)

    def layers(role: str) -> tuple[str, ...]:
        return tuple(sorted(object_layers[role] | tile_layers[role]))

    def roles(names: dict[str, set[str]]) -> dict[str, Any]:
        return {role: tuple(sorted(names[role])) for role in ROLE_KEYS}

    objects = Objects(
        **roles(types),
        solid_layers=layers("solid"),
        one_way_layers=layers("one_way"),
        deadly_layers=layers("deadly"),
        climbable_layers=layers("climbable"),
        water_layers=layers("water"),
        type_property=type_property,
    )
    tags = {tag: tuple(sorted(types[tag] | tiles[tag])) for tag in TAGS if types[tag] | tiles[tag]}
    if "key" in tags and (doors := types["door"] | tiles["door"]):
        tags["door"] = tuple(sorted(doors))
    return Game(Tiles(**roles(tiles)), objects, tags)


def short_name(name: str) -> str:
    """The label that a person would use: a word if there is one."""
    return next(filter(PLAIN_NAME.fullmatch, labels(name)), _place(name))


def _place(name: str) -> str:
    """A tile's place in its tileset, without its flips."""
    return next((label for label in labels(name) if "=" not in label), name).partition("~")[0]


def _meaning(name: str) -> str | None:
    spaced = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return next((role for role, words in WORDS.items() if re.search(rf"\b({words})(e?s)?\b", spaced)), None)


def _telling(name: str) -> tuple[str, str] | None:
    """The first of a name's words that means something, and what it means."""
    words = filter(PLAIN_NAME.fullmatch, labels(name))
    return next(((word, role) for word in words if (role := _meaning(word)) is not None), None)


def _type_property(levels: Sequence[Level]) -> str | None:
    """The property that most of the tile objects without a class have."""
    types = [labels(item.type) for level in levels for item in level.objects if item.type]
    unnamed = [names for names in types if not any(map(PLAIN_NAME.fullmatch, names))]
    counts = Counter(key for names in unnamed for key in sorted({n.partition("=")[0] for n in names if "=" in n}))
    return next((key for key, count in counts.most_common(1) if 2 * count > len(unnamed)), None)


def _object_names(levels: Sequence[Level], naming: Objects) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Object types, and layers of untyped objects, by their roles."""
    types: defaultdict[str, set[str]] = defaultdict(set)
    layers: defaultdict[str, set[str]] = defaultdict(set)
    typed: set[str] = set()
    singles: Counter[str] = Counter()
    for level in levels:
        counts: Counter[str] = Counter()
        for (layer, type), count in Counter((item.layer, item.type) for item in level.objects).items():
            name = naming.type_of(type)
            word, role = _telling(name) or (short_name(name), None)
            if role is None and _meaning(layer) in ("enemy", "coin") and "=" not in word:
                types[str(_meaning(layer))].add(word or layer)
            elif role is None:
                (typed if PLAIN_NAME.fullmatch(word) else layers[_meaning(layer) or ""]).add(layer)
            else:
                types[role].add(word)
                counts[word] += count
        singles.update(word for word, count in counts.items() if count == 1)
    # A level has one start and one goal. Whatever else sounds like one is a flagpole or a checkpoint.
    for role in ("start", "goal"):
        types[role] = set(_commonest(types[role], singles))
    # A layer's name does not speak for objects that have types of their own.
    return types, defaultdict(set, {role: names - typed for role, names in layers.items()})


def _tile_names(levels: Sequence[Level]) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Tiles, and layers whose tiles have no telling names, by their roles."""
    held: defaultdict[str, set[str]] = defaultdict(set)
    for level in levels:
        for layer, cells in zip(level.layers, level.cells, strict=True):
            held[layer] |= {level.tiles[tile] for tile in np.unique(cells)} - {NOTHING}
    tiles: defaultdict[str, set[str]] = defaultdict(set)
    layers: defaultdict[str, set[str]] = defaultdict(set)
    for layer, names in held.items():
        role = _meaning(layer)
        if role == "":
            continue
        role = "solid" if role == "one_way" and "platform" in layer.lower() else role
        told = {name: _telling(name) for name in names}
        if not any(told.values()):
            layers[role or ""].add(layer)
            continue
        for name, found in told.items():
            word, meaning = found or (short_name(name), role or "")
            tiles[meaning].add(word)
    return tiles, layers


def _ground_layers(levels: Sequence[Level]) -> set[str]:
    """Of several layers of tiles, the one that most often fills the bottom row and not the top."""
    merit: Counter[str] = Counter()
    for level in levels:
        filled = np.array([tile != NOTHING for tile in level.tiles])[level.cells].sum(axis=2)
        merit.update(dict(zip(level.layers, (2 * filled[:, -1] - filled.mean(axis=1)).tolist(), strict=True)))
    return set(_commonest(merit, merit)) if len(merit) > 1 else set()


def _commonest(names: Iterable[str], counts: Counter[str]) -> list[str]:
    return sorted((name for name in names if counts[name] > 0), key=lambda name: (-counts[name], name))[:1]

"""The names in game.toml that stand for nothing in the levels."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from ..game import ROLE_KEYS, Game, labels, matches
from ..level import NOTHING, Level


def unmatched_names(game: Game, levels: Sequence[Level]) -> dict[str, str | None]:
    """Each name that matches nothing, as "key: name", with the nearest one of its kind that exists."""
    objects = {(item.layer, item.type) for level in levels for item in level.objects}
    tiles = {tile for level in levels for tile in level.tiles} - {NOTHING}
    types = {game.objects.type_of(type) or layer for layer, type in objects}
    layers = {layer for level in levels for layer in level.layers} | {layer for layer, _ in objects}
    lists: list[tuple[str, Iterable[str], set[str]]] = [
        *((f"[tiles] {key}", getattr(game.tiles, key), tiles) for key in ROLE_KEYS),
        *((f"[objects] {key}", getattr(game.objects, key), types) for key in ROLE_KEYS),
        *((f"[objects] {key}_layers", getattr(game.objects.by_layer, key), layers) for key in ROLE_KEYS),
        *((f"[tags] {tag}", names, tiles | types) for tag, names in game.tags.items()),
        (
            "[rules]",
            sorted({*(tag for tag, _ in game.rules.tallies), *game.rules.reachable}),
            tiles | types | {*game.tags},
        ),
    ]
    return {
        f"{key}: {name!r}": _nearest(name, known)
        for key, names, known in lists
        for name in names
        if not any(matches(other, [name]) for other in known)
    }


def _nearest(name: str, known: set[str]) -> str | None:
    return next(
        iter(get_close_matches(name, sorted({label for other in known for label in labels(other)}), 1, 0.3)), None
    )

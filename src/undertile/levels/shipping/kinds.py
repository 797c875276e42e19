"""What objects and their properties are called."""

import re

from ..game import Game, labels
from ..level import LevelObject


def kind_of(item: LevelObject, game: Game) -> str:
    """An object's class, tile or name, or else its layer. Its properties have no part in it."""
    return next((label for label in labels(game.objects.type_of(item.type)) if label and "=" not in label), item.layer)


def words(name: str) -> list[str]:
    """Those of "targetX", "target_x" and "target.x" are the same."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]

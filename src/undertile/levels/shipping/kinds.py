"""What objects have in common, whatever their properties."""

from ..game import Game, labels
from ..level import LevelObject


def kind_of(item: LevelObject, game: Game) -> str:
    """An object's class, tile or name, or else its layer."""
    return next((label for label in labels(game.objects.type_of(item.type)) if label and "=" not in label), item.layer)

"""Choosing the picture for a model."""

from typing import Any

from PIL import Image

from undertile.errors import UndertileError
from undertile.levels.level import Level
from undertile.levels.style import Style
from undertile.pictures.level_picture import level_picture


def show(model: Any, level: Level | None = None, *, margin: float = 0.0) -> Image.Image:
    """A picture of a level as a level model sees it or, without a level, of any model itself."""
    if level is None:
        from undertile.pictures.model_picture import state_graph, style_picture  # Matplotlib's figures load slowly.

        return style_picture(model) if isinstance(model, Style) else state_graph(model)
    if not isinstance(model, Style):
        raise UndertileError(f"only a model that was fitted to levels can show {level.label}")
    return level_picture(model, level, margin=margin)

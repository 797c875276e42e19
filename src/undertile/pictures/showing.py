"""Choosing the picture for a model."""

from typing import Any

from PIL import Image

from undertile.errors import UndertileError
from undertile.levels.style import Style
from undertile.pictures.level_picture import level_picture


def show(model: Any, level: Any = None, *, margin: float = 0.0) -> Image.Image:
    """A picture of a level as a level model sees it, of a log as a play model does, or of any model alone."""
    if hasattr(model, "director"):  # Asking for its class would load the whole play tool.
        from undertile.pictures.play_picture import show_play

        return show_play(model, level)
    if level is None:
        from undertile.pictures.model_picture import state_graph, style_picture  # Matplotlib's figures load slowly.

        return style_picture(model) if isinstance(model, Style) else state_graph(model)
    if not isinstance(model, Style):
        raise UndertileError(f"only a model that was fitted to levels can show {level.label}")
    return level_picture(model, level, margin=margin)

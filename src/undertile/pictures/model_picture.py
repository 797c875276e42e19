"""A model at a glance: each section with example stretches, and the graph of how one leads to another."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from undertile.pictures.level_picture import section_band
from undertile.pictures.page import MARGIN, beside, line, stack
from undertile.pictures.palette import FAINT
from undertile.pictures.plots import plot_states
from undertile.pictures.tiles import draw_level

if TYPE_CHECKING:
    from undertile.levels.style import Style


def style_picture(style: Style) -> Image.Image:
    rows = []
    for section, (name, examples) in enumerate(style.examples().items()):
        stretches = [
            stack(
                [
                    draw_level(example, style.game),
                    section_band(style.names, [section] * example.width),
                    line(example.name, size=12, colour=FAINT),
                ],
                gap=2,
            )
            for example in examples
        ]
        share = line(f"{style.shares[name]:.0%} of the approved columns", size=17, colour=FAINT)
        title = beside([line(name, size=17, bold=True), share], gap=14)
        rows.append(stack([title, beside(stretches, gap=14)] if stretches else [title], gap=4))
    graph = stack([line("What follows what", size=17, bold=True), state_graph(style.chain)])
    heading = line(f"{len(style.names)} sections, from {len(style.levels)} approved levels", size=20, bold=True)
    return stack([heading, beside([stack(rows, gap=14), graph], gap=2 * MARGIN)], gap=14, margin=MARGIN)


def state_graph(model: Any) -> Image.Image:
    figure = Figure(figsize=(6, 6), dpi=100, layout="constrained")
    plot_states(model, ax=figure.add_subplot())
    return drawn(figure)


def drawn(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]

"""A level as its model sees it: the route, the sections, the surprise of each column, and the verdict."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from undertile.levels.direction import Direction
from undertile.levels.level import Level
from undertile.pictures.page import MARGIN, beside, font, line, stack
from undertile.pictures.palette import BAD, FAINT, GOOD, INK, PAPER, ROUTE, RULE, ink_on, series_colour
from undertile.pictures.tiles import CELL, draw_level

if TYPE_CHECKING:
    from undertile.levels.judging.verdict import Reason, Verdict
    from undertile.levels.movement.routes import Route
    from undertile.levels.style import Style

WIDEST_STRIP, TALLEST_STRIP = 110, 60
MOST_REASONS = 20

BAND_HEIGHT = 22
CHART_HEIGHT = 48
FULL_BAR = 24
"""The bits of surprise that fill the chart. It is fixed, so that pictures can be compared."""


def level_picture(style: Style, level: Level, *, margin: float = 0.0) -> Image.Image:
    """A long level is cut into strips, one under another. Those of a vertical level stand side by side."""
    scene = draw_level(level, style.game)
    verdict, explanation = style.judge(level, margin=margin), style.explain(level)
    reasons = verdict.reasons[:MOST_REASONS]
    if explanation.route:
        _draw_route(scene, explanation.route)
    direction, length = style.game.direction, verdict.columns
    _draw_reasons(scene, reasons, direction)

    # Strips are made lying down. A vertical one is then stood up, which puts its left end at the bottom.
    scene = scene.transpose(Image.Transpose.ROTATE_270) if direction.vertical else scene
    way, strips = 1 if direction in (Direction.RIGHT, Direction.UP) else -1, []
    step = math.ceil(length / math.ceil(length / (TALLEST_STRIP if direction.vertical else WIDEST_STRIP)))
    for first in range(0, length, step):
        columns = list(range(first, min(first + step, length)))[::way]
        left = first if way > 0 else length - first - len(columns)
        strip = [
            scene.crop((left * CELL, 0, (left + len(columns)) * CELL, scene.height)),
            section_band(style.names, explanation.sections[columns].tolist()),
            _surprise_chart(explanation.surprise[columns].tolist()),
            _ruler(columns),
        ]
        strips.append(stack(strip, gap=2))
    if direction.vertical:
        strips = [beside([strip.transpose(Image.Transpose.ROTATE_90) for strip in strips], gap=12)]
    parts = [_heading(verdict, reasons), *strips]
    key = f"Band: section.  Bars: surprise of each column, up to {FULL_BAR} bits."
    parts.append(line(key + ("  Blue line: the player's route." if explanation.route else ""), size=13, colour=FAINT))
    return stack(parts, gap=12, margin=MARGIN)


def section_band(names: Sequence[str], sections: Sequence[int]) -> Image.Image:
    """Each column's section as a colour, with its name wherever that fits."""
    band = Image.new("RGB", (len(sections) * CELL, BAND_HEIGHT), PAPER)
    draw, face, left = ImageDraw.Draw(band), font(13, bold=True), 0
    for section, run in groupby(sections):
        width, colour, name = len(list(run)) * CELL, series_colour(section), " ".join(names[section].split())
        draw.rectangle((left, 0, left + width - 2, BAND_HEIGHT), colour)
        if face.getlength(name) + 10 <= width:
            draw.text((left + 6, BAND_HEIGHT / 2), name, ink_on(colour), face, anchor="lm")
        left += width
    return band


def _heading(verdict: Verdict, reasons: Sequence[Reason]) -> Image.Image:
    route = {True: "completable", False: "not completable", None: "completability not checked"}[verdict.completable]
    word, colour = ("✓ accepted", GOOD) if verdict.accepted else ("✗ rejected", BAD)
    title = [line(verdict.level or "Level", size=20, bold=True), line(word, size=20, colour=colour, bold=True)]
    bits = -verdict.per_column / math.log(2)
    lines = [
        beside(title, gap=18),
        line(f"{verdict.columns} columns · {route} · {bits:.2f} bits of surprise a column", colour=FAINT),
    ]
    for number, reason in enumerate(reasons, 1):
        lines.append(line(f"{number}. Columns {reason.columns[0]}:{reason.columns[1]}: {reason.message}"))
    if hidden := len(verdict.reasons) - len(reasons):
        lines.append(line(f"and {hidden} more, which `undertile score` lists", colour=FAINT))
    return stack(lines)


def _draw_route(scene: Image.Image, route: Route) -> None:
    stroke, cells = Image.new("L", scene.size), np.array(route.cells).reshape(-1, 2)
    # The line breaks where the route goes round the level's side, or takes a warp or a passage.
    for part in np.split(cells, np.flatnonzero(np.abs(np.diff(cells, axis=0)).max(axis=1) > 3) + 1):
        points = np.array([_centre(*cell) for cell in part.tolist()], float).reshape(-1, 2)
        for _ in range(2):  # Round the corners that the grid puts into a jump.
            points[1:-1] = (points[:-2] + 2 * points[1:-1] + points[2:]) / 4
            points = np.insert(points, np.arange(1, len(points)), (points[:-1] + points[1:]) / 2, axis=0)
        if len(points) > 1:
            ImageDraw.Draw(stroke).line(points.round().ravel().tolist(), 190, width=2)
    scene.paste(ROUTE, mask=stroke)
    draw = ImageDraw.Draw(scene)
    if route.stuck:
        x, y = _centre(*route.stuck)
        draw.ellipse((x - 11, y - 11, x + 11, y + 11), BAD, outline=PAPER, width=2)
        draw.text((x, y), "✕", PAPER, font(15, bold=True), anchor="mm")


def _centre(column: int, row: int) -> tuple[int, int]:
    """A cell above the level is drawn at its top edge."""
    return column * CELL + CELL // 2, max(row * CELL + CELL // 2, 0)


def _draw_reasons(scene: Image.Image, reasons: Sequence[Reason], direction: Direction) -> None:
    draw, taken = ImageDraw.Draw(scene, "RGBA"), []
    way = -1 if direction.vertical else 1
    length, breadth = scene.size[::way]
    for number, reason in enumerate(reasons, 1):
        near, far = sorted(length - column * CELL if direction.backward else column * CELL for column in reason.columns)
        box = (*(near, 0)[::way], *(max(far - 1, near), breadth - 1)[::way])
        draw.rectangle(box, f"{BAD}30" if far - near < length else None, outline=BAD, width=2)
        taken.append(near)
        left, top = (near, 22 * sum(abs(near - other) < 22 for other in taken[:-1]))[::way]
        draw.rectangle((left, top, left + 21, top + 19), BAD)
        draw.text((left + 11, top + 10), str(number), PAPER, font(13, bold=True), anchor="mm")


def _surprise_chart(bits: Sequence[float]) -> Image.Image:
    chart = Image.new("RGB", (len(bits) * CELL, CHART_HEIGHT), "#f4f5f9")
    draw = ImageDraw.Draw(chart)
    for x, surprise in enumerate(bits):
        top = (CHART_HEIGHT - 1) * (1 - min(max(surprise, 0) / FULL_BAR, 1))
        draw.rectangle((x * CELL + 2, top, (x + 1) * CELL - 3, CHART_HEIGHT), INK if top == 0 else "#8e96b0")
    return chart


def _ruler(columns: Sequence[int]) -> Image.Image:
    ruler = Image.new("RGB", (len(columns) * CELL, 18), PAPER)
    draw, face = ImageDraw.Draw(ruler), font(12)
    for left, column in ((place * CELL, column) for place, column in enumerate(columns) if not column % 10):
        draw.line((left, 0, left, 16), RULE)
        if left + 4 + face.getlength(str(column)) <= ruler.width:
            draw.text((left + 4, 9), str(column), FAINT, face, anchor="lm")
    return ruler

"""What the page is told, as JSON-able data."""

from __future__ import annotations

from dataclasses import asdict, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from undertile.levels.arrays import spans
from undertile.levels.game import Game
from undertile.levels.level import Level
from undertile.pictures.palette import ink_on, series_colour
from undertile.studio.shelf import content_of, digest
from undertile.studio.workshop import Workshop

if TYPE_CHECKING:
    from undertile.levels.style import Style

Data = dict[str, Any]

EXAMPLE_WIDTH = 36


def state(workshop: Workshop) -> Data:
    folder, trainer = workshop.folder, workshop.trainer
    # In this order, a fit that ends meanwhile is never reported as done beside the style before it.
    progress, fitted = trainer.progress, trainer.fitted
    return {
        "folder": {
            "name": folder.path.name,
            "path": str(folder.path),
            "hasRules": folder.game_file.exists(),
            "rulesError": folder.game_error,
            "direction": folder.game.direction,
            "remarks": folder.remarks,
        },
        "revision": workshop.revision,
        "approved": [
            {"key": key, "name": level.name, "content": workshop.contents[key]}
            for key, level in workshop.approved.items()
        ],
        "saved": dict(workshop.saved),
        "pins": [
            {**outline(key, workshop.shelf.get(key), folder.game), "at": pin.at}
            for pin, key in zip(folder.pins, workshop.pins, strict=False)
        ],
        "errors": [{"name": name, "message": message} for name, message in folder.errors.items()],
        "progress": progress and {"stage": progress[0], "share": progress[1]},
        "fitError": trainer.error,
        "style": fitted and {"fit": fitted.key, **_summary(fitted.style)},
    }


def judged(workshop: Workshop, key: str) -> Data:
    """A level with its verdict, its runs of sections, the surprise of its columns and the player's route."""
    busy, fitted, level = workshop.trainer.progress is not None, workshop.fitted, workshop.shelf.get(key)
    style = fitted.style
    # The last model may not have seen this file, and would call whatever is new in it a fault.
    pending = busy and key in workshop.approved
    explanation, runs, column = style.explain(level), [], 0
    for section, run in groupby(explanation.sections.tolist()):
        first, column = column, column + len(list(run))
        runs.append({**_section(style, section), "columns": (first, column)})
    return {
        **outline(key, level, style.game),
        "content": content_of(level),
        "verdict": asdict(style.judge(level)),
        "pending": pending,
        "oddities": [] if pending else list(map(asdict, fitted.oddities.get(key, ()))),
        "sections": runs,
        "surprise": explanation.surprise.round(2).tolist(),
        "route": explanation.route and vars(explanation.route),
    }


def model(workshop: Workshop) -> Data:
    fitted = workshop.fitted
    style = fitted.style
    named = len({*style.names} & {*style.game.sections})
    return {
        "sections": [
            {
                **_section(style, section),
                "share": style.shares[name],
                "stay": _stay(style, section),
                "named": name in style.game.sections,
                "examples": [outline(workshop.shelf.put(example), example, style.game) for example in examples],
            }
            for section, (name, examples) in enumerate(style.examples(width=EXAMPLE_WIDTH).items())
        ],
        "transition": style.chain.transition.tolist(),
        "history": [dict(zip(("levels", "training", "heldOut"), fit, strict=True)) for fit in fitted.history],
        "choices": sorted((count, gain) for count, gain in fitted.choices.items() if count >= named),
    }


def usual_length(style: Style) -> int:
    return min(max(round(style.usual_length, -1), 40), 500)


def unchecked(game: Game, decides: bool) -> str | None:
    """Why nobody knows whether levels can be finished."""
    if decides:
        return None
    return "no level has the goal that game.toml names" if game.player else "game.toml has no [player]"


def outline(key: str, level: Level, game: Game) -> Data:
    size = {"width": level.width, "height": level.height, "length": game.direction.length(level)}
    return {"key": key, "name": level.name, **size}


def _summary(style: Style) -> Data:
    return {
        "sections": [_section(style, section) for section in range(len(style.names))],
        "tags": style.tags,
        "length": usual_length(style),
        "unchecked": unchecked(style.game, style.checks_completability),
        "rules": digest(replace(style.game, sections={}, art=None)),
    }


def _stay(style: Style, section: int) -> float:
    """The mean length of its stretches. The chain's own figure runs far past the end of a level that is all of it."""
    inside = np.split(style.memberships.argmax(axis=1) == section, style.approved.offsets[1:])
    return float(np.mean([stop - first for flags in inside for first, stop in spans(flags)] or [0]))


def _section(style: Style, section: int) -> Data:
    colour = series_colour(section)
    return {"name": style.names[section], "colour": colour, "ink": ink_on(colour)}

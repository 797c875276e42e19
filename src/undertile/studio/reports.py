"""What the page is told, as JSON-able data."""

from __future__ import annotations

from dataclasses import asdict
from itertools import groupby
from statistics import median
from typing import TYPE_CHECKING, Any

from undertile.levels.level import Level
from undertile.pictures.palette import ink_on, series_colour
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
        "folder": {"name": folder.path.name, "path": str(folder.path), "hasRules": folder.game_file.exists()},
        "approved": [{"key": key, "name": level.name} for key, level in workshop.approved.items()],
        "errors": [{"name": name, "message": message} for name, message in folder.errors.items()],
        "progress": progress and {"stage": progress[0], "share": progress[1]},
        "fitError": trainer.error,
        "style": fitted and {"fit": fitted.key, **_outline(fitted.style)},
    }


def judged(workshop: Workshop, key: str) -> Data:
    """A level with its verdict, its runs of sections, the surprise of its columns and the player's route."""
    style, level = workshop.style, workshop.shelf.get(key)
    critic = workshop.critics.get(level.name)
    explanation, runs, column = style.explain(level), [], 0
    for section, run in groupby(explanation.sections.tolist()):
        first, column = column, column + len(list(run))
        runs.append({**_section(style, section), "columns": (first, column)})
    return {
        **_level(key, level),
        "verdict": asdict((critic or style).judge(level)),
        "edited": critic is not None,
        "sections": runs,
        "surprise": explanation.surprise.round(2).tolist(),
        "route": explanation.route and vars(explanation.route),
    }


def model(workshop: Workshop) -> Data:
    fitted = workshop.fitted
    style = fitted.style
    return {
        "sections": [
            {
                **_section(style, section),
                "share": style.shares[name],
                "named": name in style.game.sections,
                "examples": [_level(workshop.shelf.put(example), example) for example in examples],
            }
            for section, (name, examples) in enumerate(style.examples(width=EXAMPLE_WIDTH).items())
        ],
        "transition": style.chain.transition.tolist(),
        "history": [dict(zip(("levels", "training", "heldOut"), fit, strict=True)) for fit in fitted.history],
        "choices": sorted(fitted.choices.items()),
        "unfound": style.report.unfound,
    }


def usual_length(style: Style) -> int:
    return min(max(int(round(median(level.width for level in style.levels), -1)), 40), 200)


def _outline(style: Style) -> Data:
    return {
        "sections": [_section(style, section) for section in range(len(style.names))],
        "tags": style.tags,
        "length": usual_length(style),
        "checksCompletability": style.checks_completability,
    }


def _level(key: str, level: Level) -> Data:
    return {"key": key, "name": level.name, "width": level.width, "height": level.height}


def _section(style: Style, section: int) -> Data:
    colour = series_colour(section)
    return {"name": style.names[section], "colour": colour, "ink": ink_on(colour)}

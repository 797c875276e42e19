from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from undertile.cli import options
from undertile.cli.terminal import counted, say, waiting
from undertile.errors import UndertileError

if TYPE_CHECKING:
    from undertile.levels.level import Level
    from undertile.levels.style import Style


def generate(
    model: options.Model,
    folder: Annotated[Path, options.output("DIR", "The folder to write into.")],
    count: Annotated[int, Option(metavar="C", help="How many levels.")] = 1,
    length: Annotated[
        int | None, Option(metavar="L", help="Columns in each. [default: as in the approved levels]")
    ] = None,
    seed: options.Seed = 0,
    pin: Annotated[
        list[str] | None,
        Option(metavar="COLUMN:FILE", help="Place a set piece at a column; `end:FILE` is the finish. Repeatable."),
    ] = None,
    sections: options.Sections = None,
    more: options.More = None,
    less: options.Less = None,
    curve: options.Curve = None,
    temperature: options.Temperature = 1.0,
    copy_cap: options.CopyCap = None,
    assets: options.Assets = None,
    force: options.Force = False,
) -> None:
    """Make new levels."""
    from undertile.formats.level_files import write_levels

    with waiting("Making levels"):
        style = options.load_style(model, assets)
        steering, pins = options.steering(style, sections, more, less, curve), _pins(pin or [], style)
        levels = style.generate(
            count, length, seed=seed, pins=pins, temperature=temperature, copy_cap=copy_cap, **steering
        )
        files = write_levels(levels, folder, overwrite=force)
    length = style.game.direction.length(levels[0])
    where = f"{files[0]} to {files[-1].name}" if len(files) > 1 else files[0]
    say(f"Wrote {counted(len(levels), 'level')} of {counted(length, 'column')}: {where}. {assurance(style)}")


def assurance(style: "Style") -> str:
    """What was checked in the levels that this model makes."""
    if style.plain:
        return "Structure and completability were not checked: the model is plain."
    if style.game.player and not style.checks_completability:
        return "Completability was not checked: no approved level has the goal that game.toml names."
    if not style.checks_completability:
        return "Completability was not checked: the model has no [player] from a game.toml."
    return "Checked as completable."


def _pins(texts: list[str], style: "Style") -> "dict[int, Level]":
    from undertile.formats.level_files import read_level

    pins = {}
    for text in texts:
        place, _, file = text.partition(":")
        if not file or not (place == "end" or place.removeprefix("-").isdecimal()):
            raise options.malformed("--pin", text, "40:bridge.txt or end:castle.txt")
        piece = read_level(Path(file).expanduser())  # A shell leaves a ~ alone after a colon.
        column = -style.game.direction.length(piece) if place == "end" else int(place)
        if column in pins:
            raise UndertileError(f"--pin places two pieces at {place}")
        pins[column] = piece
    return pins

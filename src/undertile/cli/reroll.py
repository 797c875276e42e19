from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from undertile.cli import options
from undertile.cli.generate import assurance
from undertile.cli.terminal import say, waiting


def reroll(
    model: options.Model,
    level: Annotated[Path, Argument(metavar="LEVEL", help="The level to start from.")],
    columns: Annotated[list[str], Option(metavar="A:B", help="Redraw from column A to just before B. Repeatable.")],
    file: Annotated[Path, options.output("FILE", "The level to write.")],
    seed: options.Seed = 0,
    sections: options.Sections = None,
    more: options.More = None,
    less: options.Less = None,
    curve: options.Curve = None,
    temperature: options.Temperature = 1.0,
    copy_cap: options.CopyCap = None,
    assets: options.Assets = None,
    force: options.Force = False,
) -> None:
    """Redraw some columns of a level, and keep the rest."""
    from undertile.formats.level_files import read_level, write_level

    spans = [options.span(text, "--columns", "40:80") for text in columns]
    with waiting("Redrawing"):
        style = options.load_style(model, assets)
        steering = options.steering(style, sections, more, less, curve)
        redrawn = style.reroll(
            read_level(level), spans, seed=seed, temperature=temperature, copy_cap=copy_cap, **steering
        )
        write_level(redrawn, file, overwrite=force)
        stuck = style.judge(redrawn).completable is False
    checked = "The player can cross them, but gets stuck elsewhere." if stuck else assurance(style)
    say(f"Wrote {file}, with columns {', '.join(columns)} redrawn. {checked}")

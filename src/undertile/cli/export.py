from pathlib import Path
from typing import Annotated

from undertile.cli import options
from undertile.cli.generate import assurance
from undertile.cli.terminal import note, say, waiting


def export(
    model: options.Model,
    to: options.Language,
    folder: Annotated[Path, options.output("DIR", "The folder to write into. Several models can share one.")],
    assets: options.Assets = None,
    force: options.Force = False,
) -> None:
    """Write a level model as source code, with the runtime that makes endless levels in a game."""
    from undertile.formats.export import export

    with waiting("Exporting"):
        style = options.load_style(model, assets)
        files = export(style, folder, to=to, name=model.stem, overwrite=force)
    for file in files:
        say(f"Wrote {file}.")
    if not style.checks_completability:
        note(assurance(style))

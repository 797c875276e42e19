from pathlib import Path
from typing import Annotated

from typer import Option

from undertile.cli.options import Force, output
from undertile.cli.play import options
from undertile.cli.terminal import say


def export(
    model: options.Model,
    to: Annotated[str, Option(metavar="js|csharp", help="An ES module with types, or C# for Unity and Godot.")],
    folder: Annotated[Path, output("DIR", "The folder to write into. Several models can share one.")],
    triggers: options.Triggers = None,
    force: Force = False,
) -> None:
    """Write a model as source code, with the runtime that follows it in a game."""
    from undertile.formats.export import export

    for file in export(options.load_modes(model, triggers), folder, to=to, name=model.stem, overwrite=force):
        say(f"Wrote {file}.")

from pathlib import Path
from typing import Annotated

from typer import Argument

from undertile.cli.options import Force, Margin, Model, output
from undertile.cli.terminal import announce_compiling, say


def show(
    model: Model,
    picture: Annotated[Path, output("PICTURE", "The PNG file to write.")],
    level: Annotated[Path | None, Argument(metavar="[LEVEL]", help="Without one, the model is drawn.")] = None,
    margin: Margin = 0.0,
    force: Force = False,
) -> None:
    """Draw a level with its verdict, or a model's sections."""
    from undertile.formats.level_files import read_level
    from undertile.formats.model_file import load
    from undertile.pictures import showing
    from undertile.pictures.page import save_picture

    announce_compiling()
    save_picture(
        showing.show(load(model), read_level(level) if level else None, margin=margin), picture, overwrite=force
    )
    say(f"Wrote {picture}.")

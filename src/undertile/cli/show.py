from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from undertile.cli.options import Assets, Force, Margin, Model, output
from undertile.cli.terminal import announce_compiling, say, waiting


def show(
    model: Model,
    picture: Annotated[Path, output("PICTURE", "The PNG file to write.")],
    subject: Annotated[Path | None, Argument(metavar="[LEVEL|LOG]", help="Without one, the model is drawn.")] = None,
    margin: Margin = 0.0,
    play: Annotated[str | None, Option(metavar="ID", help="The log's session to draw. [default: the longest]")] = None,
    assets: Assets = None,
    force: Force = False,
) -> None:
    """Draw a level with its verdict, a play's timeline, or a model."""
    from undertile.formats.level_files import read_level
    from undertile.formats.model_file import load_with_kind
    from undertile.pictures import showing
    from undertile.pictures.page import save_picture

    announce_compiling()
    with waiting("Drawing"):
        loaded, kind = load_with_kind(model, assets=assets)
        if kind == "play" and subject:
            from undertile.formats.logs.reading import read_log
            from undertile.pictures.play_picture import show_play

            image = show_play(loaded, read_log(subject, loaded.columns), session=play)
        else:
            image = showing.show(loaded, read_level(subject) if subject else None, margin=margin)
        save_picture(image, picture, overwrite=force)
    say(f"Wrote {picture}.")

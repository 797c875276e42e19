from pathlib import Path
from typing import Annotated

from typer import Argument

from undertile.cli.options import Force
from undertile.cli.terminal import say


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of approved levels.")], force: Force = False
) -> None:
    """Write a first guess at game.toml."""
    from undertile.formats.first_guess import init_game

    say(f"Wrote {init_game(folder, overwrite=force)}. Check its guesses, then run `undertile fit`.")

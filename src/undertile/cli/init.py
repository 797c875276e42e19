from pathlib import Path
from typing import Annotated

from typer import Argument

from undertile.cli.options import Force
from undertile.cli.terminal import say, waiting


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of approved levels.")], force: Force = False
) -> None:
    """Write a first guess at game.toml."""
    from undertile.formats.first_guess import write_guess

    with waiting("Guessing the rules"):
        path, outcome = write_guess(folder, overwrite=force)
    say(f"Wrote {path}. {outcome} Check them, then run `undertile fit`.")

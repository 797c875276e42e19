from pathlib import Path
from typing import Annotated

from typer import Argument

from undertile.cli.options import Force, Language, output
from undertile.cli.play import options
from undertile.cli.terminal import say


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model from `play fit`, or a regime chain in TOML.")],
    to: Language,
    folder: Annotated[Path, output("DIR", "The folder to write into. Several models can share one.")],
    triggers: options.Triggers = None,
    force: Force = False,
) -> None:
    """Write a model as source code, with the runtime that follows it in a game."""
    from undertile.formats.export import export
    from undertile.formats.guess_file import read_guess
    from undertile.formats.regimes_file import read_play_model

    found = read_play_model(model)
    found = found.with_triggers(read_guess(triggers)) if triggers else found
    for file in export(found, folder, to=to, name=model.stem, overwrite=force):
        say(f"Wrote {file}.")

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from undertile.cli.terminal import say

EXAMPLE = Path("undertile-example")


def studio(
    folder: Annotated[
        Path | None,
        Argument(metavar="[DIR]", help=f"The approved levels. [default: a copy of the example in {EXAMPLE}]"),
    ] = None,
    port: Annotated[int | None, Option(metavar="P", min=0, max=65535, help="[default: a free one]")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """See, re-roll and approve levels in a browser."""
    from undertile.examples import copy_example
    from undertile.studio.server import StudioServer

    if folder is None and not EXAMPLE.exists():
        copy_example(EXAMPLE)
    server = StudioServer(folder or EXAMPLE, port=port)
    say(f"The studio for {folder or EXAMPLE} is at {server.url} (Ctrl+C stops it)")
    server.run(browser=not no_browser)

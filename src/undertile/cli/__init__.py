"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence

import typer

from undertile.cli import play
from undertile.cli.compare import compare
from undertile.cli.demo import demo
from undertile.cli.export import export
from undertile.cli.fit import fit
from undertile.cli.generate import generate
from undertile.cli.init import init
from undertile.cli.reroll import reroll
from undertile.cli.score import score
from undertile.cli.show import show
from undertile.cli.stream import stream
from undertile.cli.studio import studio
from undertile.cli.terminal import note, say, use_utf8
from undertile.errors import UndertileError

app = typer.Typer(
    help="Learn the style of your approved levels, make new ones in it, and judge candidates. Start with `demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (demo, init, fit, generate, stream, export, reroll, score, compare, show, studio):
    # An option cannot take a list, so `compare` finds its `--on` among its arguments.
    app.command(context_settings={"ignore_unknown_options": command is compare})(command)
app.add_typer(play.app, name="play")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"undertile {version('undertile')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 for success, 1 when `score` rejects a level, and 2 for bad input."""
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit would add a fifth to a short command's time.
    gc.set_threshold(50_000)  # Imports and levels make many objects that last, and few cycles.
    use_utf8()
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.simplefilter("ignore", DeprecationWarning)  # Some libraries' are user warnings too.
            warnings.showwarning = lambda message, *_, **__: note(f"undertile: {message}")
            app(args=arguments, prog_name="undertile")
    except (UndertileError, OSError) as error:
        note(f"undertile: {error}")
        sys.exit(2)
    except SystemExit as stop:  # Typer prints the help, and exits with 1 if nobody reads it to the end.
        sys.exit(0 if isinstance(stop.__context__, BrokenPipeError) else stop.code)

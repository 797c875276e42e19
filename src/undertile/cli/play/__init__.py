"""The commands for play logs."""

import typer

from undertile.cli.play import export, fit, report, track

app = typer.Typer(
    help="Learn players' modes from event logs, and follow them in a game.", no_args_is_help=True, rich_markup_mode=None
)

for command in (fit.fit, report.report, track.track, export.export):
    app.command()(command)

"""The options that the play commands share."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from undertile.cli.terminal import counted

if TYPE_CHECKING:
    from undertile.play.model import PlayModel

Logs = Annotated[list[Path], Argument(metavar="LOGS...", help="CSV, TSV, JSON or Parquet files, or folders.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file from `play fit`.")]

Session = Annotated[
    list[str] | None,
    Option(metavar="COL", help="The column that tells plays, players or regions apart. Repeat it for several."),
]
Event = Annotated[
    list[str] | None,
    Option(metavar="COL", help="The event's column, or COL.FIELD inside a JSON column. Repeat it for several."),
]
Id = Annotated[str | None, Option("--id", metavar="COL", help="An event's id, by which repeats are left out.")]
Time = Annotated[str | None, Option(metavar="COL", help="The time's column: dates, or numbers.")]
TimeFormat = Annotated[str | None, Option(metavar="FORMAT", help='For dates that are not ISO, as in "%d/%m/%Y %H:%M".')]
TimeUnit = Annotated[
    str | None,
    Option(metavar="UNIT", help="For numbers: days, s, ms, us, 100ns or ns. [default: s, or an epoch's own]"),
]
Triggers = Annotated[
    Path | None, Option(metavar="GUESS", help="Use this file's triggers and sections instead of the model's.")
]


def load_modes(path: Path, triggers: Path | None = None) -> PlayModel:
    from undertile.formats.guess_file import read_guess
    from undertile.formats.model_file import load

    model: PlayModel = load(path, kind="play")
    return model.with_triggers(read_guess(triggers)) if triggers else model


def left_out(dropped: Mapping[str, int]) -> str:
    from undertile.play.log import reasons

    return f"Left out {counted(sum(dropped.values()), 'row')}: {reasons(dropped)}."

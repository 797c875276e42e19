from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from undertile.cli.options import Force, Json
from undertile.cli.play import options
from undertile.cli.terminal import announce_compiling, say, say_json, waiting


def report(
    model: options.Model,
    logs: options.Logs,
    page: Annotated[Path | None, Option("--output", "-o", metavar="PAGE.html", help="The page to write.")] = None,
    outcome: Annotated[
        list[str] | None,
        Option(metavar="EVENT", help="What a trigger should warn of. Repeat it for several. [default: quitting]"),
    ] = None,
    within: Annotated[
        int | None, Option(metavar="STEPS", help="How soon the outcome must follow. [default: a tenth of a session]")
    ] = None,
    by: Annotated[str | None, Option(metavar="COL", help="Show time in each mode by level, build or country.")] = None,
    triggers: options.Triggers = None,
    session: options.Session = None,
    event: options.Event = None,
    time: options.Time = None,
    id_column: options.Id = None,
    time_format: options.TimeFormat = None,
    time_unit: options.TimeUnit = None,
    json: Json = False,
    force: Force = False,
) -> None:
    """Show whether the modes are real, and whether each trigger warns of quitting. The columns are the model's."""
    from undertile.formats.logs.reading import read_log
    from undertile.pictures.play_page import check_page_path, save_report
    from undertile.play.findings import report_play
    from undertile.play.wording import Wording

    if page:
        check_page_path(page, overwrite=force)
    modes = options.load_modes(model, triggers)
    log = read_log(
        logs, modes.columns, session=session, event=event, time=time, id=id_column, by=by, time_format=time_format,
        time_unit=time_unit,
    )  # fmt: skip
    announce_compiling()
    with waiting("Following the sessions"):
        findings = report_play(modes, log, outcome=outcome or (), within=within)
    if page:
        save_report(modes, findings, page, overwrite=force)
    if json:
        say_json(asdict(findings))
        return
    words = Wording(modes, findings)
    lines = [words.source, *[options.left_out(findings.dropped)] * bool(findings.dropped), *words.of_modes]
    for line in (*lines, *map(words.of_trigger, findings.triggers), *[f"Wrote {page}."] * bool(page)):
        say(line)

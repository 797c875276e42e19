import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from undertile.cli.options import Force, Json, Seed, output, state_counts
from undertile.cli.play import options
from undertile.cli.terminal import announce_compiling, counted, progress, say, say_json, table

if TYPE_CHECKING:
    from undertile.play.model import PlayModel
    from undertile.play.report import Report


def fit(
    logs: options.Logs,
    model: Annotated[Path, output("MODEL", "The model file to write.")],
    session: options.Session = None,
    event: options.Event = None,
    time: options.Time = None,
    id_column: options.Id = None,
    number: Annotated[
        list[str] | None, Option(metavar="COL", help="A column of numbers to learn from too. Repeat it for several.")
    ] = None,
    gaps: Annotated[bool, Option("--gaps", help="Learn from the time since the last event too.")] = False,
    label: Annotated[str | None, Option(metavar="COL", help="A column that names the mode in some rows.")] = None,
    states: Annotated[
        str | None, Option(metavar="N|A:B", help="How many modes, or a range to choose from. [default: 2:6]")
    ] = None,
    init: Annotated[
        Path | None, Option(metavar="GUESS", help="A TOML file of modes, event rules and triggers.")
    ] = None,
    tick: Annotated[float | None, Option(metavar="SECONDS", help="Make a step of each such stretch of time.")] = None,
    pause: Annotated[float | None, Option(metavar="SECONDS", help="Start a new sequence after a longer gap.")] = None,
    previous: Annotated[
        bool | None,
        Option(
            "--previous/--no-previous",
            help="Whether a mode's events depend on the event before. [default: where that predicts better]",
        ),
    ] = None,
    durations: Annotated[bool, Option("--durations", help="Learn how long each mode lasts.")] = False,
    time_format: options.TimeFormat = None,
    time_unit: options.TimeUnit = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Read and fit on this Dask cluster.")] = None,
    seed: Seed = 0,
    json: Json = False,
    force: Force = False,
) -> None:
    """Learn modes or regimes from event logs."""
    from undertile.formats.guess_file import read_guess
    from undertile.formats.logs.reading import read_log
    from undertile.formats.model_file import check_model_path, save
    from undertile.play.fitting import fit_play
    from undertile.play.guess import Guess

    if not force:
        check_model_path(model, "play")
    guess = read_guess(init) if init else Guess()
    rules = guess.events
    rules = replace(rules, tick=rules.tick if tick is None else tick, pause=rules.pause if pause is None else pause)
    guess = replace(guess, events=replace(rules, gaps=rules.gaps or gaps))
    log = read_log(
        logs, guess.log, session=session, event=event, time=time, label=label, time_format=time_format,
        time_unit=time_unit, id=id_column, numbers=number,
    )  # fmt: skip
    announce_compiling()
    with progress() as report:
        modes = fit_play(
            log, state_counts(states), init=guess, previous=previous, durations=durations, seed=seed, client=scheduler,
            progress=report,
        )  # fmt: skip
    save(modes, model, overwrite=force)
    assert modes.report is not None
    if json:
        say_json(figures(modes, modes.report))
    else:
        describe(modes, modes.report, model)


def figures(modes: "PlayModel", report: "Report") -> dict[str, Any]:
    found = {key: value for key, value in asdict(report).items() if key not in ("shares", "seen")}
    return {"verdict": report.verdict, **found} | {
        "modes": [asdict(mode) | {"dwell": mode.dwell if mode.dwell < math.inf else None} for mode in modes.modes],
        "kinds_of_player": modes.kinds_of_player,
        "previous": bool(modes.dependences),
    }


def describe(modes: "PlayModel", report: "Report", path: Path) -> None:
    tick = modes.rules.tick
    steps = counted(report.steps, "tick" if tick else "event")
    say(f"Fitted {counted(report.sessions, 'session')} ({steps}) from {counted(report.rows, 'row')} and wrote {path}.")
    if report.dropped:
        say(options.left_out(report.dropped))
    if report.reordered:
        say(f"Put the rows in time order: time ran backwards at {report.reordered:,} of them.")
    if report.sequences > report.sessions:
        pauses = counted(report.sequences - report.sessions, "pause")
        say(f"Split the sessions at {pauses} of over {modes.rules.pause_length / 1e6:g} s.")
    if modes.dependences:
        say(f"In each mode, what happens also depends on the {'tick' if tick else 'event'} before.")
    say()
    rows = [
        (
            mode.name,
            f"{mode.share:.0%}",
            modes.rules.duration(mode.dwell),
            ", ".join(f"{event} {share:.0%}" for event, share in mode.typical.items()),
        )
        for mode in modes.modes
    ]
    for line in table(("mode", "share", "dwell", "typical events"), rows, "<>><"):
        say(line)
    say()
    if scores := report.held_out:
        rows_of_scores = [("no states", scores.no_states), ("first-order chain", scores.first_order)]
        for count, score in (report.choices or {len(modes.states): scores.modes}).items():
            rows_of_scores.append(
                (counted(count, "mode") + " (chosen)" * (bool(report.choices) and count == len(modes.states)), score)
            )
        cells = [(name, f"{score:.3f}") for name, score in rows_of_scores]
        for line in table(("held-out play", "log-probability a step"), cells, "<>"):
            say(line)
        say(scores.summary)
    else:
        say("There is too little play to tell whether these modes are real.")
    for warning in report.warnings:
        say(warning)

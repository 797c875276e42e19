import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from undertile.cli.options import Force, Levels, Seed, load_style, output, state_counts
from undertile.cli.rehearsal import rehearse_when_compiling
from undertile.cli.terminal import announce_compiling, bits, counted, progress, say, table, waiting
from undertile.errors import UndertileError

if TYPE_CHECKING:
    from undertile.levels.style import Style


def fit(
    levels: Levels,
    model: Annotated[Path, output("MODEL", "The model file to write.")],
    game: Annotated[Path | None, Option(metavar="FILE", help="The rules. [default: game.toml by the levels]")] = None,
    states: Annotated[
        str | None, Option(metavar="N|A:B", help="How many sections, or a range to choose from. [default: chosen]")
    ] = None,
    init: Annotated[
        Path | None, Option(metavar="MODEL", help="Refit this model, and keep its sections' names.")
    ] = None,
    plain: Annotated[bool, Option("--plain", help="Fit a textbook HMM, which draws each column alone.")] = False,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Learn the style of approved levels."""
    from undertile.formats.game_file import find_game, read_game
    from undertile.formats.level_files import level_files, read_levels
    from undertile.formats.model_file import check_model_path, save
    from undertile.formats.tiled.documents import without_exports
    from undertile.levels.learning.fitting import fit_levels

    if not force:
        check_model_path(model, "levels")
    with waiting("Reading the levels"):
        approved, counts = read_levels(without_exports(level_files(levels))), state_counts(states)
        rules = read_game(game) if game else find_game(levels)
        earlier = load_style(init) if init else None
    announce_compiling()
    rehearse_when_compiling()
    with progress() as report:
        style = fit_levels(approved, game=rules, states=counts, init=earlier, plain=plain, seed=seed, progress=report)
    save(style, model, overwrite=force)
    describe(style, model)


def describe(style: "Style", model: Path) -> None:
    report, columns = style.report, len(style.approved.columns)
    say(f"Fitted {counted(len(style.levels), 'level')} ({counted(columns, 'column')}) and wrote {model}.")
    say()
    rows = [
        (
            name,
            f"{share:.0%}" if (share := style.shares[name]) > 0.005 else "<1%",
            ", ".join(example.name for example in examples),
        )
        for name, examples in style.examples(count=2).items()
    ]
    for line in table(("section", "share", "for example"), rows, "<><"):
        say(line)
    say()
    if report.left_out and not style.plain:
        say(f"New levels leave out what belongs to one level alone: {', '.join(report.left_out)}.")
        say("To have one of these as it is, list it in game.toml under [levels] keep.")
    if not style.plain:
        _describe_variety(style)
    if report.unfound:
        say(f"game.toml marks stretches in levels that were not given: {', '.join(report.unfound)}")
    for name, nearest in report.unmatched.items():
        say(
            f"In game.toml, {name} matches nothing in these levels."
            + (f" The nearest is {nearest!r}." if nearest else "")
        )
    if style.game.player is None:
        say("Completability is not checked: there is no game.toml with a [player]. `undertile init` writes one.")
    elif not (style.checks_completability or style.plain):
        say("Completability is not checked: no level has the goal that game.toml names.")
    elif report.stuck:
        say(f"The player cannot finish {counted(len(report.stuck), 'approved level')}:")
        for level, column in report.stuck.items():
            say(f"  {level}: stuck at column {column}")
        say("New levels leave out what the player cannot pass. If game.toml lacks a move or a role, add it.")
        marks = [(level, span) for level, spans in report.passages.items() for span in spans]
        if marks:
            say("If a stretch needs what no physics know, such as a key or a boss, vouch for it in game.toml:")
        for level, (first, stop) in marks:
            for line in (
                "",
                "[[passages]]",
                f"level = {json.dumps(level, ensure_ascii=False)}",
                f"columns = [{first}, {stop}]",
            ):
                say(line)
        say()
    else:
        say("The player can finish every approved level.")
    held_out = "unknown (too few levels)" if report.held_out is None else f"{bits(report.held_out):.3f}"
    say(f"Bits of surprise a column: training {bits(report.training):.3f}, held-out {held_out}")


def _describe_variety(style: "Style") -> None:
    try:
        with waiting("Finding where the levels join"):
            share, isolated, mended, plenty = style.variety
    except UndertileError as error:
        say(f"No level can be made yet: {error}.")
        return
    if len(style.levels) == 1:
        say("With one level, new ones only rearrange it. More levels give more variety.")
        return
    amount = "plenty of" if plenty else "some" if share >= 0.1 else "little"
    how = ", once stretches are moved up or down and their art is mended" if mended else ""
    say(f"These levels allow {amount} variety: {share:.0%} of their columns can lead into another level{how}.")
    if isolated:
        say(f"These join no other level: {', '.join(isolated)}")

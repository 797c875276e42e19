from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from undertile.cli.options import Json
from undertile.cli.play.options import left_out
from undertile.cli.terminal import announce_compiling, bits, counted, note, say, say_json, table, waiting
from undertile.errors import UndertileError


def compare(
    words: Annotated[
        list[str],
        Argument(metavar="MODEL MODEL... --on LEVELS...", help="Model files, then levels or logs."),
    ],
    json: Json = False,
) -> None:
    """Rank models by how well they predict some levels, or some logs."""
    from undertile.formats.model_file import load, load_with_kind

    names, paths = _split(words)
    with waiting("Reading the models"):
        first, kind = load_with_kind(Path(names[0]), ("levels", "play"))
        models = {names[0]: first} | {name: load(name, kind=kind) for name in names[1:]}
    announce_compiling()
    (_on_logs if kind == "play" else _on_levels)(models, paths, json)


def _on_logs(models: dict[str, Any], paths: list[str], json: bool) -> None:
    from undertile.formats.logs.reading import read_log
    from undertile.play.comparison import compare_play

    with waiting("Comparing"):
        comparison = compare_play(models, read_log(paths, next(iter(models.values())).columns))
    if comparison.dropped:
        note(left_out(comparison.dropped))
    if comparison.unknown:
        note(f"Scored no model on {counted(comparison.unknown.total(), 'event')} that not all of them know.")
    _rank(comparison.standings, "step", "sessions", json)


def _on_levels(models: dict[str, Any], paths: list[str], json: bool) -> None:
    from undertile.formats.level_files import read_levels
    from undertile.levels.judging import comparison

    with waiting("Comparing"):
        levels = read_levels(paths)
        standings = comparison.compare(models, levels)
    _rank(standings, "column", "levels", json)
    for standing in () if json else standings:
        if standing.trained_on:
            share = f"{len(standing.trained_on)} of the {counted(len(levels), 'level')}"
            say(f"{standing.model} had {share} in its training set, which flatters it.")


def _rank(standings: Sequence[Any], unit: str, groups: str, json: bool) -> None:
    if json:
        say_json([asdict(standing) for standing in standings])
        return
    rows = []
    title, shown = ("bits of surprise", bits) if unit == "column" else ("log-probability", float)
    for rank, standing in enumerate(standings):
        uncertainty = "" if standing.uncertainty is None else f" +/- {abs(shown(standing.uncertainty)):.3f}"
        behind = f"{abs(shown(standing.behind)):.3f}{uncertainty}" if rank else "best"
        score = shown(getattr(standing, f"per_{unit}"))
        rows.append((standing.model, f"{shown(standing.log_probability):.1f}", f"{score:.3f}", behind))
    for line in table(("model", title, f"a {unit}", "behind the best"), rows, "<>><"):
        say(line)
    if standings[0].uncertainty is not None:
        say(f"+/- is the standard error over {groups}. A difference under twice that may be chance.")


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    models: list[str] = []
    levels: list[str] = []
    current = models
    for word in words:
        if word.partition("=")[0] == "--on":
            current = levels
            levels += word.split("=", 1)[1:]
        elif word.startswith("--"):
            raise UndertileError(f"compare has no option {word}")
        else:
            current.append(word)
    if len(models) < 2 or not levels:
        raise UndertileError("compare needs two or more models, then --on and some levels or logs")
    return models, levels

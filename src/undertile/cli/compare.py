from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from undertile.cli.options import Json, load_style
from undertile.cli.terminal import counted, say, say_json, table
from undertile.errors import UndertileError


def compare(
    words: Annotated[
        list[str],
        Argument(metavar="MODEL MODEL... --on LEVELS...", help="Model files, then level files or folders."),
    ],
    json: Json = False,
) -> None:
    """Rank models by how well they predict some levels."""
    from undertile.formats.level_files import read_levels
    from undertile.levels import comparison

    models, paths = _split(words)
    levels = read_levels(paths)
    standings = comparison.compare({model: load_style(Path(model)) for model in models}, levels)
    if json:
        say_json([asdict(standing) for standing in standings])
        return
    rows = []
    for rank, standing in enumerate(standings):
        uncertainty = "" if standing.uncertainty is None else f" +/- {standing.uncertainty:.3f}"
        behind = f"{abs(standing.behind):.3f}{uncertainty}" if rank else "best"
        rows.append((standing.model, f"{standing.log_probability:.1f}", f"{standing.per_column:.3f}", behind))
    for line in table(("model", "log-probability", "a column", "behind the best"), rows, "<>><"):
        say(line)
    if len(levels) > 1:
        say("+/- is the standard error over levels. A difference under twice that may be chance.")
    for standing in standings:
        if standing.trained_on:
            share = f"{len(standing.trained_on)} of the {counted(len(levels), 'level')}"
            say(f"{standing.model} had {share} in its training set, which flatters it.")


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
        raise UndertileError("compare needs two or more models, then --on and some levels")
    return models, levels

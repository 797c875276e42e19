from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from typer import Exit

from undertile.cli.options import Json, Levels, Margin, Model, load_style
from undertile.cli.terminal import bits, counted, say, say_json, table, waiting

if TYPE_CHECKING:
    from undertile.levels.judging.verdict import Verdict


def score(model: Model, levels: Levels, margin: Margin = 0.0, json: Json = False) -> None:
    """Judge levels. Exits with 1 if any is rejected."""
    from undertile.formats.level_files import read_levels

    with waiting("Judging"):
        verdicts = load_style(model).judge_all(read_levels(levels), margin=margin)
    if json:
        say_json([asdict(verdict) for verdict in verdicts])
    else:
        list_verdicts(verdicts)
    if not all(verdict.accepted for verdict in verdicts):
        raise Exit(1)


def list_verdicts(verdicts: "Sequence[Verdict]") -> None:
    rows = [
        (
            verdict.level,
            str(verdict.columns),
            f"{bits(verdict.log_probability):.1f}",
            f"{bits(verdict.per_column):.3f}",
            {True: "yes", False: "no", None: "not checked"}[verdict.completable],
            "accepted" if verdict.accepted else "rejected",
        )
        for verdict in verdicts
    ]
    header, *lines = table(
        ("level", "columns", "bits of surprise", "a column", "completable", "verdict"), rows, "<>>><<"
    )
    say(header)
    for line, verdict in zip(lines, verdicts, strict=True):
        say(line)
        for reason in verdict.reasons:
            say(f"  columns {reason.columns[0]}:{reason.columns[1]}: {reason.message}")
    if len(verdicts) > 1:
        say(f"Accepted {sum(verdict.accepted for verdict in verdicts):,} of {counted(len(verdicts), 'level')}.")

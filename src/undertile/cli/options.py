"""The arguments and options that several commands share, and how their text is read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from undertile.cli.terminal import announce_compiling
from undertile.errors import UndertileError

if TYPE_CHECKING:
    from undertile.levels.style import Style

Model = Annotated[Path, Argument(metavar="MODEL", help="A model file from `fit`.")]
Levels = Annotated[list[Path], Argument(metavar="LEVELS...", help="Level files, or folders of them.")]

Seed = Annotated[int, Option(metavar="S", help="The same seed gives the same result.")]
Assets = Annotated[Path | None, Option(metavar="DIR", help="The folder with the tilesets, if they have moved.")]
Force = Annotated[bool, Option("--force", help="Overwrite files that are in the way.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Language = Annotated[
    str,
    Option(
        metavar="js|script|csharp|gdscript",
        help="An ES module with types, a plain script for a page on disk, C# for Unity and Godot, or GDScript.",
    ),
]
Margin = Annotated[float, Option(metavar="M", help="Above 0 is more lenient about scores; below 0, stricter.")]

Sections = Annotated[
    str | None, Option(metavar="NAME,NAME...", help="A plan of sections, in order. NAME=2 gives one a double share.")
]
More = Annotated[list[str] | None, Option(metavar="TAG", help="More of a tag from game.toml, or of `gap`. Repeatable.")]
Less = Annotated[list[str] | None, Option(metavar="TAG", help="Less of a tag. Repeatable.")]
Curve = Annotated[
    list[str] | None,
    Option(metavar="TAG=A,B...", help="A tag's amount from start to finish: -1 is less, 1 is more. Repeatable."),
]
Temperature = Annotated[float, Option(metavar="T", help="Below 1 is safer, and above 1 is wilder.")]
CopyCap = Annotated[
    int | None,
    Option(metavar="N", help="The longest run of columns to copy from an approved level. [default: the model's]"),
]


def output(metavar: str, help: str) -> Any:
    return Option("--output", "-o", metavar=metavar, help=help)


def load_style(path: Path, assets: Path | None = None) -> Style:
    from undertile.formats.model_file import load

    style: Style = load(path, kind="levels", assets=assets)
    announce_compiling()
    return style


def steering(
    style: Style, sections: str | None, more: list[str] | None, less: list[str] | None, curves: list[str] | None
) -> dict[str, Any]:
    """The keywords that `generate` and `reroll` take for these options."""
    tags = {}
    for curve in curves or ():
        tag, _, amounts = curve.rpartition("=")
        tags[tag] = [_number(amount if tag else "", "--curve", curve, "enemy=-1,0,1") for amount in amounts.split(",")]
    return {"sections": shares(sections, style.names), "more": more or (), "less": less or (), "tags": tags}


def shares(text: str | None, names: Sequence[str]) -> list[tuple[str, float]]:
    """`caves=2,treetops` as names with their shares."""
    plan = []
    for part in [] if text is None else [text] if text in names else map(str.strip, text.split(",")):
        name, _, share = (part, "", "1") if part in names or "=" not in part else part.rpartition("=")
        plan.append((name.strip(), _number(share, "--sections", part, "caves=2,treetops")))
    return plan


def span(text: str, option: str, example: str) -> tuple[int, int]:
    try:
        first, last = map(int, text.split(":"))
    except ValueError:
        raise malformed(option, text, example) from None
    return first, last


def state_counts(text: str | None) -> int | range | None:
    """`6`, or `2:8`, which includes 8."""
    if text is None:
        return None
    fewest, most = (int(text), int(text)) if text.isdecimal() else span(text, "--states", "6 or 2:8")
    if not 1 <= fewest <= most:
        raise malformed("--states", text, "6 or 2:8")
    return fewest if fewest == most else range(fewest, most + 1)


def malformed(option: str, text: str, example: str) -> UndertileError:
    return UndertileError(f"{option} should look like {example}, not {text!r}")


def _number(text: str, option: str, whole: str, example: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise malformed(option, whole, example) from None

"""A play model's findings as one page, which needs no other file and runs no script."""

from functools import cache
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath, check_replaceable, write_files
from undertile.pictures import palette
from undertile.play.estimates import Estimate
from undertile.play.findings import Findings
from undertile.play.log import reasons
from undertile.play.model import PlayModel
from undertile.play.wording import Wording, percent

_OPENING = rb"<!doctype html>\s*<!-- Written by undertile play report"


def check_page_path(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UndertileError(f"cannot write {path}: a page's name must end in .html")
    if not overwrite:
        check_replaceable(path, _OPENING, "report")


def save_report(model: PlayModel, findings: Findings, path: AnyPath, *, overwrite: bool = False) -> None:
    """Write the page. It replaces an earlier report; any other file only with `overwrite`."""
    check_page_path(path := Path(path), overwrite=overwrite)
    page = _template().render(model=model, found=findings, words=Wording(model, findings))
    write_files({path: page.encode(errors="backslashreplace")}, overwrite=True)


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals["palette"] = palette
    environment.filters |= {
        "percent": percent,
        "interval": _interval,
        "reasons": reasons,
        "count": "{:,}".format,
        "runs": lambda values: [(value, len(list(run))) for value, run in groupby(values)],
    }
    return environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))


def _interval(share: Estimate) -> str:
    return (
        "one session" if share.low is None or share.high is None else f"{percent(share.low)} to {percent(share.high)}"
    )

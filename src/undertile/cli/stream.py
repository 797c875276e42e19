import sys
from itertools import islice, repeat
from pathlib import Path
from typing import Annotated, cast

from typer import Option

from undertile.cli import options
from undertile.cli.generate import assurance
from undertile.cli.terminal import note, send, waiting


def stream(
    model: options.Model,
    seed: options.Seed = 0,
    chunk: Annotated[int, Option(metavar="N", help="Columns in a chunk.")] = 32,
    count: Annotated[int | None, Option(metavar="C", min=0, help="Stop after this many chunks.")] = None,
    resume: Annotated[Path | None, Option(metavar="FILE", help="Go on after the last chunk's line in a file.")] = None,
    sections: Annotated[str | None, Option(metavar="NAME=W,...", help="Weights for the sections.")] = None,
    more: options.More = None,
    less: options.Less = None,
    temperature: Annotated[float | None, Option(metavar="T", help="Below 1 is safer, and above 1 is wilder.")] = None,
    interactive: Annotated[
        bool, Option("--interactive", help="A chunk for each line of stdin: empty, or JSON that steers or finishes.")
    ] = False,
    assets: options.Assets = None,
) -> None:
    """Print an endless level, a line of JSON a chunk."""
    from undertile.formats.chunks import next_line, read_state, steer
    from undertile.levels.steering import amounts

    with waiting("Opening the model"):
        style = options.load_style(model, assets)
        chunks = style.stream(seed, chunk=chunk, state=read_state(resume) if resume else None)
    chunks.steer(
        sections=dict(options.shares(sections, style.names)) or None,
        tags=cast(dict[str, float], amounts(more or (), less or ())) or None,
        temperature=temperature,
    )
    if not style.checks_completability:
        note(assurance(style))
    if chunks.finished:
        return
    for number, request in enumerate(islice(sys.stdin if interactive else repeat(""), count), 1):
        steer(chunks, request.removeprefix("\ufeff"), f"stdin, line {number}")
        # Closing the pipe is how a reader says it has had enough.
        if not send(next_line(chunks) + "\n", sys.stdout) or chunks.finished:
            break

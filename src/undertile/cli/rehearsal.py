"""Compile on two cores. While a first fit compiles Baum-Welch, a second process compiles what the fit needs next.

It does so by trying those steps on one bundled level. The two share nothing but the cache of kernels, so whatever the
second has not finished in time, the first compiles for itself.
"""

import atexit
import subprocess
import sys
from contextlib import suppress
from functools import cache

from undertile.cli.terminal import when_compiling


@cache
def rehearse_when_compiling() -> None:
    import numba

    if numba.config.NUMBA_NUM_THREADS > 1:
        when_compiling(_start)


def _start() -> None:
    nowhere = subprocess.DEVNULL
    with suppress(OSError):  # With -P, no file in the user's folder is taken for a module.
        process = subprocess.Popen([sys.executable, "-Pm", __name__], stdin=nowhere, stdout=nowhere, stderr=nowhere)
        atexit.register(process.wait)
        atexit.register(process.kill)  # The last to be registered runs first.


def rehearse() -> None:
    """In the order in which `demo` comes to them, and without the recursions that Baum-Welch compiles."""
    import numpy as np

    from undertile.examples import LEVELS
    from undertile.formats.game_file import read_game
    from undertile.formats.level_files import read_level
    from undertile.levels.model.emission import COLUMN_EXPERTS, TILE_EXPERTS
    from undertile.levels.record import FitReport, LevelRecord, Standards, StyleRecord
    from undertile.levels.style import Style

    level = read_level(min(LEVELS.glob("*.txt")))
    record = StyleRecord(
        sections=("all",),
        start=[1.0],
        transition=[[1.0]],
        report=FitReport(0.0, None),
        standards=Standards(surprise=0.0, spread=0.0, least_support=1, closed=False),
        copy_cap=level.width,
        game=read_game(LEVELS / "game.toml"),
        levels=[LevelRecord.of(level, np.ones((level.width, 1)))],
        tile_weights=TILE_EXPERTS.usual_weights().tolist(),
        column_weights=COLUMN_EXPERTS.usual_weights().tolist(),
    )
    style = Style(record)
    style.model.log_rows(style.approved.catalogue, style.approved.sequences)
    style.generate(sections=["all"])
    style.model.sections(style.approved.catalogue, style.approved.columns)


if __name__ == "__main__":
    rehearse()

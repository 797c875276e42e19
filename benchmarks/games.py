"""Ten levels from each of three shipped games, with the rules in `games/`, and what their loaders and players need.

    python benchmarks/games.py DATA [--keep DIR]

DATA holds `data/sienna`, `data/wizard` and `data/retux`. The levels are written and read back before they are checked.
Tiled's `tmxrasterizer` draws them; `--keep` leaves the maps and their pictures in DIR.
"""

import argparse
import os
import subprocess
import tempfile
import warnings
from pathlib import Path

from tiled import columns, touching

import undertile as ut
from undertile.errors import NotCarriedWarning
from undertile.levels.game import matches

COUNT, RUN = 10, 16
CELL = 16  # Sienna gives the `x` of its traps in pixels.


def runs(level: ut.Level, length: int) -> list[tuple[int, ...]]:
    hashes = columns(level)
    return [tuple(hashes[first : first + length]) for first in range(len(hashes) - length + 1)]


def is_drawn(path: Path) -> bool:
    command = ["tmxrasterizer", path, path.with_suffix(".png")]
    env = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    return not subprocess.run(command, env=env, capture_output=True, check=False).returncode


def measure(name: str, approved: list[ut.Level], length: int, out: Path) -> dict[str, str]:
    game = ut.read_game(Path(__file__).with_name("games") / f"{name}.toml")
    style = ut.fit_levels(approved, game=game)
    paths = ut.write_levels(style.generate(COUNT, length), out / name)
    new = ut.read_levels(paths)
    verdicts, known = style.judge_all(new), {run for level in approved for run in runs(level, RUN)}
    windows = [run in known for level in new for run in runs(level, RUN)]
    # A level is drawn on where it alone, of the approved ones, has some run of four columns.
    own = [set(runs(level, 4)) for level in approved]
    own = [mine.difference(*(other for other in own if other is not mine)) for mine in own]
    tags = {
        tag: sum(any(matches(kind, names) for kind in kinds(level, game)) for level in new)
        for tag, names in game.tags.items()
    }
    routes = [set(style.explain(level).route.moves) for level in new]
    things = [(thing, dict(thing.properties)) for level in new for thing in level.objects]
    offsets = [abs(float(own["x"]) / CELL - thing.x) for thing, own in things if "x" in own]
    maps = [Path(level.name).stem for level in approved]
    return {
        "columns in a new level": str(length),
        "approved levels that the player finishes": (
            f"{sum(bool(verdict.completable) for verdict in style.judge_all(approved))} of {len(approved)}"
        ),
        "columns that can lead into another level": f"{style.variety.share:.0%}",
        "new levels that are different": str(len({tuple(runs(level, length)) + level.objects for level in new})),
        "finishable": str(sum(bool(verdict.completable) for verdict in verdicts)),
        "accepted, with the game's rules": str(sum(verdict.accepted for verdict in verdicts)),
        "drawn by Tiled": str(sum(map(is_drawn, paths))),
        f"novelty: runs of {RUN} columns that no approved level has": f"{1 - sum(windows) / len(windows):.0%}",
        "fewest approved levels that one has unshifted stretches of": str(
            min(sum(bool(mine & set(runs(level, 4))) for mine in own) for level in new)
        ),
        "pairs of touching tiles that no approved level has": str(len(touching(new) - touching(list(style.levels)))),
        "levels whose route takes a spring or a lift": str(sum(bool(moves & {"spring", "ride"}) for moves in routes)),
        "most columns from a trap to its `x`": f"{max(offsets):.0f}" if offsets else "",
        "objects that name an approved map": str(
            sum(any(name in value for name in maps for value in own.values()) for _, own in things)
        ),
        "tile layers": ", ".join(map(str, sorted({len(level.layers) for level in new}))),
        "levels with each tag": ", ".join(f"{tag} {count}" for tag, count in tags.items()),
    }


def kinds(level: ut.Level, game: ut.Game) -> set[str]:
    return {*level.tiles, *(game.objects.type_of(thing.type) or thing.layer for thing in level.objects)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", NotCarriedWarning)
    data = arguments.data / "data"
    retux = [data / "retux" / name for name in (data / "retux" / "fourteen-high.txt").read_text().split()]
    sets = {"sienna": (data / "sienna" / "maps", 400), "wizard": (data / "wizard" / "map", 40), "retux": (retux, 200)}
    with tempfile.TemporaryDirectory() as scratch:
        out = arguments.keep or Path(scratch)
        results = [measure(name, ut.read_levels(files), length, out) for name, (files, length) in sets.items()]
    print(f"| | {' | '.join(sets)} |\n| --- | --- | --- | --- |")
    for row in results[0]:
        print(f"| {row} | {' | '.join(result[row] for result in results)} |")


if __name__ == "__main__":
    main()

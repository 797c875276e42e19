"""The level model on Tiled maps with a large catalogue: reTux's 25 levels of one height, and all 93.

    python benchmarks/tiled.py DATA

DATA holds `data/retux`, with its `levels`, `game.toml` and `fourteen-high.txt`. Each set runs in a process of its own,
so that the peak of memory is its own.
"""

import argparse
import resource
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from timing import seconds

import undertile as ut
from undertile.errors import NotCarriedWarning

COUNT, LENGTH = 50, 200


def touching(levels: list[ut.Level]) -> set[tuple[object, ...]]:
    pairs: set[tuple[object, ...]] = set()
    for level in levels:
        for number, layer in enumerate(level.layers):
            grid = level.grid(number)
            pairs |= {(layer, "beside", pair) for row in grid for pair in pairwise(row)}
            pairs |= {(layer, "above", pair) for column in zip(*grid, strict=True) for pair in pairwise(column)}
    return pairs


def columns(level: ut.Level) -> list[int]:
    """A hash of each column's tiles, whatever the sky above them and the order of the layers."""
    found: list[list[tuple[str, int, str]]] = [[] for _ in range(level.width)]
    for layer, y, x in np.argwhere(np.array(level.tiles)[level.cells] != "").tolist():
        found[x].append((level.layers[layer], level.height - y, level.tiles[level.cells[layer, y, x]]))
    return [hash(frozenset(column)) for column in found]


def longest_copy(new: list[list[int]], approved: list[list[int]]) -> int:
    def runs(levels: list[list[int]], length: int) -> set[tuple[int, ...]]:
        return {tuple(level[first : first + length]) for level in levels for first in range(len(level) - length + 1)}

    return next(length for length in range(LENGTH + 1) if not runs(new, length + 1) & runs(approved, length + 1))


def measure(folder: Path, files: list[Path]) -> dict[str, str]:
    warnings.simplefilter("ignore", NotCarriedWarning)
    game = ut.read_game(folder / "game.toml")
    ut.fit_levels(ut.read_levels(files[:2]), game=game, states=2)  # Kernels are loaded or compiled here.
    begin = time.perf_counter()
    approved = ut.read_levels(files)
    read = time.perf_counter()
    style = ut.fit_levels(approved, game=game)
    fitted = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with tempfile.TemporaryDirectory() as out:
        ut.save(style, model := Path(out, "model.json"))
        new = ut.read_levels(ut.write_levels(style.generate(COUNT, LENGTH), out))
        verdicts, level = style.judge_all(new), next(level for level in new if level.height == style.height)
        theirs, ours = [columns(level) for level in approved], [columns(level) for level in new]
        return {
            "columns, and different ones": f"{sum(map(len, theirs)):,} and {len(style.approved.catalogue):,}",
            "read": f"{read - begin:.1f} s",
            "fit": f"{fitted - read:.0f} s",
            "peak of memory": f"{peak / 1e6:,.0f} MB",
            "model file": f"{model.stat().st_size / 1e6:.1f} MB",
            "load the model and generate one level": f"{seconds(lambda: ut.load(model).generate(1, LENGTH)):.2f} s",
            "a level, in a batch of 50": f"{seconds(lambda: style.generate(COUNT, LENGTH)) / COUNT * 1e3:.1f} ms",
            "re-roll 24 columns": f"{seconds(lambda: style.reroll(level, (80, 104))) * 1e3:.0f} ms",
            "write a map": f"{seconds(lambda: ut.write_level(level, Path(out, 'a.tmx'))) * 1e3:.0f} ms",
            "draw a level": f"{seconds(lambda: ut.draw_level(level, game)) * 1e3:.0f} ms",
            "completable": f"{sum(bool(verdict.completable) for verdict in verdicts)} of {COUNT}",
            "accepted by `score`": f"{sum(verdict.accepted for verdict in verdicts)} of {COUNT}",
            "pairs of touching tiles that no approved level has": str(len(touching(new) - touching(approved))),
            "longest copy": f"{longest_copy(ours, theirs)} columns",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "data" / "retux"
    even = [folder / name for name in (folder / "fourteen-high.txt").read_text().split()]
    sets = [even, sorted((folder / "levels").glob("*.tmx"))]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        results = list(pool.map(measure, [folder] * len(sets), sets))
    print(f"| | {' | '.join(f'{len(files)} levels' for files in sets)} |\n| --- | --- | --- |")
    for name in results[0]:
        print(f"| {name} | {' | '.join(result[name] for result in results)} |")


if __name__ == "__main__":
    main()

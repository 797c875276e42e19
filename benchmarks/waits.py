"""How long each command keeps a user waiting, and its peak of memory. It needs Linux or macOS.

    python benchmarks/waits.py DATA [--parts first fit play others large] [--runs 2]

DATA holds `data/smb`, `data/retux`, `data/sienna`, `data/wizard` and `data/logs`.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from hills import write_hills

PROGRAM = shutil.which("undertile", path=Path(sys.executable).parent)
GAMES = Path(__file__).resolve().with_name("games")
MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the units of `ru_maxrss`


class Bench:
    def __init__(self, data: Path, folder: Path, runs: int) -> None:
        self.data, self.folder, self.runs = data, folder, runs
        self.sets = {
            "smb": [data / "smb"],
            "retux": [data / "retux" / "levels", "--game", GAMES / "retux.toml"],
            "hills": [write_hills(folder / "hills")],
            "sienna": [data / "sienna" / "maps", "--game", GAMES / "sienna.toml"],
            "wizard": [data / "wizard" / "map", "--game", GAMES / "wizard.toml"],
        }

    def first(self) -> Iterator[str]:
        yield "| with nothing compiled | time | memory |\n| --- | --- | --- |"
        for name, command in {"`demo`": ["demo", "--force"], "`fit` on Super Mario Bros.": self._fit("smb")}.items():
            times = [self._run(command, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=self.folder)) for _ in range(self.runs)]
            yield _row(name, *min(times))

    def fit(self) -> Iterator[str]:
        yield "| `fit` on | time | memory |\n| --- | --- | --- |"
        for name, what in {
            "smb": "Super Mario Bros.: 14 text levels, 2,773 columns",
            "retux": "reTux: 93 maps, 14,622 columns",
            "hills": "hills: 8 maps, 3,000 columns",
            "sienna": "Sienna: 9 maps, 4,041 columns",
            "wizard": "Wizard: 12 maps, 486 columns",
        }.items():
            yield _row(what, *self._least(self._fit(name)))
        for height in (3, 64):
            self.sets[name := f"jump-{height}"] = [self._with_jump(height)]
            yield _row(f"46 columns, with `jump_height = {height}`", *self._least(self._fit(name)))

    def play(self) -> Iterator[str]:
        yield "| `play fit` on | time | memory |\n| --- | --- | --- |"
        self._run(["demo", "-o", "demo", "--force"])
        for what, (log, session, event, clock) in {
            "the demo's log: 6,000 rows": ("demo/play/simulated-play.csv", "player", "event", "seconds"),
            "Mario plays: 82,354 rows": (self.data / "logs" / "mario-play.csv.gz", "episode", "event_code", "step"),
        }.items():
            columns = ["--session", session, "--event", event, "--time", clock]
            yield _row(what, *self._least(["play", "fit", log, *columns, "-o", "modes.json", "--force"]))

    def others(self) -> Iterator[str]:
        yield "| | Super Mario Bros. | reTux |\n| --- | --- | --- |"
        small, large = self._uses("smb", "mario-1-1.txt"), self._uses("retux", "retux-01.tmx")
        for name in small:
            cells = ("{:.1f} s, {:.0f} MB".format(*self._least(own[name])) for own in (small, large))
            yield f"| {name} | {' | '.join(cells)} |"
        yield "\n| | time | memory |\n| --- | --- | --- |"
        yield _row("`--help`", *self._least(["--help"]))
        yield _row("`demo`", *self._least(["demo", "-o", "demo", "--force"]))

    def large(self) -> Iterator[str]:
        yield "| ten times as much | time | memory |\n| --- | --- | --- |"
        self._run(self._fit("smb"))
        self._run(["generate", "smb.json", "--count", 140, "--length", 200, "-o", "many"])
        self.sets["many"] = [self.folder / "many", "--game", self.data / "smb" / "game.toml"]
        self.sets["more-hills"] = [write_hills(self.folder / "more-hills", 80, 30_000)]
        yield _row("`fit` on 140 generated text levels, 28,000 columns", *self._least(self._fit("many")))
        yield _row("`fit` on 80 maps of hills, 30,000 columns", *self._least(self._fit("more-hills")))
        yield _row("`score` on those 80 maps", *self._least(["score", "more-hills.json", "more-hills"]))

    def _uses(self, name: str, level: str) -> dict[str, list[object]]:
        """The other commands, on a set and its model."""
        self._run(self._fit(name))
        model, folder = f"{name}.json", self.sets[name][0]
        copy = shutil.copytree(self.data / name, self.folder / name, copy_function=shutil.copyfile)
        for inner in (copy, *filter(Path.is_dir, copy.rglob("*"))):
            inner.chmod(0o700)
        shutil.copy(self.folder / model, self.folder / (other := f"{name}-again.json"))
        one, new = folder / level, ["--length", 200, "--force", "-o", f"{name}-new"]
        return {
            "`init`": ["init", copy / folder.relative_to(self.data / name), "--force"],
            "`generate` one level": ["generate", model, "--count", 1, *new],
            "`generate` 100": ["generate", model, "--count", 100, *new],
            "`reroll` 24 columns": ["reroll", model, one, "--columns", "40:64", "--force", "-o", f"redrawn-{level}"],
            "`score` one level": ["score", model, one],
            "`score` the whole set": ["score", model, folder],
            "`compare` two models on it": ["compare", model, other, "--on", folder],
            "`show` a level": ["show", model, one, "--force", "-o", "level.png"],
            "`export`": ["export", model, "--to", "js", "--force", "-o", f"{name}-runtime"],
        }

    def _with_jump(self, height: int) -> Path:
        (folder := self.folder / f"jump-{height}").mkdir()
        rows = (self.data / "smb" / "mario-1-1.txt").read_text().split()
        (folder / "level.txt").write_text("".join(f"{row[:46]}\n" for row in rows))
        tiles = (self.data / "smb" / "game.toml").read_text().partition("[player]")[0]
        (folder / "game.toml").write_text(f"{tiles}[player]\njump_height = {height}\njump_distance = 5\n")
        return folder

    def _fit(self, name: str) -> list[object]:
        return ["fit", *self.sets[name], "-o", f"{name}.json", "--force"]

    def _least(self, command: list[object]) -> tuple[float, float]:
        return min(self._run(command) for _ in range(self.runs))

    def _run(self, command: list[object], **environment: str) -> tuple[float, float]:
        """Seconds and megabytes."""
        begin, words = time.perf_counter(), [PROGRAM, *map(str, command)]
        with subprocess.Popen(
            words, cwd=self.folder, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            errors, (_, status, usage) = process.stderr.read().decode(), os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, command[0] == "score") or "Traceback" in errors:
            sys.exit(f"{' '.join(words)}\n{errors}")
        return time.perf_counter() - begin, usage.ru_maxrss / MEGABYTE


def _row(name: str, seconds: float, megabytes: float) -> str:
    return f"| {name} | {seconds:.{1 if seconds > 0.5 else 2}f} s | {megabytes:.0f} MB |"


def main() -> None:
    parts = ["first", "fit", "play", "others", "large"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--runs", type=int, default=2, help="Each figure is the least of this many.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.data.resolve() / "data", Path(folder), options.runs)
        for part in options.parts:
            for line in getattr(bench, part)():
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()

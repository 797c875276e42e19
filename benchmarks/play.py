"""Fit a large simulated Parquet log, and report the time, how it divides, and the peak memory.

python benchmarks/play.py [--events 100000000] [--workers 2] [--folder DIR]
python benchmarks/play.py --verdicts [--logs 100]    how often the verdict is right, on seeded logs
python benchmarks/play.py --commands [--rows 6000 60000 600000]    how long each command takes, from its start
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import polars as pl
from timing import seconds

import undertile as ut
from undertile.examples import PLAY
from undertile.examples.play.simulate import PLAYER, player_rows, write

SESSION = 500  # events
FILE = 5_000_000


def write_log(folder: Path, events: int) -> None:
    """Text ids and event names, and dates. Each file has 10,000 players at once, in time order."""
    rng = np.random.default_rng(0)
    for first in range(0, events, FILE):
        sessions = min(FILE, events - first) // SESSION
        states = np.empty((SESSION, sessions), np.int8)
        chances = np.tile(PLAYER.start, (sessions, 1))
        for step in range(SESSION):
            states[step] = draw(rng, chances)
            chances = PLAYER.transition[states[step]]
        symbols = np.concatenate([draw(rng, PLAYER.emission[row]) for row in states])
        milliseconds = 1_700_000_000_000 + np.cumsum(rng.integers(200, 2000, states.shape), axis=0).ravel()
        players = pl.Series([f"player-{first // SESSION + player:07}" for player in range(sessions)])
        pl.DataFrame(
            {
                "seconds": pl.Series(milliseconds).cast(pl.Datetime("ms")),
                "player": players.gather(np.tile(np.arange(sessions), SESSION)),
                "event": pl.Series(PLAYER.symbols).gather(symbols),
            }
        ).sort("seconds").write_parquet(folder / f"{first // FILE:04}.parquet")


def draw(rng: np.random.Generator, chances: np.ndarray) -> np.ndarray:
    return (rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)


def measure(folder: Path, workers: int) -> None:
    guess = ut.read_guess(PLAY / "modes.toml")
    small = ut.fit_play(ut.read_log(PLAY / "simulated-play.csv", guess.log), init=guess)  # It loads the kernels.
    begins: dict[str, float] = {}
    with cluster(workers) as client:
        model = ut.fit_play(
            ut.read_log(folder, guess.log),
            init=guess,
            client=client,
            progress=lambda stage, share: begins.setdefault(stage, time.perf_counter()),
        )
        end = time.perf_counter()
    reading, fitting = begins["Fitting"] - begins["Reading"], end - begins["Fitting"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"events: {model.report.steps:,} in {model.report.sessions:,} sessions")
    print(f"reading, bucketing and sorting: {reading:.1f} s ({reading / (reading + fitting):.0%})")
    print(f"fitting, with the held-out fits and baselines: {fitting:.1f} s ({fitting / (reading + fitting):.0%})")
    print(f"peak memory of this process: {peak / 1e9:.2f} GB")
    print(f"largest error in a transition: {np.abs(model.hmm.transition - PLAYER.transition).max():.1e}")

    director, events = small.director(), PLAYER.sample(10_000, seed=0).symbols
    each = seconds(lambda: [director.observe(event, 0.0) for event in events]) / len(events)
    print(f"director in Python: {each * 1e6:.1f} µs an event")

    with tempfile.TemporaryDirectory() as temporary:
        rows = pl.read_parquet(min(folder.iterdir()), n_rows=2_000_000)
        rows.with_columns(pl.col("seconds").dt.epoch("ms") / 1000).write_csv(path := Path(temporary, "log.csv"))
        reading = seconds(lambda: list(ut.read_log(path, guess.log).batches(Counter())))
    print(f"reading a CSV file of {len(rows):,} rows: {reading:.2f} s")


def random_source(rng: np.random.Generator, has_modes: bool) -> tuple[ut.HMM, int]:
    """A first-order chain of 2 to 8 events, or 2 or 3 lasting modes that each favour an event; and the modes to fit."""
    modes = int(rng.integers(2, 4))
    events = int(rng.integers(modes, 9))
    if not has_modes:
        return ut.HMM(np.full(events, 1 / events), rng.dirichlet(np.ones(events), events), np.eye(events)), modes
    staying = rng.uniform(0.9, 0.97)
    transition = staying * np.eye(modes) + (1 - staying) / modes
    emission = 0.5 * np.eye(modes, events) + 0.5 * rng.dirichlet(np.full(events, 5), modes)
    return ut.HMM(np.full(modes, 1 / modes), transition, emission), modes


def verdicts(logs: int) -> None:
    """Each log has 20 to 60 sessions of 50 to 150 events."""
    for title, has_modes in ("a first-order chain", False), ("clear modes", True):
        found: Counter[str] = Counter()
        for seed in range(logs):
            rng = np.random.default_rng([seed, has_modes])
            source, modes = random_source(rng, has_modes)
            lengths = rng.integers(50, 151, rng.integers(20, 61))
            events = [event for length in lengths for event in source.sample(int(length), seed=rng).symbols]
            rows = pl.DataFrame({"session": np.repeat(np.arange(len(lengths)), lengths), "event": events})
            found[ut.fit_play(ut.read_log(rows, session="session", event="event"), modes).report.verdict] += 1
        print(f"{logs} logs from {title}:", ", ".join(f"{found[word]} {word}" for word in ("better", "tie", "worse")))


def commands(sizes: list[int]) -> None:
    """Each is the quicker of two runs, on simulated sessions of 200 events."""
    columns, guess = "--session player --event event --time seconds", PLAY / "modes.toml"
    lines = {
        "`fit`": f"fit log.csv -o found.json {columns}",
        "`fit --states 2:12`": f"fit log.csv -o found.json {columns} --states 2:12",
        "`fit --init`": "fit log.csv -o modes.json --init guess.toml",
        "`report`": "report modes.json log.csv -o report.html",
        "`track`": "track modes.json log.csv",
        "`track --json`": "track modes.json log.csv --json",
        "`export`": "export modes.json --to js -o game",
    }
    times: dict[str, list[str]] = {name: [] for name in lines}
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "log.csv"), "player", player_rows(np.random.default_rng(1), rows // 200))
            Path(folder, "guess.toml").write_bytes(guess.read_bytes())
            for name, line in lines.items():
                times[name].append(f"{min(command_seconds(line, folder) for _ in range(2)):.1f} s")
    print("| `undertile play` |", " | ".join(f"{rows:,} rows" for rows in sizes), "|\n|" + " --- |" * (1 + len(sizes)))
    for name, own in times.items():
        print("|", " | ".join([name, *own]), "|")


def command_seconds(line: str, folder: str) -> float:
    begin, program = time.perf_counter(), Path(sys.executable).with_name("undertile")
    subprocess.run([program, "play", *line.split()], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - begin


def cluster(workers: int):
    if not workers:
        return nullcontext()
    from distributed import Client

    return Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000_000)
    parser.add_argument("--workers", type=int, default=0, help="fit on a local Dask cluster of this many processes")
    parser.add_argument("--folder", type=Path, help="keep the log here, and use it again if it is there")
    parser.add_argument("--verdicts", action="store_true")
    parser.add_argument("--logs", type=int, default=100)
    parser.add_argument("--commands", action="store_true")
    parser.add_argument("--rows", type=int, nargs="+", default=[6_000, 60_000, 600_000])
    arguments = parser.parse_args()
    if arguments.commands:
        commands(arguments.rows)
        return
    if arguments.verdicts:
        verdicts(arguments.logs)
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):  # in a process of its own, whose memory does not count
            writer = multiprocessing.get_context("spawn").Process(target=write_log, args=(folder, arguments.events))
            writer.start()
            writer.join()
        measure(folder, arguments.workers)


if __name__ == "__main__":
    main()

"""The library's other speed and memory figures: python benchmarks/calls.py DATA_FOLDER"""

import logging
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from hmmlearn.hmm import CategoricalHMM
from timing import seconds
from workloads import TYPICAL, random_model

import undertile as ut


def restarts(data: Path) -> None:
    log = pl.read_csv(data / "logs" / "mario-play.csv.gz").sort("episode", "step")
    plays = [play["event_code"].to_numpy() for play in log.partition_by("episode")]
    column, lengths = np.concatenate(plays)[:, None], list(map(len, plays))
    begin = time.perf_counter()
    peers = [CategoricalHMM(8, n_iter=10_000, implementation="scaling", random_state=seed) for seed in range(10)]
    best = max(peer.fit(column, lengths).score(column, lengths) for peer in peers)
    taken = time.perf_counter() - begin
    print(f"hmmlearn, best of 10 converged restarts: {best:.1f} in {taken:.1f} s")
    ut.fit(plays[:3], 8)
    for seed in range(5):
        begin, reached = time.perf_counter(), ut.fit(plays, 8, seed=seed).log_likelihood
        ours = time.perf_counter() - begin
        print(f"  fit, seed {seed}: {reached:.1f} in {ours:.2f} s, {taken / ours:.0f}x sooner")


def small_calls() -> None:
    for states in (3, 6, 32):
        model = random_model(np.random.default_rng(0), states, 12)
        _small_calls(model, model.sample(100, seed=0).symbols)


def _small_calls(model: ut.HMM, symbols: list[int]) -> None:
    sequence, peer = np.array(symbols), ut.to_hmmlearn(model, implementation="scaling")
    ours, theirs = seconds(lambda: model.log_likelihood(sequence)), seconds(lambda: peer.score(sequence[:, None]))
    print(f"{len(model.states)} states: scoring 100 steps {ours * 1e6:.1f} us, {theirs / ours:.1f}x hmmlearn; ", end="")
    tracker, transition, rows = model.tracker(), model.transition.copy(), model.emission.T.copy()

    def tracked() -> None:
        for symbol in symbols:
            tracker.step(symbol)

    def by_hand(belief: np.ndarray = model.start) -> None:
        for symbol in symbols:
            belief = belief @ transition
            belief *= rows[symbol]
            belief /= belief.sum()

    ours, theirs = seconds(tracked), seconds(by_hand)
    print(f"a tracker step {ours * 1e4:.2f} us, {theirs / ours:.1f}x NumPy")


def peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth() -> None:
    """With ten times the data: as more sequences, or as a longer one where there is only one."""
    rng = np.random.default_rng(0)
    jobs = {
        "EM step": lambda model, data: ut.baum_welch(model, data, iterations=1),
        "score": ut.HMM.log_likelihoods,
        "Viterbi": ut.HMM.viterbi_paths,
    }
    for name, (states, symbols, count, length) in TYPICAL.items():
        model = random_model(rng, states, symbols)
        sets = [rng.integers(symbols, size=(count * k, length) if count > 1 else (1, length * k)) for k in (1, 10)]
        cells = []
        for label, job in jobs.items():
            calls = [lambda job=job, model=model, data=data: job(model, data) for data in sets]
            times, peaks = list(map(seconds, calls)), list(map(peak_megabytes, calls))
            cells.append(f"{label} {times[1] / times[0]:.1f}x the time, {peaks[0]:.2f} to {peaks[1]:.2f} MB")
        print(f"ten times {name}:", "; ".join(cells))


_HUGE = """
import re, time, numpy as np, undertile as ut
from workloads import random_model
model = random_model(np.random.default_rng(0), 8, 12, 0.9)
steps = np.concatenate([np.array(model.sample(10**6, seed=seed).symbols, np.uint8) for seed in range(100)])
begin = time.perf_counter()
fit = ut.fit([steps], 8)
print(f"fit on 10^8 steps of one byte: {time.perf_counter() - begin:.0f} s, {fit.stop_reason},", end=" ")
print(f"{(fit.log_likelihood - model.log_likelihood(steps)):.0f} above the true model,", end=" ")
peak = int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])  # getrusage would count the parent's
print(f"peak of the process {peak / 1e3:.0f} MB")
"""


def huge() -> None:
    subprocess.run([sys.executable, "-c", _HUGE], cwd=Path(__file__).parent, check=True)


def features() -> None:
    """Nanoseconds a step through the other calls, on 100 steps and on a million."""
    plain = random_model(np.random.default_rng(0), 8, 20, 0.8)
    model = ut.HMM(plain.start, plain.transition, plain.emission, symbols="abcdefghijklmnopqrst")
    for length in (100, 1_000_000):
        for name, job in _features(model, plain, length).items():
            print(f"{name}, {length:,} steps: {seconds(job) / length * 1e9:.0f} ns a step")


def _features(model: ut.HMM, plain: ut.HMM, length: int) -> dict[str, Callable[[], object]]:
    names, numbers = model.sample(length, seed=0).symbols, plain.sample(length, seed=0).symbols
    array, text, series = np.array(numbers), "".join(names), pl.Series(names)
    return {
        "score a list of names": lambda: model.log_likelihood(names),
        "score a list of integers": lambda: plain.log_likelihood(numbers),
        "score a string": lambda: model.log_likelihood(text),
        "score a series of names": lambda: model.log_likelihood(series),
        "filter": lambda: plain.filter(array),
        "smooth": lambda: plain.smooth(array),
        "log_alpha": lambda: plain.log_alpha(array),
        "5 best paths": lambda: plain.best_paths(array, 5),
        "a posterior path": lambda: plain.sample_paths(array),
        "sample": lambda: model.sample(length),
        "sample with a pin": lambda: model.sample(length, pins={-1: "a"}),
    }


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.disable(logging.WARNING)
    folder = Path(sys.argv[1]).resolve()
    parts = {
        "restarts": lambda: restarts(folder),
        "small": small_calls,
        "growth": growth,
        "features": features,
        "huge": huge,
    }
    for part in sys.argv[2:] or parts:
        parts[part]()

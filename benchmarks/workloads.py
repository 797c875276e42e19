"""The engine's workloads. Their shapes are drawn from a seed, so that nothing is tuned to them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import undertile as ut


class Workload(NamedTuple):
    name: str
    model: ut.HMM
    sequences: np.ndarray | list[np.ndarray]  # a 2-D array where the lengths are equal

    @property
    def steps(self) -> int:
        return sum(map(len, self.sequences))

    def __str__(self) -> str:
        size = f"{len(self.model.states)} states, {len(self.model.symbols):,} symbols"
        return f"{self.name}: {size}, {len(self.sequences):,} x {self.steps // len(self.sequences):,}"


TYPICAL = {  # states, symbols, sequences, length
    "small": (6, 12, 20, 100),
    "levels": (32, 300, 30, 200),
    "logs": (4, 8, 10_000, 100),
    "long": (6, 12, 1, 1_000_000),
    "wide": (128, 64, 64, 500),
}


def random_model(rng: np.random.Generator, states: int, symbols: int, stickiness: float = 0) -> ut.HMM:
    transition = (1 - stickiness) * rng.dirichlet(np.ones(states), states) + stickiness * np.eye(states)
    return ut.HMM(rng.dirichlet(np.ones(states)), transition, rng.dirichlet(np.ones(symbols), states))


def drawn(name: str, model: ut.HMM, lengths: list[int], rng: np.random.Generator) -> Workload:
    sequences = [np.array(model.sample(length, seed=rng).symbols) for length in lengths]
    return Workload(name, model, np.array(sequences) if len(set(lengths)) == 1 else sequences)


def typical_workloads(seed: int) -> Iterator[Workload]:
    """Each size is that of `TYPICAL` times a factor between 0.7 and 1.4."""
    rng = np.random.default_rng(seed)
    for name, sizes in TYPICAL.items():
        states, symbols, count, length = (round(size * 2 ** rng.uniform(-0.5, 0.5)) for size in sizes)
        yield drawn(name, random_model(rng, states, symbols), [length] * count, rng)


def awkward_workloads(seed: int) -> Iterator[Workload]:
    rng = np.random.default_rng(seed)

    def between(low: int, high: int) -> int:
        return round(np.exp(rng.uniform(np.log(low), np.log(high))))

    def even(name: str, model: ut.HMM, length: int) -> Workload:
        steps = min(100_000, 200_000_000 // len(model.states) ** 2)
        return drawn(name, model, [length] * max(steps // length, 1), rng)

    yield even("fewest", random_model(rng, 2, 2), between(50, 2000))
    yield even("odd, few states", random_model(rng, between(5, 15) | 1, between(3, 100)), between(50, 2000))
    yield even("odd, many states", random_model(rng, between(17, 100) | 1, between(3, 500)), between(50, 500))
    yield even("most states", random_model(rng, 256, between(10, 100)), between(50, 200))
    yield even("most symbols", random_model(rng, between(4, 32), 5000), between(50, 500))
    yield even("very short", random_model(rng, between(3, 12), between(3, 50)), between(2, 5))
    yield even("sticky", random_model(rng, between(3, 12), between(3, 50), 0.99), 100_000)

    lengths = [between(1, 300) for _ in range(500)] + [between(10_000, 40_000) for _ in range(3)]
    yield drawn(
        "ragged", random_model(rng, between(3, 24), between(3, 100), 0.8), rng.permutation(lengths).tolist(), rng
    )

    for name, length in (("left to right", between(100, 1000)), ("left to right, long", 100_000)):
        model = random_model(rng, states := between(4, 32), between(4, 50))
        onward = min(2 * states / length, 0.5)
        transition = (1 - onward) * np.eye(states) + onward * np.eye(states, k=1)
        transition[-1, -1] = 1
        yield even(name, ut.HMM(np.eye(states)[0], transition, model.emission), length)

    # EM on data with little in it drives many entries toward zero.
    states, symbols = between(6, 24), between(10, 40)
    source = ut.HMM(
        np.ones(states) / states, rng.dirichlet([0.05] * states, states), rng.dirichlet([0.05] * symbols, states)
    )
    plays = even("converged", source, between(50, 500))
    yield plays._replace(
        model=ut.baum_welch(random_model(rng, states, symbols), plays.sequences, iterations=1000, tolerance=0).model
    )

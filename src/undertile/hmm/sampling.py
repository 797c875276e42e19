"""Drawing paths from a chain, and observations from a path."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .channels import columns_of
from .emissions.categorical import Categorical
from .emissions.emission import Emission
from .engine.dense import Dense
from .engine.sparse import Sparse
from .kernels.arrays import Integers
from .kernels.sampling import running_sums, walk
from .kernels.sparse import Edges

LONGEST_SAMPLE = 100_000_000


def draw_path(engine: Dense | Sparse, length: int | None, rng: np.random.Generator) -> Integers:
    """`length` states of a chain that never ends, or the states of one that does, up to its end."""
    edges, outside = engine.edges, len(engine.end)
    if length is not None:
        return engine.owned(walk(running_sums(edges), outside, rng.random(length)))
    stops = edges.starts[1:-1].astype(np.int64)  # Each state gets one more edge, to the end.
    starts = edges.starts + np.minimum(np.arange(outside + 2), outside).astype(np.uint32)
    cumulative = running_sums(
        Edges(starts, np.insert(edges.targets, stops, outside), np.insert(edges.weights, stops, engine.end))
    )
    parts, state, size = [], outside, 256
    while size < LONGEST_SAMPLE:
        parts.append(walk(cumulative, state, rng.random(size)))
        if len(parts[-1]) < size:
            return engine.owned(np.concatenate(parts))
        state, size = int(parts[-1][-1]), 2 * size
    raise UndertileError(f"the sample had not ended after {LONGEST_SAMPLE:,} steps; give it a length")


def by_step(kind: str, pins: Mapping[int, Any] | None, length: int) -> list[Any]:
    """The pinned value at each step, or None. Negative steps count from the end."""
    values: list[Any] = [None] * length
    if pins is not None and not isinstance(pins, Mapping):
        raise UndertileError(f"{kind} must be a dict from steps to what stands there")
    for step, value in (pins or {}).items():
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if values[checks.whole(f"a step in {kind}", step, -length, length - 1)] not in (None, value):
            raise UndertileError(f"{kind} gives step {step % length} two values")
        values[step] = value
    return values


def draw_steps(emissions: Sequence[Emission], path: Integers, pins: Mapping[int, Any], rng: np.random.Generator) -> Any:
    channels = [np.asarray(emission.sample(path, rng)) for emission in emissions]
    for step, value in pins.items():
        pinned = columns_of(
            [tuple(value) if isinstance(value, list | np.ndarray) else value], emissions, lambda _: (0, "a pin")
        )
        for emission, drawn, (known,) in zip(emissions, channels, pinned, strict=True):
            if not isinstance(emission, Categorical):
                drawn[step] = emission.completed(known, drawn[step], path[step]).reshape(drawn.shape[1:])
            elif known[0] != emission.alphabet.missing:
                drawn[step] = emission.symbols[known[0]]
    if len(channels) == 1:
        return channels[0].tolist() if isinstance(emissions[0], Categorical) else channels[0]
    return list(zip(*(map(tuple, c.tolist()) if c.ndim > 1 else c.tolist() for c in channels), strict=True))

"""Drawing paths from a chain, and symbols from a path."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import UndertileError
from . import checks
from .alphabet import Alphabet
from .chain import Chain
from .kernels.arrays import Floats, Integers
from .kernels.sampling import emit, walk

LONGEST_SAMPLE = 100_000_000


def draw_path(chain: Chain, length: int | None, rng: np.random.Generator) -> Integers:
    """`length` states of a chain that never ends, or the states of one that does, up to its end."""
    links = np.vstack([chain.transition, chain.start])
    if length is not None:
        return walk(np.cumsum(links, axis=1), len(links) - 1, rng.random(length))
    if chain.end is None:
        raise UndertileError("this model has no end probabilities, so a sample needs a length")
    cumulative = np.cumsum(np.column_stack([links, np.append(chain.end, 0)]), axis=1)
    parts, state, size = [], len(links) - 1, 256
    while size < LONGEST_SAMPLE:
        parts.append(walk(cumulative, state, rng.random(size)))
        if len(parts[-1]) < size:
            return np.concatenate(parts)
        state, size = int(parts[-1][-1]), 2 * size
    raise UndertileError(f"the sample had not ended after {LONGEST_SAMPLE:,} steps; give it a length")


def by_step(kind: str, pins: Mapping[int, Any] | None, length: int) -> list[Any]:
    """The pinned value at each step, or None. Negative steps count from the end."""
    values = [None] * length
    if pins is not None and not isinstance(pins, Mapping):
        raise UndertileError(f"{kind} must be a dict from steps to what stands there")
    for step, value in (pins or {}).items():
        if values[checks.whole(f"a step in {kind}", step, -length, length - 1)] not in (None, value):
            raise UndertileError(f"{kind} gives step {step % length} two values")
        values[step] = value
    return values


def draw_symbols(
    emissions: tuple[Floats, ...], alphabet: Alphabet, path: Integers, pins: Mapping[int, Any], rng: np.random.Generator
) -> list[Any]:
    pinned = {step: alphabet.rows_of(value) for step, value in pins.items()}
    channels = []
    for channel, (emission, names) in enumerate(zip(emissions, alphabet.channels, strict=True)):
        drawn = emit(np.cumsum(np.ascontiguousarray(emission), axis=1), path, rng.random(len(path)))
        for step, rows in pinned.items():
            if rows[channel] != alphabet.missing:
                drawn[step] = rows[channel] - alphabet.bounds[channel]
        channels.append(np.array(names, dtype=object)[drawn].tolist())
    return list(channels[0] if len(channels) == 1 else zip(*channels, strict=True))

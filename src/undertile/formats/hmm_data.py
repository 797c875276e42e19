"""A bare HMM, or its chain alone, as the data of a model file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM, Categorical, Chain, Gaussian, Poisson
from undertile.validation import validated


@dataclass
class ChainData:
    states: list[str | int]
    start: list[float]
    transition: Any
    end: list[float] | None


@dataclass
class HMMData(ChainData):
    channels: list[dict[str, Any]]


@dataclass
class TableData:
    transition: list[list[float]]


@dataclass
class EdgesData:
    """Row i has `probabilities[starts[i]:starts[i + 1]]`, in the columns that stand there in `targets`."""

    starts: list[int]
    targets: list[int]
    probabilities: list[float]


@dataclass
class StaysData:
    """In the place of the transitions, so that a version which knows no durations refuses the file."""

    durations: list[list[float]]
    afterwards: Any


@dataclass
class SymbolsData:
    symbols: list[str | int]
    emission: list[list[float]]


_MEASURED = {"gaussian": (Gaussian, ("means", "variances")), "poisson": (Poisson, ("rates",))}


def chain_to_data(chain: Chain) -> dict[str, Any]:
    moves = chain.transition
    if isinstance(moves, np.ndarray):
        transition = moves.tolist()
    else:
        transition = vars(EdgesData(moves.indptr.tolist(), moves.indices.tolist(), moves.data.tolist()))
    return {
        "states": list(chain.states),
        "start": chain.start.tolist(),
        "transition": transition if chain.durations is None else vars(StaysData(chain.durations.tolist(), transition)),
        "end": None if chain.end is None else chain.end.tolist(),
    }


def chain_from_data(data: Any) -> Chain:
    return Chain(**_chain_arguments(validated(ChainData, data, "in the model")))


def hmm_to_data(model: HMM) -> dict[str, Any]:
    return chain_to_data(model) | {"channels": list(map(_channel_to_data, model.alphabets, model.emissions))}


def hmm_from_data(data: Any) -> HMM:
    tables = validated(HMMData, data, "in the model")
    emission = [
        _channel_from_data(channel, index, len(tables.channels)) for index, channel in enumerate(tables.channels)
    ]
    return HMM(emission=emission, **_chain_arguments(tables))


def _chain_arguments(tables: ChainData) -> dict[str, Any]:
    transition, durations = tables.transition, None
    if isinstance(transition, dict) and "durations" in transition:
        stays = validated(StaysData, transition, "in the model's transition")
        transition, durations = stays.afterwards, stays.durations
    if isinstance(transition, dict):
        transition = _sparse(validated(EdgesData, transition, "in the model's transition"), len(tables.start))
    else:
        transition = validated(TableData, {"transition": transition}, "in the model").transition
    return vars(ChainData(tables.states, tables.start, transition, tables.end)) | {"durations": durations}


def _sparse(edges: EdgesData, states: int) -> Any:
    from scipy.sparse import csr_array

    starts, targets, count = edges.starts, edges.targets, len(edges.probabilities)
    if len(starts) != states + 1 or starts != sorted(starts) or (starts[0], starts[-1]) != (0, count):
        raise UndertileError(
            f"in the model's transition: starts must be {states + 1} numbers that rise from 0 to {count}"
        )
    if len(targets) != count or not all(0 <= target < states for target in targets):
        raise UndertileError(f"in the model's transition: targets must be {count} numbers from 0 to {states - 1}")
    return csr_array((edges.probabilities, targets, starts), shape=(states, states))


def _channel_to_data(symbols: tuple[Any, ...], emission: Any) -> dict[str, Any]:
    if symbols:
        return vars(SymbolsData(list(symbols), emission.tolist()))
    for name, (kind, keys) in _MEASURED.items():
        if isinstance(emission, kind) and type(emission).__module__ == kind.__module__:  # not a caller's subclass
            return {"kind": name} | {key: getattr(emission, key).tolist() for key in keys}
    raise UndertileError(f"a model file cannot hold a {type(emission).__name__}, whose code is yours: pickle the model")


def _channel_from_data(channel: dict[str, Any], index: int, count: int) -> Any:
    place = f"in the model's channels[{index}]"
    if "kind" not in channel:
        table = validated(SymbolsData, channel, place)
        return Categorical(table.emission, table.symbols, name="emission" if count == 1 else f"emission[{index}]")
    if not isinstance(name := channel["kind"], str) or name not in _MEASURED:
        raise UndertileError(f"{place}: the kind {name!r:.60} is unknown; a newer undertile may read it")
    kind, keys = _MEASURED[name]
    for key in keys:
        if key not in channel:
            raise UndertileError(f"{place}: {key} is missing")
    return kind(*(channel[key] for key in keys))

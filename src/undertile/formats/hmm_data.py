"""A bare HMM, or its chain alone, as the data of a model file."""

from dataclasses import dataclass
from typing import Any

from undertile.hmm import HMM, Chain
from undertile.validation import validated


@dataclass
class ChainData:
    states: list[str | int]
    start: list[float]
    transition: list[list[float]]
    end: list[float] | None


@dataclass
class Channel:
    symbols: list[str | int]
    emission: list[list[float]]


@dataclass
class HMMData(ChainData):
    channels: list[Channel]


def chain_to_data(chain: Chain) -> dict[str, Any]:
    return {
        "states": list(chain.states),
        "start": chain.start.tolist(),
        "transition": chain.transition.tolist(),
        "end": None if chain.end is None else chain.end.tolist(),
    }


def chain_from_data(data: Any) -> Chain:
    return Chain(**vars(validated(ChainData, data, "in the model")))


def hmm_to_data(model: HMM) -> dict[str, Any]:
    channels = zip(model.alphabets, model.emissions, strict=True)
    return chain_to_data(model) | {
        "channels": [{"symbols": list(symbols), "emission": emission.tolist()} for symbols, emission in channels]
    }


def hmm_from_data(data: Any) -> HMM:
    tables = validated(HMMData, data, "in the model")
    emission: Any = [channel.emission for channel in tables.channels]
    symbols: Any = [channel.symbols for channel in tables.channels]
    if len(tables.channels) == 1:
        emission, symbols = emission[0], symbols[0]
    return HMM(tables.start, tables.transition, emission, states=tables.states, symbols=symbols, end=tables.end)

"""A regime chain that no log stands behind."""

import math
from dataclasses import dataclass, field

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM, Chain
from undertile.validation import known_keys_only

from .guess import Weights, position
from .model import PlayModel
from .rules import IDLE


@known_keys_only
@dataclass(frozen=True)
class WrittenChain:
    transitions: Weights
    """For each regime, the weights of those that come next, itself among them."""
    start: dict[str, float] = field(default_factory=dict)
    """By default, the first regime."""
    sections: Weights = field(default_factory=dict)

    def model(self) -> PlayModel:
        if not (states := list(self.transitions)):
            raise UndertileError("[transitions] names no regime")
        rows = [self._shares(row, f"transitions.{state}") for state, row in self.transitions.items()]
        chain = Chain(self._shares(self.start or {states[0]: 1}, "start"), rows, states=states)
        return chain_model(chain, self.sections)

    def _shares(self, weights: dict[str, float], place: str) -> list[float]:
        for name in weights:
            position(name, self.transitions, f"{place}: there is no regime")
        if not 0 < (total := sum(weights.values())) < math.inf or min(weights.values()) < 0:
            raise UndertileError(f"{place}: weights must be 0 or more, and not all 0")
        return [weights.get(state, 0) / total for state in self.transitions]


def chain_model(chain: Chain, sections: Weights | None = None) -> PlayModel:
    """A chain's states as regimes. They emit nothing that tells them apart."""
    states, emission = list(map(str, chain.states)), np.ones((len(chain.states), 1))
    hmm = HMM(chain.start, chain.transition, emission, states, [IDLE], end=chain.end, durations=chain.durations)
    return PlayModel(hmm, sections=sections or {})

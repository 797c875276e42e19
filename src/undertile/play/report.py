"""What a fit found, in a designer's terms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from undertile.hmm import HMM

from .rules import Rules

_TYPICAL = 4
_SLIGHT = 0.005  # in log-probability a step


@dataclass(frozen=True)
class Scores:
    """Log-probabilities a step of the same held-out plays. Higher is better."""

    modes: float
    no_states: float
    first_order: float

    @property
    def verdict(self) -> str:
        if self.modes - self.no_states < _SLIGHT:
            return "The modes gain little or nothing over no states at all: they may not be real."
        if self.modes < self.first_order:
            return "The modes beat no states, but the last event alone says more about the next than they do."
        return "The modes predict play better than either simpler model."


@dataclass(frozen=True)
class Report:
    rows: int
    dropped: dict[str, int]
    """How many rows were left out, by reason."""
    reordered: int
    """How many rows came after a later one of their session, and were put in time order."""
    sessions: int
    sequences: int
    steps: int
    shares: tuple[float, ...]
    held_out: Scores | None
    choices: dict[int, float]
    """The held-out score of each number of states, where there was a choice."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Mode:
    name: str
    share: float
    dwell: float
    """The mean stay, in steps."""
    typical: dict[str, float]
    """The events that most set it apart from play as a whole, and the share of its steps that has each."""


def describe(hmm: HMM, rules: Rules, shares: NDArray[np.float64]) -> list[Mode]:
    names, emission = symbol_names(hmm, rules), np.hstack(hmm.emissions)
    overall = shares @ emission
    # Each symbol's term of the divergence from overall play: it must be both common here, and commoner than elsewhere.
    marks = emission * np.log((emission + 1e-12) / (overall + 1e-12))
    modes = []
    for name, share, dwell, row, mark in zip(hmm.states, shares, hmm.dwell_times(), emission, marks, strict=True):
        mark = mark if mark.max() > 1e-6 else row
        telling = [k for k in np.argsort(-mark, kind="stable")[:_TYPICAL] if mark[k] > 0.05 * mark.max()]
        typical = {names[k]: float(row[k]) for k in sorted(telling, key=lambda k: -row[k])}
        modes.append(Mode(str(name), float(share), float(dwell), typical))
    return modes


def symbol_names(hmm: HMM, rules: Rules) -> list[str]:
    """The symbols of all channels, end to end."""
    prefixes = [f"{action}=" for action in rules.counts] or [""]
    return [f"{prefix}{symbol}" for prefix, symbols in zip(prefixes, hmm.alphabets, strict=True) for symbol in symbols]

"""What a fit found, in a designer's terms."""

from dataclasses import dataclass

import numpy as np

from undertile.hmm import HMM

from .contexts import Floats
from .estimates import Estimate
from .rules import Rules

_TYPICAL = 4
_SLIGHT = 0.002  # in log-probability a step: a difference so small is of no use, however sure


@dataclass(frozen=True)
class Scores:
    """Log-probabilities a step of the same held-out plays. Higher is better."""

    modes: float
    no_states: float
    first_order: float
    gain: Estimate | None = None
    """Of the modes over the better of the other two. Version 0.1 did not measure it."""

    @property
    def against(self) -> str:
        return "a first-order chain" if self.first_order > self.no_states else "no states"

    @property
    def verdict(self) -> str:
        """Whether the modes are "better" than the best simpler model, "worse", or in a "tie" with it."""
        return self.gain.compared(-_SLIGHT, _SLIGHT) if self.gain else "tie"

    @property
    def summary(self) -> str:
        if not (gain := self.gain):
            return "Fit the model again to learn whether these scores differ by more than chance."
        figures = f"({gain.value:+.3f} a step; 95% interval {gain.low:+.3f} to {gain.high:+.3f})"
        return {
            "better": f"Better: the modes predict play better than {self.against} {figures}.",
            "tie": f"A tie: the modes predict play no better than {self.against} {figures}. They may not be real.",
            "worse": f"Worse: the modes predict play worse than {self.against} {figures}.",
        }[self.verdict]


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
    seen: tuple[int, ...] = ()
    """The lowest of the fitted sessions' signatures, by which `play report` knows those sessions again."""

    @property
    def verdict(self) -> str:
        """As the held-out scores'. With too little play for those, a tie."""
        return self.held_out.verdict if self.held_out else "tie"


@dataclass(frozen=True)
class Mode:
    name: str
    share: float
    dwell: float
    """The mean stay, in steps."""
    typical: dict[str, float]
    """The events that most set it apart from play as a whole, and the share of its steps that has each."""


def describe(hmm: HMM, rules: Rules, shares: Floats) -> list[Mode]:
    names, emission = symbol_names(hmm, rules), np.hstack(hmm.emissions)
    modes, by_mode = [], zip(hmm.states, shares, hmm.dwell_times(), emission, typicality(emission, shares), strict=True)
    for name, share, dwell, row, own in by_mode:
        own = own if own.max() > 1e-6 else row
        telling = [k for k in np.argsort(-own, kind="stable")[:_TYPICAL] if own[k] > 0.05 * own.max()]
        typical = {names[k]: float(row[k]) for k in sorted(telling, key=lambda k: -row[k])}
        modes.append(Mode(str(name), float(share), float(dwell), typical))
    return modes


def typicality(emission: Floats, shares: Floats) -> Floats:
    """Each symbol's term of a state's divergence from all play: it must be common there, and rarer elsewhere."""
    return np.asarray(emission * np.log((emission + 1e-12) / (shares @ emission + 1e-12)))


def kinds_of_player(hmm: HMM, shares: Floats, length: float) -> list[str]:
    """The states that sequences of this mean length begin in and keep to, and seldom pass through."""
    moves, dwells = hmm.transition * (1 - np.eye(len(shares))), hmm.dwell_times()
    entries = length * (shares / (1 if hmm.durations is None else dwells)) @ moves
    lasting = (dwells > 2 * length) & (hmm.start > 2 * entries)
    return [str(name) for name, is_kind in zip(hmm.states, lasting, strict=True) if is_kind and len(shares) > 1]


def symbol_names(hmm: HMM, rules: Rules) -> list[str]:
    """The symbols of all channels, end to end."""
    prefixes = [f"{action}=" for action in rules.counts] or [""]
    prefixes += [f"{name} " for name, _ in rules.measures]
    return [f"{prefix}{symbol}" for prefix, symbols in zip(prefixes, hmm.alphabets, strict=True) for symbol in symbols]

"""A play model: an HMM over actions, with the rules that make its steps and the triggers that watch it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM

from .director import Director
from .guess import Columns, Guess, Trigger, Weights, check_reactions
from .regimes import RegimeChain
from .report import Mode, Report, describe
from .rules import IDLE, Rules


@dataclass(frozen=True)
class PlayModel:
    """The states are a player's modes or a region's regimes. `fit_play` makes one; so may you, from any named HMM."""

    hmm: HMM
    rules: Rules = field(default_factory=Rules)
    triggers: dict[str, Trigger] = field(default_factory=dict)
    sections: Weights = field(default_factory=dict)
    columns: Columns = field(default_factory=Columns)
    report: Report | None = None

    def __post_init__(self) -> None:
        hmm = self.hmm
        if hmm.end is not None or not all(isinstance(name, str) for name in (*hmm.states, *hmm.alphabets[0])):
            raise UndertileError("a play model needs an HMM whose states and symbols have names, and that has no end")
        if list(hmm.alphabets) != (wanted := self.rules.alphabets(self.actions)):
            raise UndertileError(f"these event rules need an HMM with the symbols {wanted}")
        if self.rules.tick and not self.rules.counts and IDLE not in self.actions:
            raise UndertileError(f"a model with ticks needs the symbol {IDLE!r}")
        if self.report and len(self.report.shares) != len(self.states):
            raise UndertileError("the report must have a share for each state")
        check_reactions(self.triggers, self.sections, self.states)

    @cached_property
    def states(self) -> tuple[str, ...]:
        return tuple(map(str, self.hmm.states))

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """What the model tells apart: its symbols, or the actions that its channels count."""
        return tuple(self.rules.counts or map(str, self.hmm.alphabets[0]))

    @property
    def modes(self) -> list[Mode]:
        """Each state's share of play, dwell time and typical events."""
        shares = np.array(self.report.shares) if self.report else self.hmm.stationary()
        return describe(self.hmm, self.rules, shares)

    def director(self, regimes: RegimeChain | None = None) -> Director:
        """Follow one player. Triggers with a `nudge` act on `regimes`, if it is given."""
        return Director(self, regimes)

    def regime_chain(self, seed: int = 0) -> RegimeChain:
        """Run this model's states forward, as a game's regimes."""
        return RegimeChain(self, seed)

    def with_triggers(self, guess: Guess) -> "PlayModel":
        """The same fit with another file's triggers and section weights."""
        return replace(self, triggers=guess.triggers, sections=guess.sections)

    @cached_property
    def code(self) -> Callable[[str], int]:
        """A raw event's position among the actions, UNKNOWN or IGNORED."""
        return lru_cache(1 << 16)(self.rules.coder(self.actions))

    @cached_property
    def positional(self) -> HMM:
        """The HMM without names, for steps that are already coded."""
        return HMM(self.hmm.start, self.hmm.transition, list(self.hmm.emissions))

    @cached_property
    def fingerprint(self) -> int:
        """Marks saved states. It covers what gives their numbers a meaning, so they outlive a refit."""
        meaning = self.states, self.actions, tuple(self.triggers), self.rules.tick_length
        return zlib.crc32(ascii(meaning).encode())

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "code"}

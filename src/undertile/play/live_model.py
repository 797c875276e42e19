"""What a game needs of a play model: an HMM over actions, the rules that make its steps, and what reacts to it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from undertile.errors import UndertileError
from undertile.hmm import HMM

from .guess import Trigger, Weights, check_reactions
from .rules import IDLE, Rules


@dataclass(frozen=True)
class LiveModel:
    hmm: HMM
    rules: Rules = field(default_factory=Rules)
    triggers: dict[str, Trigger] = field(default_factory=dict)
    sections: Weights = field(default_factory=dict)

    def __post_init__(self) -> None:
        hmm = self.hmm
        if hmm.end is not None or not all(isinstance(name, str) for name in (*hmm.states, *hmm.alphabets[0])):
            raise UndertileError("a play model needs an HMM whose states and symbols have names, and that has no end")
        if list(hmm.alphabets) != (wanted := self.rules.alphabets(self.actions)):
            raise UndertileError(f"these event rules need an HMM with the symbols {wanted}")
        if self.rules.tick and not self.rules.counts and IDLE not in self.actions:
            raise UndertileError(f"a model with ticks needs the symbol {IDLE!r}")
        check_reactions(self.triggers, self.sections, self.states)

    @cached_property
    def states(self) -> tuple[str, ...]:
        return tuple(map(str, self.hmm.states))

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """What the model tells apart: its symbols, or the actions that its channels count."""
        return tuple(self.rules.counts or map(str, self.hmm.alphabets[0]))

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

"""What a game needs of a play model: an HMM over actions, the rules that make its steps, and what reacts to it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM

from .contexts import Context, Dependence, Floats, check_dependences, whole_emission
from .guess import Trigger, Weights, check_reactions
from .rules import IDLE, Rules


@dataclass(frozen=True)
class LiveModel:
    hmm: HMM
    rules: Rules = field(default_factory=Rules)
    triggers: dict[str, Trigger] = field(default_factory=dict)
    sections: Weights = field(default_factory=dict)
    dependences: tuple[Dependence, ...] = field(default=(), kw_only=True, repr=False)
    """For each channel, or for none, its emission given a symbol nearby. The HMM's is then only the average."""

    def __post_init__(self) -> None:
        hmm = self.hmm
        if hmm.end is not None or not all(isinstance(name, str) for name in (*hmm.states, *hmm.alphabets[0])):
            raise UndertileError("a play model needs an HMM whose states and symbols have names, and that has no end")
        if list(hmm.alphabets) != (wanted := self.rules.alphabets(self.actions)):
            raise UndertileError(f"these event rules need an HMM with the symbols {wanted}")
        if self.rules.tick and not self.rules.counts and IDLE not in self.actions:
            raise UndertileError(f"a model with ticks needs the symbol {IDLE!r}")
        if self.rules.gaps is True or not isinstance(hmm.transition, np.ndarray):
            raise UndertileError("a play model needs a whole table of transitions, and the bins of any gaps")
        check_dependences(self.dependences, len(self.states), self.widths)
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
    def widths(self) -> list[int]:
        return list(map(len, self.hmm.alphabets))

    @cached_property
    def contexts(self) -> list[Context]:
        return [each.context for each in self.dependences]

    @cached_property
    def positional(self) -> HMM:
        """The HMM without names, whose symbols are `row_numbers`."""
        hmm, tables = self.hmm, [np.hstack(each.emission) for each in self.dependences]
        emissions = list(map(whole_emission, tables, self.widths))
        return HMM(hmm.start, hmm.transition, emissions or list(hmm.emissions), durations=hmm.durations)

    @cached_property
    def lasting(self) -> Floats:
        """By state and age: the chance that a stay gets so old. Without durations there is one age."""
        durations = np.ones((len(self.states), 1)) if self.hmm.durations is None else self.hmm.durations
        return np.cumsum(durations[:, ::-1], axis=1)[:, ::-1]

    @cached_property
    def ending(self) -> Floats:
        """By state and age: the chance that the stay ends there, and the transitions choose the next state."""
        ones, durations = np.ones_like(self.lasting), self.hmm.durations
        return ones if durations is None else np.divide(durations, self.lasting, out=ones, where=self.lasting > 0)

    @cached_property
    def fingerprint(self) -> int:
        """Marks saved states. It covers what gives their numbers a meaning, so they outlive a refit."""
        meaning: tuple[object, ...] = self.states, self.actions, tuple(self.triggers), self.rules.tick_length
        if self.rules.measures or self.dependences or self.ending.shape[1] > 1:
            meaning += self.widths, bool(self.dependences), self.ending.shape[1]
        return zlib.crc32(ascii(meaning).encode())

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "code"}

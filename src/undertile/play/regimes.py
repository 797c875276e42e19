"""A model's chain run forward: the regimes of a region, which a director can nudge."""

from collections.abc import Sequence

from undertile.chance import MASK, STRIDE, mixed
from undertile.errors import UndertileError
from undertile.hmm import checks
from undertile.hmm.seeds import Seed, whole_seed

from .guess import position
from .live_model import LiveModel
from .saving import saved_numbers


class RegimeChain:
    """The same seed and nudges give the same states here and in every runtime."""

    def __init__(self, model: LiveModel, seed: Seed = 0) -> None:
        self.model, self._transition = model, model.hmm.transition.tolist()
        self._ending, self._age = model.ending.tolist(), 0
        self._counter = mixed(whole_seed(seed))
        self._keep, self._pull = 1.0, [0.0] * len(model.states)  # The next draw is from keep * row + pull.
        self.index = self._draw(model.hmm.start.tolist())

    @property
    def state(self) -> str:
        return self.model.states[self.index]

    @property
    def sections(self) -> dict[str, float]:
        """This state's section weights, for `Stream.steer(sections=...)`."""
        return dict(self.model.sections.get(self.state, {}))

    def step(self) -> str:
        """Move on, and return the new state."""
        state, ending = self.index, self._ending[self.index]
        row = [ending[self._age] * chance for chance in self._transition[state]]
        row[state] += 1 - ending[self._age]
        self.index = self._draw(row)
        self._age = min(self._age + 1, len(ending) - 1) if self.index == state else 0
        return self.state

    def nudge(self, state: str, strength: float = 0.5) -> None:
        """Send the next step to `state` with probability `strength`; otherwise it goes as it would have."""
        target = position(state, self.model.states, "there is no regime")
        if not 0 <= strength <= 1:
            raise UndertileError(f"a nudge's strength must be from 0 to 1, not {strength}")
        self._keep *= 1 - strength
        self._pull = [pull * (1 - strength) for pull in self._pull]
        self._pull[target] += strength

    def save(self) -> list[float]:
        """Plain numbers, which `restore` takes here or in a runtime."""
        stage = self.index * len(self._ending[0]) + self._age
        return [self.model.fingerprint, self._counter, stage, self._keep, *self._pull]

    def restore(self, saved: Sequence[float]) -> None:
        counter, stage, keep, *pull = saved_numbers(saved, self.save(), "regime chain")
        stage = checks.whole("the state", int(stage), 0, self.model.ending.size - 1)
        self.index, self._age = divmod(stage, len(self._ending[0]))
        self._counter, self._keep, self._pull = int(counter) & MASK, keep, pull

    def _draw(self, row: list[float]) -> int:
        self._counter = (self._counter + STRIDE) & MASK
        left, chosen = mixed(self._counter) / 2**32, 0
        for state, pull in enumerate(self._pull):
            chance = self._keep * row[state] + pull
            if chance > 0 and left >= 0:
                left, chosen = left - chance, state
        self._keep, self._pull = 1.0, [0.0] * len(row)
        return chosen

"""A play model: what a game follows, with where its log keeps things and what its fit found."""

from dataclasses import dataclass, field, replace

import numpy as np

from undertile.errors import UndertileError

from .contexts import Floats
from .director import Director
from .guess import Guess, LogColumns
from .live_model import LiveModel
from .regimes import RegimeChain
from .report import Mode, Report, describe, kinds_of_player


@dataclass(frozen=True)
class PlayModel(LiveModel):
    """The states are a player's modes or a region's regimes. `fit_play` makes one; so may you, from any named HMM."""

    columns: LogColumns = field(default_factory=LogColumns)
    report: Report | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.report and len(self.report.shares) != len(self.states):
            raise UndertileError("the report must have a share for each state")

    @property
    def shares(self) -> Floats:
        """Each state's share of the fitted play, or else of the long run."""
        return np.array(self.report.shares) if self.report else self.hmm.stationary()

    @property
    def modes(self) -> list[Mode]:
        """Each state's share of play, dwell time and typical events."""
        return describe(self.hmm, self.rules, self.shares)

    @property
    def kinds_of_player(self) -> list[str]:
        """The states that outlast the fitted sessions, and so tell players apart rather than moments."""
        if not (report := self.report):
            return []
        return kinds_of_player(self.hmm, self.shares, report.steps / report.sequences)

    def director(self, regimes: RegimeChain | None = None) -> Director:
        """Follow one player. Triggers with a `nudge` act on `regimes`, if it is given."""
        return Director(self, regimes)

    def regime_chain(self, seed: int = 0) -> RegimeChain:
        """Run this model's states forward, as a game's regimes."""
        return RegimeChain(self, seed)

    def with_triggers(self, guess: Guess) -> "PlayModel":
        """The same fit with another file's triggers and section weights."""
        return replace(self, triggers=guess.triggers, sections=guess.sections)

"""Training data in parts, each of which stays with its worker. Statistics add up, so only they travel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter, methodcaller
from typing import TypeVar

from undertile.hmm import HMM, Sequences
from undertile.hmm.learning.corpus import LocalCorpus
from undertile.hmm.parts import Statistics

from .plays import Plays
from .workers import Held, Workers

Result = TypeVar("Result")


@dataclass(frozen=True)
class SpreadCorpus:
    """A `Corpus` to train on, whose parts are `LocalCorpus`es."""

    workers: Workers
    parts: list[Held]

    @classmethod
    def of(
        cls, workers: Workers, plays: list[Held], sequences: Callable[[Plays], Sequences], shape: HMM
    ) -> "SpreadCorpus":
        return cls(workers, [workers.hold(partial(_bound, sequences, shape), part) for part in plays])

    def ask(self, job: Callable[[LocalCorpus], Result]) -> list[Result]:
        return self.workers.ask(job, self.parts)

    @cached_property
    def steps(self) -> int:
        return int(sum(self.ask(attrgetter("steps"))))

    @property
    def weight(self) -> float:
        return self.steps

    def counts(self, model: HMM, *, hard: bool = False) -> tuple[Statistics, float]:
        (statistics, total), *others = self.ask(methodcaller("counts", model, hard=hard))
        for more, log_likelihood in others:
            statistics, total = statistics + more, total + log_likelihood
        return statistics, total

    def log_likelihood(self, model: HMM) -> float:
        return float(sum(self.ask(methodcaller("log_likelihood", model))))

    def thinned(self, share: float) -> LocalCorpus:
        """The search makes thousands of passes over this sample, so it is brought to where the search runs."""
        return LocalCorpus.joined(self.ask(partial(_sample, share)))


def _bound(sequences: Callable[[Plays], Sequences], shape: HMM, plays: Plays) -> LocalCorpus:
    return LocalCorpus.of(sequences(plays), shape)


def _sample(share: float, part: LocalCorpus) -> LocalCorpus:
    return LocalCorpus.joined([part.thinned(share)])

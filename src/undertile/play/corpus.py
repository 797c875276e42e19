"""Training data in parts, each of which stays with its worker. Statistics add up, so only they travel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter, methodcaller
from typing import TypeVar

from undertile.hmm import HMM
from undertile.hmm.learning.corpus import LocalCorpus
from undertile.hmm.parts import Statistics

from .plays import Plays
from .workers import Held, Workers

Result = TypeVar("Result")

_FEW_STEPS = 250_000  # A pass over fewer takes less time than a round trip.


@dataclass(frozen=True)
class SpreadCorpus:
    """A `Corpus` whose parts are `LocalCorpus`es."""

    workers: Workers
    parts: list[Held]

    @classmethod
    def of(cls, workers: Workers, plays: list[Held], shape: HMM) -> "SpreadCorpus":
        corpus = cls(workers, [workers.hold(partial(_bound, shape), part) for part in plays])
        return corpus if corpus.steps > _FEW_STEPS else cls(Workers(), [LocalCorpus.joined(corpus.ask(_compact))])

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

    def split(self, fold: int, folds: int) -> tuple["SpreadCorpus", "SpreadCorpus"]:
        training, held_out = (
            SpreadCorpus(self.workers, [self.workers.hold(partial(side, fold, folds), part) for part in self.parts])
            for side in (_training, _held_out)
        )
        return training, held_out


def _bound(shape: HMM, plays: Plays) -> LocalCorpus:
    return LocalCorpus.of(plays.sequences(), shape)


def _compact(part: LocalCorpus) -> LocalCorpus:
    return LocalCorpus.joined([part])


def _sample(share: float, part: LocalCorpus) -> LocalCorpus:
    return _compact(part.thinned(share))


def _training(fold: int, folds: int, part: LocalCorpus) -> LocalCorpus:
    return part.split(fold, folds)[0]


def _held_out(fold: int, folds: int, part: LocalCorpus) -> LocalCorpus:
    """Without labels: the score must be of the events alone, as the baselines' are."""
    return part.split(fold, folds)[1].unlabelled()

"""Are the modes real? Every session is scored by models that were fitted without it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add

import numpy as np

from undertile.hmm import HMM

from .baselines import Baseline
from .contexts import Context, Floats, Integers
from .estimates import Ratio
from .plays import Plays
from .report import Scores
from .rules import Rules
from .training import Training
from .workers import Workers

FOLDS = 5
FEWEST_STEPS, MOST_STEPS = 200, 300_000  # to judge on
MOST_PAIRS = 50_000  # of a channel's symbol and its context

Fits = Sequence[tuple[Training, HMM]]


def stretches(plays: Plays) -> tuple[Plays, Integers]:
    """The same steps, and the unit of evidence that each sequence is in: its session, counted from 0.

    A session with over a tenth of the steps is cut up, so that there are always enough to hold out.
    """
    longest = -(-len(plays.steps) // (2 * FOLDS))
    pieces, is_long = -(-plays.lengths // longest), np.bincount(plays.owners, plays.lengths) > longest
    whole = np.repeat(np.arange(len(pieces)), pieces)
    places = np.arange(len(whole)) - (np.cumsum(pieces) - pieces)[whole]
    owners, lengths = plays.owners[whole], (plays.lengths[whole] + places) // pieces[whole]
    units = np.cumsum((np.diff(owners, prepend=-1) != 0) | is_long[owners]) - 1
    return replace(plays, lengths=lengths, owners=owners), units


@dataclass(frozen=True)
class Candidate:
    """A model for each fold, and the scores of what the folds held out."""

    fits: Fits
    scores: Floats

    @property
    def states(self) -> int:
        return len(self.fits[0][1].states)

    @property
    def contexts(self) -> Sequence[Context]:
        return self.fits[0][0].contexts

    def __add__(self, other: "Candidate") -> "Candidate":
        return Candidate([*self.fits, *other.fits], self.scores + other.scores)


@dataclass(frozen=True)
class Trial:
    """Scores are log-probabilities, one for each unit of `stretches`."""

    plays: Plays
    units: Integers
    rules: Rules
    widths: list[int]
    seed: int

    def candidates(
        self,
        kinds: Sequence[Sequence[Context]],
        leaning: float,
        fit: Callable[[Training], list[HMM]],
        progress: Callable[[float], object] = lambda share: None,
    ) -> list[list[Candidate]]:
        """For each kind of contexts, what `fit` makes. A kind that falls surely behind another is given up."""
        found: list[list[Candidate]] = [[] for _ in kinds]
        for fold, (_, seen, _) in enumerate(self._folds):
            for contexts, own in zip(kinds, found, strict=True):
                training = Training(
                    Workers(), [seen], self.widths, contexts, self.seed, True, "label" in seen.marks, leaning
                )
                new = [self.scored(fold, training, model) for model in fit(training)]
                own[:] = map(add, own, new) if own else new
            bests = [max((each.scores for each in own), key=np.sum) for own in found]
            steps = self._steps * (np.arange(len(self._steps)) % FOLDS <= fold)
            gaps = [Ratio.of(best - max(bests, key=np.sum), steps).estimate() for best in bests]
            found = [own for own, gap in zip(found, gaps, strict=True) if gap.compared(0, 0) != "worse"]
            kinds = [own[0].contexts for own in found]
            progress((fold + 1) / FOLDS)
        return found

    def scored(self, fold: int, training: Training, model: HMM) -> Candidate:
        units, _, unseen = self._folds[fold]
        scores = np.bincount(units, training.scores(model, unseen), len(self._steps))
        return Candidate([(training, model)], np.asarray(scores, float))

    @cached_property
    def no_states(self) -> Floats:
        return np.asarray(sum(self._baseline(channel, None) for channel in range(len(self.widths))))

    @cached_property
    def chain(self) -> tuple[list[Context], Floats]:
        """Each channel's best context, and the scores of the chain that has those."""
        best, total = [], np.zeros(len(self._steps))
        for channel in range(len(self.widths)):
            scores = {context: self._baseline(channel, context) for context in self._contexts(channel)}
            best.append(max(scores, key=lambda context: scores[context].sum()))
            total += scores[best[-1]]
        return best, total

    @property
    def has_room_for_contexts(self) -> bool:
        sizes = zip(self.chain[0], self.widths, strict=True)
        return all((self.widths[context.channel] + 1) * width <= MOST_PAIRS for context, width in sizes)

    def a_step(self, scores: Floats) -> Ratio:
        return Ratio.of(scores, self._steps)

    def simplest_of_the_best(self, candidates: list[Candidate]) -> Candidate:
        """The first that trails the best by no more than the standard error of that gap."""
        best = max((each.scores for each in candidates), key=np.sum)
        gaps = [self.a_step(best - each.scores) for each in candidates]
        return next(each for each, gap in zip(candidates, gaps, strict=True) if gap.value <= gap.error + 1e-9)

    def summed_up(self, scores: Floats) -> Scores:
        simpler = self.no_states, self.chain[1]
        gain = self.a_step(scores - max(simpler, key=np.sum)).estimate()
        modes, no_states, first_order = (self.a_step(each).value for each in (scores, *simpler))
        return Scores(modes, no_states, first_order, gain)

    @cached_property
    def _steps(self) -> Floats:
        return np.asarray(np.bincount(self.units, self.plays.lengths), float)

    @cached_property
    def _folds(self) -> list[tuple[Integers, Plays, Plays]]:
        """What is held out has no labels: the score must be of the events alone, as the baselines' are."""
        folds = (self.units % FOLDS == fold for fold in range(FOLDS))
        return [(self.units[out], self.plays.only(~out), replace(self.plays.only(out), marks={})) for out in folds]

    def _held_out(self, score: Callable[[Plays, Plays], Floats]) -> Floats:
        by_fold = (np.bincount(units, score(*sides), len(self._steps)) for units, *sides in self._folds)
        return np.asarray(sum(by_fold))

    def _baseline(self, channel: int, context: Context | None) -> Floats:
        return self._held_out(lambda seen, unseen: Baseline.of(channel, context, self.widths, seen).scores(unseen))

    def _contexts(self, channel: int) -> Iterator[Context]:
        """A number or a gap that merely goes with an event must not pass for a mode."""
        yield Context(channel)
        if channel and not self.rules.counts:
            yield from (Context(0, before=False), Context(0))

"""One fit to some play, with states and symbols as positions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import repeat
from operator import add, methodcaller
from typing import Self

import numpy as np

from undertile.hmm import HMM, Prior
from undertile.hmm.learning.fit import fit_corpus
from undertile.hmm.learning.stays import LONGEST_STAY, Stays
from undertile.hmm.links import DenseLinks

from .baselines import Baseline
from .contexts import Conditional, Context, Floats, by_row
from .corpus import SpreadCorpus
from .workers import Held, Workers

_QUICK_RESTARTS = 4
_STAYS_ALLOWED = 6  # times the longest mean stay
BRIEFEST = 5  # steps in a mean stay, where emissions have contexts


class _Lasting(DenseLinks):
    """Left free, states with contexts would learn the order of three events, and no way of playing."""

    def normalised(self, counts: Floats) -> Self:
        """The likeliest transitions under which no mean stay is below `BRIEFEST`."""
        counts = counts.copy()
        moves = self.square(counts)
        np.fill_diagonal(moves, np.maximum(moves.diagonal(), (BRIEFEST - 1) * (moves.sum(axis=1) - moves.diagonal())))
        return super().normalised(counts)


@dataclass(frozen=True)
class Training:
    """`parts` are `Plays`. A `quick` fit is only to be scored."""

    workers: Workers
    parts: list[Held]
    widths: list[int]  # the number of symbols in each channel
    contexts: Sequence[Context]
    seed: int
    quick: bool
    leaning: float = 1  # how strongly the states are drawn toward the baseline
    progress: Callable[[float], object] = lambda share: None

    @cached_property
    def baselines(self) -> list[Baseline]:
        """What a model of one state would be."""
        contexts: Sequence[Context | None] = self.contexts or [*repeat(None, len(self.widths))]
        return [
            reduce(add, self.workers.ask(partial(Baseline.of, channel, context, self.widths), self.parts))
            for channel, context in enumerate(contexts)
        ]

    def corpus(self, shape: HMM) -> SpreadCorpus:
        return SpreadCorpus.of(self.workers, self.parts, methodcaller("sequences", self.contexts, self.widths), shape)

    def in_context(self, plain: HMM) -> HMM:
        """In each context, a state favours the same symbols as in `plain`."""
        if not self.contexts:
            return plain
        emissions = []
        for baseline, own in zip(self.baselines, plain.emissions, strict=True):
            weights = baseline.tables()[0][:, None] * own / baseline.overall
            emissions.append(Conditional(weights / weights.sum(axis=2, keepdims=True)))
        return HMM(plain.start, plain.transition, emissions)

    def fit(self, start: HMM, *, is_guess: bool, search: bool, is_labelled: bool = False, stays: int = 0) -> HMM:
        """Climb from `start` if it is a guess and, to `search`, from random starts. `stays` is the longest to learn."""
        if self.contexts and start.durations is None and not stays:
            start = start._with({"links": _Lasting(start._links.table, False).normalised(start._links.table)})
        return fit_corpus(
            self.corpus,  # type: ignore[arg-type]  # Nothing is held out here, so it need not split.
            [start],
            stays=Stays(stays, None) if stays else None,
            is_guess=is_guess,
            is_labelled=is_labelled,
            pseudocount=self._prior(len(start.states)),
            frozen=(),
            restarts=(_QUICK_RESTARTS if self.quick else None) if search else 0,
            iterations=1000,
            tolerance=1e-6 if self.quick else 1e-8,
            held_out=False,
            seed=self.seed,
            progress=self.progress,
        ).model

    def with_durations(self, plain: HMM, is_labelled: bool) -> HMM:
        if len(plain.states) == 1:
            return plain
        plain = HMM(plain.start, plain.transition, list(plain._emissions.values()))  # with free links
        longest = max(self.workers.ask(lambda plays: int(plays.lengths.max()), self.parts))
        allowed = int(min(_STAYS_ALLOWED * plain.dwell_times().max(), longest + 1, LONGEST_STAY))
        return self.fit(plain, is_guess=True, search=False, is_labelled=is_labelled, stays=allowed)

    def _prior(self, states: int) -> Prior:
        """The states share the baseline's pseudo-counts, so a rare event costs them what it costs the baseline.

        Each also leans toward the baseline, by the root of the number of symbols. One state is the baseline exactly.
        """
        tables: list[Floats] = []
        for baseline in self.baselines:
            chances, added = baseline.tables()
            tables.append(by_row((added / states + self.leaning * np.sqrt(chances.shape[1]) * chances)[:, None]))
        return Prior(emission=tables if len(tables) > 1 else tables[0])

"""Fits to some play, with states and symbols as positions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import repeat
from operator import add
from typing import Self

import numpy as np

from undertile.hmm import HMM, Prior, Sequences
from undertile.hmm.learning.fit import fit_corpus
from undertile.hmm.learning.stays import LONGEST_STAY, Stays
from undertile.hmm.links import DenseLinks

from .baselines import Baseline
from .contexts import Context, Floats, row_numbers
from .corpus import SpreadCorpus
from .plays import Plays
from .pooling import Pooling
from .starts import split
from .workers import Held, Workers

_MOST_SPLITS = 5  # states that are tried for the next one
_STAYS_ALLOWED = 6  # times the longest mean stay
BRIEFEST = 5  # steps in a mean stay, where emissions have contexts


class _Lasting(DenseLinks):
    """Left free, states with contexts would learn the order of three events, and no way of playing."""

    def normalised(self, counts: Floats) -> Self:
        """The likeliest transitions under which no mean stay is below `BRIEFEST`."""
        counts = counts.copy()
        moves = self.square(counts)
        stays = np.einsum("ii->i", moves)  # a view
        np.maximum(stays, (BRIEFEST - 1) * (moves.sum(axis=1) - stays), out=stays)
        return super().normalised(counts)


@dataclass(frozen=True)
class Training:
    """`parts` are `Plays`. Its models' emissions are pooled. A `quick` fit is only to be scored."""

    workers: Workers
    parts: list[Held]
    widths: list[int]  # the number of symbols in each channel
    contexts: Sequence[Context]
    seed: int
    quick: bool
    is_labelled: bool = False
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

    @cached_property
    def poolings(self) -> list[Pooling]:
        return list(map(Pooling.of, self.baselines))

    def corpus(self, shape: HMM) -> SpreadCorpus:
        return SpreadCorpus.of(self.workers, self.parts, self._sequences, shape)

    def whole(self, model: HMM) -> list[Floats]:
        """Each channel's emission, by state and `row_number`."""
        return list(map(Pooling.whole, self.poolings, model.emissions))

    def pooled(self, chain: HMM, whole: Iterable[Floats]) -> HMM:
        """A model for this training, with that chain, and emissions in proportion to those."""
        return self._model(chain.start, chain.transition, map(Pooling.pooled, self.poolings, whole), chain.durations)

    def in_context(self, plain: HMM) -> HMM:
        """In each context, a state favours the same symbols as in `plain`."""
        channels = zip(self.baselines, plain.emissions, strict=True)
        weights = (each.table[0] * np.tile(own / each.overall, each.shape[0]) for each, own in channels)
        return self.pooled(plain, weights)

    def scores(self, model: HMM, plays: Plays) -> Floats:
        """Each sequence's log-probability."""
        cells = row_numbers(plays.steps, plays.firsts, self.contexts, self.widths).T
        shares = sum(map(Pooling.log_shares, self.poolings, cells))
        return np.asarray(model.log_likelihoods(self._sequences(plays)) + np.add.reduceat(shares, plays.firsts))

    def splits(self, model: HMM) -> list[HMM]:
        """Starts for a fit with one more state than `model`, which has done most of that fit's work."""
        rng, states = np.random.default_rng([self.seed, len(model.states)]), len(model.states)
        return [self._model(*split(model, state, rng)) for state in range(min(states, _MOST_SPLITS))]

    def climbed(self, guess: HMM) -> HMM:
        return self._fit(guess, is_guess=True, restarts=0)

    def searched(self, shape: HMM, starts: Sequence[HMM], *, is_guess: bool) -> HMM:
        """With `starts` from other fits, few random ones are needed."""
        restarts = (2 if starts else 4) if self.quick else 4 if starts else None
        return self._fit(shape, is_guess=is_guess, restarts=restarts, starts=starts)

    def with_durations(self, plain: HMM) -> HMM:
        if len(plain.states) == 1:
            return plain
        plain = HMM(plain.start, plain.transition, list(plain._emissions.values()))  # with free links
        longest = max(self.workers.ask(lambda plays: int(plays.lengths.max()), self.parts))
        allowed = int(min(_STAYS_ALLOWED * plain.dwell_times().max(), longest + 1, LONGEST_STAY))
        return self._fit(plain, is_guess=True, restarts=0, stays=Stays(allowed, None))

    @property
    def _sequences(self) -> Callable[[Plays], Sequences]:
        """It goes to the workers, and so must not hold this training."""
        return partial(_pooled_sequences, self.contexts, self.widths, self.poolings)

    def _model(
        self, start: Floats, transition: Floats, weights: Iterable[Floats], durations: Floats | None = None
    ) -> HMM:
        model = HMM(start, transition, list(map(Pooling.emission, self.poolings, weights)), durations=durations)
        if not self.contexts or durations is not None:
            return model
        return model._with({"links": _Lasting(model._links.table, False).normalised(model._links.table)})

    def _fit(
        self,
        shape: HMM,
        *,
        is_guess: bool,
        restarts: int | None,
        starts: Sequence[HMM] = (),
        stays: Stays | None = None,
    ) -> HMM:
        return fit_corpus(
            self.corpus,  # type: ignore[arg-type]  # Nothing is held out here, so it need not split.
            [shape],
            stays=stays,
            starts=starts,
            is_guess=is_guess,
            is_labelled=self.is_labelled,
            pseudocount=self._prior(len(shape.states)),
            frozen=(),
            restarts=restarts,
            iterations=1000,
            tolerance=(1e-5 if starts else 1e-6) if self.quick else 1e-8,
            held_out=False,
            seed=self.seed,
            progress=self.progress,
        ).model

    def _prior(self, states: int) -> Prior:
        """The states share the baseline's pseudo-counts, so a rare event costs them what it costs the baseline.

        Each also leans toward the baseline, by the root of the number of symbols. One state is the baseline exactly.
        """
        tables: list[Floats] = []
        for baseline, pooling in zip(self.baselines, self.poolings, strict=True):
            chances, added = baseline.table
            tables.append(pooling.pooled((added / states + self.leaning * np.sqrt(baseline.shape[1]) * chances)[None]))
        return Prior(emission=tables if len(tables) > 1 else tables[0])


def _pooled_sequences(
    contexts: Sequence[Context], widths: list[int], poolings: list[Pooling], plays: Plays
) -> Sequences:
    cells = row_numbers(plays.steps, plays.firsts, contexts, widths)
    return plays.sequences(np.column_stack(list(map(Pooling.rows_of, poolings, cells.T))))

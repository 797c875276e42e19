"""Find the sections of the approved levels by Baum-Welch."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from undertile.hmm import HMM, Chain, Emission, Prior, Sequences
from undertile.hmm.learning.corpus import LocalCorpus
from undertile.hmm.learning.em import Problem
from undertile.hmm.learning.prior import pseudocounts

from ..arrays import Flags, Floats, Ints
from ..model.emission import Smoothing
from ..model.lists import Lists
from ..model.profiles import Features, Profiles
from .folds import Part

STAY, LEAVE = 500.0, 0.5
"""Pseudo-counts of a section going on and of its ending. Without them, states become pipes and pits, not places."""

SEED_COLUMNS = 40
ITERATIONS = 40
TOLERANCE = 1e-4

Progress = Callable[[str, float], None]


class Premise(NamedTuple):
    """What is known of the sections beforehand. `anchors` and `first_guess` have a row for each approved column."""

    names: list[str | None]
    anchors: Floats
    """Log-odds that the designer's marks and guesses add in every E-step."""
    first_guess: Floats
    """Memberships to start from. A section with none starts from a stretch chosen at random."""
    may_follow: Flags


class Sections(NamedTuple):
    chain: Chain
    memberships: Floats
    objective: float


class Trained(NamedTuple):
    premise: Premise
    sections: Sections
    emission: Smoothing | Floats
    """The default model's weights, or a plain one's table."""
    held_out: Floats
    """The log-probability of each held-out sequence, fold by fold."""
    choices: dict[int, float]


def sticky_chain(may_follow: Flags) -> Chain:
    """The chain that the prior alone gives."""
    count = len(may_follow)
    transition = (STAY * np.eye(count) + LEAVE / count) * may_follow
    return Chain(np.full(count, 1 / count), transition / transition.sum(axis=1, keepdims=True))


class _Columns(Emission):
    """What Baum-Welch observes is a column's place among all the columns. `score` makes memberships into log-odds."""

    def __init__(self, memberships: Floats, score: Callable[[Floats], Floats]) -> None:
        self.memberships, self._score = memberships, score

    @property
    def states(self) -> int:
        return int(self.memberships.shape[1])

    @cached_property
    def _rows(self) -> Floats:
        return self._score(self.memberships)

    def log_likelihoods(self, values: Floats) -> Floats:
        return self._rows.take(values[:, 0].astype(int), axis=0)

    def statistics(self, values: Floats, posteriors: Floats) -> dict[str, Floats]:
        return {"memberships": Lists.of(values.astype(np.int32), len(self._rows)).scatter(posteriors)}

    def maximised(self, statistics: dict[str, Floats], pseudocounts: Floats) -> "_Columns":
        return _Columns(statistics["memberships"], self._score)

    def sample(self, states: Any, rng: np.random.Generator) -> Ints:
        """Members of those sections."""
        return np.array([rng.choice(len(own), p=own / own.sum()) for own in self.memberships.T[states]])


def _baum_welch(chain: Chain, columns: _Columns, lengths: Ints, iterations: int) -> Sections:
    count, model = len(chain.states), HMM(chain.start, chain.transition, columns)
    places = LocalCorpus.of(Sequences(np.arange(lengths.sum(), dtype=float), lengths=lengths), model)
    problem = Problem(places, pseudocounts(Prior(start=1 / count, transition=LEAVE / count, sticky=STAY), model))
    run = problem.run_from(model)
    run.settle(iterations - 1, TOLERANCE * places.steps)
    model = problem.maximise(run.point)
    return Sections(Chain(model.start, model.transition), model.emission.memberships, run.point.log_likelihood)


def step(chain: Chain, log_rows: Floats, lengths: Ints) -> Sections:
    """One step of Baum-Welch. The emissions' M-step is to count the columns by the memberships returned."""
    return _baum_welch(chain, _Columns(np.zeros_like(log_rows), lambda _: log_rows), lengths, 1)


class SectionFinder:
    """Baum-Welch on section profiles, which is quick and finds themes, for some of the approved levels."""

    def __init__(self, features: Features, part: Part) -> None:
        self._chosen, self._lengths, self._columns = part.chosen, part.lengths, np.concatenate(part.sequences)
        self._profiles = Profiles(features, self._columns)

    def best(self, premise: Premise, restarts: int, rng: np.random.Generator) -> Sections:
        anchors, guess = premise.anchors[self._chosen], premise.first_guess[self._chosen]
        restarts = 1 if guess.any(axis=0).all() or guess.shape[1] == 1 else restarts
        runs = (self._run(self._seeded(guess, rng), anchors, premise.may_follow) for _ in range(restarts))
        return max(runs, key=lambda sections: sections.objective)

    def merged(self, sections: Sections, premise: Premise) -> Sections:
        """Fewer sections, from these. Each time, an unnamed one goes into the one that explains its columns best."""
        memberships, named = sections.memberships, sum(name is not None for name in premise.names)
        while (count := memberships.shape[1]) > len(premise.names):
            fits = np.einsum("ci,cj->ij", memberships, self._profiles.log_odds(memberships, self._columns))
            losses = np.where(np.eye(count, dtype=bool), np.inf, fits.diagonal()[:, None] - fits)
            gone, into = divmod(named * count + int(losses[named:].argmin()), count)
            memberships = np.delete(memberships + memberships[:, [gone]] * np.eye(count)[into], gone, axis=1)
        return self._run(memberships, premise.anchors[self._chosen], premise.may_follow)

    def log_odds(self, sections: Sections, sequences: Sequence[Ints]) -> Floats:
        return self._profiles.log_odds(sections.memberships, np.concatenate(sequences))

    def _run(self, memberships: Floats, anchors: Floats, may_follow: Flags) -> Sections:
        columns = _Columns(memberships, lambda shares: self._profiles.log_odds(shares, self._columns) + anchors)
        return _baum_welch(sticky_chain(may_follow), columns, self._lengths, ITERATIONS)

    def _seeded(self, guess: Floats, rng: np.random.Generator) -> Floats:
        memberships = guess.copy()
        width = min(SEED_COLUMNS, len(guess))
        for section in np.flatnonzero(~guess.any(axis=0)):
            first = rng.integers(len(guess) - width + 1)
            memberships[first : first + width, section] = 1
        return memberships

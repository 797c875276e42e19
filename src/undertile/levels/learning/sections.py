"""Find the sections of the approved levels by Baum-Welch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from undertile.hmm import Chain, Likelihoods

from ..arrays import Flags, Floats, Ints
from ..columns.catalogue import Catalogue
from ..model.emission import Smoothing
from ..model.profiles import Profiles
from .folds import Part

STAY, LEAVE = 500.0, 0.5
"""Pseudo-counts of a section going on and of its ending. Without them, states become pipes and pits, not places."""

SEED_COLUMNS = 40
ITERATIONS = 40
TOLERANCE = 1e-4

Progress = Callable[[str, float], None]


class Outline(NamedTuple):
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
    outline: Outline
    sections: Sections
    emission: Smoothing | Floats
    """The default model's weights, or a plain one's table."""
    held_out: Floats
    """The log-probability of each held-out sequence, fold by fold."""
    choices: dict[int, float]


def sticky_chain(may_follow: Flags, starts: Floats | float = 0.0, changes: Floats | float = 0.0) -> Chain:
    """The M-step of the hidden chain."""
    count = len(may_follow)
    start = np.full(count, 1 / count) + starts
    transition = (changes + STAY * np.eye(count) + LEAVE / count) * may_follow
    return Chain(start / start.sum(), transition / transition.sum(axis=1, keepdims=True))


def step(chain: Chain, log_rows: Floats, lengths: Ints, may_follow: Flags) -> Sections:
    """One step of Baum-Welch. The emissions' M-step is to count the columns by the memberships returned."""
    counts = chain.expected_counts(Likelihoods.from_logs(log_rows, lengths=lengths))
    chain = sticky_chain(may_follow, counts.start, counts.transition)
    return Sections(chain, np.asarray(counts.rows), float(np.sum(counts.log_likelihoods)))


class SectionFinder:
    """Baum-Welch on section profiles, which is quick and finds themes, for some of the approved levels."""

    def __init__(self, catalogue: Catalogue, part: Part) -> None:
        self.catalogue, self.part, self.lengths = catalogue, part, part.lengths
        self.profiles = Profiles(catalogue, np.concatenate(part.sequences))

    def best(self, outline: Outline, restarts: int, rng: np.random.Generator) -> Sections:
        anchors, guess = outline.anchors[self.part.chosen], outline.first_guess[self.part.chosen]
        restarts = 1 if guess.any(axis=0).all() or guess.shape[1] == 1 else restarts
        runs = (self._run(self._seeded(guess, rng), anchors, outline.may_follow) for _ in range(restarts))
        return max(runs, key=lambda sections: sections.objective)

    def evidence(self, sections: Sections, sequences: Sequence[Ints]) -> Floats:
        table = self.profiles.table(sections.memberships)
        return self.profiles.evidence(table, self.catalogue, np.concatenate(sequences))

    def _run(self, memberships: Floats, anchors: Floats, may_follow: Flags) -> Sections:
        sections = Sections(sticky_chain(may_follow), memberships, -np.inf)
        for _ in range(ITERATIONS):
            before = sections.objective
            rows = self.profiles.evidence(self.profiles.table(sections.memberships)) + anchors
            sections = step(sections.chain, rows, self.lengths, may_follow)
            if abs(sections.objective - before) < TOLERANCE * len(rows):
                break
        return sections

    def _seeded(self, guess: Floats, rng: np.random.Generator) -> Floats:
        memberships = guess.copy()
        width = min(SEED_COLUMNS, len(guess))
        for section in np.flatnonzero(~guess.any(axis=0)):
            first = rng.integers(len(guess) - width + 1)
            memberships[first : first + width, section] = 1
        return memberships

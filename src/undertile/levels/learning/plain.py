"""Fit the textbook model: start, transition and emission tables over whole columns, by plain Baum-Welch."""

from collections.abc import Sequence

import numpy as np

from undertile.hmm import HMM, Likelihoods, baum_welch

from ..arrays import Floats, Ints
from ..columns.approved import Approved
from ..model.models import plain_log_rows
from ..model.profiles import Features
from .folds import Fold, Part, whole
from .hints import Hints
from .sections import Premise, Progress, SectionFinder, Sections, Trained

PSEUDOCOUNT = 0.5
RESTARTS = 4
TOLERANCE = 1e-6


def train_plain(
    approved: Approved, folds: Sequence[Fold], hints: Hints, counts: Sequence[int], seed: int, tell: Progress
) -> Trained:
    rng, features = np.random.default_rng(seed), Features(approved.catalogue)
    scores: dict[int, Floats] = {}
    for count in counts if folds else ():
        tell("Choosing the number of states", 0.9 * len(scores) / len(counts))
        premise = hints.premise(count)
        scores[count] = np.concatenate([_held_out(approved, features, fold, premise, rng) for fold in folds])
    count = max(scores, key=lambda count: scores[count].sum(), default=counts[0])
    tell("Baum-Welch", 0.9)
    premise = hints.premise(count)
    model, _ = _fitted(features, whole(approved), premise, rng)
    rows = Likelihoods(model.emission.T, approved.columns, approved.lengths)
    memberships = np.vstack([model.smooth(sequence) for sequence in approved.sequences])
    sections = Sections(model, memberships, float(model.log_likelihoods(rows).sum()))
    choices = {count: float(score.sum() / len(approved.columns)) for count, score in scores.items()}
    return Trained(premise, sections, np.array(model.emission), scores.get(count, np.empty(0)), choices)


def _fitted(features: Features, part: Part, premise: Premise, rng: np.random.Generator) -> tuple[HMM, Ints]:
    """The best of several runs, and each column's symbol. The last symbol is for columns that `part` lacks."""
    seen, columns = np.unique(np.concatenate(part.sequences), return_inverse=True)
    symbols = np.full(features.columns, len(seen))
    symbols[seen] = np.arange(len(seen))
    sequences = [symbols[sequence] for sequence in part.sequences]
    search, fits = SectionFinder(features, part), []
    for _ in range(RESTARTS):
        # The start is counted from labels: those of the designer's guess, where there is one.
        guess = search.best(premise, 1, rng)
        emission = np.full((len(premise.names), len(seen) + 1), PSEUDOCOUNT)
        np.add.at(emission, (guess.memberships.argmax(axis=1), columns), 1)
        start = HMM(guess.chain.start, guess.chain.transition, emission / emission.sum(axis=1, keepdims=True))
        fits.append(baum_welch(start, sequences, pseudocount=PSEUDOCOUNT, tolerance=TOLERANCE))
    return max(fits, key=lambda fit: fit.log_likelihood).model, symbols


def _held_out(approved: Approved, features: Features, fold: Fold, premise: Premise, rng: np.random.Generator) -> Floats:
    model, symbols = _fitted(features, fold.training, premise, rng)
    rows = plain_log_rows(model.emission, symbols[np.concatenate(fold.held_out.sequences)], approved.catalogue)
    return model.log_likelihoods(Likelihoods.from_logs(rows, lengths=fold.held_out.lengths))

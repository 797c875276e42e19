"""Fit the default model: find the sections, choose the smoothing, and finish with Baum-Welch on left-out counts."""

from collections.abc import Sequence

import numpy as np

from undertile.hmm import Chain, Likelihoods

from ..arrays import Floats, Ints
from ..columns.approved import Approved
from ..model.profiles import Features
from .folds import Fold, whole
from .hints import Hints
from .sections import Premise, Progress, SectionFinder, Sections, Trained, step, sticky_chain
from .smoothing import choose_smoothing, held_out_of

RESTARTS, FOLD_RESTARTS = 24, 3
"""For a few thousand columns. More columns get fewer, as each start then sees more."""
SLACK, NAMED_SLACK = 0.05, 0.15
"""The share of the best held-out gain that is given up for fewer sections: more, to keep to the designer's own."""
LEFT_OUT_STEPS = 2
COAST = 32
LEAST_SHARE = 0.006
"""Less would be shown as 0%."""


def train(
    approved: Approved, folds: Sequence[Fold], hints: Hints, counts: Sequence[int], seed: int, tell: Progress
) -> Trained:
    catalogue, rng = approved.catalogue, np.random.default_rng(seed)
    effort = min(4000 / len(approved.columns), 1)
    features = Features(catalogue)
    searches = [SectionFinder(features, fold.training) for fold in folds]
    tried: dict[int, list[Sections]] = {}
    gains: dict[int, float] = {}
    # Merging from the most sections down takes fewer steps than new starts for each number, and finds better ones.
    for count in reversed(counts) if folds else ():
        tell("Choosing the number of sections", 0.5 * len(tried) / len(counts))
        premise, restarts = hints.premise(count), 1 + int((FOLD_RESTARTS - 1) * effort)
        if tried:
            more = zip(searches, tried[min(tried)], strict=True)
            tried[count] = [search.merged(sections, premise) for search, sections in more]
        else:
            tried[count] = [search.best(premise, restarts, rng) for search in searches]
        gains[count] = sum(map(_gain, searches, tried[count], folds)) / len(approved.columns)
    count = _simplest_good(gains, NAMED_SLACK if hints.names else SLACK) if gains else counts[0]
    premise, gains = hints.premise(count), dict(sorted(gains.items()))

    tell("Choosing the smoothing", 0.5)
    held_out, found = held_out_of(catalogue, folds), tried.get(count, ())
    for levels, sections in zip(held_out, found, strict=True):
        levels.count(sections.memberships)
    smoothing = choose_smoothing(held_out, list(map(_expected, searches, found, folds)))
    scores = []
    for levels, sections in zip(held_out, found, strict=True):
        likelihoods = Likelihoods.from_logs(levels.log_rows(smoothing), lengths=levels.events.lengths)
        scores += sections.chain.log_likelihoods(likelihoods).tolist()

    tell("Finding the sections", 0.65)
    search = SectionFinder(features, whole(approved))
    sections = search.best(premise, max(int(RESTARTS * effort), 4), rng)
    for done in range(LEFT_OUT_STEPS if folds and count > 1 else 0):
        tell("Baum-Welch", 0.75 + 0.15 * done / LEFT_OUT_STEPS)
        # Counts that include the column being scored would only confirm whatever section it is in.
        rows = search.log_odds(sections, approved.sequences) + premise.anchors
        for fold, levels in zip(folds, held_out, strict=True):
            levels.count(sections.memberships[fold.training.chosen])
            rows[fold.held_out.chosen] += levels.log_rows(smoothing)
        sections = step(sections.chain, rows, approved.lengths)
        sections = sections._replace(chain=_inland(sections.chain, rows, approved.lengths))
    return Trained(*_without_empty(premise, sections, approved.lengths), smoothing, np.array(scores), gains)


def _without_empty(premise: Premise, sections: Sections, lengths: Ints) -> tuple[Premise, Sections]:
    """A section that nobody named and that has next to no columns gives them to the others."""
    named = np.array([name is not None for name in premise.names])
    likeliest = np.isin(np.arange(len(named)), sections.memberships.argmax(axis=1))
    kept = np.flatnonzero(named | (likeliest & (sections.memberships.mean(axis=0) > LEAST_SHARE)))
    if len(kept) == len(named):
        return premise, sections
    premise = Premise(
        [premise.names[section] for section in kept],
        premise.anchors[:, kept],
        premise.first_guess[:, kept],
        premise.may_follow[np.ix_(kept, kept)],
    )
    rows = np.log(sections.memberships[:, kept] + 1e-12)
    sections = step(sticky_chain(premise.may_follow), rows, lengths)
    return premise, sections._replace(chain=_inland(sections.chain, rows, lengths))


def _inland(chain: Chain, rows: Floats, lengths: Ints) -> Chain:
    """The chain with changes counted away from the levels' ends: coming up out of a cave to finish is not a habit."""
    trims = np.minimum(lengths // 5, COAST)
    inner = np.concatenate([np.pad(np.ones(n - 2 * trim, bool), trim) for n, trim in zip(lengths, trims, strict=True)])
    return Chain(chain.start, step(chain, rows[inner], lengths - 2 * trims).chain.transition)


def _gain(search: SectionFinder, sections: Sections, fold: Fold) -> float:
    """How much better than one section these explain the held-out levels."""
    rows = search.log_odds(sections, fold.held_out.sequences)
    return float(sections.chain.log_likelihoods(Likelihoods.from_logs(rows, lengths=fold.held_out.lengths)).sum())


def _simplest_good(gains: dict[int, float], slack: float) -> int:
    best = max(gains.values())
    return min(count for count, gain in gains.items() if gain >= best - slack * abs(best))


def _expected(search: SectionFinder, sections: Sections, fold: Fold) -> Ints:
    """The section that each held-out column is expected in, from the columns before it."""
    chain, expected = sections.chain, []
    rows = search.log_odds(sections, fold.held_out.sequences)
    for level in np.split(rows, fold.held_out.lengths.cumsum()[:-1]):
        expected += [chain.start.argmax(), *chain.filter(Likelihoods.from_logs(level))[:-1].argmax(axis=1)]
    return np.array(expected)

"""Following sessions with a model that did not see them, even when the log is the one that it was fitted to."""

from dataclasses import dataclass

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM

from .contexts import Floats, Integers, row_numbers, whole_emission
from .judging import FOLDS, MOST_STEPS
from .model import PlayModel
from .plays import Plays, with_gaps
from .training import Training
from .workers import Workers


@dataclass(frozen=True)
class Followed:
    """Each array has a row for each step of `plays`."""

    plays: Plays
    beliefs: Floats  # given the past alone, as in a game
    hindsight: Floats  # given the whole sequence
    path: Integers  # Drawn in hindsight. The likeliest path would miss short stays, and so make all seem longer.
    refitted: bool
    left_out: int  # sessions


def followed(model: PlayModel, plays: Plays) -> Followed:
    """Sessions that the model saw are left out if they are the fewer. Otherwise each fifth gets a fit without it."""
    plays, report = plays.sample(1), model.report
    known = np.isin(plays.signatures(), report.seen if report else ())
    sessions, seen = len(np.unique(plays.owners)), len(np.unique(plays.owners[known]))
    knows_all = report is None or len(report.seen) == report.sessions
    if (knows_all and 2 * seen <= sessions) or (report and report.seen and not seen):
        plays = plays.only(~known)
        return _followed(model, plays, [model.positional] * len(plays.lengths), refitted=False, left_out=seen)
    if sessions < 2:
        raise UndertileError("the log has one session, which the model may have seen: a report needs others")
    folds = np.cumsum(np.diff(plays.owners, prepend=plays.owners[0]) != 0) % FOLDS
    refits = [_refitted(model, plays.only(folds != fold)) for fold in range(folds.max() + 1)]
    return _followed(model, plays, [refits[fold] for fold in folds], refitted=True, left_out=0)


def _refitted(model: PlayModel, plays: Plays) -> HMM:
    """The climb begins at the model, so that its states keep their meaning."""
    some = plays.sample(min(MOST_STEPS / len(plays.steps), 1))
    training = Training(Workers(), [some], model.widths, model.contexts, seed=0, quick=True)
    found = training.climbed(training.pooled(model.positional, model.positional.emissions))
    emissions = list(map(whole_emission, training.whole(found), model.widths))
    return HMM(found.start, found.transition, emissions, durations=found.durations)


def _followed(model: PlayModel, plays: Plays, hmms: list[HMM], *, refitted: bool, left_out: int) -> Followed:
    rows, rng = (
        with_gaps(row_numbers(plays.steps, plays.firsts, model.contexts, model.widths)),
        np.random.default_rng(0),
    )
    found = [
        (hmm.filter(own), hmm.smooth(own), hmm.sample_paths(own, seed=rng)[0])
        for hmm, own in zip(hmms, np.split(rows, plays.firsts[1:]), strict=True)
    ]
    beliefs, hindsight, path = map(np.concatenate, zip(*found, strict=True))
    return Followed(plays, beliefs, hindsight, path, refitted, left_out)

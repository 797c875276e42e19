"""Which model predicts a log best?"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm.ranking import ranked

from .contexts import row_numbers
from .guess import expect
from .log import REPEATED, Log, Rows, check_log
from .model import PlayModel
from .plays import plays_of
from .rules import UNKNOWN


@dataclass(frozen=True)
class PlayStanding:
    model: str
    log_probability: float
    per_step: float
    behind: float
    """How far the score a step lies below the best model's."""
    uncertainty: float | None
    """The standard error of `behind`, from how it varies between sessions. None with only one session."""


@dataclass(frozen=True)
class Comparison:
    standings: list[PlayStanding]
    """Best first."""
    dropped: Counter[str]
    unknown: Counter[str]
    """Actions that some model does not know. They are missing for all, or not knowing would be an advantage."""


def compare_play(models: Mapping[str, PlayModel], log: Log) -> Comparison:
    """Rank named models, which must have the same event rules, on a log."""
    expect(models, Mapping, "a dict from names to models")
    if not models:
        raise UndertileError("a comparison needs models")
    (first, reference), *others = models.items()
    rules = reference.rules
    for name, model in others:
        if model.rules != rules or (rules.counts and model.actions != reference.actions):
            raise UndertileError(f"{first} and {name} have different event rules, so they score different steps")
    check_log(log, rules)
    read = Rows.of(log)
    tally = read.tally
    shared = [action for action in reference.actions if all(action in model.actions for _, model in others)]
    unknown = Counter({action: count for action, count in tally.actions(rules).items() if action not in shared})
    plays = plays_of(rules, shared, {}, read.batches)
    tally.dropped += Counter({REPEATED: plays.repeats})
    known = np.add.reduceat(plays.steps[:, 0] != UNKNOWN, plays.firsts, dtype=np.int64)
    if not known.any():
        raise UndertileError("none of the log's events is known to all of the models")

    sessions = np.unique(plays.owners, return_inverse=True)[1]
    steps, scores = np.bincount(sessions, known), {}
    for name, model in models.items():
        codes = np.array([*map(model.actions.index, shared), UNKNOWN], np.int32)
        own_steps = np.column_stack([codes[plays.steps[:, 0]], plays.steps[:, 1:]])
        rows = row_numbers(plays.steps if rules.counts else own_steps, plays.firsts, model.contexts, model.widths)
        scores[name] = np.bincount(sessions, model.positional.log_likelihoods(plays.sequences(rows)))
    return Comparison([PlayStanding(*rank) for rank in ranked(scores, steps)], tally.dropped, unknown)

"""One session as the director would have lived it, for a picture."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from undertile.errors import UndertileError

from .contexts import Integers, row_numbers
from .firing import trigger_steps
from .guess import position
from .log import Log, Rows, check_log
from .model import PlayModel
from .plays import plays_of, with_gaps


@dataclass(frozen=True)
class Timeline:
    session: str
    steps: Integers
    """Each step's symbol in each channel, or UNKNOWN."""
    beliefs: NDArray[np.float64]
    """At each step, given the past alone."""
    triggers: list[tuple[int, str]]
    pauses: list[int]
    """The steps that follow a long pause."""
    dropped: Counter[str]
    """The rows of the whole log that were left out, by reason."""


def timeline_of(model: PlayModel, log: Log, session: str | None = None) -> Timeline:
    """Without a `session`, the one with the most events."""
    check_log(log, model.rules)
    read = Rows.of(log)
    batches, tally = read.batches, read.tally
    tally.actions(model.rules)
    sizes: Counter[str] = Counter()
    for batch in batches:
        sizes.update(dict(batch.group_by("session").len().iter_rows()))
    names = sorted(sizes)
    session = max(names, key=sizes.__getitem__) if session is None else session
    position(session, names, "the log has no session")
    plays = plays_of(model.rules, model.actions, {}, [batch.filter(pl.col("session") == session) for batch in batches])
    if not len(plays.steps):
        raise UndertileError(f"the model ignores every event of session {session!r}")

    firsts, rows = plays.firsts.tolist(), row_numbers(plays.steps, plays.firsts, model.contexts, model.widths)
    beliefs = np.vstack([model.positional.filter(with_gaps(own)) for own in np.split(rows, firsts[1:])])
    fired = [
        (step, name)
        for name, trigger in model.triggers.items()
        for step in trigger_steps(trigger, beliefs[:, model.states.index(trigger.mode)], plays.lengths).tolist()
    ]
    return Timeline(session, plays.steps, beliefs, sorted(fired), firsts[1:], tally.dropped)

"""Which model explains a set of levels best?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm.ranking import ranked

from ..columns.copies import phrases, related
from ..level import Level, listed
from ..model.models import Fitted


@dataclass(frozen=True)
class Standing:
    model: str
    log_probability: float
    per_column: float
    behind: float
    """How far the score a column lies below the best model's."""
    uncertainty: float | None
    """The standard error of `behind`, from how it varies between levels. None with only one level."""
    trained_on: tuple[str, ...]
    """The levels that the model was fitted to, or to near-duplicates of. Their scores flatter it."""


def compare(styles: Mapping[str, Fitted], levels: Sequence[Level]) -> list[Standing]:
    """Rank named styles on some levels, best first."""
    levels = listed(levels)
    if not styles or not levels or not isinstance(styles, Mapping):
        raise UndertileError("a comparison needs a dict of models by name, and levels")
    if len(directions := {style.approved.game.direction for style in styles.values()}) > 1:
        raise UndertileError("models that read levels in different directions cannot be compared")
    widths = np.array(list(map(directions.pop().length, levels)))
    scores, known = {}, {}
    for name, style in styles.items():
        approved = style.approved
        batches = [batch[1:] for batch in approved.batches(style.as_learned(levels))]
        scores[name] = np.concatenate([style.model.log_probabilities(*batch) for batch in batches])
        phrased = [phrases(approved.catalogue, sequence) for sequence in approved.sequences]
        given = (phrases(catalogue, sequence) for catalogue, sequences in batches for sequence in sequences)
        known[name] = tuple(
            level.label for level, own in zip(levels, given, strict=True) if any(related(own, o) for o in phrased)
        )
    return [Standing(*rank, known[rank.model]) for rank in ranked(scores, widths)]

"""From the designer's marks and guesses, and from an earlier model, to the start of a fit."""

from collections.abc import Sequence

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import Likelihoods

from ..arrays import Flags, Floats
from ..columns.approved import Approved
from ..game import GAP, Game, Span
from .sections import Premise, sticky_chain

MARKED = 50.0
"""Log-odds a column against any other section in a marked span: decisive, yet never impossible."""
GUESSED = 0.5
"""The weight of a guess beside the levels' own evidence."""


class Hints:
    """The named sections: those of game.toml, and those of an earlier model with their memberships in these levels."""

    def __init__(self, approved: Approved, earlier_names: Sequence[str] = (), earlier: Floats | None = None) -> None:
        # One game.toml serves any choice of its folder's levels, so a section may have no mark among these.
        hints = {
            name: hint
            for name, hint in approved.game.sections.items()
            if hint.tiles or any(approved.level_of(span, f"section {name!r}") is not None for span in hint.spans)
        }
        self._game = approved.game
        shape = (len(approved.columns), len(hints))
        marks, guesses = np.zeros(shape), np.zeros(shape)
        for section, (name, hint) in enumerate(hints.items()):
            for span in hint.spans:
                marks[_columns_of(span, name, approved), section] = 1
            for tile, weight in hint.tiles.items():
                guesses[:, section] += _guess_log_odds(tile, weight, name, approved)
        labels = np.where([bool(hint.spans) for hint in hints.values()], marks, _viterbi_labels(guesses, approved))

        self.names = list(earlier_names)
        memberships = np.zeros((shape[0], 0)) if earlier is None else earlier
        for section, name in enumerate(hints):
            if name in self.names:
                continue
            # A new name goes to the earlier section that it describes, unless that one has a name in game.toml.
            closest = int((labels[:, section] @ memberships).argmax()) if earlier_names else None
            if closest is None or self.names[closest] in hints:
                self.names.append(name)
            else:
                self.names[closest] = name
        places = [self.names.index(name) for name in hints]
        self._first_guess = np.pad(memberships, ((0, 0), (0, len(self.names) - memberships.shape[1])))
        self._first_guess[:, places] = np.maximum(self._first_guess[:, places], labels)
        self._anchors = np.zeros_like(self._first_guess)
        self._anchors[:, places] = MARKED * marks + GUESSED * guesses

    def premise(self, count: int) -> Premise:
        """The start of a fit with this many sections: the named ones, then others."""
        names: list[str | None] = [*self.names, *[None] * (count - len(self.names))]
        room = ((0, 0), (0, count - len(self.names)))
        return Premise(
            names, np.pad(self._anchors, room), np.pad(self._first_guess, room), may_follow(names, self._game)
        )


def may_follow(names: Sequence[str | None], game: Game) -> Flags:
    allowed = np.ones((len(names), len(names)), bool)
    for before, after in game.forbid.changes:
        if unknown := {before, after} - {*names, *game.sections}:
            raise UndertileError(f"[forbid] changes names {min(unknown)!r}, but no [sections] table does")
        if before in names and after in names:
            allowed[names.index(before), names.index(after)] = False
    return allowed


def unfound_levels(approved: Approved) -> tuple[str, ...]:
    """The levels that game.toml marks, but that are not among the approved ones."""
    game = approved.game
    spans = [*(span for hint in game.sections.values() for span in hint.spans), *game.passages]
    return tuple(dict.fromkeys(span.level for span in spans if approved.level_of(span, "game.toml") is None))


def _columns_of(span: Span, section: str, approved: Approved) -> slice:
    if (level := approved.level_of(span, f"section {section!r}")) is None:
        return slice(0)
    return slice(*(approved.offsets[level] + column for column in span.columns))


def _guess_log_odds(name: str, weight: float, section: str, approved: Approved) -> Floats:
    """The log-odds of each column's count of a tile, were it `weight` times as common: quasi-Poisson."""
    catalogue = approved.catalogue
    if name == GAP:
        counts = catalogue.tagged(GAP)[approved.columns]
    else:
        symbols = catalogue.named(approved.game.tags.get(name, (name,)))
        counts = symbols[catalogue.columns].sum(axis=(1, 2))[approved.columns]
    if not counts.any():
        raise UndertileError(f"section {section!r} gives a weight to {name!r}, which no approved level has")
    weight, mean = min(max(weight, 0.01), 100), counts.mean()
    odds: Floats = (counts * np.log(weight) - mean * (weight - 1)) / max(1, counts.var() / mean)
    return odds


def _viterbi_labels(guesses: Floats, approved: Approved) -> Floats:
    """The columns that each guessed section takes from a section like the levels overall."""
    if not guesses.any():
        return np.zeros_like(guesses)
    guessed = np.append(guesses.any(axis=0), True)
    rows = np.where(guessed, np.pad(guesses, ((0, 0), (0, 1))), -np.inf)
    chain = sticky_chain(np.ones((len(guessed),) * 2, bool))
    paths = chain.viterbi_paths(Likelihoods.from_logs(rows, lengths=approved.lengths))
    return np.eye(len(guessed))[np.concatenate([paths[i].states for i in range(len(approved.lengths))]), :-1]

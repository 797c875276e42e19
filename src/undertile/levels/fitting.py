"""Learn a style from approved levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from undertile.errors import UndertileError

from .arrays import Floats
from .balance import balanced
from .corpus import Corpus
from .emission import Smoothing
from .folds import families, folds_of, natural_copy_cap
from .game import Game
from .hints import Hints, unfound_levels
from .level import Level, listed
from .naming import named
from .physics import Physics
from .plain import train_plain
from .record import FitReport, LevelRecord, StyleRecord
from .sections import Progress
from .standards import standards_of
from .style import Style
from .training import train

USUAL_MOST_SECTIONS = 8
MOST_SECTIONS = 64


def fit_levels(
    levels: Sequence[Level],
    *,
    game: Game | None = None,
    states: int | range | None = None,
    init: Style | None = None,
    plain: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Style:
    """Fit a hidden Markov model whose states are the sections of these levels.

    Args:
        game: What tiles do, the player's jumps, named sections and forbids. By default that of `init`, or none.
        states: The number of sections, or a range to choose from on held-out levels. By default, up to 8.
        init: An earlier style to start from. Its sections keep their names.
        plain: Fit the textbook model, in which a column depends on its state alone.
        progress: Called with what is being done and the share of the work that is finished.
    """
    tell = progress or (lambda stage, share: None)
    tell("Reading the columns", 0.0)
    if not isinstance(game, Game | None) or not isinstance(init, Style | None):
        raise UndertileError("game must come from read_game, and init from fit_levels or load")
    corpus = Corpus(listed(levels), game or (init.game if init else Game()))
    hints = Hints(corpus, init.names, _memberships_under(init, corpus)) if init else Hints(corpus)
    counts = _section_counts(states, len(hints.names), init is not None)
    family = families(corpus)
    folds = list(folds_of(corpus, family))
    trained = (train_plain if plain else train)(corpus, folds, hints, counts, seed, tell)

    # Named sections come first, as they were given. The others follow by size.
    chain, memberships, _ = trained.sections
    order = np.array(
        sorted(range(len(chain.start)), key=lambda i: (i >= len(hints.names)) / (1 + memberships[:, i].sum()))
    )
    memberships = memberships[:, order]
    lengths = [len(sequence) for fold in folds for sequence in fold.held_out.sequences]
    # With nothing to hold out, all that is known is how much a column can say at most.
    scores = trained.held_out / lengths if folds else -np.log([len(corpus.alphabet)])
    held_out = float(trained.held_out.sum() / len(corpus.columns)) if folds else None
    record = StyleRecord(
        sections=tuple(named(trained.outline.names, corpus, memberships)),
        start=chain.start[order].tolist(),
        transition=chain.transition[np.ix_(order, order)].tolist(),
        report=FitReport(0.0, held_out, trained.choices, _stuck(corpus), unfound_levels(corpus)),
        standards=standards_of(corpus, folds, scores),
        copy_cap=natural_copy_cap(corpus, family),
        game=corpus.game,
        source=corpus.source,
        levels=[
            LevelRecord.of(level, shares)
            for level, shares in zip(corpus.levels, np.split(memberships, corpus.offsets[1:]), strict=True)
        ],
    )
    if isinstance(trained.emission, Smoothing):
        tiles, columns = trained.emission.tiles.tolist(), trained.emission.columns.tolist()
        record = replace(record, tile_weights=tiles, column_weights=columns, favour=[1.0] * len(corpus.alphabet))
    else:
        record = replace(record, emission=trained.emission[order].tolist())
    style = Style(record, corpus)
    training = float(style.model.log_probabilities(corpus.alphabet, corpus.sequences).sum() / len(corpus.columns))
    record = replace(record, report=replace(record.report, training=training))
    if not plain:
        tell("Balancing new levels against the approved ones", 0.9)
        record = replace(record, favour=balanced(style, seed).tolist())
    tell("Done", 1.0)
    return Style(record, corpus)


def _section_counts(states: int | range | None, known: int, refit: bool) -> list[int]:
    if states is None:
        return list(range(max(known, 1), (known if refit else max(known, USUAL_MOST_SECTIONS)) + 1))
    counts = states if isinstance(states, range) else range(states, states + 1)
    if not counts or not all(1 <= count <= MOST_SECTIONS for count in (counts[0], counts[-1])):
        raise UndertileError(f"the number of states must be from 1 to {MOST_SECTIONS}")
    if max(counts) < known:
        raise UndertileError(f"{known} sections have names, so {max(counts)} states are too few")
    return sorted(count for count in counts if count >= known)


def _memberships_under(style: Style, corpus: Corpus) -> Floats:
    alphabet, sequences = style.corpus.alphabet.encode(corpus.levels)
    labels = np.concatenate([style.model.sections(alphabet, sequence) for sequence in sequences])
    return np.eye(len(style.names)).take(labels, axis=0)


def _stuck(corpus: Corpus) -> dict[str, int]:
    if corpus.game.player is None:
        return {}
    stuck = Physics(corpus.game.player, corpus.alphabet).stuck_columns(corpus.sequences)
    return {corpus.levels[i].name or f"level {i}": column for i, column in stuck.items()}

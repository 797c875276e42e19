"""Learn a style from approved levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm.seeds import Seed, whole_seed

from ..arrays import Floats
from ..columns.approved import Approved
from ..columns.copies import families, natural_copy_cap
from ..game import Game
from ..level import Level, listed
from ..model.emission import Smoothing
from ..movement.physics import Physics
from ..movement.routes import missing_passages
from ..record import FitReport, LevelRecord, StyleRecord
from ..shipping.preparing import included, prepared
from ..style import Style
from .folds import folds_of
from .hints import Hints, unfound_levels
from .naming import named
from .plain import train_plain
from .sections import Progress
from .spelling import unmatched_names
from .standards import standards_of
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
    seed: Seed = 0,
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
    game = game or (init.game if init else Game())
    levels, conventions, left_out = prepared(included(listed(levels), game.levels), game)
    approved = Approved(levels, game)
    hints = Hints(approved, init.names, _memberships_under(init, approved)) if init else Hints(approved)
    counts = _section_counts(states, len(hints.names), init is not None)
    family = families(approved)
    folds = list(folds_of(approved, family))
    trained = (train_plain if plain else train)(approved, folds, hints, counts, whole_seed(seed, 64), tell)

    # Named sections come first, as they were given. The others follow by size.
    chain, memberships, _ = trained.sections
    order = np.array(
        sorted(range(len(chain.start)), key=lambda i: (i >= len(hints.names)) / (1 + memberships[:, i].sum()))
    )
    memberships = memberships[:, order]
    lengths = [len(sequence) for fold in folds for sequence in fold.held_out.sequences]
    # With nothing to hold out, all that is known is how much a column can say at most.
    scores = trained.held_out / lengths if folds else -np.log([len(approved.catalogue)])
    held_out = float(trained.held_out.sum() / len(approved.columns)) if folds else None
    record = StyleRecord(
        sections=tuple(named(trained.premise.names, approved, memberships)),
        start=chain.start[order].tolist(),
        transition=chain.transition[np.ix_(order, order)].tolist(),
        report=replace(_report(approved, held_out, trained.choices), left_out=left_out),
        standards=standards_of(approved, folds, scores),
        copy_cap=natural_copy_cap(approved, family),
        game=approved.game,
        source=approved.source,
        conventions=conventions,
        levels=[
            LevelRecord.of(level, shares)
            for level, shares in zip(approved.levels, np.split(memberships, approved.offsets[1:]), strict=True)
        ],
    )
    if isinstance(trained.emission, Smoothing):
        tiles, columns = trained.emission.tiles.tolist(), trained.emission.columns.tolist()
        record = replace(record, tile_weights=tiles, column_weights=columns)
    else:
        record = replace(record, emission=trained.emission[order].tolist())
    style = Style(record, approved)
    training = float(
        style.model.log_probabilities(approved.catalogue, approved.sequences).sum() / len(approved.columns)
    )
    record = replace(record, report=replace(record.report, training=training))
    tell("Done", 1.0)
    return Style(record, approved)


def _section_counts(states: int | range | None, known: int, refit: bool) -> list[int]:
    if states is None:
        return list(range(max(known, 1), (known if refit else max(known, USUAL_MOST_SECTIONS)) + 1))
    counts = states if isinstance(states, range) else range(states, states + 1)
    if not counts or not all(1 <= count <= MOST_SECTIONS for count in (counts[0], counts[-1])):
        raise UndertileError(f"the number of states must be from 1 to {MOST_SECTIONS}")
    if max(counts) < known:
        raise UndertileError(f"{known} sections have names, so {max(counts)} states are too few")
    return sorted(count for count in counts if count >= known)


def _memberships_under(style: Style, approved: Approved) -> Floats:
    catalogue, sequences = style.approved.catalogue.encode(approved.levels)
    labels = np.concatenate([style.model.sections(catalogue, sequence) for sequence in sequences])
    return np.eye(len(style.names)).take(labels, axis=0)


def _report(approved: Approved, held_out: float | None, choices: dict[int, float]) -> FitReport:
    physics, stuck, passages = Physics(approved), {}, {}
    for i, (level, sequence) in enumerate(
        zip(approved.levels, approved.sequences, strict=True) if physics.decides else ()
    ):
        course, name = physics.course(level, sequence), level.name or f"level {i}"
        if obstacle := course.obstacle():
            stuck[name], passages[name] = obstacle.columns[0], missing_passages(course)
    unmatched = unmatched_names(approved.game, approved.levels)
    return FitReport(0.0, held_out, choices, stuck, unfound_levels(approved), passages, unmatched)

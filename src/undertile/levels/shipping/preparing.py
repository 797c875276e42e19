"""The approved levels as they are learned, and as the graph has them."""

from collections.abc import Sequence
from dataclasses import replace

from undertile.errors import UndertileError

from ..columns.approved import Approved
from ..columns.catalogue import sky_of
from ..game import Game, Levels
from ..level import Level
from ..sources import check_alike
from .conventions import Conventions
from .fixtures import Fixture
from .layers import with_common_layers
from .leaving_out import OwnThings, with_common_settings, without_tiles


def included(levels: Sequence[Level], choice: Levels) -> list[Level]:
    found = [level for level in levels if not choice.excludes(level.name)]
    if not found:
        why = ": [levels] exclude in game.toml leaves out all of them" if levels else ""
        raise UndertileError(f"there are no levels to learn from{why}")
    return found


def prepared(levels: Sequence[Level], game: Game) -> tuple[list[Level], Conventions, tuple[str, ...]]:
    """The levels to learn from, what new ones get back, and in words what they do not."""
    check_alike(levels)
    sky = sky_of(levels, game)
    levels = [without_tiles(level, game, sky) for level in with_common_layers(levels, game)]
    conventions, own = Conventions.of(levels, game), OwnThings(levels, game)
    named = {level.name: level for level in levels}

    def cleared(fixture: Fixture) -> Fixture:
        examples = {name: it._replace(item=own.cleared(it.item, named[name])) for name, it in fixture.examples.items()}
        return replace(fixture, examples=examples)

    left_out = tuple(sorted({loss for level in levels for loss in own.losses(level)}))
    levels = [conventions.learned(level, game) for level in with_common_settings(levels, own)]
    return levels, replace(conventions, fixtures=tuple(map(cleared, conventions.fixtures))), left_out


def without_own_things(approved: Approved) -> list[Level]:
    return list(map(OwnThings(approved.levels, approved.game).without, approved.levels))

from pathlib import Path

import pytest

import undertile as ut
from tests.levels.worlds import ROOMS, WORLD, pipe_levels, room_levels

EXAMPLE = Path(ut.__file__).parent / "examples" / "levels"


@pytest.fixture(scope="session")
def approved():
    return ut.read_levels(EXAMPLE)


@pytest.fixture(scope="session")
def game():
    return ut.read_game(EXAMPLE / "game.toml")


@pytest.fixture(scope="session")
def style(approved, game):
    """The bundled levels' style."""
    return ut.fit_levels(approved, game=game)


@pytest.fixture(scope="session")
def pipes():
    """A style with no markers, and with jumps given as arcs."""
    return ut.fit_levels(pipe_levels(10), game=WORLD, states=2)


@pytest.fixture(scope="session")
def rooms():
    """A style of layered levels with objects, and of two heights."""
    return ut.fit_levels(room_levels(8), game=ROOMS, states=2)

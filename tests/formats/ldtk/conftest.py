import pytest

import undertile as ut
from tests.formats.ldtk.projects import build


@pytest.fixture
def project(tmp_path):
    return build(tmp_path / "my game")


@pytest.fixture(scope="session")
def style(tmp_path_factory):
    path = build(tmp_path_factory.mktemp("approved"))
    return ut.fit_levels(ut.read_levels(path), game=ut.find_game(path), states=2)

import pytest

from tests.formats.tiled.editor import write_art


@pytest.fixture
def save(tmp_path):
    """Saves a map in game/maps, beside game/art."""
    write_art(tmp_path / "game" / "art")
    (maps := tmp_path / "game" / "maps").mkdir()

    def save(text, name="one.tmx"):
        (maps / name).write_text(text, encoding="utf-8")
        return maps / name

    return save

import shutil

import pytest

from undertile.errors import SkippedFileWarning, UndertileError
from undertile.examples import TILED
from undertile.formats.level_files import read_levels, write_levels
from undertile.levels.level import Level


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("--\nXX\n")


def test_a_folder_gives_its_visible_levels_in_order_and_each_once(tmp_path):
    fill(tmp_path, "b.TXT", "a.txt", "._a.txt", "notes.md", "old/c.txt")
    assert [level.name for level in read_levels([tmp_path, tmp_path / "a.txt"])] == ["a.txt", "b.TXT"]


def test_levels_with_one_file_name_are_told_apart(tmp_path, monkeypatch):
    fill(tmp_path, "one/a.txt", "two/a.txt", "two/b.txt")
    monkeypatch.chdir(tmp_path)
    levels = read_levels(["one", "two"])
    assert [level.name for level in levels] == ["one/a.txt", "two/a.txt", "b.txt"]
    with pytest.raises(UndertileError, match="2 levels named 'a'"):
        write_levels(levels, "out")


@pytest.mark.parametrize(
    ("texts", "maps", "read", "stray"), [(2, 1, ".txt", "01-first-steps.tmx"), (1, 2, ".tmx", "0.txt")]
)
def test_a_stray_level_of_another_format_is_named(tmp_path, texts, maps, read, stray):
    fill(tmp_path, *(f"{number}.txt" for number in range(texts)))
    for file in [*sorted(TILED.glob("*.tmx"))[:maps], TILED / "lantern.tsx"]:
        shutil.copy(file, tmp_path)
    with pytest.warns(SkippedFileWarning, match=f"{stray} is not read: most levels in this folder are") as caught:
        assert [level.name[-4:] for level in read_levels(tmp_path)] == [read, read]
    assert len(caught) == 1


def test_an_empty_folder_and_a_missing_file_are_named(tmp_path):
    with pytest.raises(UndertileError, match="holds no levels"):
        read_levels(tmp_path)
    with pytest.raises(UndertileError, match=r"cannot read .*absent\.txt"):
        read_levels(tmp_path / "absent.txt")


def test_written_levels_stay_in_their_folder_and_read_back(tmp_path):
    levels = [Level.from_rows(["-o", "XX"], name="../a.txt"), Level.from_rows(["E-", "X-"])]
    assert write_levels(levels, tmp_path / "out") == [tmp_path / "out/a.txt", tmp_path / "out/level-0001.txt"]
    assert read_levels(tmp_path / "out") == levels

import unicodedata

import pytest

from undertile.errors import UndertileError
from undertile.formats import text
from undertile.formats.level_files import read_level, write_level
from undertile.levels.level import Level, LevelObject

ROWS = ["----", "-o-E", "XX-X"]
CLEAN = "----\n-o-E\nXX-X\n"


def read(tmp_path, content):
    path = tmp_path / "my level.TXT"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_level(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN + "\n\n",
        " \n" + CLEAN + "\t\n",
        CLEAN + "    \n",
        CLEAN.rstrip(),
        CLEAN.replace("\n", "  \n"),
        CLEAN.replace("E\n", "E \t\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_level(tmp_path, content):
    assert read(tmp_path, content).rows() == ROWS


@pytest.mark.parametrize("rows", [["    ", " o  ", "XXX "], ["    ", "XX  ", "XXXX"]])
def test_spaces_can_be_the_sky(tmp_path, rows):
    assert read(tmp_path, "\n" + "\n".join(rows) + "\n\n").rows() == rows


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_non_ascii_tiles_are_read_and_written(tmp_path, form):
    level = read(tmp_path, unicodedata.normalize(form, "·é❤️\n█🌲█\n"))
    assert level.grid() == [["·", "é", "❤️"], ["█", "🌲", "█"]]
    write_level(level, tmp_path / "copy.txt")
    assert read_level(tmp_path / "copy.txt") == level


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n---\n----\nXXXX\n", "line 2: this row has 3 tiles, and others have 4"),
        ("----\n\nXXXX\n", "line 2: this row has 0 tiles"),
        ("-\t--\nXXXX\n", r"line 1, column 1: '\\t' cannot be a tile"),
        (" \n\n", "is empty"),
        (b"----\nXX\x81X\n", "line 2: this is not UTF-8"),
    ],
)
def test_a_refusal_names_the_file_and_the_place(tmp_path, content, message):
    with pytest.raises(UndertileError, match=f"my level.TXT.*{message}"):
        read(tmp_path, content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(text.LARGEST_FILE + 1)
    with pytest.raises(UndertileError, match="limit of 16 MB"):
        read_level(tmp_path / "huge.txt")


@pytest.mark.parametrize(
    "level",
    [
        Level.from_rows([["grass", "sky"]]),
        Level.from_layers({"back": ["--"], "front": ["XX"]}),
        Level.from_layers({"tiles": ["XX"]}, [LevelObject("items", "coin", 0, 0)]),
    ],
)
def test_what_text_cannot_hold_is_not_dropped(tmp_path, level):
    with pytest.raises(UndertileError, match="one character a tile"):
        write_level(level, tmp_path / "level.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["", "\r\n"])
def test_a_level_is_written_back_as_it_was_saved(tmp_path, encoding, ending):
    (path := tmp_path / "level.txt").write_bytes(f"--é-\r\nXX§X{ending}".encode(encoding))
    write_level(read_level(path), copy := tmp_path / "copy.txt")
    assert copy.read_bytes() == path.read_bytes()

import os
import runpy
from pathlib import Path

import pytest

from undertile.errors import UndertileError
from undertile.formats import files
from undertile.formats.files import read_text, write_files


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_however_it_was_saved(tmp_path, encoding):
    words = ["café", "Zoë", "straße", "€", "“x”", "ñandú", "Ångström", "½", "°C", "Œuvre", "§", "þ", "plain"]
    texts = [form.format(word) for word in words for form in ("{}", "--\nX{}\n", "# {}\n[tiles]\n", "a,b\n{},1\n")]
    for text in ("", "a,b\n" * 100_000 + "é\n", *texts):
        (path := tmp_path / "text").write_bytes(text.encode(encoding))
        assert read_text(path, 10**6) == text


@pytest.mark.parametrize(
    ("text", "page"), [("1,прыжок\n1,атака\n", "cp1251"), ("1,złota moneta\n1,śmierć\n", "cp1250")]
)
def test_text_is_read_in_this_computers_code_page(tmp_path, monkeypatch, text, page):
    monkeypatch.setattr("locale.getencoding", lambda: page)
    (path := tmp_path / "text").write_bytes(text.encode(page))
    assert runpy.run_path(files.__file__)["read_text"](path, 100) == text


def test_nothing_is_written_if_one_file_is_in_the_way(tmp_path):
    new, old = tmp_path / "new", tmp_path / "old"
    old.write_bytes(b"mine")
    with pytest.raises(UndertileError, match="old exists already"):
        write_files({new: b"1", old: b"2222"})
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_bytes() == b"mine"

    write_files({new: b"1", old: b"mine"})
    write_files({old: b"2"}, overwrite=True)
    assert (new.read_bytes(), old.read_bytes()) == (b"1", b"2")


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(UndertileError, match=r"model\.json: No space"):
        write_files({path: b"new"}, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_replaced_file_keeps_its_link_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_files({link: b"new"}, overwrite=True)
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_folder_is_never_replaced(tmp_path):
    with pytest.raises(UndertileError, match="not a file"):
        write_files({tmp_path: b""}, overwrite=True)

import pytest

import undertile as ut

LEVEL = ut.Level.from_rows(["-o-", "XXX"])


def test_a_taken_name_gets_a_number_however_it_is_spelt(tmp_path):
    (tmp_path / "CAFE\u0301.TXT").write_text("mine")
    (tmp_path / "café-2").mkdir()
    (tmp_path / "café-3.txt").symlink_to(tmp_path / "elsewhere.txt")
    files = [ut.approve_level(LEVEL, tmp_path, name) for name in ("café", " café.txt ")]
    assert [file.name for file in files] == ["café-4.txt", "café-5.txt"]
    assert files[0].read_text() == "-o-\nXXX\n"
    assert (tmp_path / "CAFE\u0301.TXT").read_text() == "mine" and not (tmp_path / "elsewhere.txt").exists()


def test_a_dot_in_a_name_is_kept(tmp_path):
    assert [ut.approve_level(LEVEL, tmp_path, "1.2").name for _ in range(2)] == ["1.2.txt", "1.2-2.txt"]


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\\b", "c:d", ".a", "NUL", "com1.old", "a#b", "a\nb", "a" * 61])
def test_a_name_that_some_system_refuses_is_refused(tmp_path, name):
    with pytest.raises(ut.UndertileError, match="cannot name a file"):
        ut.approve_level(LEVEL, tmp_path, name)
    assert not list(tmp_path.iterdir())

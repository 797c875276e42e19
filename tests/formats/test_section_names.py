import pytest

import undertile as ut
from undertile.examples import LEVELS

SPAN = '{ level = "08-old-mine", columns = [0, 80] }'


@pytest.fixture(scope="module")
def style():
    levels = ut.read_levels(sorted(LEVELS.glob("0[1458]-*.txt")))
    return ut.fit_levels(levels, game=ut.read_game(LEVELS / "game.toml"), states=2)


@pytest.mark.parametrize(
    "template",
    [
        '# caves, "caves"\n[sections.KEY]  # the caves\nspans = [{ level = "caves", columns = [0, 8] }]\n',
        f"\ufeff[sections.KEY]\r\nspans = [{SPAN}]\r\n[sections.KEY.tiles]\r\ncaves = 2",
        f"[sections]\nKEY.spans = [{SPAN}]\ncaves-2 = {{ spans = [{SPAN}] }}\n[tags]\ncaves = ['caves']\n",
        f"sections = {{ KEY = {{ spans = [{SPAN}] }} }}\n[forbid]\nchanges = [['meadow', TEXT]]  # no caves\n",
    ],
)
@pytest.mark.parametrize(("name", "key"), [("grotto", "grotto"), ('the "é" \\1', '"the \\"é\\" \\\\1"')])
def test_a_rename_changes_the_name_and_no_other_byte(style, tmp_path, template, name, key):
    file = tmp_path / "game.toml"
    file.write_bytes(template.replace("KEY", "caves").replace("TEXT", "'caves'").encode())
    ut.name_section(style, "caves", name, file)
    text = key if key.startswith('"') else f'"{key}"'
    assert file.read_bytes() == template.replace("KEY", key).replace("TEXT", text).encode()


@pytest.mark.parametrize(
    "before", [None, b"# mine", b"sections = {}\n", b"# mine\r\n[tiles]\r\nsolid = ['#', '%']\r\n"]
)
def test_a_new_name_is_marked_so_that_a_fresh_fit_finds_the_same_section(style, tmp_path, before):
    file = tmp_path / "game.toml"
    if before:
        file.write_bytes(before)
    ut.name_section(style, "caves", "under ground", file)
    after = file.read_bytes()
    assert after.startswith((before or b"[").partition(b"}")[0]) and after.count(b"\r\n") in (0, after.count(b"\n"))
    fresh = ut.fit_levels(style.levels, game=ut.read_game(file), states=2)
    was, now = style.memberships[:, style.names.index("caves")], fresh.memberships[:, fresh.names.index("under ground")]
    assert ((was > 0.5) == (now > 0.5)).mean() > 0.9


@pytest.mark.parametrize(
    ("text", "name", "why"),
    [
        ("", " ", "1 to 40"),
        ("", "a,b", "no comma"),
        ("", "meadow", "another section"),
        (f"[sections.old]\nspans = [{SPAN}]", "old", "another section"),
        ("[oops", "new", "not valid TOML"),
    ],
)
def test_a_refusal_leaves_the_file_alone(style, tmp_path, text, name, why):
    (file := tmp_path / "game.toml").write_text(text)
    with pytest.raises(ut.UndertileError, match=why):
        ut.name_section(style, "caves", name, file)
    assert file.read_text() == text

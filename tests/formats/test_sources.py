"""What a level model keeps of its editor's files, and what becomes of it when they move or change."""

import json
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest

import undertile as ut
from tests.formats.ldtk.projects import build
from tests.formats.tiled.editor import EVERYTHING, TILESET, rendered, write_art
from undertile.errors import NotCarriedWarning

pytestmark = pytest.mark.filterwarnings("ignore::undertile.errors.NotCarriedWarning")


@pytest.fixture
def tiled(tmp_path):
    write_art(tmp_path / "game/art")
    (tmp_path / "game/maps").mkdir()
    (path := tmp_path / "game/maps/one.tmx").write_text(EVERYTHING, encoding="utf-8")
    return path


@pytest.fixture
def ldtk(tmp_path):
    return build(tmp_path / "game")


def saved(levels, path):
    ut.save(ut.fit_levels(ut.read_levels(levels), states=1, plain=True), path)
    return path


def generated(model, folder, **options):
    return ut.write_levels(ut.load(model, **options).generate(1, 12), folder, overwrite=True)[0]


@pytest.mark.parametrize("editor", ["tiled", "ldtk"])
@pytest.mark.parametrize("place", ["designer/game/model.json", "elsewhere/model.json"])
def test_a_model_names_no_home_folder(editor, place, request, tmp_path, monkeypatch):
    levels = request.getfixturevalue(editor).relative_to(tmp_path)
    (home := tmp_path / "designer").mkdir()
    shutil.move(tmp_path / "game", home)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    model = saved(home / levels, tmp_path / place)
    assert "designer" not in (text := model.read_text(encoding="utf-8"))
    assert tmp_path.name not in text
    assert ut.read_level(generated(model, tmp_path / "out")).width == 12


def test_nor_of_a_file_that_lies_right_in_it(tiled, tmp_path, monkeypatch):
    home = shutil.move(tmp_path / "game/art", tmp_path / "designer")
    (path := home / "one.tmx").write_text(EVERYTHING.replace("../art", home.as_posix()), encoding="utf-8")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    model = saved(path, home / "model.json")
    assert "designer" not in model.read_text(encoding="utf-8")
    assert "designer" not in generated(model, home / "out").read_text(encoding="utf-8")


def test_levels_of_one_name_are_told_apart_without_their_whole_paths(tiled, tmp_path):
    twin = shutil.copytree(tiled.parent, tmp_path / "game/old")
    assert [level.name for level in ut.read_levels([tiled, twin])] == ["maps/one.tmx", "old/one.tmx"]


@pytest.mark.parametrize("editor", ["tiled", "ldtk"])
def test_a_missing_tileset_is_named_and_can_be_pointed_to(editor, request, tmp_path):
    model = saved(request.getfixturevalue(editor), tmp_path / "model.json")
    moved = shutil.move(tmp_path / "game", tmp_path / "moved")
    with pytest.raises(ut.UndertileError, match=r"tileset.* is missing: .*--assets"):
        generated(model, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert ut.read_level(generated(model, tmp_path / "out", assets=moved)).width == 12


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("land.tsx", '"ground"', '"lava"'), ("land.tsx", "slime", "bat"), ("chest.tx", "treasure", "mimic")],
)
def test_a_change_of_classes_since_the_fit_is_noticed(tiled, tmp_path, file, old, new):
    model, path = saved(tiled, tmp_path / "model.json"), tmp_path / "game/art" / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.warns(NotCarriedWarning, match=f"{new.strip(chr(34))}.*fit the model again"):
        style = ut.load(model)
    with pytest.raises(ut.UndertileError, match="fit the model again"):
        ut.write_levels(style.generate(1, 100), tmp_path / "out")


@pytest.mark.parametrize("tile", [1, 5], ids=["in a layer", "of an object"])
@pytest.mark.parametrize(("old", "new"), [(16, 8), (8, 16), (8, 4)])
def test_so_is_a_change_of_shape(tiled, tmp_path, tile, old, new):
    def collide(height):
        shape = f'<objectgroup><object x="0" y="0" width="16" height="{height}"/></objectgroup>'
        text = TILESET.replace('<tile id="5">', '<tile id="1"></tile><tile id="5">')
        (tmp_path / "game/art/land.tsx").write_text(text.replace(f'id="{tile}">', f'id="{tile}">{shape}'))

    collide(old)
    model = saved(tiled, tmp_path / "model.json")
    generated(model, tmp_path / "out")
    collide(f"{new}.0")
    with pytest.raises(ut.UndertileError, match="another shape: fit the model again"):
        ut.write_levels(ut.load(model).generate(1, 100), tmp_path / "new")


def test_and_a_template_of_another_size(tiled, tmp_path):
    model, path = saved(tiled, tmp_path / "model.json"), tmp_path / "game/art/chest.tx"
    path.write_text(path.read_text().replace('height="32"', 'height="160"'))
    with pytest.warns(NotCarriedWarning, match=r"chest\.tx' now has another shape"):
        ut.load(model)


@pytest.mark.parametrize("editor", ["tiled", "ldtk"])
def test_a_damaged_source_is_refused_or_harmless(editor, request, tmp_path):
    model, rng, refused = saved(request.getfixturevalue(editor), tmp_path / "model.json"), Random(0), 0
    text = model.read_text(encoding="utf-8")

    def damaged(value):
        """One part replaced or left out, also within JSON that is held as text."""
        if isinstance(value, str) and value[:1] in ("[", "{") and rng.random() < 0.7:
            return json.dumps(damaged(json.loads(value)))
        if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
            return rng.choice([None, -1, 0.5, "x", "", "[]", [], [[]], [1, 2], {}])
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged(value[key])
        if rng.random() < 0.1:
            del value[key]
        return value

    for _ in range(100):
        document = json.loads(text)
        document["model"]["source"] = damaged(document["model"]["source"])
        model.write_text(json.dumps(document))
        try:
            ut.write_levels(levels := ut.load(model).generate(1, 12), tmp_path / "out", overwrite=True)
            ut.draw_level(levels[0])
        except ut.UndertileError:
            refused += 1
    assert refused > 25


@pytest.mark.parametrize("target", ["far/away/out", "game/beside"])
def test_output_into_a_symbolic_link_opens_by_either_path(tiled, tmp_path, target):
    (real := tmp_path / target).mkdir(parents=True)
    (link := tmp_path / "game/out").symlink_to(real)
    ut.write_level(level := ut.read_level(tiled), link / "new.tmx")
    for folder in (link, real):
        assert np.array_equal(rendered(folder / "new.tmx"), rendered(tiled))
        assert ut.read_level(folder / "new.tmx") == level


def test_a_whole_path_is_written_only_where_no_other_holds_and_is_reported(tiled, tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "game")
    (real := tmp_path / "far/far/away").mkdir(parents=True)
    (deep := tmp_path / "game/out").symlink_to(real)
    ut.write_level(level := ut.read_level(link / "maps/one.tmx"), new := link / "new/one.tmx")
    assert 'source="../art/land.tsx"' in new.read_text(encoding="utf-8")
    with pytest.warns(NotCarriedWarning, match="has whole paths"):
        ut.write_level(level, deep / "one.tmx")


def test_a_reroll_keeps_its_line_endings_and_its_format(tmp_path):
    folder = Path(ut.__file__).parent / "examples/levels"
    files = sorted(folder.glob("*.txt"))[:4]
    for file in files:
        (tmp_path / file.name).write_bytes(file.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
    style = ut.fit_levels(ut.read_levels(tmp_path), game=ut.read_game(folder / "game.toml"), states=1)
    level = style.reroll(ut.read_level(tmp_path / files[0].name), (30, 50))
    ut.write_level(level, path := tmp_path / "new.txt")
    assert path.read_bytes() == "".join(f"{row}\r\n" for row in level.rows()).encode()
    with pytest.raises(ut.UndertileError, match="is a text level"):
        ut.write_level(level, tmp_path / "new.tmx")


def test_so_does_a_map(tiled):
    tiled.write_bytes(content := EVERYTHING.replace("\n", "\r\n").encode())
    ut.write_level(ut.read_level(tiled), copy := tiled.with_name("copy.tmx"))
    assert copy.read_bytes() == content

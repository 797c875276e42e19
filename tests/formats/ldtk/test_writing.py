import difflib
import json
import shutil
from dataclasses import replace

import pytest

import undertile as ut
from tests.formats.ldtk.projects import GRID, TREES, baked, build, check_sound, layer_of, load, rows_of, values_of
from undertile.errors import NotCarriedWarning

pytestmark = pytest.mark.filterwarnings("ignore::undertile.errors.NotCarriedWarning")

LAYOUTS = [{}, {"separate": True}, {"worlds": True}]


def fitted(path):
    return ut.fit_levels(ut.read_levels(path), game=ut.find_game(path), states=1)


def things(data, name):
    return [entity for entity in layer_of(data, "Things")["entityInstances"] if entity["__identifier"] == name]


def wrong_art(data):
    ground = layer_of(data, "Ground")
    found = [(t["d"][0], t["px"][0] // GRID, t["px"][1] // GRID, t["t"]) for t in ground["autoLayerTiles"]]
    return set(found) ^ set(baked(rows_of(ground)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_written_back_only_the_paths_differ(tmp_path, layout):
    source = build(tmp_path / "game", **layout)
    for file in ut.write_levels(ut.read_levels(source), tmp_path / "copy"):
        text = file.read_text().replace("../game/", "")
        assert json.loads(text) == json.loads((source.parent / file.relative_to(tmp_path / "copy")).read_text())
    check_sound(tmp_path / "copy/game.ldtk")
    ut.write_levels(ut.read_levels(source), source.parent)  # It would refuse to change a byte.


@pytest.mark.parametrize("layout", LAYOUTS)
def test_new_levels_make_a_sound_project_of_their_own(tmp_path, layout):
    source = build(tmp_path / "game", **layout)
    style = fitted(source)
    levels = style.generate(5, 70, seed=3)
    path = ut.write_levels(levels, tmp_path / "out/deep")[0]
    (project, made), (original, approved) = check_sound(path), load(source)
    assert (path.name, made[4]["identifier"]) == ("level-3.ldtk", "Level_3_0004")
    assert json.dumps(project["defs"]).replace("../../game/", "") == json.dumps(original["defs"])
    assert project["iid"] != original["iid"]
    assert not {data["iid"] for data in made} & {data["iid"] for data in approved}
    assert len({data["worldY"] // data["pxHei"] for data in made}) == 5
    for level, back, data in zip(levels, ut.read_levels(path), made, strict=True):
        assert level.grid(1) == back.grid(1) and ut.draw_level(level) == ut.draw_level(back)
        assert style.judge(back).accepted and data["unknown"] == {"kept": True}
        (hero,), (_,) = things(data, "Hero"), things(data, "Exit")
        assert list(values_of(hero, "FilePath")) == [("../../game/scripts/hero.lua",) * 2]
        assert hero["__worldY"] == data["worldY"] + hero["px"][1]


def test_the_art_is_what_the_rules_would_bake(style, tmp_path):
    _, made = load(ut.write_levels(style.generate(10, 120), tmp_path)[0])
    assert [wrong_art(data) for data in made] == [set()] * 10
    trees = [layer_of(data, "Trees") for data in made]
    assert any(layer["autoLayerTiles"] for layer in trees)
    for layer in trees:
        tiles = layer["autoLayerTiles"]
        assert all(b["px"][0] - a["px"][0] == GRID for a, b in zip(tiles[::2], tiles[1::2], strict=True))
        assert all(tile["d"][0] == TREES for tile in tiles) and layer["optionalRules"] == [34]


def test_links_and_patrols_are_carried(style, tmp_path):
    with pytest.warns(NotCarriedWarning, match="points in Crab.patrol"):
        _, made = load(ut.write_levels(style.generate(20, 120), tmp_path)[0])
    levers = [lever["fieldInstances"][0]["__value"] for data in made for lever in things(data, "Lever")]
    assert levers and all(levers)
    for data in made:
        rows = rows_of(layer_of(data, "Ground"))
        for crab in things(data, "Crab"):
            (x, y), ((point, _),) = crab["__grid"], values_of(crab, "Point")
            assert crab["unknown"] == '"é"\n</b>'
            assert all(not rows[y][step] and rows[y + 1][step] for step in range(x, point["cx"] + 1))


def test_a_seed_gives_the_same_file_and_another_gives_other_ids(style, tmp_path):
    first, again, other = (
        ut.write_levels(style.generate(2, 60, seed=seed), tmp_path / str(place))[0]
        for place, seed in enumerate([0, 0, 1])
    )
    assert first.read_bytes() == again.read_bytes()
    assert not {data["iid"] for data in load(first)[1]} & {data["iid"] for data in load(other)[1]}


@pytest.mark.parametrize("seed", range(4))
def test_a_reroll_changes_nothing_outside_its_columns(style, project, seed):
    path = project.with_name("new.ldtk")
    ut.write_level(style.reroll(ut.read_level(f"{project}#Stage_2"), (23, 40), seed=seed), path)
    (after, levels), (before, approved) = check_sound(path), load(project)
    assert levels[2] != approved[2] and not wrong_art(levels[2])
    assert after | {"levels": 0, "toc": 0} == before | {"levels": 0, "toc": 0}
    assert levels[:2] + levels[3:] == approved[:2] + approved[3:]

    def outside(data):
        for layer in data["layerInstances"]:
            items = layer["autoLayerTiles"] + layer["gridTiles"] + layer["entityInstances"]
            yield [item for item in items if not 23 <= item["px"][0] / GRID < 40 and item.get("defUid") != 13]
            scale = GRID // layer["__gridSize"]
            yield layer["iid"], [row[: 23 * scale] + row[40 * scale :] for row in rows_of(layer)]

    assert list(outside(levels[2])) == list(outside(approved[2]))
    old, new = project.read_text(), path.read_text()
    assert new[new.index('"defs"') :].startswith(old[old.index('"defs"') : old.index('"Stage_2"')])
    assert new.endswith(old[old.index('"Stage_3"') :])


@pytest.mark.parametrize("newline", ["\r\n", ""])
def test_a_reroll_keeps_windows_line_ends_or_none(style, project, newline):
    project.write_bytes(project.read_text().replace("\n", newline).encode())
    ut.write_level(style.reroll(ut.read_level(f"{project}#Stage_2"), (10, 40)), project, overwrite=True)
    check_sound(project)
    assert b"\n" not in project.read_bytes().replace(newline.encode(), b"")


def test_a_link_to_what_was_removed_is_cleared_and_reported(project):
    level, old = ut.read_level(f"{project}#Stage_1"), project.read_text()
    level = replace(level, objects=tuple(item for item in level.objects if item.type != "Gate"))
    with pytest.warns(NotCarriedWarning, match="targets are gone: 1"):
        ut.write_level(level, project, overwrite=True)
    assert things(check_sound(project)[1][1], "Lever")[0]["fieldInstances"][0]["__value"] is None
    assert len(list(difflib.unified_diff(old.splitlines(), project.read_text().splitlines()))) < 150


def test_a_level_file_is_rerolled_alone_or_in_place(style, tmp_path):
    source = build(tmp_path, separate=True)
    file = tmp_path / "game/Stage_2.ldtkl"
    level = style.reroll(ut.read_level(file), (10, 40))
    ut.write_level(level, tmp_path / "other.ldtkl")
    with pytest.raises(ut.UndertileError, match="exists already"):
        ut.write_level(level, file)
    ut.write_level(level, file, overwrite=True)
    check_sound(source)
    assert file.read_bytes() == (tmp_path / "other.ldtkl").read_bytes()
    assert ut.read_level(file).grid(1) == level.grid(1)


def test_a_piece_can_be_cut_out_and_pinned(style, project, tmp_path):
    ut.write_level(ut.read_level(f"{project}#Stage_5").crop(15, 27), tmp_path / "piece.ldtk")
    piece = ut.read_level(tmp_path / "piece.ldtk")
    (data,) = check_sound(ut.write_levels(style.generate(1, 80, pins={30: piece}), tmp_path)[0])[1]
    lever = next(lever for lever in things(data, "Lever") if lever["__grid"][0] == 36)
    gate = next(gate for gate in things(data, "Gate") if gate["__grid"][0] == 39)
    assert lever["fieldInstances"][0]["__value"]["entityIid"] == gate["iid"] and not wrong_art(data)


def test_a_new_level_joins_the_approved_ones(project, tmp_path):
    ut.write_levels(fitted(project).generate(1, 60), project.parent)
    style = fitted(project.parent)
    assert style.levels[-1].name == "level-0-0000.ldtk#Level_0_0000"
    check_sound(ut.write_levels(style.generate(2, 60), tmp_path / "out")[0])


def test_a_model_needs_only_the_art_and_follows_it(project, tmp_path):
    ut.save(fitted(project), project.with_name("model.json"))
    project.unlink()
    moved = shutil.move(project.parent, tmp_path / "moved")
    (data,) = check_sound(ut.write_levels(ut.load(moved / "model.json").generate(1, 60), tmp_path / "out")[0])[1]
    assert not wrong_art(data)


def test_caves_of_mixed_heights_keep_their_roof(tmp_path):
    style = fitted(build(tmp_path, heights=(12, 9, 12, 10, 12, 14), roofed=True))
    levels = style.generate(10, 100)
    assert {tile for level in levels for tile in level.grid(1)[0]} == {"rock"}
    assert {level.height for level in levels} <= {12, 13, 14}
    assert all(verdict.completable for verdict in style.judge_all(levels))
    low = style.reroll(ut.read_level(f"{tmp_path}/game.ldtk#Stage_1"), (10, 40))
    assert low.height == 9 and set(low.grid(1)[0]) == {"rock"}


def test_a_coarser_grid_keeps_to_its_own_cells(project, tmp_path):
    data = json.loads(project.read_text())
    data["defs"]["layers"][1]["gridSize"] = 2 * GRID
    for level in data["levels"]:
        decor = layer_of(level, "Decor")
        decor |= {"__gridSize": 2 * GRID, "__cWid": decor["__cWid"] // 2, "__cHei": 5}
        decor["gridTiles"] = [decor["gridTiles"][0] | {"px": [6 * GRID, 2 * GRID], "d": [decor["__cWid"] + 3]}]
    project.write_text(json.dumps(data))
    with pytest.warns(NotCarriedWarning, match="moved onto its 16-pixel grid: 1"):
        ut.write_level(ut.read_level(f"{project}#Stage_0").crop(1, 20), tmp_path / "piece.ldtk")
    assert layer_of(check_sound(tmp_path / "piece.ldtk")[1][0], "Decor")["gridTiles"][0]["px"] == [32, 16]


def test_what_the_project_lacks_is_refused(style, tmp_path):
    (level,) = style.generate(1, 60)
    with pytest.raises(ut.UndertileError, match=r"name a file that ends in \.ldtk"):
        ut.write_level(level, tmp_path / "level.txt")
    with pytest.raises(ut.UndertileError, match="no layer named 'Lava'"):
        ut.write_levels([replace(level, layers=("Wind", "Lava", "Decor", "Decor/2"))], tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("offset", [(3, 0), (-9, 0), (0, 4), (0, -8)])
def test_a_reroll_keeps_what_an_offset_moves_out_of_the_level(style, project, offset):
    data = json.loads(project.read_text())
    for place in (1, 3):
        data["defs"]["layers"][place] |= {"pxOffsetX": offset[0] * GRID, "pxOffsetY": offset[1] * GRID}
    wind = layer_of(before := data["levels"][2], "Wind")
    wind["intGridCsv"][0] = wind["intGridCsv"][-1] = 1
    project.write_text(json.dumps(data))
    ut.write_level(style.reroll(ut.read_level(f"{project}#Stage_2"), (23, 40)), path := project.with_name("new.ldtk"))
    after = check_sound(path)[1][2]
    assert all(tile in layer_of(after, "Decor")["gridTiles"] for tile in layer_of(before, "Decor")["gridTiles"])
    assert layer_of(after, "Wind")["intGridCsv"][0] == layer_of(after, "Wind")["intGridCsv"][-1] == 1


@pytest.mark.parametrize(("offset", "grown"), [(-3, -3), (-3, -8), (3, 3)])
def test_a_level_that_was_resized_by_part_of_a_cell_has_the_rows_of_its_grid(project, tmp_path, offset, grown):
    data, whole = json.loads(project.read_text()), ut.read_level(f"{project}#Stage_0")
    data["levels"][0]["pxHei"] += grown
    for layer in data["levels"][0]["layerInstances"]:
        layer["pxOffsetY"] = offset
        layer["__cHei"] = -(-(data["levels"][0]["pxHei"] - offset) // layer["__gridSize"])
        del layer["intGridCsv"][layer["__cHei"] * layer["__cWid"] :]
    project.write_text(json.dumps(data))
    level = ut.read_level(f"{project}#Stage_0")
    assert level == whole
    ut.write_level(replace(level, name="new"), tmp_path / "new.ldtk")
    assert rows_of(layer_of(check_sound(tmp_path / "new.ldtk")[1][0], "Ground"))[-1] == [1] * level.width

"""Small files that are easy to misread, each with what its editor makes of it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import undertile as ut
from tests.formats.ldtk.projects import build
from tests.formats.tiled.editor import rendered
from undertile.errors import NotCarriedWarning


@pytest.fixture
def cases(tmp_path):
    return shutil.copytree(Path(__file__).with_name("cases"), tmp_path / "cases")


def fitted(folder):
    return ut.fit_levels(ut.read_levels(folder), game=ut.read_game(folder / "game.toml"), states=1)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


@pytest.mark.parametrize(
    ("case", "completable"),
    [
        ("layer-offset", {"bridged.tmx": True, "moved-away.tmx": False, "plain.tmx": True}),
        ("polygon-ground", {"steps.tmx": True, "cliff.tmx": False}),
        ("outside-entity", {"world.ldtk#Level_0": True, "world.ldtk#Level_1": True}),
        ("old-json", {"1.json": True, "2.json": True}),
    ],
)
def test_the_player_meets_what_the_editor_draws(cases, case, completable):
    style = fitted(cases / case)
    assert {level.name: style.judge(level).completable for level in style.levels} == completable


def test_a_zone_under_the_level_stays_under_new_ones(cases):
    ut.save(fitted(cases / "outside-entity"), cases / "model.json")
    (path,) = ut.write_levels(ut.load(cases / "model.json").generate(6, 60), cases / "new")
    zones = [(item.y - level.height, item.height) for level in ut.read_levels(path) for item in level.objects]
    assert set(zones) == {(2, 1)}


def test_old_json_is_written_in_its_own_form_and_crosses_to_tmx(cases):
    level = ut.read_level(path := cases / "old-json/1.json")
    assert set(level.tiles) == {"", "land:0|collides", "land:1|collides"}
    ut.write_level(level, copy := path.with_name("copy.json"))
    assert json.loads(copy.read_text()) == json.loads(path.read_text())
    with pytest.warns(NotCarriedWarning, match="version"):
        ut.write_level(level, copy := path.with_name("copy.tmx"))
    assert ut.read_level(copy) == level


def test_a_groups_offset_moves_its_tiles_with_its_objects(cases):
    level = ut.read_level(cases / "tiled-details/offset.tmx")
    assert [(item.x, item.y) for item in level.objects] == [(1, 1)]
    assert "Rock" in level.grid()[2][1]


@pytest.mark.parametrize("suffix", [".tmx", ".tmj"])
@pytest.mark.parametrize("name", ["list.tmx", "list.tmj"])
def test_lists_keep_their_links_and_paths(cases, name, suffix):
    level = ut.read_level(cases / "tiled-details" / name)

    def lists(first, stop):
        ut.write_level(level.crop(first, stop), path := cases / f"elsewhere/{stop}{suffix}")
        ut.write_level(ut.read_level(path), path := path.with_name(f"{stop}.json"))
        objects = {item["type"]: item for item in json.loads(path.read_text())["layers"][1]["objects"]}
        values = {item["name"]: item["value"] for item in objects["lever"]["properties"]}
        return values["doors"], values["sounds"], objects.get("door", {}).get("id")

    doors, sounds, door = lists(4, 8)
    assert doors == [{"type": "object", "value": door}]
    assert sounds == [{"type": "file", "value": "../tiled-details/hello.ogg"}]
    with pytest.warns(NotCarriedWarning, match="linked to an object that was not carried over"):
        assert lists(4, 6)[0] == [{"type": "object", "value": 0}]


def test_an_empty_layer_of_an_infinite_map_has_chunks(cases):
    ut.write_level(ut.read_level(path := cases / "tiled-details/infinite.tmx"), new := path.with_suffix(".tmj"))
    empty = json.loads(new.read_text())["layers"][1]
    assert (empty["chunks"], "data" in empty) == ([], False)
    assert np.array_equal(rendered(new), rendered(path))


def test_the_nearest_property_wins(cases):
    path = cases / "tiled-details/override.tmx"
    assert [(o.type, o.properties) for o in ut.read_level(path).objects] == [("t:1", (("deadly", "false"),))]
    edit(path, 'name="deadly" type="bool" value="false"', 'name="spiky"')
    assert [o.type for o in ut.read_level(path).objects] == ["spiky|t:1|deadly"]
    edit(path, 'gid="2"', 'type="Rock"')
    assert [o.type for o in ut.read_level(path).objects] == ["Rock|spiky|collides"]


def test_a_class_gives_defaults_that_a_tile_may_override(cases):
    path = cases / "tiled-details/plain.tmx"
    assert ut.read_level(path).tiles == ("", "t:0|Rock|collides")
    own = '><properties><property name="collides" type="bool" value="false"/></properties></tile>'
    edit(path.with_name("t.tsx"), '"Rock"/>', f'"Rock"{own}')
    assert ut.read_level(path).tiles == ("", "t:0|Rock")


def test_worlds_and_projects_give_their_maps(cases):
    folder = cases / "tiled-details"
    assert ut.read_levels(folder / "all.world") == [ut.read_level(folder / "plain.tmx")]
    assert ut.read_levels(folder / "game.tiled-project") == ut.read_levels(folder)
    (folder / "all.world").write_text(json.dumps({"patterns": [{"regexp": r"list\.(tm.)"}]}))
    assert [level.name for level in ut.read_levels(folder / "all.world")] == ["list.tmj", "list.tmx"]


def test_a_stray_tile_number_is_an_empty_cell(cases):
    with pytest.warns(NotCarriedWarning, match=r"l0\.tmx, layer 'ground', column 0, row 0: tile number 99 is in none"):
        levels = ut.read_levels(cases / "stray")
    assert (len(levels), levels[0].grid()[0][0]) == (4, "")


def test_an_entity_layers_offset(cases):
    level = ut.read_level(cases / "ldtk-details/world.ldtk")
    assert [(item.x, item.y) for item in level.objects] == [(4, 1)]
    ut.write_level(level.crop(1, 6), path := cases / "new/cut.ldtk")
    assert json.loads(path.read_text())["levels"][0]["layerInstances"][0]["entityInstances"][0]["px"] == [0, 0]


@pytest.mark.parametrize(("offset", "columns", "left"), [(32, [2, 3], 0), (40, [3, 4], -0.5), (-16, [0, 3, 4], 0)])
def test_an_int_grid_layers_offset(cases, offset, columns, left):
    project = json.loads((path := cases / "ldtk-details/world.ldtk").read_text())
    layers, instances = project["defs"]["layers"], project["levels"][0]["layerInstances"]
    layers.append(layers[1] | {"identifier": "Bridge", "uid": 7, "pxOffsetX": offset, "pxOffsetY": -16})
    instances.append(instances[1] | {"iid": "i3", "layerDefUid": 7})
    path.write_text(json.dumps(project))
    level = ut.read_level(path)
    assert np.argwhere(level.cells[level.layers.index("Bridge")]).tolist() == [[1, x] for x in columns]
    assert [shapes[0].points[0] for shapes in level.tile_shapes.values()] == ([(left, 0)] if left else [])
    ut.write_level(cut := level.crop(*((2, 6) if offset > 0 else (0, 2))), path := cases / "new/cut.ldtk")
    assert ut.read_level(path) == cut


def test_a_new_project_has_its_own_files_command_and_limits(cases):
    level = ut.read_level(cases / "ldtk-details/world.ldtk")
    levels = [replace(level.crop(first, 6), name=f"new-{first}") for first in (1, 2, 3)]
    with pytest.warns(NotCarriedWarning, match="worlds with more Player entities than the limit of 1"):
        path, exported = ut.write_levels(levels, cases / "out/deep")
    assert exported == path.with_suffix("") / "Tiles.ldtkt"
    assert exported.read_bytes() == (cases / "ldtk-details/world/Tiles.ldtkt").read_bytes()
    project = json.loads(path.read_text())
    command = f'../../../Library/LDtkTilesetExporter/ExportTilesetDefinition.exe "{path.stem}"'
    assert (project["customCommands"][0]["command"], project["backupRelPath"]) == (command, "../../backups")
    assert [cell["coordId"] for cell in project["levels"][0]["layerInstances"][1]["intGrid"]] == [10, 13, 14]


def test_numbers_as_other_tools_write_them(cases):
    level = ut.read_level(path := cases / "ldtk-details/world.ldtk")
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert ut.read_level(path) == level
    level = ut.read_level(path := cases / "tiled-details/list.tmj")
    assert ut.read_level(edit(path, '"x": 88', '"x": "88"')) == level


def test_a_class_property_crosses_between_tmx_and_json(cases):
    members = [{"name": "sound", "type": "file", "value": ""}, {"name": "hurts", "type": "bool", "value": True}]
    (cases / "tiled-details/game.tiled-project").write_text(
        json.dumps({"propertyTypes": [{"name": "Hit", "members": members}]})
    )
    hit = '{"name": "hit", "type": "class", "propertytype": "Hit", "value": {"sound": "hello.ogg"}}, {"name": "doors"'
    level = ut.read_level(edit(cases / "tiled-details/list.tmj", '{"name": "doors"', hit))
    assert "hit.hurts" in level.objects[0].type.split("|")
    ut.write_level(level, path := cases / "new.tmx")
    assert ElementTree.parse(path).find(".//*[@name='sound']").get("value") == "tiled-details/hello.ogg"


def test_an_entitys_fields_and_links(tmp_path):
    level = ut.read_levels(build(tmp_path))[0]
    objects = {item.type: item for item in level.objects}
    assert (objects["Crab"].properties, objects["Lever"].links) == ((("patrol", "3,0"),), (objects["Gate"].key,))

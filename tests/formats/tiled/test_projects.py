"""The classes that a project defines, wherever the project and the maps lie."""

import json

import pytest

import undertile as ut
from tests.formats.tiled.editor import as_tiled_reads, layer, map_with
from undertile.errors import NotCarriedWarning

MEMBERS = [{"name": "collides", "type": "bool", "value": True}, {"name": "note", "type": "string", "value": ""}]
TYPES = {
    "types.json": json.dumps([{"name": "ground", "color": "#a0a0a4", "properties": MEMBERS}]),
    "types.xml": """<objecttypes><objecttype name="ground" color="#a0a0a4">
        <property name="collides" type="bool" default="true"/><property name="note" type="string"/>
        </objecttype></objecttypes>""",
}
MAP = map_with(layer("0,0,0,1,0,1"))


@pytest.mark.parametrize("home", ["game", "game/maps", "game/art"])
@pytest.mark.parametrize("suffix", [".tmx", ".tmj"])
def test_a_map_that_is_written_elsewhere_keeps_its_classes(save, tmp_path, home, suffix):
    project = {"propertyTypes": [{"name": "ground", "members": MEMBERS}]}
    (tmp_path / home / "my.tiled-project").write_text(json.dumps(project))
    level = ut.read_level(save(MAP))
    assert level.tiles == ("", "land:0|ground|collides")
    for path in (tmp_path / f"far/new{suffix}", tmp_path / f"still/further/new{suffix}"):
        ut.write_level(level, path)
        assert ut.read_level(path) == level
        level = ut.read_level(path)
        named = [item["value"] for item in as_tiled_reads(path, tmp_path).get("properties", ())]
        assert named == (["game/maps/my.tiled-project"] if home == "game/maps" else [])


@pytest.mark.parametrize("name", TYPES)
def test_an_older_project_has_its_classes_in_a_file(save, tmp_path, name):
    (types := tmp_path / "game" / name).write_text(TYPES[name])
    (tmp_path / "game/my.tiled-project").write_text(json.dumps({"objectTypesFile": name}))
    level = ut.read_level(save(MAP))
    assert level.tiles == ("", "land:0|ground|collides")
    ut.save(ut.fit_levels([level], states=1, plain=True), tmp_path / "model.json")
    types.write_text(TYPES[name].replace("true", "false"))
    with pytest.warns(NotCarriedWarning, match="fit the model again"):
        ut.load(tmp_path / "model.json")

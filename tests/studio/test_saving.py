"""Re-rolls of editors' levels, as the files hold them. The files are read here without the product's readers."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from jsonschema import Draft7Validator

import undertile as ut
from tests.formats.ldtk.projects import build, check_sound, layer_of, load, rows_of
from tests.studio.client import Direct
from undertile.examples import LEVELS


def rerolled(studio, name, columns):
    key = studio.ask("reroll", key=studio.approved(name)["key"], columns=[columns])["key"]
    return studio.ask("approve", key=key, name="new")["file"]


def tiled_columns(file, keep):
    root = ElementTree.parse(file).getroot()
    width, cell = int(root.get("width")), int(root.get("tilewidth"))
    tiles = {
        layer.get("name"): [int(gid) for place, gid in enumerate(layer[-1].text.split(",")) if keep(place % width)]
        for layer in root.iter("layer")
    }
    objects = [
        (
            group.get("name"),
            sorted(item.attrib.items()),
            [sorted(each.attrib.items()) for each in item.iter("property")],
        )
        for group in root.iter("objectgroup")
        for item in group.iter("object")
        if keep(float(item.get("x")) // cell)
    ]
    return tiles, sorted(objects), [sorted(tileset.attrib.items()) for tileset in root.iter("tileset")]


def test_a_tiled_reroll_changes_no_other_column(tmp_path):
    source = LEVELS.with_name("tiled")
    for file in (file for file in source.iterdir() if file.suffix != ".tmx" or file.name < "05"):
        shutil.copyfile(file, tmp_path / file.name)
    old = tmp_path / "04-harvest-road.tmx"
    new = tmp_path / rerolled(Direct(tmp_path), old.name, (40, 90))
    inside, outside = (lambda x: 40 <= x < 90), (lambda x: not 40 <= x < 90)
    assert tiled_columns(new, outside) == tiled_columns(old, outside) and tiled_columns(old, outside)[1]
    assert tiled_columns(new, inside) != tiled_columns(old, inside)


def ldtk_columns(level, keep):
    for layer in level["layerInstances"]:
        grid = layer["__gridSize"]
        yield [[value for x, value in enumerate(row) if keep(x)] for row in rows_of(layer)]
        for tiles in (layer["gridTiles"], layer["autoLayerTiles"]):
            yield sorted((tile["px"], tile["t"], tile["f"]) for tile in tiles if keep(tile["px"][0] // grid))
        entities = (entity for entity in layer["entityInstances"] if keep(entity["px"][0] // grid))
        # A new project has ids of its own. `check_sound` follows the links.
        yield sorted(
            (entity["__identifier"], entity["px"], entity["width"], entity["height"], plain_fields(entity))
            for entity in entities
        )


def plain_fields(entity):
    return json.dumps([each for each in entity["fieldInstances"] if "EntityRef" not in each["__type"]])


@pytest.mark.parametrize("separate", [False, True])
def test_an_ldtk_reroll_changes_no_other_column_and_can_be_loaded(corpora, tmp_path, separate):
    samples, path = corpora / "data/ldtk-samples", tmp_path / "game.ldtk"
    shutil.copytree(samples / "atlas", tmp_path / "atlas", copy_function=shutil.copyfile).chmod(0o700)
    data = json.loads((samples / "Typical_2D_platformer_example.ldtk").read_text())
    (tmp_path / "game").mkdir()
    for level in data["levels"] if separate else ():
        (tmp_path / (name := f"game/{level['identifier']}.ldtkl")).write_text(json.dumps(level))
        level |= {"externalRelPath": name, "layerInstances": None}
    exporter = "../Library/LDtkTilesetExporter/ExportTilesetDefinition.exe"
    data |= {"externalLevels": separate, "customCommands": [{"command": f"{exporter} game", "when": "AfterSave"}]}
    path.write_text(json.dumps(data))
    for tileset in data["defs"]["tilesets"]:
        (tmp_path / f"game/{tileset['identifier']}.ldtkt").write_text(json.dumps({"Def": tileset}))
    old = load(path)[1][0]

    saved = tmp_path / rerolled(Direct(tmp_path), f"game.ldtk#{old['identifier']}", (10, 40))
    project, (new,) = check_sound(saved)
    assert list(ldtk_columns(new, lambda x: not 10 <= x < 40)) == list(ldtk_columns(old, lambda x: not 10 <= x < 40))
    assert rows_of(layer_of(new, "Collisions")) != rows_of(layer_of(old, "Collisions"))

    # The editor's loader goes by uids, and drops whatever has no definition.
    Draft7Validator(json.loads((samples / "JSON_SCHEMA.json").read_text())).validate(project | {"levels": [new]})
    layers, entities = ({each["uid"]: each for each in project["defs"][kind]} for kind in ("layers", "entities"))
    assert [layer["layerDefUid"] for layer in new["layerInstances"]] == list(layers)
    for layer in new["layerInstances"]:
        definition = layers[layer["layerDefUid"]]
        rules = {rule["uid"] for group in definition["autoRuleGroups"] for rule in group["rules"]}
        assert {tile["d"][0] for tile in layer["autoLayerTiles"]} <= rules
        assert {*layer["intGridCsv"]} <= {0, *(value["value"] for value in definition["intGridValues"])}
        for entity in layer["entityInstances"]:
            fields = [each["uid"] for each in entities[entity["defUid"]]["fieldDefs"]]
            assert [each["defUid"] for each in entity["fieldInstances"]] == fields

    # LDtkToUnity wants a file for each tileset in a folder of the project's name, and the command that renews them.
    assert project["customCommands"] == [{"command": f"{exporter} new", "when": "AfterSave"}]
    assert all((tmp_path / f"new/{each['identifier']}.ldtkt").is_file() for each in project["defs"]["tilesets"])
    assert project["jsonVersion"] == data["jsonVersion"] and project["iid"] != data["iid"]


@pytest.mark.parametrize("editor", ["tiled", "ldtk"])
def test_a_pin_of_an_editors_level_outlasts_the_studio(tmp_path, editor):
    if editor == "tiled":
        shutil.copytree(LEVELS.with_name("tiled"), tmp_path / "game", ignore=shutil.ignore_patterns("[12]*", "0[5-9]*"))
    else:
        build(tmp_path / "game")
    studio, level = Direct(folder := tmp_path / "game"), ut.read_levels(folder)[0]
    studio.ask("pin", key=studio.approved(level.name)["key"], columns=[16, 30])
    (again := Direct(folder)).settled()
    assert ut.draw_level(again.workshop.shelf.get(again.settled()["pins"][0]["key"])).width == 14 * 16
    file = again.ask("approve", key=again.ask("generate", count=1, length=100)[0]["key"], name="new")["file"]
    pinned, piece = ut.read_level(folder / file).crop(16, 30), level.crop(16, 30)
    assert pinned.grid(-1) == piece.grid(-1)
    assert sorted((o.type, o.x, o.y) for o in pinned.objects) == sorted((o.type, o.x, o.y) for o in piece.objects)

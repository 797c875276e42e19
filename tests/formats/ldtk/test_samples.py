"""LDtk's own sample projects and schema."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
from jsonschema import Draft7Validator

import undertile as ut
from tests.formats.ldtk.projects import check_sound, layer_of, load, rows_of
from undertile.formats.images import read_image
from undertile.levels.game import Objects, Player, Tiles

pytestmark = pytest.mark.filterwarnings("ignore::undertile.errors.NotCarriedWarning")

PLATFORMER = "Typical_2D_platformer_example.ldtk"
RULES = ut.Game(
    Tiles(solid=("dirt", "stone"), one_way=("ladder",)),
    Objects(start=("Player",)),
    player=Player(height=2, jump_height=4, jump_distance=5),
)


@pytest.fixture(scope="module")
def samples(corpora):
    return corpora / "data/ldtk-samples"


@pytest.fixture(scope="module")
def platformer(samples):
    return ut.fit_levels(ut.read_levels(samples / PLATFORMER), game=RULES, states=2)


def test_each_is_written_back_to_the_byte_but_for_its_paths(samples, tmp_path):
    way, projects = f"{os.path.relpath(samples, tmp_path.resolve())}/".encode(), sorted(samples.glob("*.ldtk"))
    assert len(projects) == 14
    for project in projects:
        for file in ut.write_levels(ut.read_levels(project), tmp_path):
            assert file.read_bytes().replace(way, b"") == (samples / file.relative_to(tmp_path)).read_bytes()


def test_each_level_is_built_anew_as_the_editor_built_it(samples, tmp_path):
    def content(data):
        for layer in data["layerInstances"]:
            yield layer["intGridCsv"], layer["gridTiles"], layer["autoLayerTiles"], layer["__cWid"], layer["__cHei"]
            yield [(each["px"], each["__grid"], each["width"], each["__tile"]) for each in layer["entityInstances"]]
        yield data["__bgPos"], data["__bgColor"], data["fieldInstances"]

    for project in samples.glob("*.ldtk"):
        levels = [replace(level, name=f"{project.stem}-{i}") for i, level in enumerate(ut.read_levels(project))]
        made = check_sound(ut.write_levels(levels, tmp_path)[0])[1]
        assert [list(content(data)) for data in made] == [list(content(data)) for data in load(project)[1]], project


@pytest.mark.parametrize("name", [PLATFORMER, "SeparateLevelFiles.ldtk", "Test_file_for_API_showing_all_features.ldtk"])
def test_generated_projects_pass_the_schema(samples, tmp_path, name):
    style = ut.fit_levels(ut.read_levels(samples / name), states=1, plain=True)
    project, levels = check_sound(ut.write_levels(style.generate(2, 20), tmp_path)[0])
    schema = Draft7Validator(json.loads((samples / "JSON_SCHEMA.json").read_text()))
    schema.validate(project)
    if project["externalLevels"]:
        schema.validate(project | {"levels": [{k: v for k, v in data.items() if k != "__header__"} for data in levels]})


def test_the_platformer_gives_playable_levels_whose_art_obeys_its_rules(platformer, tmp_path):
    path = ut.write_levels(platformer.generate(10, 200), tmp_path)[0]
    project, levels = check_sound(path)
    assert all(verdict.completable for verdict in platformer.judge_all(ut.read_levels(path)))
    rules = {r["uid"]: r for layer in project["defs"]["layers"] for g in layer["autoRuleGroups"] for r in g["rules"]}
    obeyed = []
    for data in levels:
        walls = layer_of(data, "Collisions")
        values = np.array(rows_of(walls))
        assert set(np.flatnonzero(values)) <= {tile["d"][1] for tile in walls["autoLayerTiles"]}
        obeyed += [matches(rules[tile["d"][0]], tile, values) for tile in walls["autoLayerTiles"]]
    print(f"{np.mean(obeyed):.2%} of {len(obeyed)} tiles obey their rules")
    assert np.mean(obeyed) > 0.95


def matches(rule, tile, values):
    """Whether a rule's pattern holds where it baked a tile, as far as the level goes."""
    (y, x), reach = divmod(tile["d"][1], values.shape[1]), rule["size"] // 2
    anything, walls = 1_000_001, 2000
    for place, wanted in enumerate(rule["pattern"]):
        down, right = (part - reach for part in divmod(place, rule["size"]))
        row, column = y + (-down if tile["f"] & 2 else down), x + (-right if tile["f"] & 1 else right)
        if wanted and 0 <= row < len(values) and 0 <= column < values.shape[1]:
            members = {anything: (1, 2, 3), walls: (1, 3)}.get(abs(wanted), (abs(wanted),))
            if (values[row, column] in members) != (wanted > 0):
                return False
    return True


def test_an_aseprite_tileset_has_the_colours_that_ldtk_saw(samples):
    tileset = load(samples / "WorldMap_Free_layout.ldtk")[0]["defs"]["tilesets"][1]
    pixels, side = np.array(read_image(samples / tileset["relPath"]), float), tileset["tileGridSize"]
    tiles = pixels.reshape(-1, side, tileset["__cWid"], side, 4).swapaxes(1, 2).reshape(-1, side * side, 4)
    seen = np.reshape([int(digit, 16) for digit in tileset["cachedPixelData"]["averageColors"]], (-1, 4))
    opaque = np.array(list(tileset["cachedPixelData"]["opaqueTiles"])) == "1"
    assert opaque.any() and (opaque == (tiles[..., 3] == 255).all(axis=1)).all()
    averages = np.sqrt((tiles[opaque, :, :3] ** 2).mean(axis=1)) / 17  # LDtk averages squares, and keeps four bits.
    assert np.abs(averages - seen[opaque, 1:]).max() < 0.55

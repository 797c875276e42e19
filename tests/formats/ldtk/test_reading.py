import json
import re
from functools import reduce
from operator import getitem

import pytest

import undertile as ut
from tests.formats.ldtk.projects import FLOWER, TREE, build, colour, layer_of, load, rows_of
from undertile.formats.level_files import named_files


def test_a_level_holds_what_the_designer_drew(project):
    level, data = ut.read_levels(project.parent)[0], load(project)[1][0]
    assert (level.name, level.width, level.height) == ("game.ldtk#Stage_0", 48, 10)
    assert level.layers == ("Wind", "Ground", "Decor", "Decor/2")
    assert level.grid(1) == [[["", "rock", "ladder"][v] for v in row] for row in rows_of(layer_of(data, "Ground"))]
    assert level.grid(0)[2][13] == "+/+Wind:1|Wind:1"
    painted = [{tile for row in level.grid(layer) for tile in row if tile} for layer in (2, 3)]
    assert painted == [{"Sheet:20|Soft"}, {"Sheet:21h~0.5|Sheet:21"}]
    hero = level.objects[0]
    assert (hero.layer, hero.type, hero.x, hero.y, hero.width, hero.height) == ("Things", "Hero", 2, 7, 1, 1)
    names = {file.relative_to(project.parent).as_posix() for file in named_files(level)}
    assert names == {"game.ldtk", "art/sheet.png", "items.txt", "scripts/hero.lua"}


def test_separate_files_and_worlds_hold_the_same_levels(project, tmp_path):
    levels = ut.read_levels(project)
    separate, worlds = build(tmp_path / "a", separate=True), build(tmp_path / "b", worlds=True)
    assert levels == ut.read_levels(separate) == ut.read_levels(tmp_path / "a/game") == ut.read_levels(worlds)
    assert ut.find_game(tmp_path / "a/game/Stage_4.ldtkl") == ut.find_game(project) is not None
    for place in (
        f"{project}#Stage_4",
        tmp_path / "a/game/Stage_4.ldtkl",
        f"{worlds}#Night.Stage_4",
        f"{worlds}#Stage_4",
    ):
        assert ut.read_level(place) == levels[4]


def test_choosing_a_level_wrongly_says_how_to(project):
    with pytest.raises(ut.UndertileError, match=r"holds 6 levels.*such as .*game\.ldtk#Stage_0"):
        ut.read_level(project)
    with pytest.raises(ut.UndertileError, match="no level named 'Boss'; its levels are Stage_0, Stage_1"):
        ut.read_level(f"{project}#Boss")


def test_a_picture_shows_each_kind_of_layer(project):
    data, image = load(project)[1][0], ut.draw_level(ut.read_level(f"{project}#Stage_0"))

    def shown(tile):
        return image.getpixel((tile["px"][0] * 2 + 8, tile["px"][1] * 2 + 8))

    assert all(shown(tile) == colour(tile["t"]) for tile in layer_of(data, "Ground")["autoLayerTiles"])
    assert shown(layer_of(data, "Trees")["autoLayerTiles"][0]) == colour(TREE)
    halfway = [(under + over) / 2 for under, over in zip(colour(FLOWER), colour(FLOWER + 1), strict=True)]
    assert shown(layer_of(data, "Decor")["gridTiles"][0]) == pytest.approx(halfway, abs=1)
    assert (image.getpixel((27 * 8, 5 * 8)), image.getpixel((0, 0))) == ((0x12, 0x34, 0x56), (0, 0, 0x40))
    assert image.getpixel((2 * 16 + 8, 7 * 16 + 8))[0] > 100


LAYERS = ("levels", 1, "layerInstances")


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("jsonVersion",), None, "is not an LDtk project"),
        (("jsonVersion",), "0.9.3", "save it with LDtk 1.0 or later"),
        (("levels",), [], "nothing to learn"),
        (("defs", "layers"), [], "nothing to learn"),
        (("defs", "layers", 0, "gridSize"), 0, "defs.layers[0].gridSize"),
        (("defs", "tilesets", 0, "relPath"), "gone.png", "the tileset Sheet is missing"),
        (("levels", 1, "identifier"), "Stage_0", "two levels named Stage_0"),
        (("levels", 1, "identifier"), "../up", "levels[1].identifier"),
        (("levels", 1, "pxWid"), 90_000_000, "more than the limit of 20,000,000 cells"),
        (("levels", 1, "externalRelPath"), "game/Lost.ldtkl", "Lost.ldtkl: No such file"),
        (LAYERS, None, "neither layerInstances nor a file"),
        ((*LAYERS, 2, "intGridCsv"), [1, 0], "#Stage_1, layer Ground: intGridCsv has 2 values"),
        ((*LAYERS, 2, "intGridCsv", 3), "x", "intGridCsv[3] should be a whole number"),
        ((*LAYERS, 2, "__cWid"), 7, "layer Ground has 7 by 10 cells"),
        ((*LAYERS, 2, "layerDefUid"), 99, "layerDefUid 99"),
        ((*LAYERS, 1, "gridTiles", 0, "f"), 4, "gridTiles[0].f"),
        ((*LAYERS, 0, "entityInstances", 0, "defUid"), 99, "defUid 99"),
        ((*LAYERS, 0, "entityInstances", 1, "fieldInstances", 0, "__value"), [{"cx": 1}], "patrol: cy is missing"),
    ],
)
def test_damage_is_named(project, place, value, message):
    data = json.loads(project.read_text())
    reduce(getitem, place[:-1], data)[place[-1]] = value
    project.write_text(json.dumps(data))
    with pytest.raises(ut.UndertileError, match=re.escape(message)):
        ut.read_levels(project)


@pytest.mark.parametrize("text", ["", '{"jsonVersion": "1.5', "[" * 100_000, '{"a": NaN}'], ids=len)
def test_text_that_is_not_json_is_refused(project, text):
    project.write_text(text)
    with pytest.raises(ut.UndertileError, match="is cut off or damaged"):
        ut.read_levels(project)


def test_a_level_file_needs_its_project(tmp_path):
    build(tmp_path, separate=True).unlink()
    with pytest.raises(ut.UndertileError, match=r"without its project.*game\.ldtk"):
        ut.read_levels(tmp_path / "game")

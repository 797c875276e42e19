import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import undertile as ut
from tests.formats.tiled.editor import EVERYTHING, as_tiled_reads, export, layer, map_with, rendered
from undertile.errors import NotCarriedWarning
from undertile.formats.chunks import next_line
from undertile.formats.level_files import format_of
from undertile.levels.game import Game, Objects, Player
from undertile.levels.sources import pooled

GAME = Game(
    objects=Objects(solid_layers=("walls",), one_way=("ledge",), start=("hero",), goal=("exit",)),
    player=Player(jump_height=2, jump_distance=3),
)


@pytest.mark.parametrize("first", [".tmx", ".tmj"])
@pytest.mark.parametrize("second", [".tmx", ".json"])
def test_tiled_reads_the_same_from_what_is_written_elsewhere(save, tmp_path, first, second):
    path = export(save(EVERYTHING), save("", f"two{first}"))
    ut.write_level(ut.read_level(path), copy := tmp_path / "far" / "away" / f"copy{second}")
    assert as_tiled_reads(copy, tmp_path) == as_tiled_reads(path, tmp_path)


def test_what_is_not_understood_stays_byte_for_byte(save):
    odd = EVERYTHING.replace(
        " <group ", ' <!-- mine -->\n <mine a="1">\n  <more>text</more>\n </mine>\n <group x1="y" '
    )
    ut.write_level(ut.read_level(save(odd)), copy := save("", "copy.tmx"), overwrite=True)
    assert copy.read_text(encoding="utf-8") == odd


def test_unknown_json_stays(save):
    path = export(save(EVERYTHING), save("", "two.tmj"))
    data = json.loads(path.read_text(encoding="utf-8"))
    data["mine"] = data["layers"][2]["objects"][0]["mine"] = {"deep": [1, None, "[\n1, 2 ]"]}
    data["properties"].append({"name": "c", "type": "class", "propertytype": "P", "value": {"a": 1}})
    path.write_text(json.dumps(data))
    ut.write_level(ut.read_level(path), copy := path.with_name("copy.tmj"))
    assert json.loads(copy.read_text(encoding="utf-8")) == data


def test_objects_that_are_placed_anew_look_the_same_and_keep_their_links(save, tmp_path):
    level = ut.read_level(path := save(EVERYTHING))
    ut.write_level(replace(level, objects=tuple(replace(o, key="") for o in level.objects)), tmp_path / "new.tmx")
    root = ElementTree.parse(tmp_path / "new.tmx").getroot()
    assert [item.get("id") for item in root.iter("object")] == ["10", "11", "12", "13"]
    assert (root.get("nextobjectid"), root.find(".//*[@name='opens']").get("value")) == ("14", "11")
    assert np.array_equal(rendered(tmp_path / "new.tmx"), rendered(path))


def test_a_link_to_a_removed_object_is_unset(save, tmp_path):
    level = ut.read_level(save(EVERYTHING))
    with pytest.warns(NotCarriedWarning, match="'opens' linked"):
        ut.write_level(replace(level, objects=level.objects[2:]), tmp_path / "new.tmx")
    assert 'name="opens" type="object" value="0"' in (tmp_path / "new.tmx").read_text(encoding="utf-8")


def test_layers_and_tilesets_that_the_map_lacks_are_added_in_order(save, tmp_path):
    rich = ut.read_level(path := save(EVERYTHING.replace('name="sky"', 'name="sky" visible="0"')))
    props = '<tileset firstgid="1" source="../art/props.tsx"/>'
    poor = ut.read_level(save(map_with('<objectgroup name="things"/>', tilesets=props), "poor.tmx"))
    ut.write_level(replace(rich, source=pooled(poor.source, [rich.source])), new := tmp_path / "new.tmx")
    assert [child.tag for child in ElementTree.parse(new).getroot()] == ["tileset", "tileset", "group", "objectgroup"]
    assert [(o.type, o.x) for o in ut.read_level(new).objects] == [(o.type, o.x) for o in rich.objects]
    assert np.array_equal(rendered(new), rendered(path)[:64, :96])


def test_a_tileset_that_has_outgrown_its_numbers_moves_the_next(save, tmp_path):
    both = '<tileset firstgid="1" source="../art/land.tsx"/><tileset firstgid="3" source="../art/props.tsx"/>'
    old = ut.read_level(save(map_with(layer("0,0,0,0,0,3"), tilesets=both), "old.tmx"))
    level = ut.read_level(save(map_with(layer("0,0,0,0,4,20"), tilesets=both.replace('"3"', '"20"'))))
    ut.write_level(replace(level, source=old.source), tmp_path / "new.tmx")
    assert ut.read_level(tmp_path / "new.tmx") == level


@pytest.mark.parametrize("suffix", [".tmx", ".tmj"])
def test_an_infinite_map_stays_one(save, tmp_path, suffix):
    chunks = '<chunk x="-2" y="-1" width="3" height="2">1,2,3,4,5,6</chunk>'
    path = export(save(map_with(layer(chunks), 'infinite="1" width="9" height="9"')), save("", f"two{suffix}"))
    ut.write_level(ut.read_level(path).flipped(), new := tmp_path / f"new{suffix}")
    turned = save(map_with(layer(chunks.replace("1,2,3,4,5,6", "4,5,6,1,2,3")), 'infinite="1" width="9" height="9"'))
    assert np.array_equal(rendered(new), rendered(turned))
    assert as_tiled_reads(new, tmp_path)["infinite"]


def test_pictures_show_what_tiled_does(save):
    plain = EVERYTHING.replace('width="16" height="32"', "").replace('template="../art/chest.tx"', 'gid="27"')
    path = save(plain[: plain.index('  <object id="3"')] + "</objectgroup></map>")
    theirs, ours = rendered(path), np.array(ut.draw_level(ut.read_level(path)))
    covered = (ours != ours[0, 0]).any(axis=2)
    assert covered.mean() > 0.5
    assert np.array_equal(ours[covered], theirs[:64, :96][covered])


def room(seed, goal=True):
    """Floor with pits. Collision, ledges, slopes and enemies are plain rectangles."""
    rng, floor, things = np.random.default_rng(seed), np.ones(90, int), []
    for x in range(10, 76, 11):
        x += rng.integers(3)
        floor[x : x + rng.integers(3)] = 0
        things += [
            [("ledge", x + 3, 1, 3, 1), ("ledge", x + 3, 2, 3, 1)],
            [("slope", x + 3, 3, 2, 2), ("slope", x + 5, 3, 2, 2)],
            [("rat", x + 4, 4, 1, 1), ("rat", x + 5, 4, 1, 1)],
        ][rng.integers(3)]
    things += [("hero", 1, 4, 1, 1)] + [("exit", 86, 0, 1, 5)] * goal
    walls = [("", x, 5, 1, 1) for x in np.flatnonzero(floor)]

    def group(name, boxes):
        form = '<object type="{}" x="{}" y="{}" width="{}" height="{}"/>'
        objects = "".join(form.format(kind, *(16 * np.array(box))) for kind, *box in boxes)
        return f'<objectgroup name="{name}">{objects}</objectgroup>'

    flowers = floor * rng.choice([0, 0, 0, 5, 7], 90)
    gids = np.vstack([np.full(90, 0 if goal else 4), np.zeros((3, 90), int), flowers, floor * (2 if goal else 3)])
    size = 'width="90" height="6"'
    export = '<editorsettings><export target="out.json" format="json"/></editorsettings>'
    music = f'<properties><property name="music" value="{"day" if goal else "cave"}"/></properties>'
    tiles = layer(",".join(map(str, gids.ravel())), size=size)
    return map_with(export + music + tiles + group("walls", walls) + group("things", things), size)


@pytest.fixture
def model(save):
    for i in range(8):
        folder = save(room(i, goal=i % 2 == 0), f"{i}.tmx").parent
    ut.save(ut.fit_levels(ut.read_levels(folder), game=GAME, states=2), path := folder.parent / "model.json")
    return path


def test_new_maps_from_a_moved_model(model, tmp_path):
    moved = shutil.move(model.parent, tmp_path / "moved")
    shutil.rmtree(moved / "maps")
    with pytest.warns(NotCarriedWarning, match="export target"):
        files = ut.write_levels(ut.load(moved / "model.json").generate(12, 120), tmp_path / "out")
    roofs = set()
    for file in files:
        root = ElementTree.parse(file).getroot()
        assert (root.find("tileset").get("source"), root.find(".//export")) == ("../moved/art/land.tsx", None)
        boxes = [(o.get("type"), *(int(o.get(k)) // 16 for k in ("x", "width", "height"))) for o in root.iter("object")]
        kinds = [box[0] for box in boxes]
        assert (kinds.count("hero"), kinds.count("exit")) == (1, 1)
        assert {box[2:] for box in boxes if box[0] in ("rat", "slope")} <= {(1, 1), (2, 2)}
        assert all(height == 1 for kind, _, _, height in boxes if kind == "ledge")
        floor = "".join("#" if tile else " " for tile in ut.read_level(file).grid()[-1])
        assert sorted(box[2] for box in boxes if not box[0]) == sorted(map(len, floor.split()))
        roofs.add((ut.read_level(file).grid()[0][0], root.find("properties/property").get("value")))
    assert roofs == {("", "day"), ("land:3", "cave")}  # The roofed rooms have no goal, and borrow one.


def test_a_model_that_is_moved_alone_is_told_where_its_art_is(model, tmp_path):
    alone = shutil.move(model, tmp_path / "alone.json")
    for use in (ut.draw_level, lambda level: ut.write_levels([level], tmp_path / "out")):
        with pytest.raises(ut.UndertileError, match=r"land\.tsx is missing: .* --assets"):
            use(ut.load(alone).generate()[0])
    style = ut.load(alone, assets=tmp_path / "game")
    assert ut.draw_level(style.generate(1, 200)[0]).size == (3200, 96)
    line = json.loads(next_line(style.stream()))
    assert line["layers"]["ground"][5][0] in ("land:1", "land:2")
    assert {"layer": "things", "type": "hero", "x": 16, "y": 64}.items() <= line["objects"][0].items()
    Image.new("RGB", (18, 18)).save(model.parent / "art" / "land.png")
    (model.parent / "art" / "land.tsx").unlink()
    with pytest.raises(ut.UndertileError, match=r"land\.tsx is missing"):
        ut.write_levels(style.generate(), tmp_path / "out")


def test_a_reroll_leaves_the_rest_of_the_file(model):
    level = ut.read_level(path := model.parent / "maps" / "0.tmx")
    ut.write_level(ut.load(model).reroll(level, (30, 60)), new := path.with_name("new.tmx"))

    def outside(file):
        root = ElementTree.parse(file).getroot()
        objects = [o.attrib for o in root.iter("object") if not 26 * 16 <= int(o.get("x")) < 60 * 16]
        gids = np.array(root.find(".//data").text.split(","), int).reshape(6, 90)
        return objects, np.delete(gids, range(30, 60), 1).tolist(), root.find(".//export").attrib

    assert outside(new) == outside(path)
    assert ut.read_level(new).grid() != level.grid()


def test_an_edit_that_moves_a_layer_keeps_its_tiles_beyond_the_sides(save):
    def with_bridge(first):
        bridge = layer("2,0,3,0,0,4", "bridge").replace("<layer", '<layer offsetx="16" offsety="-16"')
        return map_with(layer("0,0,0,1,1,1") + bridge + layer(f"{first},0,0,0,0,0", "more"))

    level = ut.read_level(save(with_bridge(0)))
    cells = level.cells.copy()
    cells[1, 1, 0] = cells[1, 0, 1]  # The bridge's layer does not reach this column.
    ut.write_level(edited := replace(level, cells=cells), new := save("", "new.tmx"), overwrite=True)
    assert np.array_equal(rendered(new)[:48], rendered(save(with_bridge(2))))
    back = ut.read_level(new)
    assert [back.grid(back.layers.index(name)) for name in level.layers] == [edited.grid(i) for i in range(3)]


def test_objects_stay_inside_a_map_whose_only_tiles_are_offset(save):
    hero = '<objectgroup name="things"><object type="hero" x="0" y="0" width="16" height="16"/></objectgroup>'
    level = ut.read_level(save(map_with(layer("0,0,0,1,1,1").replace("<layer", '<layer offsetx="16"') + hero)))
    assert (level.objects[0].x, list(map(bool, level.grid()[1]))) == (0, [False, True, True])


def test_a_chunk_spells_paths_as_the_maps_do(save):
    level = ut.read_level(save(EVERYTHING))
    line = format_of(level).chunk(level.crop(2, 6))
    assert {item.get("template") for item in line["objects"]} == {None, "../art/chest.tx"}

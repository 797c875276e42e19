"""What a game's loader needs of new maps. They are checked as XML, as a loader would read them."""

import random
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import undertile as ut
from undertile.levels.game import Game, Levels, Objects, Player, Tiles

IMAGE = Path(__file__).parents[2] / "cli/cases/layers/t.png"
GAME = Game(
    Tiles(solid=("t:0",)), Objects(start=("player",), goal=("exit",)), player=Player(jump_height=3, jump_distance=3)
)
WIDTHS = (60, 70, 64, 76)


def thing(kind, x, y=7, width=1, height=1, *, id=0, name="", **properties):
    types = {
        key: "object" if key == "opens" else "int" if isinstance(value, int) else "string"
        for key, value in properties.items()
    }
    inner = "".join(
        f'<property name="{key}" type="{types[key]}" value="{value}"/>' for key, value in properties.items()
    )
    box = f'x="{x * 16}" y="{y * 16}" width="{width * 16}" height="{height * 16}"'
    return f'<object id="{id}" name="{name}" type="{kind}" {box}><properties>{inner}</properties></object>'


def tmx(number, width, things, settings, layers):
    """Flat ground, with decoration that differs from map to map."""
    rng = random.Random(number)
    back = [rng.choice([0, 0, 2, 3]) * (y == 3) for y in range(10) for _ in range(width)]
    ground = [int(y >= 8) for y in range(10) for _ in range(width)]
    data = "".join(
        f'<layer name="{name}" width="{width}" height="10">'
        f'<data encoding="csv">{",".join(map(str, cells))}</data></layer>'
        for name, cells in zip(layers, (back, ground), strict=False)
    )
    own = "".join(f'<property name="{name}" value="{value}"/>' for name, value in settings.items())
    things = [thing("player", 1), *things] + [thing("exit", width - 2)] * ('"exit"' not in "".join(things))
    things = [text.replace('id="0"', f'id="{100 + place}"') for place, text in enumerate(things)]
    return (
        f'<map orientation="orthogonal" width="{width}" height="10" tilewidth="16" tileheight="16">'
        f"<properties>{own}</properties>"
        '<tileset firstgid="1" name="t" tilewidth="16" tileheight="16" tilecount="4" columns="4">'
        f'<image source="t.png" width="64" height="16"/></tileset>{data}'
        f'<objectgroup name="{layers[2]}">{"".join(things)}</objectgroup></map>'
    )


@pytest.fixture
def approved(tmp_path):
    def write(things=lambda i, width: [], settings=lambda i: {}, layers=lambda i: ("back", "ground", "things")):
        shutil.copy(IMAGE, tmp_path)
        for i, width in enumerate(WIDTHS):
            (tmp_path / f"map{i}.tmx").write_text(tmx(i, width, things(i, width), settings(i), layers(i)))
        return ut.read_levels(tmp_path)

    return write


@pytest.fixture
def shipped(tmp_path):
    def make(levels, game=GAME):
        ut.save(ut.fit_levels(levels, game=game, states=1), tmp_path / "model.json")
        style = ut.load(tmp_path / "model.json")
        files = ut.write_levels(style.generate(8, 100), tmp_path / "new")
        assert len(files) == 8
        assert all(verdict.accepted for verdict in style.judge_all([*levels, *ut.read_levels(files)]))
        return [ElementTree.parse(file).getroot() for file in files]

    return make


def found(root, kind):
    return root.findall(f".//object[@type='{kind}']")


def values(node):
    return {item.get("name"): item.get("value") for item in node.findall("properties/property")}


def box(node):
    return tuple(float(node.get(side)) / 16 for side in ("x", "y", "width", "height"))


def test_layers_are_matched_by_place_even_where_a_name_has_moved(approved, shipped):
    names = [("Back", "World", "Points"), ("Extras", "Back", "objs"), ("a", "b", "c"), ("back", "Map", "points")]
    for root in shipped(approved(lambda i, _: [thing("bat", 20 + i), thing("bat", 40)], layers=names.__getitem__)):
        assert [layer.get("name") for layer in root if layer.tag in ("layer", "objectgroup")] == list(names[0])
        assert set(root.find("layer[@name='Back']/data").text.replace("\n", "").split(",")) == {"0", "2", "3"}


def test_fixtures_keep_their_places_and_grow_with_the_map(approved, shipped):
    def things(i, width):
        zones = thing("view", 1, 0, width - 2, 10), thing("kill", -5, 12, width + 10)
        return [*zones, thing("Settings", 9 * i, 1, next=f"map{i + 1}.tmx", gravity=9), thing("sun", width - 4, 1)]

    for root in shipped(approved(things), replace(GAME, objects=replace(GAME.objects, deadly=("kill",)))):
        boxes = [list(map(box, found(root, kind))) for kind in ("view", "kill", "sun")]
        assert boxes == [[(1, 0, 98, 10)], [(-5, 12, 110, 1)], [(96, 1, 1, 1)]]
        assert list(map(values, found(root, "Settings"))) == [{"next": "", "gravity": "9"}]


def test_a_stream_has_the_zone_under_it_and_its_positions_are_from_the_chunk(approved):
    def things(i, width):
        return [thing("kill", 0, 12, width), *(thing("trap", x + i, at=16 * (x + i + 2)) for x in (15, 30, 45))]

    stream = ut.fit_levels(approved(things), game=GAME, states=1).stream()
    items = [item for _ in range(6) for item in next(stream).objects]
    assert [(item.x, item.y, item.width) for item in items if item.type == "kill"] == [(0, 12, 32)] * 6
    assert {float(dict(item.properties)["at"]) / 16 - item.x for item in items if item.properties} == {2}


def test_what_stands_once_by_each_start_is_by_each_new_one(approved, shipped):
    for root in shipped(approved(lambda i, _: [thing("shop", 8 + i)])):
        assert len(found(root, "shop")) == 1


def test_only_positions_move(approved, shipped):
    def things(i, _):
        return [
            thing("trap", x + i, stop=x + i + 1 + x % 3, speed=9 + rank, rank=rank)
            for rank, x in enumerate((14, 28, 45))
        ]

    traps = [trap for root in shipped(approved(lambda i, _: things(3 * i % 7, _))) for trap in found(root, "trap")]
    assert {int(values(trap)["stop"]) - box(trap)[0] for trap in traps} == {1, 2, 3}
    assert {(values(trap)["rank"], values(trap)["speed"]) for trap in traps} == {("0", "9"), ("1", "10"), ("2", "11")}


def test_linked_objects_come_together_or_not_at_all(approved, shipped):
    def things(i, _):
        near = thing("lever", 20 + i, opens=1), thing("gate", 28 + 2 * i, id=1)
        named = thing("button", 40, target="lift"), thing("platform", 45 + i, name="lift")
        return [*near, *named, thing("far lever", 18, opens=2), thing("far gate", 56, id=2)] * (i > 0)

    roots = shipped(approved(things))
    for root in roots:
        assert [values(lever)["opens"] for lever in found(root, "lever")] == [
            it.get("id") for it in found(root, "gate")
        ]
        names = [platform.get("name") for platform in found(root, "platform")]
        assert [values(button)["target"] for button in found(root, "button")] == names == list(dict.fromkeys(names))
        assert not found(root, "far lever") + found(root, "far gate")
    assert max(len(found(root, "platform")) for root in roots) > 1
    assert any(found(root, "lever") for root in roots)


def own_things(i, width):
    return [
        *(thing("sign", x, text=f"Mind gap {i}, {x}.") for x in (15, 35)),
        *(thing("hint", x, text="Press up to climb.") for x in (20, 40)),
        *(thing("warp", x, dest=f"map{(i + 1) % 4}:cellar") for x in (25, 45)),
        *(thing("arrival", x, spawn_id=name) for x, name in ((28, "cellar"), (48, "attic"))),
        thing("exit", width - 2, next=f"map{i + 1}.tmx"),
    ]


def own_settings(i):
    return {"title": f"Act{i}", "music": f"map{i}"} | ({"intro": f"scene{i}.lua"} if i else {})


def test_what_belongs_to_one_map_is_left_out(approved, shipped):
    roots = shipped(approved(own_things, own_settings))
    assert {node.get("type") for root in roots for node in root.iter("object")} == {"player", "exit", "hint"}
    for root in roots:
        assert list(map(values, found(root, "exit"))) == [{"next": ""}]
        assert values(root) in [{"title": "", "music": f"map{i}"} for i in range(4)]


def test_it_is_kept_if_it_is_asked_for(approved, shipped):
    roots = shipped(approved(own_things, own_settings), replace(GAME, levels=Levels(keep=("sign", "title"))))
    assert {node.get("type") for root in roots for node in root.iter("object")} == {"player", "exit", "hint", "sign"}
    assert all(values(root)["title"] for root in roots)


def test_no_route_stands_on_a_sign_that_is_left_out(approved, shipped):
    def things(i, _):
        signs = [
            thing("sign", x, 5, text=f"Climb wall {i}, {x}.").replace("</object>", "<ellipse/></object>")
            for x in (29, 31)
        ]
        return [*signs, thing("wall", 30, 3, 1, 5)] * (i < 2)

    roots = shipped(approved(things), replace(GAME, objects=replace(GAME.objects, solid=("sign", "wall"))))
    assert not any(found(root, "wall") for root in roots)


def test_a_reroll_keeps_all_that_is_outside_it(approved):
    def things(i, width):
        traps = [thing("trap", x + i, at=16 * (x + i + 2)) for x in (10, 30, 52)]
        return [thing("view", 0, 0, width, 10), *traps, *own_things(i, width)]

    levels = approved(things, layers=lambda i: (f"back{i}", f"ground{i}", f"things{i}"))
    old = levels[1]
    new = ut.fit_levels(levels, game=GAME, states=1).reroll(old, (22, 38))
    outside = [{item for item in level.objects if not 22 <= item.x < 38} for level in (old, new)]
    assert (new.layers, outside[0]) == (old.layers, outside[1])
    assert new != old


def test_init_draws_the_tiles_and_keeps_to_what_is_excluded(approved, tmp_path):
    approved()
    (tmp_path / "game.toml").write_text('[levels]\nexclude = ["map3"]')
    text = ut.init_game(tmp_path, overwrite=True).read_text()
    assert "of the 3 levels" in text
    assert ut.read_game(tmp_path / "game.toml").levels.exclude == ("map3",)
    with Image.open(IMAGE) as art, Image.open(tmp_path / "tile-numbers.png") as sheet:
        colours = {colour for _, colour in sheet.getcolors(1 << 16)}
        assert [art.convert("RGB").getpixel((16 * tile + 8, 8)) in colours for tile in range(3)] == [True] * 3
    (tmp_path / "game.toml").write_text('[levels]\nexclude = ["map*"]')
    with pytest.raises(ut.UndertileError, match="leaves out all of them"):
        ut.init_game(tmp_path, overwrite=True)


def test_a_level_is_as_long_as_approved_ones_and_no_section_is_empty(approved):
    style = ut.fit_levels(approved(), game=GAME, states=8)
    assert style.generate()[0].width == 70
    assert min(style.shares.values()) > 0.005


def test_what_every_map_has_once_and_anywhere_is_in_each_new_one_once(approved, shipped):
    for root in shipped(approved(lambda i, _: [thing("chest", 20 + 9 * i)])):
        assert len(found(root, "chest")) == 1


def test_listed_tiles_and_objects_are_left_out_and_their_columns_still_used(approved, shipped):
    levels = approved(lambda i, _: [thing(kind, x) for kind in ("hint", "bat") for x in range(10 + i, 50, 8)])
    for root in shipped(levels, replace(GAME, levels=Levels(leave_out=("hint", "t:2")))):
        assert set(root.find("layer[@name='back']/data").text.replace("\n", "").split(",")) == {"0", "2"}
        assert found(root, "bat")
        assert not found(root, "hint")


def test_a_figure_of_coins_is_whole(approved, shipped):
    arc = ((0, 6), (1, 5), (2, 5), (3, 5), (4, 5), (5, 6))
    roots = shipped(approved(lambda i, _: [thing("coin", at + i + x, y) for at in (12, 35) for x, y in arc]))
    rows = [box(coin)[1] for root in roots for coin in sorted(found(root, "coin"), key=box)]
    assert rows == [y for _, y in arc] * max(len(rows) // len(arc), 1)

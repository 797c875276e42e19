import base64
import gzip
import json
import struct
import zlib

import pytest
import zstandard

import undertile as ut
from tests.formats.tiled.editor import EVERYTHING, export, layer, map_with
from undertile.formats.level_files import named_files
from undertile.levels.game import Game, Objects, Role, Tiles
from undertile.levels.guessing.game import guess_game

GIDS = [0, 2, 0, 1, 1, 3]
GRID = [["", "land:1", ""], ["land:0|ground", "land:0|ground", "land:2"]]
RAW = struct.pack("<6I", *GIDS)
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}
PLAIN = map_with(layer("0,2,0,1,1,3"))


def packed(content, compression=""):
    return layer(base64.b64encode(content).decode(), attributes=f'encoding="base64" compression="{compression}"')


ENCODINGS = {
    "csv": layer("\n0,2,0,\n1,1,3\n"),
    "xml": layer("".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in GIDS), attributes=""),
    **{name or "base64": packed(pack(RAW), name) for name, pack in PACKERS.items()},
}


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("suffix", [".tmx", ".tmj"])
def test_each_encoding_is_read_and_written(save, tmp_path, name, suffix):
    level = ut.read_level(save(map_with(ENCODINGS[name])))
    assert level.grid() == GRID
    ut.write_level(level.crop(1, 3), path := tmp_path / f"part{suffix}")
    assert ut.read_level(path).grid() == [row[1:] for row in GRID]
    assert name in path.read_text() or name in ("xml", "csv")


def test_a_tile_is_the_same_whatever_its_number_and_wherever_its_tileset_is(save):
    inline = """<tileset firstgid="41" name="land" tilewidth="16" tileheight="16" spacing="2" margin="1">
        <image source="../art/land.png"/><tile id="0" class="ground"/></tileset>"""
    assert ut.read_level(save(map_with(layer("0,42,0,41,41,43"), tilesets=inline))).grid() == GRID


def test_objects_have_their_boxes_and_names(save):
    level = ut.read_level(save(EVERYTHING))
    assert [(item.type, item.x, item.y, item.width, item.height) for item in level.objects] == [
        ("land:5~h|land:5|cls=slime", 2, 2, 1, 1),
        ("treasure|props:7|chest", 5, 0.75, 1, 2),
        ("switch|delay=0.5", 1, 0, 0.5, 0.5),
        ("patrol", 2, 0.5, 1, 0.5),
    ]
    assert level.grid()[2][1] == "land:1~vd|land:1"
    game = Game(Tiles(solid=("ground", "land:1")), Objects(deadly=("slime",), type_property="cls"))
    assert game.object_role("things", level.objects[0].type) == Role.DEADLY
    assert game.tile_role("ground", level.grid()[2][1]) == game.tile_role("ground", level.grid()[3][0]) == Role.SOLID
    assert {file.name for file in named_files(level)} == {"land.tsx", "land.png", "props.tsx", "lamp.png", "chest.tx"}


def test_tiled_s_own_json_gives_the_same_tiles_and_boxes(save):
    path = save(EVERYTHING)
    level, other = ut.read_level(path), ut.read_level(export(path, path.with_suffix(".json")))
    assert other.grid() == level.grid()
    assert [(o.type, o.x, o.y, o.width) for o in other.objects] == [(o.type, o.x, o.y, o.width) for o in level.objects]


def test_an_infinite_map_ends_where_its_content_does(save):
    chunks = '<chunk x="-2" y="-2" width="2" height="2">0,0,0,2</chunk>'
    chunks += '<chunk x="0" y="0" width="2" height="2">1,3,0,0</chunk>'
    point = '<objectgroup name="o"><object x="-8" y="0"><point/></object></objectgroup>'
    level = ut.read_level(save(map_with(layer(chunks) + point, 'infinite="1" width="30" height="20"')))
    assert level.grid() == [["land:1", "", ""], ["", "land:0|ground", "land:2"]]
    assert level.objects[0].x == 0.5


def test_a_folder_gives_its_maps_alone(save):
    folder = save(PLAIN).parent
    ut.write_level(ut.read_level(folder), folder / "two.json")
    for name, text in {"notes.txt": "ab\nc", "settings.json": '{"layers": 3}', "set.json": '{"tilewidth": 8}'}.items():
        save(text, name)
    assert [level.name for level in ut.read_levels(folder)] == ["one.tmx", "two.json"]


REFUSALS = {
    "isometric": PLAIN.replace("orthogonal", "isometric"),
    "hexagonal": PLAIN.replace("orthogonal", "hexagonal"),
    "the tileset .*gone.tsx is missing": PLAIN.replace("land.tsx", "gone.tsx"),
    "the template .*gone.tx is missing": EVERYTHING.replace("chest.tx", "gone.tx"),
    "'ground': its data is corrupt: 3 by 2 cells need 6 tiles, and it has 5": map_with(layer("0,2,0,1,1")),
    "corrupt .*'x'": map_with(layer("0,2,0,1,1,x")),
    "corrupt .*-1": map_with(layer("0,2,0,1,1,-1")),
    "corrupt .*cut off": map_with(packed(zlib.compress(RAW)[:-6], "zlib")),
    "corrupt .*zstd": map_with(packed(RAW, "zstd")),
    "it has more": map_with(packed(zlib.compress(bytes(50_000_000)), "zlib")),
    "limit is 20,000,000": map_with(layer("", size=""), 'width="100000" height="100000"'),
    "nested deeper than the limit": map_with("<group>" * 5000 + "</group>" * 5000),
    "XML entity": '<!DOCTYPE map [<!ENTITY a "aaaa">]>' + PLAIN,
    "XML is damaged: .*line 1": PLAIN[:-20],
    "not a Tiled map": "<tileset/>",
    "should be a number": EVERYTHING.replace('x="72"', 'x="nan"'),
    "tilewidth": PLAIN.replace('tilewidth="16"', ""),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(save, message):
    with pytest.raises(ut.UndertileError, match=f"one.tmx.*{message}"):
        ut.read_level(save(REFUSALS[message]))


@pytest.mark.filterwarnings("ignore::undertile.errors.NotCarriedWarning")
def test_damaged_json_is_refused_or_read_but_never_crashes(save, tmp_path):
    ut.write_level(ut.read_level(save(EVERYTHING)), path := save("", "one.tmj"), overwrite=True)
    whole, refused = json.loads(path.read_text(encoding="utf-8")), 0

    def places(data):
        for key, value in list(data.items() if isinstance(data, dict) else enumerate(data[:4])):
            yield data, key, value
            if isinstance(value, dict | list):
                yield from places(value)

    for holder, key, value in places(whole):
        for holder[key] in (None, "?", -1, [[]], {"a": 1}):
            path.write_text(json.dumps(whole))
            try:
                ut.write_level(ut.read_level(path), tmp_path / "out.tmj", overwrite=True)
            except ut.UndertileError:
                refused += 1
        holder[key] = value
    assert refused > 50


def test_what_cannot_be_learned(save):
    good = ut.read_level(save(PLAIN))
    other = PLAIN.replace(
        'source="../art/land.tsx"/>',
        'name="land" tilewidth="8" tileheight="8"><image source="../art/lamp.png"/></tileset>',
    )
    for text, message in [
        (map_with(layer("0,0,0,0,0,0")), "nothing to learn from two.tmx"),
        (PLAIN.replace('tilewidth="16"', 'tilewidth="32"'), "differ in the size of a cell"),
        (other, "differ in the tileset named 'land'"),
    ]:
        with pytest.raises(ut.UndertileError, match=message):
            ut.fit_levels([good, ut.read_level(save(text, "two.tmx"))])


@pytest.mark.parametrize(
    ("body", "tiles", "layers"),
    [
        (layer("0,2,0,1,1,3", "main"), ("ground",), ()),
        (layer("4,4,4,4,4,4", "Background") + layer("0,2,0,2,2,3", "Collision"), (), ("Collision",)),
        (layer("4,4,4,0,0,0", "Tile Layer 1") + layer("0,2,0,2,2,3", "Tile Layer 2"), (), ("Tile Layer 2",)),
    ],
)
def test_the_guess_at_what_is_solid(save, body, tiles, layers):
    game, _ = guess_game(ut.read_levels(save(map_with(body))))
    assert (game.tiles.solid, game.objects.solid_layers) == (tiles, layers)

"""A small LDtk project, built as the editor would, and checks of any project that share no code with the product."""

import json
import random
from itertools import count

from PIL import Image

GRID = 8
ROCK, LADDER = 1, 2
WALLS, LADDERS, TREES = 31, 32, 33
TREE, FLOWER = 17, 20

GAME = """
[tiles]
solid = ["rock"]
one_way = ["ladder"]
[objects]
start = ["Hero"]
goal = ["Exit"]
[tags]
enemy = ["Crab"]
[player]
jump_height = 3
jump_distance = 4
"""


def colour(tile):
    return 10 * tile, 250 - 10 * tile, 77


def baked(rows):
    """The project's rules, as (rule, x, y, tile): a wall's tile tells which of its sides are rock."""
    height, width = len(rows), len(rows[0])

    def rock(x, y):
        return rows[min(max(y, 0), height - 1)][min(max(x, 0), width - 1)] == ROCK

    cells = [(x, y) for y in range(height) for x in range(width)]
    sides = [(0, -1), (1, 0), (0, 1), (-1, 0)]
    walls = [
        (WALLS, x, y, sum(rock(x + right, y + down) << bit for bit, (right, down) in enumerate(sides)))
        for x, y in cells
        if rock(x, y)
    ]
    return walls + [(LADDERS, x, y, 16) for x, y in cells if rows[y][x] == LADDER]


def tile(x, y, number, origin, grid=GRID, flips=0, alpha=1):
    source = [1 + number % 8 * 10, 1 + number // 8 * 10]
    return {"px": [x * grid, y * grid], "src": source, "f": flips, "t": number, "d": origin, "a": alpha}


def field(name, kind, value, spelt):
    editor = [{"id": "V_String", "params": [text]} for text in spelt]
    return {"__identifier": name, "__type": kind, "__value": value, "defUid": 60, "realEditorValues": editor}


def layer_definition(name, kind, uid, grid=GRID, **more):
    return {
        "__type": kind,
        "identifier": name,
        "uid": uid,
        "gridSize": grid,
        "displayOpacity": 1,
        "pxOffsetX": 0,
        "pxOffsetY": 0,
        "tilePivotX": 0,
        "tilePivotY": 0,
        "intGridValues": [],
        "autoRuleGroups": [],
        "tilesetDefUid": None,
        **more,
    }


def definitions():
    def values(*names):
        return [{"value": i, "identifier": name, "color": "#123456"} for i, name in enumerate(names, 1)]

    def group(uid, *rules, **more):
        return [{"uid": uid, "name": "Rules", "rules": [{"uid": rule} for rule in rules], **more}]

    rules = group(30, LADDERS, WALLS)
    trees = group(34, TREES, isOptional=True)
    sheet = {"identifier": "Sheet", "uid": 20, "relPath": "art/sheet.png", "__cWid": 8, "tileGridSize": GRID}
    return {
        "layers": [
            layer_definition("Things", "Entities", 1),
            layer_definition("Decor", "Tiles", 2, tilesetDefUid=20),
            layer_definition("Ground", "IntGrid", 3, intGridValues=values("rock", "ladder"), autoRuleGroups=rules)
            | {"tilesetDefUid": 20},
            layer_definition("Wind", "IntGrid", 4, GRID // 2, intGridValues=values(None)),
            layer_definition("Trees", "AutoLayer", 5, tilesetDefUid=20, autoSourceLayerDefUid=3, autoRuleGroups=trees),
        ],
        "entities": [
            {"identifier": name, "uid": uid, "color": "#ff00ff", "maxCount": 0, "exportToToc": name in ("Hero", "Crab")}
            | {"fieldDefs": []}
            for uid, name in enumerate(["Hero", "Exit", "Crab", "Lever", "Gate"], 10)
        ],
        "tilesets": [sheet | {"spacing": 2, "padding": 1, "enumTags": [{"enumValueId": "Soft", "tileIds": [FLOWER]}]}],
        "externalEnums": [{"externalRelPath": "items.txt"}],
        "levelFields": [],
    }


def level(index, width, height, roofed):
    rng, iids = random.Random(index), (f"{index}-{number}" for number in count())
    floors = [2] * 6
    while len(floors) < width:
        floors += [min(max(floors[-1] + rng.choice([-1, 1]), 2), 4)] * rng.randint(4, 7)
    tops = [height - floor for floor in floors[:width]]
    rows = [[ROCK * (y >= top or (roofed and y < 2)) for top in tops] for y in range(height)]
    rows[tops[9] - 1][9] = LADDER
    own, things = next(iids), next(iids)

    def entity(name, x, *fields):
        uid = 10 + ["Hero", "Exit", "Crab", "Lever", "Gate"].index(name)
        place = {"__grid": [x, tops[x] - 1], "__pivot": [0.5, 1], "px": [x * GRID + 4, tops[x] * GRID]}
        size = {"width": GRID, "height": GRID}
        return {"__identifier": name, "iid": next(iids), "defUid": uid, **place, **size, "fieldInstances": list(fields)}

    gate = entity("Gate", 24)
    link = {"entityIid": gate["iid"], "layerIid": things, "levelIid": own, "worldIid": "world"}
    crab = next(x for x in range(11, width) if len(set(tops[x : x + 4])) == 1)
    patrol = field("patrol", "Array<Point>", [{"cx": crab + 3, "cy": tops[crab] - 1}], [f"{crab + 3},{tops[crab] - 1}"])
    entities = [
        entity("Hero", 2, field("script", "FilePath", "scripts/hero.lua", ["scripts/hero.lua"])),
        entity("Crab", crab, patrol) | {"unknown": '"é"\n</b>'},
        entity("Lever", 21, field("opens", "EntityRef", link, [gate["iid"]])),
        gate,
        entity("Exit", width - 3),
    ]

    def layer(uid, **content):
        definition = definitions()["layers"][uid - 1]
        scale = GRID // definition["gridSize"]
        return {
            "__identifier": definition["identifier"],
            "__type": definition["__type"],
            "__cWid": width * scale,
            "__cHei": height * scale,
            "__gridSize": definition["gridSize"],
            "__tilesetRelPath": definition["tilesetDefUid"] and "art/sheet.png",
            "iid": things if uid == 1 else next(iids),
            "levelId": 100 + index,
            "layerDefUid": uid,
            "pxOffsetX": 0,
            "pxOffsetY": 0,
            "visible": True,
            "optionalRules": [],
            "intGridCsv": [],
            "autoLayerTiles": [],
            "gridTiles": [],
            "entityInstances": [],
            **content,
        }

    flower, trunk = (7, tops[7] - 1), (17, tops[17] - 1)
    decor = [tile(*flower, FLOWER + i, [flower[1] * width + 7], flips=i, alpha=1 / (1 + i)) for i in (0, 1)]
    walls = [tile(x, y, number, [rule, y * width + x]) for rule, x, y, number in baked(rows)]
    tree = [tile(17 + i, trunk[1], TREE + i, [TREES, trunk[1] * width + 17]) for i in (0, 1)]
    wind = [int(place == 2 * width * 5 + 27) for place in range(4 * width * height)]
    return {
        "identifier": f"Stage_{index}",
        "iid": own,
        "uid": 100 + index,
        "worldX": 1000 * index,
        "worldY": 0,
        "pxWid": width * GRID,
        "pxHei": height * GRID,
        "__bgColor": "#000040",
        "fieldInstances": [],
        "bgRelPath": None,
        "bgPos": None,
        "bgPivotX": 0.5,
        "bgPivotY": 0.5,
        "externalRelPath": None,
        "layerInstances": [
            layer(1, entityInstances=entities),
            layer(2, gridTiles=decor),
            layer(3, intGridCsv=[value for row in rows for value in row], autoLayerTiles=walls),
            layer(4, intGridCsv=wind),
            layer(5, autoLayerTiles=tree, optionalRules=[34]),
        ],
        "__neighbours": [],
        "unknown": {"kept": True},
    }


def build(folder, *, separate=False, worlds=False, heights=(10,) * 6, roofed=False):
    """Writes the project, its tileset and its game.toml. Returns the project's path."""
    (folder / "art").mkdir(parents=True)
    sheet = Image.new("RGBA", (81, 31))
    for number in range(24):
        left, top = tile(0, 0, number, [])["src"]
        sheet.paste(colour(number), (left, top, left + GRID, top + GRID))
    sheet.save(folder / "art/sheet.png")
    (folder / "items.txt").write_text("Item: Key, Coin\n")
    (folder / "game.toml").write_text(GAME)

    levels = [level(index, 48 + 4 * index, height, roofed) for index, height in enumerate(heights)]
    toc = [{"identifier": name, "instancesData": list(_listings(name, levels))} for name in ("Hero", "Crab")]
    if separate:
        (folder / "game").mkdir()
        for place, data in enumerate(levels):
            name = f"game/{data['identifier']}.ldtkl"
            (folder / name).write_text(json.dumps({"__header__": {"app": "LDtk"}, **data}, indent=1))
            levels[place] = data | {"externalRelPath": name, "layerInstances": None}
    project = {"iid": "project", "jsonVersion": "1.5.3", "nextUid": 200, "externalLevels": separate, "toc": toc}
    project |= {"defs": definitions(), "worldLayout": "Free", "levels": levels, "worlds": [], "dummyWorldIid": "world"}
    if worlds:
        halves = {"Day": levels[:3], "Night": levels[3:]}
        listed = [{"identifier": name, "iid": name, "worldLayout": "Free", "levels": halves[name]} for name in halves]
        project |= {"worldLayout": None, "levels": [], "worlds": listed}
    (folder / "game.ldtk").write_text(json.dumps(project, indent="\t"))
    return folder / "game.ldtk"


def _listings(name, levels):
    for data in levels:
        things = data["layerInstances"][0]
        for entity in (entity for entity in things["entityInstances"] if entity["__identifier"] == name):
            iids = {"entityIid": entity["iid"], "layerIid": things["iid"], "levelIid": data["iid"], "worldIid": "world"}
            place = {"worldX": data["worldX"] + entity["px"][0], "worldY": entity["px"][1]}
            yield {"iids": iids, **place, "widPx": GRID, "heiPx": GRID, "fields": {}}


def load(path):
    """A project's JSON, and all its levels'."""
    project = json.loads(path.read_text(encoding="utf-8"))
    levels = [data for world in [project, *project["worlds"]] for data in world["levels"]]
    files = [data["externalRelPath"] and path.parent / data["externalRelPath"] for data in levels]
    return project, [json.loads(file.read_text()) if file else data for file, data in zip(files, levels, strict=True)]


def layer_of(data, name):
    return next(layer for layer in data["layerInstances"] if layer["__identifier"] == name)


def rows_of(layer):
    values, width = layer["intGridCsv"], layer["__cWid"]
    return [values[first : first + width] for first in range(0, len(values), width)]


def values_of(entity, kind):
    for each in (each for each in entity["fieldInstances"] if kind in each["__type"]):
        values = each["__value"] if isinstance(each["__value"], list) else [each["__value"]]
        spelt = [text["params"][0] for text in each["realEditorValues"] if text]
        yield from zip(filter(None, values), spelt, strict=True)


def check_sound(path):
    """All that LDtk's schema does not check: sizes, ids, paths, links, points and the table of contents."""
    project, levels = load(path)
    layers = [(data, layer) for data in levels for layer in data["layerInstances"]]
    entities = {entity["iid"]: (data, layer, entity) for data, layer in layers for entity in layer["entityInstances"]}
    iids = [project["iid"], *(data["iid"] for data in levels), *(layer["iid"] for _, layer in layers)]
    iids += [entity["iid"] for _, layer in layers for entity in layer["entityInstances"]]
    uids = [item["uid"] for item in (*levels, *project["defs"]["layers"], *project["defs"]["entities"])]
    assert len(set(iids)) == len(iids)
    assert len({data["uid"] for data in levels}) == len(levels) and max(uids) < project["nextUid"]
    assert all((path.parent / each["relPath"]).is_file() for each in project["defs"]["tilesets"] if each["relPath"])
    for data, layer in layers:
        grid, width, height = layer["__gridSize"], layer["__cWid"], layer["__cHei"]
        assert 0 <= width * grid - (data["pxWid"] - layer["pxOffsetX"]) < grid
        assert 0 <= height * grid - (data["pxHei"] - layer["pxOffsetY"]) < grid
        assert len(layer["intGridCsv"]) == width * height * (layer["__type"] == "IntGrid")
        assert layer["levelId"] == data["uid"]
        assert not layer["__tilesetRelPath"] or (path.parent / layer["__tilesetRelPath"]).is_file()
        assert all(0 <= each["d"][1] < width * height for each in layer["autoLayerTiles"])
        assert all(each["d"] == [each["px"][1] // grid * width + each["px"][0] // grid] for each in layer["gridTiles"])
    for _, layer, entity in entities.values():
        for link, spelt in values_of(entity, "EntityRef"):
            data, holder, _ = entities[spelt]
            assert (link["entityIid"], link["layerIid"], link["levelIid"]) == (spelt, holder["iid"], data["iid"])
        for point, spelt in values_of(entity, "Point"):
            assert spelt == f"{point['cx']},{point['cy']}"
            assert 0 <= point["cx"] < layer["__cWid"] and 0 <= point["cy"] < layer["__cHei"]
    for table in project["toc"]:
        wanted = [iid for iid, (*_, entity) in entities.items() if entity["__identifier"] == table["identifier"]]
        assert sorted(row["iids"]["entityIid"] for row in table["instancesData"]) == sorted(wanted)
    return project, levels

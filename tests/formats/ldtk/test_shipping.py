"""What a game's loader needs of a new project."""

import json

import pytest

import undertile as ut
from tests.formats.ldtk.projects import GRID, check_sound, field

pytestmark = pytest.mark.filterwarnings("ignore::undertile.errors.NotCarriedWarning")


def add(data, number, kind, box, *fields):
    x, y, width, height = (cells * GRID for cells in box)
    entity = {
        "__identifier": kind,
        "iid": f"{data['iid']}-{kind}-{x}",
        "defUid": number,
        "fieldInstances": list(fields),
    }
    place = {"__grid": list(box[:2]), "__pivot": [0, 0], "px": [x, y], "width": width, "height": height}
    data["layerInstances"][0]["entityInstances"].append(entity | place)


def test_bounds_grow_numbers_move_and_what_is_one_levels_own_stays_out(project, tmp_path):
    whole = json.loads(project.read_text())
    kinds = whole["defs"]["entities"]
    kinds += [
        kinds[-1] | {"identifier": name, "uid": 40 + i} for i, name in enumerate(["View", "Trap", "Sign", "Warp"])
    ]
    for i, data in enumerate(whole["levels"]):
        other = whole["levels"][i - 1]
        things = other["layerInstances"][0]
        link = {"entityIid": things["entityInstances"][0]["iid"], "layerIid": things["iid"], "levelIid": other["iid"]}
        add(data, 40, "View", (0, 0, data["pxWid"] // GRID, 10))
        for x in (14 + i, 34 + i):
            add(data, 41, "Trap", (x, 1, 1, 1), field("at", "Int", (x + 2) * GRID, []))
            add(data, 42, "Sign", (x, 2, 1, 1), field("says", "String", f"This is stage {i}.", []))
            add(data, 43, "Warp", (x, 3, 1, 1), field("way", "EntityRef", link | {"worldIid": "world"}, []))
        data["fieldInstances"] = [field("next", "String", other["identifier"], [other["identifier"]])]
    project.write_text(json.dumps(whole))

    levels = ut.read_levels(project)
    ut.save(ut.fit_levels(levels, game=ut.find_game(project), states=1), tmp_path / "model.json")
    style = ut.load(tmp_path / "model.json")
    (path,) = ut.write_levels(style.generate(5, 100), tmp_path / "new")
    assert all(verdict.accepted for verdict in style.judge_all([*levels, *ut.read_levels(path)]))
    traps = []
    for data in check_sound(path)[1]:
        entities = data["layerInstances"][0]["entityInstances"]
        assert [(*it["px"], it["width"]) for it in entities if it["__identifier"] == "View"] == [(0, 0, 100 * GRID)]
        assert not {"Sign", "Warp"} & {it["__identifier"] for it in entities}
        assert data["fieldInstances"][0]["__value"] is None
        traps += [(it["px"][0] + 2 * GRID, *it["fieldInstances"]) for it in entities if it["__identifier"] == "Trap"]
    assert traps
    for at, own in traps:
        assert (own["__value"], own["realEditorValues"]) == (at, [{"id": "V_Int", "params": [at]}])


def test_init_draws_the_values_and_the_painted_tiles(project):
    ut.init_game(project.parent, overwrite=True)
    assert project.with_name("tile-numbers.png").read_bytes().startswith(b"\x89PNG")

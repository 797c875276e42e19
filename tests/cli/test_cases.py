"""Small games that are easy to get wrong, as a designer meets them."""

import json
import shutil
from pathlib import Path

import pytest

import undertile as ut
from tests.cli.conftest import undertile


@pytest.fixture(autouse=True)
def cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("cases"), tmp_path / "cases"))


def verdicts(case):
    assert undertile(f"fit {case} --states 1 -o model.json").status == 0
    return {verdict["level"]: verdict for verdict in json.loads(undertile(f"score model.json {case} --json").out)}


def test_a_tile_that_is_both_empty_and_solid_blocks():
    assert verdicts("solidvoid")["a.txt"]["completable"] is False


def test_a_misspelt_name_is_reported_and_nothing_claims_to_be_checked():
    said = undertile("fit typo --states 1 -o model.json").out
    assert "[objects] goal: 'exti' matches nothing in these levels. The nearest is 'exit'." in said
    assert "[objects] deadly: 'spiek' matches nothing in these levels." in said
    assert "Completability is not checked" in said
    assert "was not checked" in undertile("generate model.json -o new --length 60 --count 10").out
    assert {verdict["completable"] for verdict in verdicts("typo").values()} == {None}


def test_a_ladder_is_climbed_both_ways():
    assert [verdict["completable"] for verdict in verdicts("ladder").values()] == [False, True]
    rules = Path("ladder/game.toml")
    rules.write_text(rules.read_text().replace("[player]", 'climbable=["H"]\n[player]'))
    assert [verdict["completable"] for verdict in verdicts("ladder").values()] == [True, True]


def test_a_tower_is_read_upward():
    assert "can finish 0 of the 3 levels" in undertile("init tower").out
    assert ut.read_game("tower/game.toml").direction == "up"
    assert {(verdict["accepted"], verdict["completable"]) for verdict in verdicts("tower").values()} == {(False, False)}
    assert undertile("show model.json tower/t0.txt -o tower.png").status == 0


def test_the_sky_is_not_the_filler_above_it():
    undertile("init void")
    tiles = ut.read_game("void/game.toml").tiles
    assert (tiles.empty, set(tiles.solid)) == ("-", {"#", "@"})


def test_the_lines_that_fit_prints_mark_a_passage():
    Path("ladder/down.txt").write_text("S----------------F\n###------------###\n")
    said = undertile("fit ladder --states 1 -o model.json").out
    with Path("ladder/game.toml").open("a") as rules:
        rules.write("\n" + said[said.index("[[passages]]") : said.index("Bits of surprise")])
    assert verdicts("ladder")["down.txt"]["completable"] is True


def generated(case, length=60):
    """Ten new levels as they are read back. They and the approved ones are all accepted."""
    assert all(verdict["accepted"] for verdict in verdicts(case).values())
    assert undertile(f"generate model.json -o new --length {length} --count 10").status == 0
    assert all(verdict["accepted"] for verdict in json.loads(undertile("score model.json new --json").out))
    return ut.read_levels("new")


def test_one_layer_under_three_names_is_one_layer():
    assert [level.layers for level in generated("layers")] == [("World",)] * 10
    assert undertile("reroll model.json layers/l2.tmx --columns 10:40 -o again.tmx").status == 0
    before, after = ut.read_levels(["layers/l2.tmx", "again.tmx"])
    assert after.layers == ("Map",)
    assert after != before


def test_a_map_and_its_export_count_once():
    ut.write_level(ut.read_level("layers/l0.tmx"), "layers/l0.json")
    ut.write_level(ut.read_level("layers/l1.tmx"), "layers/other.json")
    assert list(verdicts("layers")) == ["l0.tmx", "l1.tmx", "l2.tmx", "other.json"]
    assert "Fitted 2 levels" in undertile("fit layers/l0.json layers/l0.tmx layers/l1.tmx -o two.json").out


def of_kind(level, kind):
    return [item for item in level.objects if item.type.partition("|")[0] == kind]


def test_each_new_level_has_one_exit():
    verdicts("twogoals")
    assert undertile("generate model.json -o new --length 60 --count 10").status == 0
    assert [len(of_kind(level, "exit")) for level in ut.read_levels("new")] == [1] * 10
    assert all(verdict["accepted"] for verdict in json.loads(undertile("score model.json new --json").out))


def test_what_every_map_has_once_is_in_each_new_one():
    for level in generated("settings"):
        assert [(item.x, item.y, item.properties) for item in of_kind(level, "Data")] == [(0, 0, (("music", "a"),))]


def test_no_two_files_are_the_same():
    verdicts("dups")
    said = undertile("generate model.json -o new --length 20 --count 10")
    files = [path.read_bytes() for path in Path("new").iterdir()]
    assert len(set(files)) == len(files) > 0
    assert len(files) == 10 or f"only {len(files)} of the 10 levels differ" in said.err


def test_a_position_moves_with_its_object():
    levels = generated("xprop")
    assert undertile("reroll model.json xprop/l0.tmx --columns 10:40 -o again.tmx").status == 0
    triggers = [item for level in (*levels, ut.read_level("again.tmx")) for item in of_kind(level, "trigger")]
    assert {int(dict(item.properties)["x"]) - 16 * item.x for item in triggers} == {32}
    assert {item.x for item in triggers} - {item.x for level in ut.read_levels("xprop") for item in level.objects}

import json
from pathlib import Path

from PIL import Image

from tests.cli.conftest import undertile
from tests.formats.ldtk.projects import check_sound


def test_every_level_command_takes_a_project(project, monkeypatch):
    monkeypatch.chdir(project.parent)

    def run(command):
        result = undertile(command.replace("#", r"\#"))
        assert result.status == 0, result.err
        return result

    run("init . --force")
    run("fit . -o a.json --states 2")
    run("fit game.ldtk#Stage_0 game.ldtk#Stage_1 game.ldtk#Stage_2 -o b.json --states 1")
    assert "points in Crab.patrol" in run("generate a.json -o out --count 20 --length 80").err
    assert len(check_sound(Path("out/level-0.ldtk"))[1]) == 20
    assert json.loads(run("score a.json out --json").out)[1]["level"] == "level-0.ldtk#Level_0_0001"
    assert "b.json" in run("compare a.json b.json --on game.ldtk#Stage_5").out
    run("generate a.json -o pinned --length 48 --pin 0:game.ldtk#Stage_0")
    run("reroll a.json game.ldtk#Stage_3 --columns 10:40 -o out/new.ldtk")
    assert len(check_sound(Path("out/new.ldtk"))[1]) == 6
    run("show a.json out/new.ldtk#Stage_3 -o level.png")
    run("show a.json -o model.png")
    assert Image.open("level.png").width >= 60 * 16
    chunk = json.loads(run("stream a.json --count 2 --chunk 16").out.splitlines()[1])
    ground = chunk["layerInstances"][2]
    assert (chunk["column"], chunk["pxWid"], len(ground["intGridCsv"])) == (16, 128, 160)
    assert len(ground["autoLayerTiles"]) == sum(map(bool, ground["intGridCsv"]))

"""docs/guides/recipes.md, as it is written."""

import os
import re
import shutil
from pathlib import Path

import pytest

import undertile as ut
from tests.runtimes.streams import stream_cases
from tests.studio.conftest import browser  # noqa: F401
from undertile.examples import LEVELS

RECIPES = dict(
    re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (Path(__file__).parents[2] / "docs/guides/recipes.md").read_text("utf-8"))
)
PLACED = """game.scene.scenes[0].children.list.flatMap((layer) =>
    layer.filterTiles((tile) => tile.index === 11).map((tile) => [layer.x / 16 + tile.x, tile.y]))"""


def test_phaser_shows_the_stream_s_tiles(tmp_path, browser):  # noqa: F811
    if not (phaser := os.environ.get("UNDERTILE_PHASER")):
        (pytest.fail if os.environ.get("UNDERTILE_ALL_TOOLS") else pytest.skip)("UNDERTILE_PHASER names no phaser.js")
    ut.export(style := stream_cases()["text"].model, tmp_path, to="js")
    for file in (phaser, LEVELS / "tileset.png"):
        shutil.copy(file, tmp_path)
    (tmp_path / "index.html").write_text(
        f'<script src="phaser.js"></script><script type="module">{RECIPES["js"]}</script>'
    )
    tab, faults = browser.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.route("**/*", lambda route: route.fulfill(path=tmp_path / route.request.url.rpartition("/")[2]))
    tab.goto("http://localhost/index.html")  # Every request is answered from the folder, and none goes out.
    tab.wait_for_function("window.game?.scene.scenes[0]?.children.length === 3")
    tab.evaluate("game.scene.scenes[0].cameras.main.scrollX = 200 * 16")
    tab.wait_for_function("game.scene.scenes[0].children.list[0].x === 128 * 16")

    rows = next(style.stream(1, chunk=288)).rows()
    coins = [[x, y] for x in range(128, 288) for y in range(14) if rows[y][x] == "o"]
    assert sorted(tab.evaluate(PLACED)) == coins != []
    assert faults == []


def test_the_godot_recipe_parses():
    assert pytest.importorskip("gdtoolkit.parser").parser.parse(RECIPES["gdscript"]).children

"""The demo's game, from disk."""

import json
import shutil

import pytest

import undertile as ut
from tests.runtimes.streams import stream_cases
from tests.runtimes.tools import need, run
from tests.studio.conftest import browser  # noqa: F401
from undertile.examples import PLAY
from undertile.examples.game import write_game


def fitted(log, guess):
    guess = ut.read_guess(PLAY / guess)
    return ut.fit_play(ut.read_log([log], guess.log), init=guess)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    modes, regimes = (
        fitted(PLAY / "simulated-play.csv", "modes.toml"),
        fitted(PLAY / "simulated-regions.csv", "regimes.toml"),
    )
    return write_game(tmp_path_factory.mktemp("game"), stream_cases()["text"].model, modes, regimes)


def under_node(page, script):
    """Run a script after the game's models and physics."""
    need("node")
    files = "models/undertile.js", "models/levels.js", "rules.js", "physics.js"
    sources = [(page.parent / file).read_text(encoding="utf-8") for file in files]
    (page.parent / "check.js").write_text("\n".join([*sources, script]), encoding="utf-8")
    return json.loads(run(page.parent, "node", "check.js"))


def test_the_physics_are_those_of_game_toml(page):
    player = stream_cases()["text"].model.game.player
    gaps, ledges = under_node(
        page,
        """
        const ground = (count, height) => Array(count).fill([..."-".repeat(ROWS - height) + "#".repeat(height)]);
        const passes = (gap, ledge) =>
          !!findWay([...ground(9, 2), ...ground(gap, 0), ...ground(9, 2 + ledge)], bodyAt(1, 12), 16);
        const sizes = [1, 2, 3, 4, 5, 6];
        console.log(JSON.stringify([sizes.filter((gap) => passes(gap, 0)), sizes.filter((ledge) => passes(0, ledge))]));
        """,
    )
    assert (gaps, ledges) == ([*range(1, int(player.jump_distance) + 1)], [*range(1, int(player.jump_height) + 1)])


def test_a_search_over_the_game_s_physics_gets_through_2000_columns(page):
    """It shares nothing with the physics that the level graph was built on. Odd seeds are steered toward danger."""
    stuck = under_node(
        page,
        """
        const stuck = [], model = undertile.models.levels;
        for (let seed = 0; seed < 20; seed++) {
          const level = new undertile.LevelStream(model, seed), columns = [];
          while (level.column < 2050) {
            const section = model.sections[(seed + (level.column >> 7)) % model.sections.length];
            if (seed % 2) level.steer({ sections: { [section]: 9 }, tags: { gap: 1, hazard: 1 }, temperature: 2 });
            columns.push(level.next(1).rows);
          }
          const x = columns.findIndex((column) => column.includes("S"));
          if (!findWay(columns, bodyAt(x + 0.5, columns[x].indexOf("S") + 1), 2000)) stuck.push(seed);
        }
        console.log(JSON.stringify(stuck));
        """,
    )
    assert stuck == []


def test_a_player_who_is_stuck_gets_a_hint_and_a_log_that_can_be_fitted(page, browser, tmp_path):  # noqa: F811
    tab, faults = browser.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url))
    # The test keeps the game's time, so that a busy machine plays it just the same.
    tab.add_init_script("requestAnimationFrame = () => { window.isReady = true; };")
    tab.goto(page.as_uri() + "?seed=1")
    tab.wait_for_function("window.isReady", polling=10)

    def play(frames):
        tab.evaluate(f"for (let k = 0; k < {frames}; k++) update(); frame(0);")

    tab.keyboard.down("ArrowRight")
    play(90)
    assert tab.evaluate("game.furthest") >= 6
    assert tab.locator("#hint").is_hidden()
    # With no more than a hop, the first wall or wide gap is the end of the road.
    for _ in range(150):
        if tab.locator("#hint").is_visible():
            break
        for key, frames in (tab.keyboard.down, 2), (tab.keyboard.up, 21):
            key("Space")
            play(frames)
    assert "Stuck?" in tab.locator("#hint").inner_text()
    assert tab.evaluate("director.probability('stuck')") > 0.5
    assert tab.evaluate("game.sparks.length") > 0
    assert "fewer dangers" in tab.locator("#ahead").inner_text()

    with tab.expect_download() as download:
        tab.keyboard.press("l")
    log = shutil.copy(download.value.path(), tmp_path / download.value.suggested_filename)
    model = fitted(log, "modes.toml")
    assert {"move", "jump"} <= set(model.actions)
    assert model.report.steps == len(log.read_text().splitlines()) - 1 > 5
    assert faults == []

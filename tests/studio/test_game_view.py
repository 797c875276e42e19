"""Setting a game up in Chromium."""

import random
import tomllib

import pytest
from PIL import ImageChops
from playwright.sync_api import expect

import undertile as ut
from tests.studio.browsing import after, button, open_card, shown


def test_a_game_is_set_up_by_eye(visit, studio, folder):
    (folder / "game.toml").write_text('# Ours\n[tiles]\nempty = "-"  # the sky\n')
    file = folder / "01-first-steps.txt"
    file.write_text("".join(f"{row[:100]}{'-' * 9}{row[100:]}\n" for row in file.read_text().split()))
    page = visit(studio)
    page.get_by_role("link", name="Set up the game").click()
    button(page, "Add a player").click()
    summary = page.locator(".routes h2")
    expect(summary).to_have_text("The player can finish 0 of 4 levels")
    button(page, "#").drag_to(button(page, "%"))
    for role, tiles in {"solid": "[]{}", "one way": "=&", "start": "S", "goal": "F"}.items():
        button(page, role).click()
        for tile in tiles:
            button(page, tile).click()
    page.get_by_label("New tag").fill("coin")
    page.keyboard.press("Enter")
    button(page, "o").press("Enter")
    page.get_by_label("jump distance").fill("5")
    page.keyboard.press("Enter")
    expect(summary).to_have_text("The player can finish 3 of 4 levels")
    page.get_by_role("button", name="as a passage").click()
    expect(summary).to_have_text("The player can finish 4 of 4 levels")
    text = (folder / "game.toml").read_text()
    game = tomllib.loads(text)
    assert text.startswith('# Ours\n[tiles]\nempty = "-"  # the sky\n') and {*game["tiles"]["solid"]} == {*"#%[]{}"}
    assert (game["tags"], game["player"]["jump_distance"]) == ({"coin": ["o"]}, 5)
    ((first, stop),) = (passage["columns"] for passage in game["passages"])
    assert first < 100 and stop > 109

    page.get_by_label("Add a rule").select_option("number of coin")
    expect(page.locator(".course", has_text="the rules ask for 1 to 10")).to_have_count(4)
    page.get_by_label("Most number of coin").fill("200")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Breaks a rule")).to_have_count(0)
    assert ut.read_game(folder / "game.toml").rules.count == {"coin": (1, 200)}


def test_a_vertical_level_stands_upright_and_counts_from_its_foot(visit, serve, tmp_path):
    for seed in range(3):
        rng = random.Random(seed)
        floors = (("-" * rng.randrange(5) + "====").ljust(8, "-") for _ in range(30))
        (tmp_path / f"{seed}.txt").write_text("".join(f"--------\n{row}\n" for row in floors) + "--------\n########\n")
    rules = '[levels]\ndirection = "up"\n[tiles]\nsolid = ["#"]\none_way = ["="]\n'
    (tmp_path / "game.toml").write_text(rules + "[player]\njump_height = 3\njump_distance = 4\n")
    page = visit(serve(tmp_path))
    page.keyboard.press("3")
    open_card(page, "0.txt")
    page.keyboard.press("0")
    box, original = page.locator(".scene img").bounding_box(), shown(page)
    assert box["height"] == pytest.approx(box["width"] * 62 / 8, rel=0.02)
    for column, action in ((10, page.mouse.down), (39, page.mouse.up)):
        page.mouse.move(box["x"] + 5, box["y"] + box["height"] * (1 - (column + 0.5) / 62))
        action()
    expect(page.locator(".track .selection")).to_have_text("10:40")
    assert page.locator(".track .selection").bounding_box()["y"] == pytest.approx(
        box["y"] + box["height"] * 22 / 62, abs=2
    )
    _, top, _, bottom = ImageChops.difference(after(page, "r"), original).getbbox()
    assert top >= 16 * 22 and bottom <= 16 * 52

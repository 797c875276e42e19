"""The studio as a designer uses it, in Chromium, with the files on disk as the witness."""

import math
import re
import shutil
import tomllib

import pytest
from playwright.sync_api import expect

import undertile as ut
from tests.studio.browsing import after, approve, button, open_card, same, select, shown
from tests.studio.client import contents
from undertile.examples import LEVELS

MARKUP = "<img src=x onerror=alert(1)>"


def test_generate_select_reroll_undo_approve_and_refit(visit, studio, folder):
    before, page = contents(folder), visit(studio)
    page.get_by_label("Seed").fill("7")
    page.get_by_label("length").fill("100")
    expect(page.locator(".card", has_text=re.compile("level-7-.*Accepted.*100 columns"))).to_have_count(8)
    open_card(page, "level-7-0002")
    style = ut.fit_levels(ut.read_levels(folder), game=ut.find_game(folder))
    generated = style.generate(3, 100, seed=7)[2]
    assert same(original := shown(page), ut.draw_level(generated, style.game))

    select(page, 30, 60, 100)
    first, second = after(page, "r"), after(page, "r")
    assert not same(first, original) and not same(second, first)
    assert same(after(page, "Control+z"), first)
    assert same(after(page, "Control+z"), original)
    expect(button(page, "Undo")).to_be_disabled()
    assert same(after(page, "Control+Shift+z"), first)
    page.reload()
    assert same(shown(page), first)
    assert contents(folder) == before

    approve(page, "01-first-steps")
    expect(button(page, "Approved")).to_be_disabled()
    saved = ut.read_level(folder / "01-first-steps-2.txt")
    assert contents(folder) == before | {"01-first-steps-2.txt": "".join(f"{row}\n" for row in saved.rows()).encode()}
    assert same(ut.draw_level(saved, style.game), first)
    assert saved.crop(0, 30) == generated.crop(0, 30) and saved.crop(60, 100) == generated.crop(60, 100)

    page.keyboard.press("4")
    expect(page.locator("tr td:nth-child(2)")).to_have_text(["5", "4"])
    expect(page.locator("#status")).to_have_text("Model is up to date")
    expect(page.locator(".measure", has_text="enemy").locator(".approved i")).to_have_count(5)


def test_locked_columns_outlast_a_reroll_and_pinned_ones_enter_the_candidates(visit, studio, folder):
    page, harvest = visit(studio), ut.read_level(folder / "04-harvest-road.txt")
    page.keyboard.press("3")
    open_card(page, "04-harvest-road")
    select(page, 50, 80, harvest.width)
    page.keyboard.press("l")
    expect(button(page, "Re-roll the rest")).to_be_visible()
    after(page, "r")
    approve(page, "locked")
    locked = ut.read_level(folder / "locked.txt")
    assert locked.crop(50, 80) == harvest.crop(50, 80)
    assert locked.crop(0, 50) != harvest.crop(0, 50) and locked.crop(80, 140) != harvest.crop(80, 140)

    expect(button(page, "Approved")).to_be_visible()
    select(page, 50, 80, harvest.width)
    expect(button(page, "Unlock")).to_be_visible()
    page.keyboard.press("p")
    page.get_by_label("Column of the pin").fill("20")
    page.get_by_label("Seed").fill("9")
    page.locator(".card", has_text="level-9-0001").focus()
    approve(page, "pinned")
    assert ut.read_level(folder / "pinned.txt").crop(20, 50) == harvest.crop(50, 80)
    expect(page.locator(".card", has_text="level-9-0001")).to_contain_text("Saved as pinned.txt")


def test_the_controls_steer_as_the_python_call_does(visit, studio, folder):
    page = visit(studio)
    for name in ("meadow", "caves"):
        page.locator(".choice:visible", has_text=name).click()
    for label, value in {"Share of meadow": "2", "enemy": "1.5", "temperature": "1.3", "length": "120"}.items():
        page.get_by_label(label).fill(value)
    page.keyboard.press("n")
    open_card(page, "level-2-0000")
    style = ut.fit_levels(ut.read_levels(folder), game=ut.find_game(folder))
    steering = {"sections": [("meadow", 2), ("caves", 1)], "tags": {"enemy": 1.5}, "temperature": 1.3}
    assert same(shown(page), ut.draw_level(style.generate(1, 120, seed=2, **steering)[0], style.game))


def test_an_edit_on_disk_is_judged_and_its_reason_leads_to_the_place(visit, studio, folder):
    page, file = visit(studio), folder / "01-first-steps.txt"
    page.keyboard.press("3")
    open_card(page, "01-first-steps")
    expect(page.locator(".verdict .badge")).to_have_text("Accepted")
    file.write_text("".join(f"{row[:100]}{'-' * 9}{row[100:]}\n" for row in file.read_text().split()))
    reason, fault = page.locator(".reason", has_text="cannot get across"), page.locator(".track .fault").last
    expect(reason).to_be_visible()
    expect(fault).not_to_be_in_viewport()
    reason.click()
    expect(fault).to_be_in_viewport()
    expect(page.locator(".remedy")).to_contain_text("Mark as a passage")
    first, stop = map(int, page.locator(".track .selection").inner_text().split(":"))
    assert first <= 100 and 109 <= stop <= 130
    expect(page.locator(".remedy")).to_contain_text(f"columns {first}:{stop} mends it")
    page.keyboard.press("r")
    expect(page.locator(".verdict .badge")).to_have_text("Accepted")

    width = page.locator(".track").bounding_box()["width"]
    page.keyboard.press("-")
    assert page.locator(".track").bounding_box()["width"] == width / 2


def test_naming_a_section_keeps_the_comments_and_names_stay_text(visit, studio, folder):
    (folder / "a&amp;b 'bad'.txt").write_text("XXX\nXXX\nXX\n")
    rules, page = (folder / "game.toml").read_text(), visit(studio)
    page.get_by_role("link", name="See why").click()
    expect(page.locator(".broken:visible")).to_contain_text("a&amp;b 'bad'.txt, line 3")
    expect(page.locator(".card:visible")).to_have_count(4)

    page.keyboard.press("4")
    page.get_by_label("Name of caves").fill(name := "<b>deep</b> <img>")
    page.keyboard.press("Enter")
    expect(page.get_by_label(f"Name of {name}")).to_have_value(name)
    assert (folder / "game.toml").read_text() == rules.replace("[sections.caves]", f'[sections."{name}"]')
    expect(page.locator(".graph .name", has_text="deep")).to_have_text(name)
    page.keyboard.press("Escape")
    page.keyboard.press("3")
    expect(page.locator(".card:visible", has_text="08-old-mine").locator(".band")).to_contain_text(name)
    assert page.locator("img:not([src])").count() == 0


def test_an_empty_folder_waits_for_levels_and_offers_rules(visit, serve, tmp_path):
    page = visit(serve(tmp_path))
    expect(page.get_by_text("No levels here yet")).to_be_visible()
    for name in ("01-first-steps.txt", "02-millpond.txt"):
        shutil.copyfile(LEVELS / name, tmp_path / name)
    (tmp_path / "broken.txt").write_text("##\n#\n##\n")
    expect(page.locator(".card")).to_have_count(8)
    button(page, "Write a first guess").click()
    expect(button(page, "Write a first guess")).to_be_hidden()
    assert "player" in tomllib.loads((tmp_path / "game.toml").read_text())
    style = ut.fit_levels(ut.read_levels(sorted(tmp_path.glob("0*"))), game=ut.read_game(tmp_path / "game.toml"))
    fresh = style.generate(8, int(page.get_by_label("length").input_value()), seed=1)
    scores = [f"{-style.judge(level).per_column / math.log(2):.2f} bits" for level in fresh]
    expect(page.locator(".card", has_text="Accepted")).to_contain_text(scores)


def tiled_folder(folder):
    """The folder's text levels as Tiled maps. Each character is a tile of the bundled sheet."""
    for file in folder.glob("*.txt"):
        rows = file.read_text().split()
        cells = ",".join("0" if tile == "-" else str(ord(tile)) for row in rows for tile in row)
        size = f'width="{len(rows[0])}" height="{len(rows)}"'
        file.with_suffix(".tmx").write_text(
            f'<map version="1.10" orientation="orthogonal" {size} tilewidth="16" tileheight="16">'
            '<tileset firstgid="1" name="all" tilewidth="16" tileheight="16" tilecount="208" columns="16">'
            '<image source="tileset.png" width="256" height="208"/></tileset>'
            f'<layer id="1" name="ground" {size}><data encoding="csv">{cells}</data></layer></map>'
        )
        file.unlink()
    (folder / "game.toml").write_text(f'[tags]\n"{MARKUP}" = ["all:100"]\n')
    return folder


@pytest.mark.parametrize("suffix", [".tmx", ".ldtk"])
def test_an_editors_level_is_saved_in_its_format_and_watched(visit, serve, folder, request, suffix):
    if suffix == ".tmx":
        folder = tiled_folder(folder)
    else:
        samples, folder = request.getfixturevalue("corpora") / "data/ldtk-samples", folder / "project"
        (folder / "atlas").mkdir(parents=True)
        for file in [samples / "Typical_2D_platformer_example.ldtk", *samples.glob("atlas/*.png")]:
            shutil.copyfile(file, folder / file.relative_to(samples))
    before, page = contents(folder), visit(serve(folder))
    open_card(page)
    assert page.locator("img[src=x]").count() == 0
    after(page, "r")
    approve(page, "new")
    expect(page.locator(".verdict h2")).to_contain_text(f"new{suffix}")
    saved = folder / f"new{suffix}"
    assert contents(folder) == before | {saved.name: saved.read_bytes()}
    level = ut.read_level(saved)
    assert same(shown(page), ut.draw_level(level, ut.find_game(folder)))

    ut.write_level(level.crop(0, 30), saved, overwrite=True)
    expect(page.locator(".verdict dd").first).to_have_text("30")


def test_actions_keep_their_order_and_their_selection_and_the_card_keeps_the_work(visit, studio):
    page = visit(studio)
    page.get_by_label("length").fill("100")
    open_card(page, "100 columns")
    original, held = shown(page), []
    select(page, 30, 70, 100)
    page.route("**/api/reroll", lambda route: held.append(route))
    for key in ("r", "r", "l", "Escape"):
        page.keyboard.press(key)
    for place in range(2):  # The answers come only now.
        while len(held) <= place:
            page.wait_for_timeout(10)
        assert held[place].request.post_data_json["columns"] == [[30, 70]]
        held[place].continue_()
    expect(page.locator(".track .lock")).to_have_count(1)
    last = shown(page)
    assert same(last, original, 0, 29) and same(last, original, 71) and not same(last, original)

    page.keyboard.press("1")
    open_card(page, "level-1-0001")
    page.keyboard.press("1")
    open_card(page, "Re-rolled")
    assert same(shown(page), last)
    page.keyboard.press("Control+z")
    after(page, "Control+z")
    assert same(after(page, "Control+z"), original)


def test_the_controls_say_what_is_so(visit, studio, folder):
    page = visit(studio)
    page.set_viewport_size({"width": 800, "height": 600})
    button(page, "Next").focus()
    for seed in (2, 3):
        page.keyboard.press("Enter")
        expect(page.locator(".card").first).to_contain_text(f"level-{seed}-")
    page.get_by_label("Seed").fill("-4")
    expect(page.locator(".seed [role=alert]")).to_contain_text("0")

    page.locator(".card").first.focus()
    approve(page, "w9")
    expect(page.locator(".card").first).to_contain_text("Saved as w9.txt")
    shutil.copyfile(LEVELS / "02-millpond.txt", folder / "w9.txt")
    expect(page.locator(".saved")).to_have_count(0)

    open_card(page)
    expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
    select(page, 40, 70, int(page.locator(".verdict dd").first.inner_text()))
    page.keyboard.press("p")
    page.get_by_label("Column of the pin").fill("1.5")
    expect(page.locator(".pin [role=alert]")).not_to_be_empty()

    (folder / "game.toml").write_text("[oops")
    expect(page.get_by_text("game.toml cannot be read")).to_be_visible()
    expect(page.locator(".broken:visible")).to_contain_text("not valid TOML")
    expect(page.locator("#status")).to_have_text("No model")


def test_saving_a_name_keeps_one_being_typed_and_the_plan(visit, studio):
    page = visit(studio)
    page.locator(".choice:visible", has_text="caves").click()
    page.keyboard.press("4")
    page.get_by_label("Name of meadow").fill("half a na")
    page.get_by_label("Name of caves").fill("grotto")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of grotto")).to_be_visible()
    expect(page.get_by_label("Name of meadow")).to_have_value("half a na")
    page.get_by_role("link", name="Candidates").click()
    expect(page.locator(".plan .chip:visible")).to_have_text(["grotto"])

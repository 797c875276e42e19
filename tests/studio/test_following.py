"""What the studio shows depends on what the folder holds, and not on how it came to."""

import random
import re
import shutil

import pytest
from PIL import Image

import undertile as ut
from tests.formats.ldtk.projects import build
from tests.studio.client import Direct
from undertile.errors import SkippedFileWarning
from undertile.examples import LEVELS

TILED = LEVELS.with_name("tiled")


@pytest.fixture
def studio(folder):
    return Direct(folder)


def verdicts(studio):
    return {level["name"]: level for level in studio.shown()["levels"]}


def rewrite(file, change):
    file.write_text("".join(f"{change(row)}\n" for row in file.read_text().split()))


def test_after_each_random_change_it_shows_what_a_fresh_start_does(studio, folder):
    rng, rules = random.Random(5), (folder / "game.toml").read_text()

    def level():
        return rng.choice(sorted(file for file in folder.glob("*.txt") if file.stem != "README"))

    def cut(column):
        return lambda row: row[:column] + row[column + 1 :]

    changes = [
        lambda: shutil.copyfile(file := rng.choice(sorted(LEVELS.glob("1*.txt"))), folder / file.name),
        lambda: level().unlink(),
        lambda: level().rename(folder / f"moved-{rng.randrange(99)}.txt"),
        lambda: rewrite(level(), cut(rng.randrange(40))),
        lambda: rewrite(level(), lambda row: row[:60]),
        lambda: level().write_text("##\n#\n##\n"),
        lambda: (folder / "README.txt").write_text("Our levels\n"),
        lambda: (folder / "odd.tmx").write_text("<map"),
        lambda: [(folder / "game.toml").write_text(rules + "[oops"), compare(), (folder / "game.toml").unlink()],
        lambda: (folder / "game.toml").write_text(rules.replace("jump_height = 3", "jump_height = 4")),
        lambda: studio.ask("approve", key=studio.candidate(seed=rng.randrange(99))["key"], name="new"),
    ]

    def compare():
        assert studio.shown() == Direct(folder).shown()

    studio.settled()
    for change in rng.sample(changes, len(changes)):
        change()
        compare()


def test_levels_that_arrive_later_are_accepted_as_score_accepts_them(corpora, tmp_path):
    first, *others = sorted((corpora / "data/smb").glob("*.txt"))
    for file in (first, first.with_name("game.toml")):
        shutil.copyfile(file, tmp_path / file.name)
    (studio := Direct(tmp_path)).settled()
    for file in others:
        shutil.copyfile(file, tmp_path / file.name)
    shown = verdicts(studio).values()
    assert [(level["verdict"]["accepted"], level["oddities"]) for level in shown] == [(True, [])] * 14
    style = ut.fit_levels(levels := ut.read_levels(tmp_path), game=ut.find_game(tmp_path))
    assert [level["verdict"]["per_column"] for level in shown] == [style.judge(level).per_column for level in levels]


def test_a_slip_is_an_oddity_until_it_is_undone(studio, folder):
    # The other levels must show often enough how a crate is built.
    rewrite(shutil.copyfile(LEVELS / "04-harvest-road.txt", folder / "long.txt"), lambda row: row + row[5:])
    file, before = folder / "04-harvest-road.txt", verdicts(studio)
    text = file.read_text()
    rewrite(file, lambda row: row[:11] + row[12:])
    oddities = verdicts(studio)[file.name]["oddities"]
    assert [reason["kind"] for reason in oddities if reason["columns"][0] in (10, 11)] == ["broken"]
    elsewhere = studio.ask("reroll", key=studio.approved(file.name)["key"], columns=[[60, 100]])
    assert oddities[0] in elsewhere["oddities"]
    mend = studio.ask("remedy", key=studio.approved(file.name)["key"], reason=oddities[0])["reroll"]
    assert not re.search(r"\[[^]]", "".join(studio.workshop.shelf.get(mend["key"]).rows()))
    file.write_text(text)
    assert verdicts(studio) == before


def test_odd_files_are_listed_and_cost_no_level(studio, folder):
    for name in ("01-first-steps.tmx", "lantern.tsx"):
        shutil.copyfile(TILED / name, folder / name)
    (folder / "README.txt").write_text("Our levels\n")
    (folder / "unreadable.tmx").write_text("<map")
    state = studio.settled()
    assert [error["name"] for error in state["errors"]] == ["01-first-steps.tmx", "README.txt", "unreadable.tmx"]
    with pytest.warns(SkippedFileWarning):
        assert [level["name"] for level in state["approved"]] == [level.name for level in ut.read_levels(folder)]
    assert len(state["approved"]) == 4


def test_the_designers_project_outweighs_the_approved_copies(tmp_path):
    project = build(tmp_path / "game", heights=(10, 10))
    studio = Direct(project.parent)
    studio.settled()
    for level in studio.ask("generate", count=5, length=60):
        studio.ask("approve", key=level["key"], name="copy")
    assert len(studio.settled()["approved"]) == 7
    project.write_text(project.read_text().replace('"Crab"', '"Lobster"'))
    state = studio.settled()
    assert [level["name"] for level in state["approved"]] == ["game.ldtk#Stage_0", "game.ldtk#Stage_1"]
    assert len(state["errors"]) == 5 and all("Lobster" in error["message"] for error in state["errors"])


def section_names(studio):
    return [section["name"] for section in studio.settled()["style"]["sections"]]


@pytest.mark.parametrize("running", [True, False])
def test_a_name_outlasts_a_renamed_level_or_can_be_given_again(folder, running):
    (folder / "game.toml").write_text('[sections.mine]\nspans = [{ level = "08-old-mine", columns = [0, 80] }]\n')
    studio = Direct(folder)
    if running:
        studio.settled()
    (folder / "08-old-mine.txt").rename(folder / "pit.txt")
    if not running:
        assert "08-old-mine, which is not among" in studio.settled()["folder"]["remarks"][0]
        studio.ask("name", section=section_names(studio)[0], name="mine")
    assert "mine" in section_names(studio) and not studio.settled()["folder"]["remarks"]


@pytest.mark.parametrize("length", [100, 50])
def test_a_marked_level_may_be_shortened(studio, folder, length):
    rewrite(folder / "05-down-the-burrow.txt", lambda row: row[:length])
    assert "caves" in section_names(studio)
    remark = f"game.toml marks columns 63:139 of 05-down-the-burrow, which has {length}"
    assert remark in studio.settled()["folder"]["remarks"]


def test_no_section_lasts_longer_than_the_longest_level(studio, folder):
    (folder / "05-down-the-burrow.txt").unlink()
    longest = max(level.width for level in ut.read_levels(folder))
    assert all(section["stay"] <= longest for section in studio.shown()["model"]["sections"])


def test_an_edited_sheet_is_picked_up(serve, folder):
    studio = serve(folder)
    path = f"/pictures/{studio.candidate()['key']}"
    before, fit = studio.send("GET", path), studio.settled()["style"]["fit"]
    Image.new("RGB", (256, 208), "red").save(folder / "tileset.png")
    assert studio.settled()["style"]["fit"] != fit and studio.send("GET", path) != before


def test_pins_move_aside_for_each_other_and_outlast_the_studio(studio, folder):
    key, harvest = studio.approved("04-harvest-road.txt")["key"], ut.read_level(folder / "04-harvest-road.txt")
    assert [studio.ask("pin", key=key, columns=columns) for columns in ([50, 80], [60, 80])] == [50, 100]
    assert "overlap the pin at 50:80" in studio.refusal("movepin", place=1, at=70)
    studio.ask("movepin", place=1, at=120)
    (again := Direct(folder)).settled()
    again.ask("approve", key=again.ask("generate", count=1, length=200)[0]["key"], name="pinned")
    level = ut.read_level(folder / "pinned.txt")
    assert (level.crop(50, 80), level.crop(120, 140)) == (harvest.crop(50, 80), harvest.crop(60, 80))
    for _ in range(2):
        again.ask("movepin", place=0, at=None)
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("]", "", "is damaged"),
        ('"at"', '"from"', ": [0].at is missing"),
        ('"layers": {"tiles": ["', '"layers": {"tiles": ["-', "different sizes"),
    ],
)
def test_a_damaged_file_of_pins_spoils_nothing_else(studio, folder, old, new, why):
    studio.ask("pin", key=studio.approved("04-harvest-road.txt")["key"], columns=[50, 80])
    (file := folder / ".undertile-pins.json").write_text(file.read_text().replace(old, new))
    assert [(error["name"], why in error["message"]) for error in studio.settled()["errors"]] == [(file.name, True)]
    assert studio.candidate()["verdict"]["accepted"]

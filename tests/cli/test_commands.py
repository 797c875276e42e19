import json
import math
import re
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pytest
from PIL import Image

from undertile.cli import terminal
from undertile.formats.level_files import read_level, read_levels, write_level
from undertile.formats.model_file import load, save
from undertile.levels.level import Level

FIRST = "levels/01-first-steps.txt"


def test_the_demo_s_suggestions_work(demo, run):
    assert Image.open("demo.png").width > 1000
    assert "Accepted" in demo[1].out
    suggestions = re.findall(r"(?m)^  undertile (.*)", demo[1].out)
    assert suggestions
    for command in suggestions:
        assert run(command).status == 0, command


def test_fit_shows_progress_and_ends_with_both_scores(run):
    Path("levels/game.toml").unlink()
    result = run("fit levels --plain --states 2:3 -o plain.json")
    style = load("plain.json")
    assert result.err
    training, held_out = (-score / math.log(2) for score in (style.report.training, style.report.held_out))
    assert result.out.endswith(f"Bits of surprise a column: training {training:.3f}, held-out {held_out:.3f}\n")
    assert set(style.report.choices) == {2, 3}
    assert "not checked" in run("generate plain.json -o out").out


def test_fit_names_the_levels_that_wrong_physics_cannot_finish(run):
    game = Path("levels/game.toml")
    game.write_text(game.read_text().replace("jump_distance = 4", "jump_distance = 2"))
    assert re.search(r"02-millpond\.txt: stuck at column \d+", run("fit levels --plain --states 4 -o short.json").out)


def test_a_level_model_comes_back_bit_for_bit(run):
    save(load("model.json"), "again.json")
    assert Path("again.json").read_bytes() == Path("model.json").read_bytes()


def test_generate_gives_what_python_gives_whatever_the_count(run):
    assert run("generate model.json -o three --count 3 --length 80 --seed 7").status == 0
    assert run("generate model.json -o one --length 80 --seed 7").status == 0
    assert read_levels("three") == load("model.json").generate(3, 80, seed=7)
    assert read_levels("one") == read_levels("three")[:1]


def test_steering_options_reach_the_model(run):
    options = "--sections caves=2,ruins --more enemy --less gap --curve coin=-1,1 --temperature 1.2 --copy-cap 14"
    assert run(f"generate model.json -o out {options}").status == 0
    assert read_levels("out") == load("model.json").generate(
        sections=[("caves", 2), ("ruins", 1)],
        tags={"enemy": 1, "gap": -1, "coin": [-1, 1]},
        temperature=1.2,
        copy_cap=14,
    )


def test_pins_stand_where_they_were_put(run):
    level = read_level(FIRST)
    piece, finish = level.crop(32, 43), level.crop(level.width - 10, level.width)
    write_level(piece, "a: piece.txt")
    write_level(finish, "finish.txt")
    assert run("generate model.json -o out --length 120 --pin '50:a: piece.txt' --pin end:finish.txt").status == 0
    made = read_level("out")
    assert (made.crop(50, 61), made.crop(110, 120)) == (piece, finish)


def test_reroll_changes_only_its_columns(run):
    assert run(f"reroll model.json {FIRST} --columns 40:80 -o new.txt").status == 0
    old, new = read_level(FIRST), read_level("new.txt")
    assert (new.crop(0, 40), new.crop(80, new.width)) == (old.crop(0, 40), old.crop(80, old.width))
    assert new.crop(40, 80) != old.crop(40, 80)


def test_score_reports_a_pit_that_is_too_wide(run):
    write_level(Level.from_rows([row[:28] + "-" * 12 + row[28:] for row in read_level(FIRST).rows()]), "pit.txt")
    result = run(f"score model.json {FIRST} pit.txt --json")
    good, bad = json.loads(result.out)
    assert result.status == 1
    assert (good["level"], good["accepted"], good["completable"]) == ("01-first-steps.txt", True, True)
    assert good["per_column"] == pytest.approx(good["log_probability"] / good["columns"])
    assert (bad["accepted"], bad["completable"]) == (False, False)
    assert any(reason["columns"][0] <= 30 < reason["columns"][1] for reason in bad["reasons"])
    assert bad["reasons"][0]["message"] in run("score model.json pit.txt").out


def test_tiles_never_seen_get_a_finite_score_and_cannot_drive_the_terminal(run):
    Path("[red]\x1b[2J.txt").write_text("ΩΩΩΩ\nЖЖЖЖ\n", encoding="utf-8")
    assert math.isfinite(json.loads(run("score model.json . --json").out)[0]["log_probability"])
    assert r"[red]\x1b[2J.txt" in run("score model.json .").out


def test_compare_ranks_and_warns_of_training_levels(run):
    run("fit levels --plain --states 4 -o plain.json")
    standings = json.loads(run(f"compare plain.json model.json --on generated {FIRST} --json").out)
    assert [standing["model"] for standing in standings] == ["model.json", "plain.json"]
    assert standings[0]["trained_on"] == ["01-first-steps.txt"]
    assert "1 of the 6 levels in its training set" in run(f"compare plain.json model.json --on={FIRST} generated").out


def test_a_stream_resumes_from_any_line(run):
    lines = run("stream model.json --seed 3 --count 4 --chunk 20 --more coin").out.splitlines()
    assert [json.loads(line)["column"] for line in lines] == [0, 20, 40, 60]
    Path("saved.jsonl").write_text(f"{lines[0]}\n{lines[1]}\n\n")
    assert run("stream model.json --resume saved.jsonl --count 2 --chunk 20").out.splitlines() == lines[2:]


def test_a_stream_is_steered_as_it_runs(run, monkeypatch):
    def only(name):
        return json.dumps({"sections": {other: int(other == name) for other in load("model.json").names}}) + "\n"

    monkeypatch.setattr(sys, "stdin", StringIO(only("meadow") + "\n" + only("caves") + "\n" * 4))
    chunks = ["".join(json.loads(line)["rows"]) for line in run("stream model.json --interactive").out.splitlines()]
    assert len(chunks) == 7
    assert "%" not in chunks[1]
    assert "%" in chunks[-1]


def test_a_stream_finishes_when_it_is_asked_to(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", StringIO('\n{"finish": true}\n' + "\n" * 50))
    lines = run("stream model.json --interactive --chunk 8").out.splitlines()
    *before, last = map(json.loads, lines)
    assert last["finished"]
    assert not any("finished" in chunk for chunk in before)
    assert sum("".join(chunk["rows"]).count("F") for chunk in (*before, last)) == 1
    Path("played.jsonl").write_text(lines[-1])
    assert run("stream model.json --resume played.jsonl").out == ""


def test_a_stream_ends_quietly_when_its_reader_leaves(run):
    code = "from undertile.cli import main, terminal; terminal.PATIENCE = None; main()"
    command = [sys.executable, "-c", code, "stream", "model.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["column"] == 0
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_loads_nothing_heavy():
    code = "import sys, undertile.cli; print({'numba', 'numpy', 'matplotlib', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_compiling_is_announced_once():
    code = (
        "from undertile.cli.terminal import announce_compiling; import numba; announce_compiling();"
        "numba.njit(lambda: 1)(); numba.njit(lambda: 2)()"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.count("Compiling") == 1


@pytest.mark.parametrize(
    "command",
    [
        f"reroll model.json {FIRST} --columns 40:80 -o {FIRST}",
        f"fit levels -o {FIRST}",
        f"show model.json {FIRST} -o levels/tileset.png",
        f"show model.json -o {FIRST}",
        "generate model.json -o generated --count 5 --length 90 --seed 1",
        "init levels",
    ],
)
def test_no_command_overwrites_a_designer_s_file(run, command):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*.*")}

    before = files()
    assert run(command).status == 2
    assert files() == before


def test_force_overwrites(run):
    before = read_level(FIRST)
    assert run(f"reroll model.json {FIRST} --columns 40:80 -o {FIRST} --force").status == 0
    assert read_level(FIRST) != before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit ragged.txt -o m.json", "ragged.txt, line 2"),
        ("fit empty -o m.json", "empty holds no levels"),
        ("fit levels -o m.json --states six", "--states should look like 6 or 2:8, not 'six'"),
        ("fit levels -o m.json --game absent.toml", "cannot read absent.toml"),
        ("score cut.json levels", "cut.json is cut off"),
        ("score newer.json levels", 'newer.json has "version": 99'),
        ("score hollow.json levels", "hollow.json: the model is damaged"),
        (f"score {FIRST} model.json", "01-first-steps.txt is not an undertile model"),
        ("generate model.json -o out --pin piece.txt", "--pin should look like"),
        ("generate model.json -o out --more enemies", "enemy"),
        ("generate model.json -o out --sections cave", "caves"),
        ("generate model.json -o out --curve enemy", "--curve should look like"),
        ("generate model.json -o out --count 0", "count"),
        ("generate model.json -o model.json", "cannot write"),
        (f"reroll model.json {FIRST} --columns 40-80 -o new.txt", "--columns should look like"),
        ("reroll model.json levels --columns 40:80 -o new.txt", "holds 20 levels"),
        ("compare model.json model.json levels", "--on"),
        ("stream model.json --resume cut.json", "last line"),
    ],
)
def test_bad_input_gets_one_line(run, command, message, monkeypatch):
    monkeypatch.setattr(terminal, "PATIENCE", None)
    model = Path("model.json").read_text(encoding="utf-8")
    Path("cut.json").write_text(model[: len(model) // 2], encoding="utf-8")
    Path("newer.json").write_text(model.replace('"version": 1', '"version": 99'), encoding="utf-8")
    Path("hollow.json").write_text(json.dumps(json.loads(model) | {"model": {}}))
    Path("ragged.txt").write_text("---\n--\nXXX\n")
    Path("empty").mkdir()
    result = run(command)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_a_long_wait_is_shown_and_a_short_one_is_not(run, monkeypatch):
    for patience, said in (0, True), (None, False):
        monkeypatch.setattr(terminal, "PATIENCE", patience)
        assert ("Making levels...\n" in run("generate model.json -o new").err) == said


def test_levels_of_different_heights_stand_on_one_floor(run):
    write_level(Level.from_rows(read_level(FIRST).rows()[3:]), "short.txt")
    tall, short = json.loads(run(f"score model.json {FIRST} short.txt --json").out)
    assert tall["log_probability"] == short["log_probability"]

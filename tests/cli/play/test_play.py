import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import undertile as ut
from tests.runtimes.tools import run as run_tool

LOG = "play/simulated-play.csv"


def test_the_demo_runs_the_whole_loop(demo):
    assert all(words in demo[1].out for words in ("simulated", "show a hint", "the level turns to"))


@pytest.mark.parametrize("name", ["modes.json", "regimes.json"])
def test_a_model_is_saved_bit_for_bit(run, name):
    ut.save(model := ut.load(name), "again.json")
    assert Path("again.json").read_bytes() == Path(name).read_bytes()
    assert ut.load("again.json") == model


def test_track_gives_each_interleaved_player_the_filter_s_beliefs(run):
    lines = [json.loads(line) for line in run(f"play track modes.json {LOG} --json").out.splitlines()]
    model, own = ut.load("modes.json"), [line for line in lines if line["session"] == "sim-07"]
    beliefs = model.hmm.filter([model.rules.action(line["event"]) for line in own])
    np.testing.assert_allclose([list(line["belief"].values()) for line in own], beliefs, atol=1e-12)
    assert len(lines) == 6000
    assert any(line["triggers"] == ["hint"] for line in lines)


def test_other_triggers_need_no_refit_and_names_stay_text(run):
    Path("eager.toml").write_text("[triggers.help]\nmode = 'stuck'\nabove = 0.01\nsteps = 1")
    Path("new.jsonl").write_text('{"player": "a\\u001b[2J", "event": "fall", "seconds": 1}\n')
    out = run("play track modes.json new.jsonl --triggers eager.toml").out
    assert out.startswith("a\\x1b[2J")
    assert out.endswith("-> help\n")


def test_compare_ranks_models_on_a_log(run):
    Path("rules.toml").write_text(Path("play/modes.toml").read_text().partition("[modes]")[0])
    assert run(f"play fit {LOG} --init rules.toml --states 1 -o one.json").status == 0
    best, other = json.loads(run(f"compare one.json modes.json --on {LOG} --json").out)
    assert (best["model"], other["behind"] > 3 * other["uncertainty"]) == ("modes.json", True)
    assert "kind 'play' is needed" in run(f"compare modes.json model.json --on {LOG}").err


@pytest.mark.parametrize("what", ["modes.json", "regimes.json", "regimes.json play/simulated-regions.csv"])
def test_show_draws_each_mode_in_its_colour(run, what):
    assert run(f"show {what} -o picture.png").status == 0
    colours = {colour for count, colour in Image.open("picture.png").getcolors(1 << 24) if count > 5000}
    assert {(0xE6, 0x9F, 0), (0x56, 0xB4, 0xE9), (0, 0x9E, 0x73)} <= colours


def test_export_replaces_only_its_own_files(run):
    assert run("play export modes.json --to csharp -o game").status == 0
    assert run("play export modes.json --to csharp -o game --triggers play/modes.toml").status == 0
    Path("game/ModesModel.cs").write_text(mine := "// Not Written by `undertile play export`")
    assert "is not an undertile export" in run("play export modes.json --to csharp -o game").err
    assert Path("game/ModesModel.cs").read_text() == mine


@pytest.mark.parametrize(("to", "suffix"), [("js", "mjs"), ("csharp", "cs")])
def test_no_export_replaces_another_model_s(run, to, suffix):
    model, names = ut.load("modes.json"), ["режимы", "モード", "v1.2", "v12", "my modes", "🙂"]
    for name in names * 2:
        ut.export(model, "game", to=to, name=name)
    assert len(list(Path("game").glob(f"*.{suffix}"))) == len(names) + 1
    for name in ("my_modes", "🙃"):
        with pytest.raises(ut.UndertileError, match=f"not an undertile export of a model called '{name}'"):
            ut.export(model, "game", to=to, name=name)


def test_a_model_replaces_only_one_of_its_own_kind(run):
    Path("guess.toml").write_text('# for the "format": "undertile model", "kind": "play"\n')
    fit_play = f"play fit {LOG} --init play/modes.toml -o"
    for command, path in (fit_play, "guess.toml"), (fit_play, "model.json"), ("fit levels -o", "modes.json"):
        before = Path(path).read_bytes()
        assert "is not an undertile model of kind" in run(f"{command} {path}").err
        assert Path(path).read_bytes() == before
    assert run(f"{fit_play} regimes.json").status == run(f"{fit_play} model.json --force").status == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"play fit {LOG} -o m.json", "with --session; it has 'seconds', 'player', 'event'"),
        ("play fit absent.csv -o m.json --session a --event b", "cannot read absent.csv"),
        (f"play fit {LOG} -o {LOG} --session player --event event", "is not an undertile model"),
        (f"play fit {LOG} -o m.json --init play/modes.toml --tick 0", "tick must be"),
        (f"play fit {LOG} -o m.json --init play/modes.toml --time-unit weeks", "time unit must be"),
        (f"play track model.json {LOG}", "kind 'play' is needed"),
        (f"play track regimes.json {LOG}", "no 'region' for the session"),
        ("play track modes.json untimed.csv", "no 'seconds' for the time"),
        ("play export modes.json --to lua -o game", "js, script, csharp or gdscript"),
        (f"show modes.json {LOG} --play sim-7 -o p.png", "did you mean 'sim-"),
    ],
)
def test_bad_input_gets_one_line(run, command, message):
    Path("untimed.csv").write_text("player,event\np,jump\n")
    result = run(command)
    assert (result.status, result.out) == (2, "")
    assert message in result.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("log", "columns", "events", "summary"),
    [
        ("waves.tsv.gz", "session_id --event event_data.event_custom --time timestamp", 9335, "665 without an event"),
        ("waves.tsv.gz", "session_id --event event_name --time timestamp", 10_000, "49 sessions"),
        ("mario-play.csv.gz", "episode --event event_code --time step", 82_354, "225 sessions"),
    ],
)
def test_real_logs_fit_and_track_as_they_are(run, corpora, log, columns, events, summary):
    path = corpora / "data" / "logs" / log
    assert summary in run(f"play fit '{path}' -o real.json --states 2 --session {columns}").out
    tracked = run(f"play track real.json '{path}'")
    assert (tracked.status, tracked.out.count("\n"), "unknown" in tracked.err) == (0, events, False)


def test_a_game_may_send_accents_decomposed(tmp_path):
    hmm = ut.HMM([1], [[1]], [[0.5, 0.5]], ["only"], ["épée", "café"])
    model, events = ut.PlayModel(hmm, ut.Rules({"café": ("thé_*",)})), ["e\u0301pe\u0301e", "the\u0301_vert", "épée"]
    assert [model.code(event) for event in events] == [0, 1, 0]
    ut.export(model, tmp_path, to="js", name="épées")
    (tmp_path / "game.mjs").write_text(
        f'import model from "./\\u00e9p\\u00e9es.mjs"; console.log({json.dumps(events)}.map(model.code, model).join());'
    )
    assert run_tool(tmp_path, "node", "game.mjs") == "0,1,0\n"

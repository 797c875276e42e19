"""What users stored with release 0.1.0 still opens, and means what it meant."""

import json
import shutil

import pytest

import undertile as ut

LEVEL_MODELS = {"levels": "candidate.txt", "plain": "candidate.txt", "tiled": "tiled/02-millpond.tmx", "ldtk": "ldtk"}


@pytest.fixture(scope="module")
def released(corpora, tmp_path_factory):
    """A copy, because users move their projects."""
    return shutil.copytree(corpora / "released", tmp_path_factory.mktemp("moved") / "released")


@pytest.fixture(scope="module")
def expected(released):
    return json.loads((released / "expected.json").read_bytes())


def test_no_stored_model_is_left_untested(released):
    assert {path.stem for path in released.glob("*.json")} == {"expected", "hmm", "modes", "regimes", *LEVEL_MODELS}


def test_a_saved_tracker_goes_on(released, expected):
    tracker = ut.load(released / "hmm.json").tracker()
    tracker.restore(expected["saved"]["tracker"])
    assert tracker.step("flat") == pytest.approx(expected["next"]["tracker"], rel=1e-12)


def test_a_saved_director_goes_on(released, expected):
    director = ut.load(released / "modes.json").director()
    director.restore(expected["saved"]["director"])
    director.observe("open_map", time=5)
    assert director.probability("stuck") == pytest.approx(expected["next"]["director"], rel=1e-12)


def test_a_saved_regime_chain_goes_on(released, expected):
    chain = ut.load(released / "regimes.json").regime_chain()
    chain.restore(expected["saved"]["regimes"])
    assert [chain.step() for _ in expected["next"]["regimes"]] == expected["next"]["regimes"]


@pytest.mark.parametrize("name", ["hmm", "modes", "regimes"])
def test_a_model_opens_whole(released, tmp_path, name):
    ut.save(model := ut.load(released / f"{name}.json"), tmp_path / "again.json")
    assert ut.load(tmp_path / "again.json") == model


@pytest.mark.parametrize("name", ["levels", "plain", "tiled"])
def test_a_level_model_scores_as_it_did(released, expected, name):
    (verdict,) = ut.load(released / f"{name}.json").judge_all(ut.read_levels([released / LEVEL_MODELS[name]]))
    assert verdict.log_probability == pytest.approx(expected["scores"][name], rel=1e-9)


@pytest.mark.parametrize("name", LEVEL_MODELS)
def test_a_level_model_makes_levels_that_can_be_written_and_read(released, tmp_path, name):
    style = ut.load(released / f"{name}.json")
    ut.write_levels(style.generate(count=2, length=60, seed=1), tmp_path)
    assert [verdict.columns for verdict in style.judge_all(ut.read_levels([tmp_path]))] == [60, 60]


def test_a_stored_stream_goes_on_from_its_last_column(released):
    *_, last = map(json.loads, (released / "stream.jsonl").read_text("utf-8").splitlines())
    stream = ut.load(released / "levels.json").stream(state=json.loads(last["state"]))
    assert stream.column == last["column"] + len(last["rows"][0])
    assert len(next(stream).rows()) == len(last["rows"])

"""Real levels, measured by a judge that shares no code with the product."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest

import undertile as ut
from tests.levels.worlds import columns_of


@pytest.fixture(scope="module")
def judge(corpora):
    return SimpleNamespace(**runpy.run_path(str(corpora / "tools" / "level_judge.py")))


def read(corpora, name):
    return ut.read_levels(corpora / "data" / name), ut.read_game(corpora / "data" / name / "game.toml")


@pytest.mark.parametrize(("name", "divergence"), [("smb", 0.04), ("mario-land", 0.08)])
def test_quality(corpora, judge, name, divergence):
    levels, game = read(corpora, name)
    style, rules = ut.fit_levels(levels, game=game), judge.read_game(corpora / "data" / name)
    approved = judge.with_height(list(map(columns_of, levels)), style.height, style.empty)
    found = judge.measure(list(map(columns_of, style.generate(200, 200))), approved, rules)
    assert (found["completable"], found["intact"]) == (1, 1)
    assert found["pattern_kl"] <= divergence
    assert found["copy_max"] <= 24
    assert found["distinct_columns"] >= 33
    assert found["persistence"] >= (0.45 if name == "smb" else 0.4)
    stuck = {
        level.name for level, columns in zip(levels, approved, strict=True) if not judge.completable(columns, rules)
    }
    assert set(style.report.stuck) == stuck


def test_held_out_levels(corpora):
    levels, game = read(corpora, "smb")
    verdicts = []
    for fold in range(5):
        style = ut.fit_levels([level for i, level in enumerate(levels) if i % 5 != fold], game=game, states=5)
        verdicts += style.judge_all(levels[fold::5])
        assert not any(style.judge(level.flipped()).accepted for level in levels[fold::5])
    assert sum(verdict.accepted for verdict in verdicts) >= 11
    assert -sum(v.log_probability for v in verdicts) / sum(v.columns for v in verdicts) / np.log(2) < 0.82 * 3.597

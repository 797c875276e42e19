"""Fitting makes its steps from whole columns, and the director from one event at a time. They must agree."""

import numpy as np
import polars as pl
import pytest

import undertile as ut
from tests.runtimes.cases import ACTIONS, EVENTS, random_model
from undertile.play.log import Rows
from undertile.play.plays import plays_of
from undertile.play.timeline import timeline_of

NAMES = {"session": "who", "event": "what", "time": "when"}


def steps_of(rules, actions, *rows):
    log = ut.read_log(pl.DataFrame(rows, ["who", "what", "when"], orient="row"), **NAMES)
    plays = plays_of(rules, actions, (), Rows.read(log.sources[0]).batches)
    return [
        steps.squeeze(axis=1).tolist() if len(steps.T) == 1 else steps.tolist()
        for steps in np.split(plays.steps, np.cumsum(plays.lengths)[:-1])
    ]


def test_sessions_are_sorted_stably_and_split_at_pauses():
    rows = ("q", "c", 5), ("p", "b", 2), ("q", "a", 5), ("p", "a", 1), ("q", "b", 5), ("p", "c", 12), ("p", "a", 23)
    assert steps_of(ut.Rules(pause=10), "abc", *rows) == [[0, 1, 2], [0], [2, 0, 1]]


def test_a_tick_holds_its_commonest_action_or_idle():
    events = ("a", 0.5), ("b", 0.6), ("b", 1.4), ("b", 1.5), ("a", 1.6), ("new", 3.5), ("new", 4.5), ("a", 4.6)
    assert steps_of(ut.Rules(tick=1), ["a", "b", "idle"], *(("p", *e) for e in events)) == [[1, 1, 2, -1, 0]]


def test_counts_fall_into_levels():
    rules = ut.Rules(tick=1, counts={"a": (1, 3), "b": (2,)})
    events = [("a", 0.0)] * 3 + [("b", 0.5), ("b", 2), ("b", 2), ("a", 2), ("other", 3)]
    assert steps_of(rules, "ab", *(("p", *e) for e in events)) == [[[2, 0], [0, 0], [1, 1], [0, 0]]]
    assert rules.alphabets("ab") == [("0", "1-2", "3+"), ("0-1", "2+")]


def test_only_a_star_is_special_in_a_pattern_and_the_first_match_wins():
    rules = ut.Rules({"one": ("a.[b]?", "x*z"), "two": ("x*",)}, ignore=("xx*",))
    events = "a.[b]?", "a.b!", "x\nz", "xy", "xxz", "Xz"
    assert [rules.action(event) for event in events] == ["one", "a.b!", "one", "two", None, "Xz"]


@pytest.mark.parametrize("ticks", [{}, {"tick": 0.3}, {"tick": 1.1, "counts": {"move": (1, 2), "jump": (1,)}}])
def test_the_director_sees_the_steps_that_fitting_does(ticks):
    rng = np.random.default_rng(1)
    model = random_model(rng, ut.Rules(ACTIONS, ("ping*",), 5, **ticks), ["attack", "idle", "jump", "move"])
    times = 1.7e9 + np.cumsum(rng.choice([0, 0.1, 0.3, 1, 5, 5.1], 2000, p=[0.3, 0.3, 0.2, 0.18, 0.01, 0.01]))
    log = ut.read_log(pl.DataFrame({"who": "p", "what": rng.choice(EVENTS, 2000), "when": times}), **NAMES)
    timeline, readings = timeline_of(model, log), [tracked.reading for tracked in ut.Tracking(model, log)]

    assert sorted(name for reading in readings for name in reading.triggers) == sorted(n for _, n in timeline.triggers)
    np.testing.assert_allclose(readings[-1].belief, timeline.beliefs[-1], atol=1e-12)
    possible = np.vstack([model.hmm.start, timeline.beliefs])
    assert max(np.abs(possible - reading.belief).sum(axis=1).min() for reading in readings) < 1e-12

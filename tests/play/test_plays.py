"""Fitting makes its steps from whole columns, and the director from one event at a time. They must agree."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import undertile as ut
from tests.runtimes.cases import ACTIONS, BINS, EVENTS, random_model
from undertile.play.contexts import Context
from undertile.play.log import Rows
from undertile.play.plays import plays_of
from undertile.play.timeline import timeline_of

NAMES = {"session": "who", "event": "what", "time": "when"}


def steps_of(rules, actions, *rows):
    log = ut.read_log(pl.DataFrame(rows, ["who", "what", "when"], orient="row"), **NAMES)
    plays = plays_of(rules, actions, {}, Rows.read(log.sources[0]).batches)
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


@pytest.mark.parametrize("has_memory", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"bins": BINS, "gaps": (0.1, 1)},
        {"tick": 0.3},
        {"tick": 1.1, "counts": {"move": (1, 2), "jump": (1,)}},
        {"tick": 1.1, "bins": BINS},
    ],
)
def test_the_director_sees_the_steps_that_fitting_does(rules, has_memory):
    rng, rules = np.random.default_rng(1), ut.Rules(ACTIONS, ("ping*",), 5, **rules)
    contexts = [Context(0), Context(0, before=False), Context(2), Context(0)] * has_memory
    model = random_model(rng, rules, ["attack", "idle", "jump", "move"], contexts, durations=has_memory)
    times = 1.7e9 + np.cumsum(rng.choice([0, 0.1, 0.3, 1, 5, 5.1], 2000, p=[0.3, 0.3, 0.2, 0.18, 0.01, 0.01]))
    rows = {"who": "p", "what": rng.choice(EVENTS, 2000), "when": times, "id": rng.integers(1000, size=2000)}
    numbers = {name: rng.choice([-1, 0, 0.5, 2, np.nan], 2000) for name in rules.bins}
    log = ut.read_log(pl.DataFrame(rows | numbers), **NAMES, id="id", numbers=list(numbers))
    timeline, readings = timeline_of(model, log), [tracked.reading for tracked in ut.Tracking(model, log)]

    assert sorted(name for reading in readings for name in reading.triggers) == sorted(n for _, n in timeline.triggers)
    np.testing.assert_allclose(readings[-1].belief, timeline.beliefs[-1], atol=1e-12)
    possible = np.vstack([model.hmm.start, timeline.beliefs])
    assert max(np.abs(possible - reading.belief).sum(axis=1).min() for reading in readings) < 1e-12


def read(text, tmp_path, **names):
    (tmp_path / "log.csv").write_text(text)
    return pl.concat(ut.read_log(tmp_path / "log.csv", **names).batches(Counter()))


def test_a_session_and_an_event_may_be_several_columns(tmp_path):
    text = "user,n,name,passed\na:b,c,level_end,false\na,b:c,jump,\na,,jump,\na,1,,true\n"
    rows = read(text, tmp_path, session=["user", "n"], event=["name", "passed"])
    assert rows.rows() == [(r"a\:b:c", "level_end:false"), (r"a:b\:c", "jump")]


def test_only_the_same_event_with_the_same_id_in_the_same_session_is_a_repeat():
    rows = pl.DataFrame({"s": [*"pppppq"], "e": [*"aabaaa"], "id": [1, 1, 1, None, None, 1]})
    log = ut.read_log(rows, session="s", event="e", id="id")
    model = ut.fit_play(log, 1)
    tracking = ut.Tracking(model, log)
    assert (model.report.steps, len(list(tracking))) == (5, 5)
    assert model.report.dropped == tracking.dropped == {"repeating an id": 1}


def test_numbers_are_read_as_people_write_them_or_refused(tmp_path):
    names = {"session": "s", "event": "e", "numbers": "hp"}
    assert read("s;e;hp\np;a;3,25\np;a;\np;a;NaN\np;a;True\n", tmp_path, **names)["number"].to_list() == [
        3.25,
        None,
        None,
        1,
    ]
    for value, message in ("1,250", "ambiguous"), ("12 kg", "should hold numbers"):
        with pytest.raises(ut.UndertileError, match=message):
            read(f"s;e;hp\np;a;{value}\n", tmp_path, **names)

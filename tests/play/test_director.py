import json
import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import undertile as ut


def telling(symbols="ab", rules=None, **trigger):
    """Each symbol puts the belief in "stuck" at a known value, whatever came before: a is 0.9, b 0.1 and c 0.5."""
    emission = [[0.05, 0.45, 0.5], [0.45, 0.05, 0.5]]
    hmm = ut.HMM([0.5, 0.5], np.full((2, 2), 0.5), emission, ["fine", "stuck"], [*symbols, "c"])
    return ut.PlayModel(hmm, rules or ut.Rules(), {"hint": ut.Trigger("stuck", **trigger)})


def firings(model, events):
    director = model.director()
    return [step for step, event in enumerate(events) if director.observe(event).triggers]


@pytest.mark.parametrize(
    ("trigger", "events", "steps"),
    [
        ({"steps": 3}, "aabaaaaaa", [5]),
        ({"steps": 1, "release": 0.3}, "acacaba", [0, 6]),
        ({"steps": 1, "release": 0.6}, "acacaba", [0, 2, 4, 6]),
        ({"steps": 1, "cooldown": 5}, "ababababab", [0, 6]),
        ({"steps": 1, "cooldown": 5}, "abaaaaaaa", [0, 5]),
        ({"steps": 1, "above": 0.95}, "aaaa", []),
    ],
)
def test_a_trigger_fires_when_its_rule_says(trigger, events, steps):
    assert firings(telling(**trigger), events) == steps


def test_an_unknown_or_impossible_event_counts_as_missing():
    hmm = ut.HMM([1, 0], [[0.6, 0.4], [0, 1]], np.eye(2), ["early", "late"], ["a", "b"])
    director = ut.PlayModel(hmm).director()
    readings = [director.observe(event) for event in ("b", "new", None, "a")]
    assert [reading.unknown for reading in readings] == [True, True, True, False]
    np.testing.assert_allclose([reading.belief for reading in readings], hmm.filter([None, None, None, "a"]))


def test_a_player_who_does_nothing_gets_a_hint_and_a_long_pause_starts_afresh():
    director = telling(["idle", "b"], ut.Rules(tick=1, pause=60), steps=3).director()
    director.observe("b", 100.0)
    assert [director.advance(time).triggers for time in (103.9, 104.0, 1e9)] == [(), ("hint",), ()]
    assert director.observe("b", 1e9).belief.tolist() == [0.5, 0.5]
    with pytest.raises(ut.UndertileError, match="needs the time"):
        director.observe("b")


def test_a_restored_director_goes_on_as_the_saved_one():
    model = telling(["idle", "b"], ut.Rules(tick=1), steps=2, cooldown=9)
    first, second = model.director(), pickle.loads(pickle.dumps(model)).director()
    for time in np.arange(0, 30, 2.6):
        second.restore(json.loads(json.dumps(first.save(), allow_nan=False)))
        one, other = first.observe("b", time), second.observe("b", time)
        assert one.triggers == other.triggers
        np.testing.assert_allclose(one.belief, other.belief)
    for wrong in (telling().director().save(), model.regime_chain().save(), [], "text"):
        with pytest.raises(ut.UndertileError, match="saved director"):
            first.restore(wrong)


@pytest.fixture
def regimes():
    hmm = ut.HMM(
        [0, 1, 0], [[0.8, 0.2, 0], [0.1, 0.6, 0.3], [0.5, 0, 0.5]], np.eye(3), ["calm", "raid", "storm"], "abc"
    )
    return ut.PlayModel(hmm, sections={"calm": {"meadow": 3}})


def test_a_regime_chain_follows_its_transitions(regimes):
    chain, counts = regimes.regime_chain(seed=1), np.zeros((3, 3))
    for _ in range(40_000):
        before = chain.index
        chain.step()
        counts[before, chain.index] += 1
    np.testing.assert_allclose(counts / counts.sum(axis=1, keepdims=True), regimes.hmm.transition, atol=0.015)
    assert not counts[regimes.hmm.transition == 0].any()


def test_nudges_mix_into_the_next_step_alone(regimes):
    landed = Counter()
    for seed in range(10_000):
        chain = regimes.regime_chain(seed)
        chain.nudge("storm", 0.5)
        chain.nudge("calm", 0.2)
        landed[chain.step()] += 1
        assert chain.save()[3:] == [1, 0, 0, 0]
    wanted = 0.8 * (0.5 * regimes.hmm.transition[1] + [0, 0, 0.5]) + [0.2, 0, 0]
    np.testing.assert_allclose([landed[state] / 10_000 for state in regimes.states], wanted, atol=0.015)


def test_a_trigger_nudges_the_regime_which_sets_the_sections(regimes):
    chain = regimes.regime_chain()
    telling(steps=1, nudge="calm", strength=1).director(chain).observe("a")
    assert (chain.sections, chain.step(), chain.sections) == ({}, "calm", {"meadow": 3})
    with pytest.raises(ut.UndertileError, match="no regime 'clam'; did you mean 'calm'"):
        telling(nudge="clam").director(chain)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda model: model.director(model), "regime_chain"),
        (lambda model: replace(model, rules=replace(model.rules, pause=9)).director().observe("a", "1"), "of seconds"),
        (lambda model: ut.Tracking(model.hmm, None), "fit_play or load"),
        (lambda model: ut.export("modes.json", "game", to="js"), "fit_play or load"),
        (lambda model: ut.compare_play([model, model], None), "a dict"),
    ],
)
def test_the_wrong_kind_of_argument_is_refused_with_the_right_one(slip, message):
    with pytest.raises(ut.UndertileError, match=message):
        slip(telling())

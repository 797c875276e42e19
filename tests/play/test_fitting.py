import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest

import undertile as ut
from tests.play.simulated import GUESS, simulated
from undertile.examples import PLAY
from undertile.examples.play.simulate import PLAYER, RATES, REGIMES


@pytest.fixture(scope="module")
def rows():
    return simulated(100, 300)


def accuracy(model, unseen, names=None):
    found = [tracked.reading.mode for tracked in ut.Tracking(model, ut.read_log(unseen, GUESS.log))]
    orders = [model.states] if names is None else permutations(names)
    return max((pl.Series(found).replace(model.states, order) == unseen["mode"]).mean() for order in orders)


@pytest.mark.parametrize("given", ["a guess", "labels", "a range"])
def test_live_accuracy_is_within_a_point_of_the_true_model_s(rows, given):
    if given == "a guess":
        model = ut.fit_play(ut.read_log(rows, GUESS.log), init=GUESS)
    elif given == "labels":
        some = rows.with_columns(mode=pl.when(pl.col("player").is_in(["p0", "p1"])).then("mode"))
        model = ut.fit_play(ut.read_log(some, GUESS.log, label="mode"))
    else:
        model = ut.fit_play(ut.read_log(rows, GUESS.log), range(2, 5))
    unseen = simulated(60, 300, seed=1)
    best = accuracy(ut.PlayModel(PLAYER), unseen)
    assert len(model.states) == 3
    assert accuracy(model, unseen, PLAYER.states if given == "a range" else None) > best - 0.01 > 0.7
    scores = model.report.held_out
    assert scores.no_states < scores.first_order < scores.modes


def test_each_mode_is_described(rows):
    modes = ut.fit_play(ut.read_log(rows, GUESS.log), init=GUESS).modes
    assert [mode.name for mode in modes] == ["exploring", "fighting", "stuck"]
    assert [next(iter(mode.typical)) for mode in modes] == ["move", "attack", "jump"]
    np.testing.assert_allclose([mode.dwell for mode in modes], PLAYER.dwell_times(), rtol=0.15)
    np.testing.assert_allclose(
        [mode.share for mode in modes], [(rows["mode"] == m).mean() for m in PLAYER.states], atol=0.02
    )


def test_regimes_come_back_from_counts():
    guess = ut.read_guess(PLAY / "regimes.toml")
    hmm = ut.fit_play(ut.read_log(PLAY / "simulated-regions.csv", guess.log), init=guess).hmm
    np.testing.assert_allclose(hmm.transition, REGIMES.transition, atol=0.05)
    np.testing.assert_allclose(
        [table[:, 0] for table in hmm.emissions], np.exp(-np.array([*RATES.values()])), atol=0.06
    )


def test_labels_name_the_states_of_ticks_too(rows):
    guess = replace(GUESS, modes={}, events=replace(GUESS.events, tick=2))
    model = ut.fit_play(ut.read_log(rows.head(6000), GUESS.log, label="mode"), 4, init=guess)
    assert model.states == (*PLAYER.states, "mode-4")
    assert model.actions[model.hmm.emission[1].argmax()] == "attack"


def test_the_fit_does_not_depend_on_how_rows_are_interleaved_or_filed(rows, tmp_path):
    for number, part in enumerate(rows.sample(fraction=1, shuffle=True, seed=0).iter_slices(11_000)):
        part.write_csv(tmp_path / f"{number}.csv")
    whole, filed = (ut.fit_play(ut.read_log(log, GUESS.log), init=GUESS) for log in (rows, tmp_path))
    assert whole.hmm == filed.hmm
    assert (whole.report.reordered, filed.report.reordered > 10_000) == (0, True)


def test_slips_in_a_guess_are_pointed_out(rows):
    rules = replace(GUESS.events, actions=GUESS.events.actions | {"swim": ("swim*",)}, ignore=("hurt",))
    guess = replace(GUESS, events=rules, modes=GUESS.modes | {"stuck": {"jmup": 1, "fall": 2}})
    report = ut.fit_play(ut.read_log(rows, GUESS.log), init=guess).report
    assert report.dropped == {"ignored by a pattern": (rows["event"] == "hurt").sum()}
    assert report.rows == report.steps + sum(report.dropped.values()) == len(rows)
    assert all(words in " ".join(report.warnings) for words in ("patterns of 'swim'", "did you mean 'jump'"))


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ({"time": None}, {"init": GUESS}, "need a time column"),
        ({}, {"init": GUESS, "states": 4}, "the guess has 3 modes"),
        ({}, {"states": 101}, "past the limit of 100"),
        ({"label": "event"}, {"init": GUESS}, "no mode for the label"),
        ({}, {"init": ut.Guess(events=ut.Rules(tick=1, counts={"jmp": (1,)}))}, "did you mean 'jump'"),
        ({}, {"init": ut.Guess(events=ut.Rules(ignore=("*",)))}, "30,000 ignored by a pattern"),
        ({}, {"init": ut.Guess(events=ut.Rules(tick=0.001, pause=9))}, "nearly all empty"),
        ({}, {"init": ut.Guess(triggers=GUESS.triggers)}, "there is no mode 'stuck'"),
    ],
)
def test_refusals(rows, names, options, message):
    with pytest.raises(ut.UndertileError, match=message):
        ut.fit_play(ut.read_log(rows, replace(GUESS.log, **names)), **options)


@pytest.mark.parametrize("rules", [{}, {"tick": 1}, {"tick": 1, "counts": {"sword_swing": (1,), "fall": (1,)}}])
def test_parts_may_be_empty_or_too_small_to_split(rules):
    """One session has nearly all of a log that is large enough to be dealt into parts."""
    rows = pl.concat([simulated(1, 420_000), simulated(2, 1).filter(player="p1")])
    rows = rows.with_columns(mode=pl.when(pl.col("seconds") < 2000).then("mode"))
    model = ut.fit_play(ut.read_log(rows, GUESS.log, label="mode"), init=ut.Guess(events=ut.Rules(**rules)))
    assert (model.report.sessions, model.report.steps) == (2, len(rows))
    np.testing.assert_allclose(model.hmm.transition, PLAYER.transition, atol=0.02)


def test_a_few_labels_find_their_mode_in_a_large_log():
    rows = simulated(300, 1000).with_columns(mode=pl.when(player="p7", mode="stuck").then("mode"))
    model = ut.fit_play(ut.read_log(rows, GUESS.log, label="mode"), 3)
    assert model.states[0] == "stuck"
    assert set(model.modes[0].typical) == {"jump", "fall", "open_map"}


def test_a_mode_that_the_log_lacks_is_pointed_out(rows):
    rows = rows.with_columns(event=pl.when(pl.int_range(pl.len()) == 5000).then(pl.lit("drown")).otherwise("event"))
    guess = replace(GUESS, modes={"busy": {"attack": 1}, "roaming": {"move": 1}, "drowning": {"drown": 1}}, triggers={})
    warnings = ut.fit_play(ut.read_log(rows, GUESS.log), init=guess).report.warnings
    assert any(warning.startswith("Unlike the guess: 'drowning'.") for warning in warnings)


def test_a_whole_json_column_is_not_taken_for_the_event(rows):
    with pytest.raises(ut.UndertileError, match="name a field"):
        ut.fit_play(ut.read_log(rows.with_columns(event=pl.struct("event").struct.json_encode()), GUESS.log), 2)


def test_one_event_is_enough_to_fit(rows):
    assert ut.fit_play(ut.read_log(rows.head(1), GUESS.log), 2).report.held_out is None


@pytest.mark.parametrize("states", [3, range(2, 4)])
def test_a_few_random_events_are_not_called_modes(states):
    rng = np.random.default_rng(1)
    noise = pl.DataFrame({"player": rng.integers(10, size=40), "event": rng.integers(8, size=40)})
    report = ut.fit_play(ut.read_log(noise, session="player", event="event"), states).report
    assert (report.held_out, report.choices) == (None, {})


def test_a_model_gains_nothing_in_a_comparison_by_not_knowing_an_event():
    def model(**chances):
        return ut.PlayModel(ut.HMM([1], [[1]], [[*chances.values()]], ["only"], chances))

    models = {"narrow": model(b=0.9, a=0.1), "wide": model(a=0.5, b=0.3, c=0.2)}
    log = ut.read_log(pl.DataFrame({"s": [*"pppqq"], "e": [*"acbaa"]}), session="s", event="e")
    comparison = ut.compare_play(models, log)
    best, other = comparison.standings
    assert (best.model, comparison.unknown) == ("wide", {"c": 1})
    assert (best.log_probability, other.per_step) == pytest.approx((math.log(0.5**3 * 0.3), math.log(0.1**3 * 0.9) / 4))
    assert other.uncertainty == pytest.approx(np.std([math.log(5 / 3) / 2, math.log(5)], ddof=1) / 2**0.5)
    with pytest.raises(ut.UndertileError, match="different event rules"):
        ut.compare_play(models | {"other": replace(models["wide"], rules=ut.Rules(ignore=("x",)))}, log)

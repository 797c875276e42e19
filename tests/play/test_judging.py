"""Are the modes real?"""

import os
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import undertile as ut
from undertile.hmm.learning.shapes import flat_model
from undertile.play.baselines import Baseline
from undertile.play.contexts import Context
from undertile.play.plays import Plays
from undertile.play.training import Training
from undertile.play.workers import Workers

NAMES = {"session": "s", "event": "e"}
STICKY = [[0.95, 0.05], [0.05, 0.95]]
MODES = ut.HMM([0.5, 0.5], STICKY, [[0.8, 0.2], [0.2, 0.8]], symbols=["win", "lose"])
CHAIN = ut.HMM([0.5, 0.5], [[0.75, 0.25], [0.25, 0.75]], np.eye(2), symbols=["win", "lose"])


def drawn(hmm, sessions=30, length=80, seed=0):
    rng = np.random.default_rng(seed)
    events = [event for _ in range(sessions) for event in hmm.sample(length, seed=rng).symbols]
    return pl.DataFrame({"s": np.repeat(np.arange(sessions), length), "e": events}).with_row_index("t")


def fitted(rows, states=2, names=NAMES, **options):
    return ut.fit_play(ut.read_log(rows, **names), states, **options)


@pytest.mark.parametrize("seed", range(3))
def test_modes_are_better_and_a_chain_is_a_tie(seed):
    assert [fitted(drawn(hmm, seed=seed)).report.verdict for hmm in (MODES, CHAIN)] == ["better", "tie"]


def test_modes_that_are_held_to_less_than_a_chain_are_worse():
    cycle = ut.HMM(np.full(4, 0.25), 0.8 * np.roll(np.eye(4), 1, axis=1) + 0.05, np.eye(4))
    scores = fitted(drawn(cycle), previous=False).report.held_out
    assert (scores.verdict, scores.against) == ("worse", "a first-order chain")


@pytest.mark.parametrize("session", [0, 7])
def test_a_rare_event_changes_nothing(session):
    rows = drawn(MODES)
    rare = pl.concat([rows, rows.filter(s=session).head(15).with_columns(e=pl.lit("crash"))])
    before, after = (fitted(each).report.held_out for each in (rows, rare))
    assert after.verdict == "better"
    assert after.gain.value == pytest.approx(before.gain.value, abs=0.01)
    one, chained = (fitted(rare, 1, previous=previous).report.held_out for previous in (False, True))
    assert (one.modes, chained.modes) == pytest.approx((one.no_states, one.first_order), abs=1e-9)


def test_the_sessions_names_change_nothing():
    rows = drawn(MODES, 12)
    one, other = fitted(rows), fitted(rows.with_columns(s=pl.format("p{}", pl.col("s") * 7 % 12)))
    assert (one.hmm, one.report.held_out) == (other.hmm, other.report.held_out)


def test_one_long_session_is_judged_in_stretches():
    assert fitted(drawn(MODES, 1, 4000)).report.verdict == "better"


def test_the_chain_is_witten_bell_with_half_a_count_for_each_symbol():
    def plays(*sequences):
        steps, count = np.concatenate(sequences)[:, None], len(sequences)
        return Plays(steps, {}, np.array([*map(len, sequences)]), np.arange(count), [""] * count)

    seen, unseen = ([0, 0, 1, 0], [1, 1, 2]), [0, 2, 3, 1]
    pairs, wanted = Counter(pair for play in seen for pair in pairwise([None, *play])), 0
    for before, symbol in pairwise([None, *unseen]):
        after = [count for (first, _), count in pairs.items() if first == before]
        alone, novelty, floor = ([3, 3, 1, 0][symbol] + 0.5) / 9, max(len(after), 1), 0.5 * sum(after) / 7
        wanted += np.log((pairs[before, symbol] + novelty * alone + floor) / (sum(after) + novelty + 4 * floor))
    assert Baseline.of(0, Context(0), [4], plays(*seen)).scores(plays(unseen)) == pytest.approx([wanted])


def test_pooling_the_pairs_that_never_occur_changes_no_fit():
    """The fit must be a fixed point of textbook EM on the whole table, and score other play as that table does."""
    rng, width = np.random.default_rng(0), 12
    sticky = [np.repeat(rng.integers(2, size=10), 20) for _ in range(2)]
    seen, unseen = (
        Plays((4 * modes + rng.integers(most, size=200))[:, None], {}, np.array([200]), np.array([0]), [""])
        for modes, most in zip(sticky, (3, 8), strict=True)
    )
    training = Training(Workers(), [seen], [width], [Context(0)], seed=0, quick=False)
    model = training.searched(training.in_context(flat_model((0, 1), [tuple(range(width))])), [], is_guess=False)
    (whole,), chain = training.whole(model), ut.Chain(model.start, model.transition)
    assert model.emission.size < whole.size / 3

    def cells(plays):
        return np.append(0, plays.steps[:-1, 0] + 1) * width + plays.steps[:, 0]

    chances, added = training.baselines[0].table
    counts = np.tile(added / 2 + np.sqrt(width) * chances, (2, 1))
    np.add.at(counts.T, cells(seen), chain.smooth(ut.Likelihoods(whole.T[cells(seen)])))
    counts = counts.reshape(2, -1, width)
    np.testing.assert_allclose(whole.reshape(counts.shape), counts / counts.sum(axis=2, keepdims=True), rtol=1e-3)
    wanted = chain.log_likelihood(ut.Likelihoods(whole.T[cells(unseen)]))
    assert training.scores(model, unseen) == pytest.approx([wanted])


def test_modes_that_are_grown_score_as_well_as_those_that_are_searched_for():
    rng = np.random.default_rng(0)
    rows = drawn(ut.HMM(np.full(4, 0.25), 0.9 * np.eye(4) + 0.025, rng.dirichlet(np.full(10, 0.5), 4)))
    grown, searched = fitted(rows, range(2, 6)), fitted(rows, 4)
    assert len(grown.states) == 4
    assert grown.report.held_out.modes == pytest.approx(searched.report.held_out.modes, abs=1e-3)
    np.testing.assert_allclose(grown.hmm.emission, searched.hmm.emission, atol=1e-3)


def test_kinds_of_player_are_not_called_passing_modes():
    kinds = fitted(drawn(ut.HMM([0.5, 0.5], np.eye(2), MODES.emission), 100, 24))
    assert kinds.kinds_of_player == ["mode-1", "mode-2"]
    assert any(warning.startswith("Kinds of player") for warning in kinds.report.warnings)
    stuck_for_good = ut.HMM([1, 0], [[0.95, 0.05], [0, 1]], MODES.emission)
    assert [fitted(drawn(hmm, 100, 24)).kinds_of_player for hmm in (MODES, stuck_for_good)] == [[], []]


def test_modes_that_differ_only_in_what_follows_what_are_found(tmp_path):
    """One mode repeats the last event and the other alternates. Each has both events equally often."""
    repeats = drawn(ut.HMM([0.5, 0.5], STICKY, [[0.9, 0.1], [0.2, 0.8]]), 60, 150)
    model = fitted(repeats.with_columns(pl.col("e").cum_sum().over("s") % 2))
    assert model.report.verdict == "better"
    table = np.array(model.dependences[0].emission)
    np.testing.assert_allclose(np.sort([table[1, :, 0], table[2, :, 1]]), [[0.2, 0.9]] * 2, atol=0.04)
    np.testing.assert_allclose(model.hmm.transition, STICKY, atol=0.02)
    ut.save(model, tmp_path / "model.json")
    assert ut.load(tmp_path / "model.json") == model


def test_a_number_that_merely_goes_with_the_event_is_no_mode():
    rows = drawn(CHAIN).with_columns(score=(pl.col("e") == "win") * 10 + pl.col("t").hash(1) % 3)
    assert fitted(rows, names=NAMES | {"numbers": "score"}).report.verdict == "tie"


def test_modes_are_found_in_numbers_and_in_gaps():
    rows, rng = drawn(ut.HMM([0.5, 0.5], STICKY, np.eye(2))).rename({"e": "mode"}), np.random.default_rng(0)
    mode = rows["mode"].to_numpy()
    rows = rows.with_columns(
        e=pl.lit("tap"), hp=rng.normal(50 + 30 * mode, 20), t=rng.exponential(1 + 5 * mode).cumsum()
    )
    for names, rules in ({"numbers": ["hp"]}, ut.Rules()), ({"time": "t"}, ut.Rules(gaps=True)):
        model = fitted(rows, names=NAMES | names, init=ut.Guess(events=rules))
        found = [each.reading.mode == "mode-1" for each in ut.Tracking(model, ut.read_log(rows, model.columns))]
        assert (model.report.verdict, abs(np.mean(found == mode) - 0.5) > 0.3) == ("better", True)
        np.testing.assert_allclose(model.report.shares @ model.hmm.emissions[1], 0.25, atol=0.02)


def test_learned_durations_come_back_in_the_regime_chain():
    stays = np.zeros((2, 12))
    stays[0, 9:], stays[1, 4:7] = 1 / 3, 1 / 3
    rows = drawn(ut.HMM([0.5, 0.5], [[0, 1], [1, 0]], [[0.95, 0.05], [0.05, 0.95]], durations=stays), 20, 300)
    plain, model = fitted(rows), fitted(rows, durations=True)
    assert model.report.held_out.modes > plain.report.held_out.modes + 0.03
    regimes = model.regime_chain()
    runs = pl.Series([regimes.step() for _ in range(5000)]).rle().struct.unnest()[1:-1]
    assert runs.filter(value="mode-1")["len"].is_between(10, 12).mean() > 0.85
    assert runs.filter(value="mode-2")["len"].is_between(5, 7).mean() > 0.85


@pytest.mark.skipif("UNDERTILE_CORPORA" not in os.environ, reason="the real logs are not here")
def test_lasting_modes_beat_the_chain_on_real_play():
    log = Path(os.environ["UNDERTILE_CORPORA"], "data", "logs", "mario-play.csv.gz")
    model = fitted(log, names={"session": "episode", "event": "event_code"})
    assert (model.report.verdict, model.report.held_out.against) == ("better", "a first-order chain")
    assert min(mode.dwell for mode in model.modes) > 5

"""The report, against a separate count of what a director does in the same sessions."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import undertile as ut
from tests.cli.conftest import undertile
from undertile.play.wording import Wording

NAMES = {"session": "s", "event": "e"}
PLAYER = ut.HMM([0.9, 0.1], [[0.95, 0.05], [0.1, 0.9]], [[0.7, 0.3], [0.2, 0.8]], ["fine", "stuck"], ["win", "lose"])
HINT = ut.Trigger("stuck", above=0.7, steps=2, cooldown=4)
GUESS = ut.Guess(modes={"fine": {"win": 3, "lose": 1}, "stuck": {"win": 1, "lose": 3}}, triggers={"hint": HINT})
STUCK_QUITS, ANY_QUITS, NONE_QUITS = (0.003, 0.06), (0.02, 0.02), (0, 0)


def played(hazards, seed, sessions=400, longest=200):
    """After each step a player quits with the chance that goes with their mode."""
    rng, rows = np.random.default_rng(seed), []
    for session in range(sessions):
        sample = PLAYER.sample(longest, seed=rng)
        length = 1 + np.append(rng.random(longest - 1) < np.take(hazards, sample.states[:-1]), True).argmax()
        rows += [(f"p{session}", *step) for step in zip(sample.symbols, sample.names, strict=True)][:length]
    return pl.DataFrame(rows, ["s", "e", "mode"], orient="row")


def fitted(rows, **options):
    return ut.fit_play(ut.read_log(rows, **NAMES), init=GUESS, **options)


def report(model, rows, by=None, **options):
    return ut.report_play(model, ut.read_log(rows, **NAMES, by=by), **options)


@pytest.fixture(scope="module")
def model():
    return fitted(played(STUCK_QUITS, 0))


@pytest.fixture(scope="module")
def rows():
    return played(STUCK_QUITS, 1)


def firings(model, events):
    director = model.director()
    return [step for step, event in enumerate(events) if director.observe(event).triggers]


def test_the_figures_match_a_separate_count(model, rows):
    found = report(model, rows, within=5)
    (hint,), plays = found.triggers, [play["e"].to_list() for play in rows.partition_by("s")]

    def counted(fire):
        left = [[len(play) - step for step in fire(play)] for play in plays]
        return sum(map(len, left)), sum(map(bool, left)), sum(steps <= 5 for own in left for steps in own)

    def streaks(play):
        run, last = 0, -99
        for step, event in enumerate(play):
            run = run + 1 if event == "lose" else 0
            if run >= hint.streak.length and last <= step - run and step >= last + HINT.cooldown:
                yield (last := step)

    assert (found.refitted, found.sessions, found.steps, found.outcomes) == (False, 400, len(rows), 400)
    assert (hint.fires, hint.sessions, hint.followed) == counted(lambda play: firings(model, play))
    assert (hint.streak.fires, hint.streak.sessions, hint.streak.followed) == counted(streaks)
    assert (hint.streak.events, 0.75 < hint.streak.fires / hint.fires < 1.33) == (["lose"], True)
    assert found.base_rate.value == pytest.approx(sum(min(len(play), 5) for play in plays) / len(rows))
    eager = replace(model, triggers={"hint": replace(HINT, above=0.5)})
    assert next(each.fires for each in hint.thresholds if each.above == 0.5) == sum(
        len(firings(eager, p)) for p in plays
    )
    assert hint.outcome_follows == "more"
    assert "warns of quitting" in Wording(model, found).of_trigger(hint)
    stuck = found.modes[1]
    assert stuck.share.value == pytest.approx(sum(model.hmm.smooth(play)[:, 1].sum() for play in plays) / len(rows))
    assert stuck.stay.value == pytest.approx(10, rel=0.25)


@pytest.mark.parametrize(("hazards", "longest"), [(ANY_QUITS, 200), (NONE_QUITS, 24)])
def test_where_being_stuck_leads_nowhere_the_report_says_so(model, hazards, longest):
    found = report(model, played(hazards, 2, longest=longest))
    assert found.triggers[0].outcome_follows == "alike"
    assert "not shown to warn of quitting" in Wording(model, found).of_trigger(found.triggers[0])


def test_it_says_when_a_streak_is_as_good(model, rows):
    """Here it is the fifth loss in a row that makes players quit."""
    fifth = (pl.col("e") == "lose").cast(int).rolling_sum(5).shift().over("s") == 5
    found = report(model, rows.filter(~fifth.fill_null(False).cum_max().over("s")), within=1)
    assert found.triggers[0].against_streak != "better"
    assert "simple rule" in Wording(model, found).of_trigger(found.triggers[0])


def test_an_outcome_may_be_an_event_and_a_farewell_is_the_quitting(model, rows):
    ended = pl.concat([rows, rows.unique("s").with_columns(e=pl.lit("bye"))])
    plain, *others = (report(model, *case, within=5, **options).triggers[0] for case, options in (
        ([rows], {}), ([ended], {}), ([ended], {"outcome": "by*"})
    ))  # fmt: skip
    assert [each.followed for each in others] == [plain.followed] * 2
    with pytest.raises(ut.UndertileError, match="did you mean 'bye'"):
        report(model, ended, outcome="byee")


@pytest.mark.parametrize("options", [{}, {"previous": True, "durations": True}])
def test_no_session_is_followed_by_a_model_that_saw_it(rows, options):
    some = rows.filter(pl.col("s").str.len_chars() < 4)
    model = fitted(some, **options)
    own, wider = report(model, some), report(model, rows)
    assert (own.refitted, own.sessions, wider.refitted, wider.sessions, wider.seen_sessions) == (
        True,
        100,
        False,
        300,
        100,
    )
    assert own.triggers[0].outcome_follows == "more"


def test_groups_come_worst_first(model, rows):
    levels = rows.with_columns(level=pl.col("mode").replace({"fine": "meadow", "stuck": "tower"}))
    tower, meadow = report(model, levels, by="level").groups
    assert (tower.value, tower.steps) == ("tower", (rows["mode"] == "stuck").sum())
    assert tower.shares["stuck"].low > meadow.shares["stuck"].high


def test_the_command_writes_the_same_figures_and_names_stay_text(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = '"><script>alert(1)</script>'
    rows.head(3000).select(pl.col("s", "e", "mode") + name).write_csv("log.csv")
    assert (
        json.loads(undertile("play fit log.csv -o m.json --session s --event e --states 2 --json").out)["verdict"]
        == "better"
    )
    figures = json.loads(undertile("play report m.json log.csv -o page.html --by mode --json").out)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert all(words in page for words in ("lose&#34;&gt;&lt;script", f">{figures['triggers'][0]['fires']}<"))
    assert undertile("play report m.json log.csv -o page.html").status == 0
    (tmp_path / "page.html").write_text("mine")
    assert "--force" in undertile("play report m.json log.csv -o page.html").err

from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

import undertile as ut
from tests.levels.worlds import FLAT, PIECES, WORLD, columns_of, level_of, walkable
from undertile.levels.game import Rules
from undertile.levels.guessing.rules import proposed_rules

TAGS = {"enemy": ("E",), "gem": ("*",), "flag": ("C",), "key": ("k",), "gate": ("D",)}
RULES = Rules({"gem": 3}, {"flag": (20, 60)}, {"key": "gate"}, ("gem",))
GAME = replace(WORLD, tags=TAGS, rules=RULES)
GEM, FLAG, KEY, GATE = "------*X", "-----CCX", "------kX", "-DDDDDDX"
HIGH_GEM = [FLAT, "-----X-X", FLAT, "-*-X---X", FLAT]
"""A gem that takes two jumps."""


def quest(seed):
    rng, columns = Random(seed), [FLAT] * 4
    for thing in ([GEM], [FLAG], [KEY], HIGH_GEM, [FLAG], [GATE], [GEM], [FLAG]):
        stop = len(columns) + 11
        while len(columns) < stop:
            columns += rng.choice(PIECES[:6]) + [FLAT] * rng.randint(1, 3)
        columns += [*thing, FLAT]
    return level_of([*columns, *[FLAT] * 4], f"{seed}.txt")


@pytest.fixture(scope="module")
def quests():
    return ut.fit_levels([quest(seed) for seed in range(8)], game=GAME, states=1)


def keeps_the_rules(level):
    columns = columns_of(level)
    flags = [x for x, column in enumerate(columns) if "C" in column]
    ahead = [sum("k" in c for c in columns[:x]) - sum("D" in c for c in columns[: x + 1]) for x in range(len(columns))]
    return (
        "".join(columns).count("*") == 3
        and all(20 <= b - a <= 60 for a, b in pairwise(flags))
        and max(flags[0], len(columns) - 1 - flags[-1]) <= 60
        and min(ahead) >= 0
    )


def rule_reasons(style, columns):
    return [(why.columns, why.message) for why in style.judge(level_of(columns)).reasons if why.kind == "rule"]


@pytest.mark.parametrize("length", [70, 130, 500])
def test_new_levels_keep_the_rules(quests, length):
    levels = quests.generate(15, length)
    assert all(keeps_the_rules(level) and walkable(columns_of(level)) for level in levels)
    assert all(verdict.accepted for verdict in quests.judge_all(levels))
    assert length < 100 or any("D" in "".join(level.rows()) for level in levels)


def test_pins_count_and_rerolls_keep_what_held(quests):
    assert all(map(keeps_the_rules, quests.generate(5, 130, pins={60: level_of([FLAT, GEM, GEM, FLAT])})))
    for seed, level in enumerate(quests.generate(10, 130)):
        assert keeps_the_rules(quests.reroll(level, (30, 70), seed=seed))
    bare = level_of([FLAT if "*" in column else column for column in columns_of(quests.levels[0])])
    assert quests.reroll(bare, (30, 45)) != bare


def test_a_broken_rule_is_a_reason_at_its_place(quests):
    columns = columns_of(quests.levels[0])
    key, gate, flag = (columns.index(column) for column in (KEY, GATE, FLAG))

    def changed(x, column):
        return rule_reasons(quests, [*columns[:x], column, *columns[x + 1 :]])

    assert rule_reasons(quests, columns) == []
    assert changed(len(columns) - 2, GEM) == [
        ((len(columns) - 2, len(columns) - 1), "it has 4 of 'gem', and the rules ask for 3")
    ]
    assert changed(key, FLAT) == [((gate, gate + 1), "the player cannot get a 'key' for this 'gate' first")]
    assert changed(key, "k------X") == changed(key, FLAT)
    assert [span for span, _ in changed(3, FLAG) + changed(flag, FLAT)] == [(0, columns.index(FLAG, flag + 1) + 1)]
    assert changed(flag + 3, FLAG)[0] == (
        (flag, flag + 4),
        "two of 'flag' are 3 columns apart, and the rules ask for 20",
    )
    step = columns.index(HIGH_GEM[1])
    assert changed(step, FLAT) == [((step + 2, step + 3), "the player cannot get to this 'gem'")]


def test_a_collectable_stays_within_reach_without_any_rule(quests):
    free = ut.fit_levels(quests.levels, game=replace(GAME, rules=Rules()), states=1)
    levels = free.generate(40, 150)
    assert sum(HIGH_GEM[3] in columns_of(level) for level in levels) > 10
    assert not [why for verdict in quests.judge_all(levels) for why in verdict.reasons if "get to" in why.message]


def test_a_rule_that_cannot_be_kept_is_named(quests):
    style = ut.fit_levels(quests.levels, game=replace(GAME, rules=Rules({"gem": 90})), states=1)
    with pytest.raises(ut.UndertileError, match="the rules ask for 90"):
        style.generate(1, 80)


def test_the_rules_that_nearly_all_levels_keep_are_proposed(quests):
    odd = level_of([FLAT if column == GEM else column for column in columns_of(quest(9))])
    rules = proposed_rules([*quests.levels, odd], replace(GAME, tags={"door": ("D",), **TAGS}))
    assert (rules.count["gem"], rules.before, "gem" in rules.reachable) == (3, {"key": "door"}, True)
    assert 20 <= rules.every["flag"][0] < rules.every["flag"][1] <= 60
    assert "enemy" not in rules.count

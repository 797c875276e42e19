import pytest

import undertile as ut
from undertile.examples import LEVELS
from undertile.levels.mending import mended


@pytest.fixture(scope="module")
def style():
    return ut.fit_levels(ut.read_levels(sorted(LEVELS.glob("0*.txt"))), game=ut.find_game(LEVELS), states=4)


SPOILERS = {
    "cannot get across": lambda row: row[:100] + "-" * 9 + row[100:],
    "another start": lambda row: row[:60] + row[:6] + row[60:],
    "structure is broken": lambda row: row[:11] + row[12:],
}


@pytest.mark.parametrize("fault", SPOILERS)
def test_a_reason_leads_to_a_reroll_that_mends_it_and_nothing_else_changes(style, fault):
    level = ut.Level.from_rows(list(map(SPOILERS[fault], style.levels[3].rows())))
    reason = next(why for why in style.judge(level).reasons if fault in why.message)
    (first, stop), better = mended(style, level, reason)
    assert not any(fault in why.message for why in style.judge(better).reasons)
    assert stop - first < 60 and all(
        (old[:first], old[stop:]) == (new[:first], new[stop:])
        for old, new in zip(level.rows(), better.rows(), strict=True)
    )
    assert mended(style, level, reason, locked=[(first, stop)]) is None

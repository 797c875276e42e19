from difflib import SequenceMatcher

import pytest

import undertile as ut
from undertile.examples import LEVELS


@pytest.fixture(scope="module")
def style():
    levels = ut.read_levels(sorted(LEVELS.glob("0[1-4]-*.txt")))
    return ut.fit_levels(levels, game=ut.read_game(LEVELS / "game.toml"), states=1)


def test_gaps_tags_and_height_changes_are_counted(style):
    rows = [
        "---===----------b---",
        "--------------------",
        "--e-----#-------s---",
        "--##----##-----####-",
        "#####--####~~#######",
    ]
    found = {measure.name: measure.generated for measure in ut.measure_levels(style, [ut.Level.from_rows(rows)])}
    assert found["gaps"] == [2 * 5] and found["enemy"] == [2 * 5] and found["coin"] == [0]
    # The floors are 0 0 1 1 0, the plank, 0 2 1 0, and 0 0 1 1 1 1 0.
    assert found["height changes"] == [9 * 5]


def test_copying_is_the_longest_run_shared_with_another_approved_level(style):
    def longest(level):
        columns, *others = (list(zip(*one.rows(), strict=True)) for one in (level, *style.levels))
        pairs = (other for other, one in zip(others, style.levels, strict=True) if one is not level)
        return max(SequenceMatcher(None, columns, other, autojunk=False).find_longest_match().size for other in pairs)

    generated = [*style.generate(3, 80), style.levels[0].crop(10, 67)]
    copying = ut.measure_levels(style, generated)[-1]
    assert copying.approved == list(map(longest, style.levels))
    assert copying.generated == list(map(longest, generated)) and copying.generated[-1] == 57

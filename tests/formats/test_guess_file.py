import pytest

import undertile as ut


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mode]\na = {}", "did you mean modes"),
        ("tick = 1", r"does it belong under \[events\]"),
        ("[events]\ntick = 0", "tick must be from"),
        ("[events]\ntick = 0.001\npause = 3600", "pause is past the limit"),
        ("[events.counts]\nspawn = [1]", "give a tick"),
        ("[events]\ntick = 1\ncounts.spawn = [0, 2]", "must rise from 1"),
        ("[events.actions]\nmove = 'walk*'", r"events.actions.move should be a list"),
        ("[modes]\nstuck = { jump = -1 }", "modes.stuck.jump must be a weight"),
        ("[modes.stuck]\n[triggers.hint]\nmode = 'Stuck'", "did you mean 'stuck'"),
        ("[triggers.hint]\nmode = 'a'\nabove = 70", "above must lie between 0 and 1"),
        ("[triggers.hint]\nmode = 'a'\nrelease = 0.8", "release must be from 0 to 0.7"),
        ("[triggers.hint]\nmode = 'a'\ncool_down = 3", "did you mean cooldown"),
        ("[modes.calm]\n[sections.clam]\ncaves = 1", "did you mean 'calm'"),
        ("[modes\n", "not valid TOML"),
    ],
)
def test_a_slip_is_named(tmp_path, text, message):
    (path := tmp_path / "guess.toml").write_text(text)
    with pytest.raises(ut.UndertileError, match=message):
        ut.read_guess(path)

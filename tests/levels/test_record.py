import json
from random import Random

import pytest

import undertile as ut
from tests.levels.worlds import WORLD, pipe_levels


def reloaded(style):
    return ut.Style.from_data(json.loads(json.dumps(style.to_data(), allow_nan=False)))


@pytest.mark.parametrize("name", ["style", "pipes", "rooms"])
def test_a_loaded_style_behaves_exactly_alike(name, request):
    style = request.getfixturevalue(name)
    loaded = reloaded(style)
    assert loaded.to_data() == style.to_data()
    assert loaded.levels == style.levels
    assert loaded.generate(5, seed=1) == style.generate(5, seed=1)
    assert loaded.judge_all(style.levels) == style.judge_all(style.levels)


def test_so_does_a_plain_one():
    style = ut.fit_levels(pipe_levels(3), game=WORLD, plain=True, states=2)
    assert reloaded(style).generate(2) == style.generate(2)


def places(data):
    for key in data if isinstance(data, dict) else range(len(data))[:3]:
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@pytest.mark.parametrize("name", ["pipes", "rooms"])
def test_damage_is_refused_or_harmless(name, request):
    text, rng, refused = json.dumps(request.getfixturevalue(name).to_data()), Random(0), 0
    for _ in range(150):
        data = json.loads(text)
        holder, key = rng.choice(list(places(data)))
        holder[key] = rng.choice([None, -1, 0, 0.5, 10**12, 10**30, "x", [], [[]], [1, 2], {}])
        try:
            style = ut.Style.from_data(data)
            style.judge(style.generate(1, 40)[0])
        except ut.UndertileError:
            refused += 1
    assert 75 < refused < 150

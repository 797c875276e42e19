import json

import numpy as np
import pytest

from undertile.errors import UndertileError
from undertile.formats.model_file import load, save
from undertile.hmm import HMM, Chain

MODEL = HMM(
    [1, 0], [[0.75, 0.25], [0.5, 0.5]], [[0.9, 0.1], [0.2, 0.8]], states=["run", "gap"], symbols=["flat", "pit"]
)


def bits(model):
    tables = (model.start, model.transition, model.end, *model.emissions)
    return [None if table is None else table.tobytes() for table in tables], model.states, model.alphabets


@pytest.mark.parametrize("seed", range(20))
def test_an_hmm_comes_back_bit_for_bit(tmp_path, seed):
    rng = np.random.default_rng(seed)
    states = int(rng.integers(1, 9))
    moves = rng.dirichlet(np.full(states + seed % 2, 0.02), states)  # Entries reach far below 1e-100.
    alphabets = [[1, "1", 'é"\n', 2**60], ["a", "b"]]
    tables = [rng.dirichlet(np.ones(len(symbols)), states) for symbols in alphabets]
    model = HMM(
        rng.dirichlet(np.ones(states)),
        moves[:, :states],
        tables if seed % 3 else tables[0],
        symbols=alphabets if seed % 3 else alphabets[0],
        end=moves[:, states] if seed % 2 else None,
    )
    save(model, tmp_path / "model.json")
    assert bits(load(tmp_path / "model.json")) == bits(model)


def test_a_chain_comes_back_as_a_chain(tmp_path):
    save(Chain([1, 0], [[0.5, 0.25], [0, 0.5]], [0.25, 0.5]), tmp_path / "chain.json")
    chain = load(tmp_path / "chain.json")
    assert (type(chain), chain.transition.tolist(), chain.end.tolist()) == (Chain, [[0.5, 0.25], [0, 0.5]], [0.25, 0.5])


def test_the_file_reads_as_a_person_would_write_it(tmp_path):
    save(MODEL, tmp_path / "model.json")
    assert '\n    "transition": [[0.75, 0.25], [0.5, 0.5]],\n' in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:100], "is cut off or damaged: its JSON fails at line 6"),
        (lambda text: "", "is cut off"),
        (lambda text: "--\nXX\n", "is not an undertile model"),
        (lambda text: "[1]", "is not an undertile model"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade undertile"),
        (lambda text: text.replace('"hmm"', '"tree"'), "unknown kind of model, 'tree'"),
        (lambda text: text.replace('"start"', '"first"'), "start is missing"),
        (lambda text: text.replace("0.75", "0.95"), "transition row 0"),
    ],
)
def test_a_bad_file_is_named(tmp_path, damage, message):
    path = tmp_path / "model.json"
    save(MODEL, path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(UndertileError, match=rf"model\.json.*{message}"):
        load(path)


def test_a_model_replaces_only_a_model(tmp_path):
    path = tmp_path / "map.json"
    path.write_text('{"layers": []}')
    with pytest.raises(UndertileError, match="not an undertile model"):
        save(MODEL, path)
    assert json.loads(path.read_text()) == {"layers": []}
    save(MODEL, path, overwrite=True)
    save(MODEL, path)
    with pytest.raises(UndertileError, match="'levels' is needed"):
        load(path, kind="levels")


def test_only_models_are_saved(tmp_path):
    with pytest.raises(UndertileError, match="a list is not a model"):
        save([MODEL], tmp_path / "model.json")

"""The model file's forms for edges, durations and measurements."""

import json

import numpy as np
import pytest
from scipy.sparse import csr_array

import undertile as ut

CHANNELS = [ut.Gaussian([0, 1], [1, 2]), ut.Poisson([[1, 2], [3, 4]]), ut.Categorical(np.eye(2), "ab")]
MODEL = ut.HMM([1, 0], csr_array([[0, 1.0], [1, 0]]), CHANNELS, durations=[[0.5, 0.5], [0, 1]])


def places(value, path=()):
    yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value[key], (*path, key))


def test_a_chain_comes_back(tmp_path):
    ut.save(ut.Chain(MODEL.start, MODEL.transition, durations=MODEL.durations), tmp_path / "chain.json")
    chain = ut.load(tmp_path / "chain.json")
    assert (chain.transition.toarray().tolist(), chain.durations.tolist()) == ([[0, 1], [1, 0]], [[0.5, 0.5], [0, 1]])


@pytest.mark.parametrize("damage", [None, -7, 10**400, "x", [], {}, [[[1]]]], ids=lambda damage: str(damage)[:8])
def test_damage_anywhere_is_refused_or_leaves_a_sound_model(damage, tmp_path):
    ut.save(MODEL, path := tmp_path / "model.json")
    assert ut.load(path) == MODEL
    text = path.read_text()
    for *parents, key in list(places(json.loads(text)["model"]))[1:]:
        holder = (document := json.loads(text))["model"]
        for parent in parents:
            holder = holder[parent]
        holder[key] = damage
        path.write_text(json.dumps(document))
        try:
            model = ut.load(path)
        except ut.UndertileError:
            continue
        assert [*parents, key][0] not in ("start", "transition")
        assert np.isfinite(model.log_likelihood(model.sample(5, seed=0).symbols))

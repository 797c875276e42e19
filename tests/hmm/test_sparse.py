"""Chains that are given by their edges, against the same chains as whole tables."""

import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import undertile as ut
from tests.hmm.oracle import as_sparse, random_model, random_table
from undertile.hmm.engine import sparse as engine


@pytest.fixture(params=["whole", "in blocks"])
def blocks(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(engine, "_KEPT_CELLS", 100)
        monkeypatch.setattr(engine, "_BLOCK_CELLS", 100)
        monkeypatch.setattr(engine, "_SHARE_EDGES", 1000)


@pytest.mark.parametrize("seed", range(8))
def test_it_agrees_with_the_table_where_states_fall_far_behind(seed, blocks):
    rng = np.random.default_rng(seed)
    moves = np.triu(random_table(rng, 5, 5, zeros=0.5, tiny=0.3)) + np.eye(5)
    dense = ut.HMM(np.ones(5) / 5, moves / moves.sum(axis=1, keepdims=True), random_table(rng, 5, 3, tiny=0.2))
    sequences = [np.repeat(rng.integers(3, size=4), rng.integers(1, top, size=4)) for top in (1500, 300, 5, 2)]
    model, long, options = (
        as_sparse(dense),
        sequences[0],
        {"iterations": 1, "pseudocount": 1, "weights": [1, 2, 0, 1, 3]},
    )
    sequences.insert(1, [])
    assert_allclose(model.log_likelihoods(sequences), dense.log_likelihoods(sequences), rtol=1e-11)
    for method in ("filter", "smooth", "step_log_likelihoods", "log_alpha", "log_beta", "pair_posteriors"):
        assert_allclose(getattr(model, method)(long), getattr(dense, method)(long), rtol=1e-7, atol=1e-12)
    paths, right = model.viterbi_paths(sequences), dense.viterbi_paths(sequences)
    assert_allclose(paths.log_probabilities, right.log_probabilities, rtol=1e-11)
    assert np.array_equal(paths.states, right.states)
    assert np.array_equal(model.sample_paths(long, 3, seed=0), dense.sample_paths(long, 3, seed=0))
    for viterbi in (False, True):
        fitted, right = (ut.baum_welch(m, sequences, viterbi=viterbi, **options).model for m in (model, dense))
        assert_allclose(fitted.transition.toarray(), right.transition, rtol=1e-7)
        assert_allclose(fitted.emission, right.emission, rtol=1e-7)


@pytest.mark.parametrize("end", [False, True])
def test_the_other_calls_agree_with_the_table(end, tmp_path):
    dense = random_model(np.random.default_rng(1), 6, 4, zeros=0.4, end=end)
    model, plays = as_sparse(dense), [dense.sample(30, seed=seed).symbols for seed in range(10)]
    for options in ({"length": None if end else 50}, {"length": 9, "pins": {4: plays[0][4]}}):
        assert model.sample(seed=1, **options).symbols == dense.sample(seed=1, **options).symbols
    assert_allclose(model.stationary(), dense.stationary())
    assert_allclose(model.dwell_times(), dense.dwell_times())
    assert model.free_parameters == dense.free_parameters
    assert ut.align(model.reordered([3, 1, 2, 5, 0, 4]), model) == model == pickle.loads(pickle.dumps(model))
    ut.save(model, tmp_path / "model.json")
    assert ut.load(tmp_path / "model.json") == model
    prior = ut.Prior(transition=sparse.csr_array(dense.transition), sticky=2)
    fitted, right = (
        ut.baum_welch(m, plays, iterations=3, pseudocount=prior, frozen="start").model for m in (model, dense)
    )
    assert_allclose(fitted.transition.toarray(), right.transition, rtol=1e-9)
    assert np.array_equal(fitted.start, model.start)
    fit = ut.fit(plays, init=model)
    assert fit.log_likelihood > model.log_likelihoods(plays).sum()
    assert sparse.issparse(fit.model.transition)


def test_a_hundred_thousand_states_cost_what_their_edges_cost():
    count, length, rng = 100_000, 200, np.random.default_rng(0)
    ring = sparse.diags_array([0.3, 0.7, 0.7], offsets=[0, 1, 1 - count], shape=(count, count))
    model = ut.HMM(np.ones(count) / count, ring, rng.dirichlet([0.1] * 8, count))
    sample = model.sample(length, seed=0)
    ut.baum_welch(model, [sample.symbols[:2]], iterations=1), model.viterbi([0, 0]), model.sample_paths([0, 0])
    tracemalloc.start()
    path, drawn = model.viterbi(sample.symbols), model.sample_paths(sample.symbols, seed=0)[0]
    fit = ut.baum_welch(model, [sample.symbols], iterations=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.mean(path.states == sample.states) > 0.8 < np.mean(drawn == sample.states)
    assert fit.history[1] > fit.history[0] > path.log_probability
    assert peak < count * length * 8 / 2


@pytest.mark.parametrize("form", [sparse.coo_array, sparse.csc_matrix, sparse.lil_array, sparse.dok_array])
def test_forms_of_a_sparse_array(form):
    table = np.array([[0, 1], [1, 0]])
    assert np.array_equal(ut.Chain([1, 0], form(table)).transition.toarray(), table)


def test_repeated_entries_add_up_and_the_callers_array_is_not_kept():
    given = sparse.csr_array(([0.5, 0.5, 0, 1.0], [1, 1, 0, 0], [0, 3, 4]), shape=(2, 2))
    chain = ut.Chain([1, 0], given)
    given.data[:] = chain.transition.data[:] = 0
    assert chain.transition.toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[1, 0], [0, 0]], "row 1 sums to 0"),
        ([[0.5, 1], [0.5, 0]], "transposed"),
        ([[1, 0], [2, -1]], r"transition\[1, 1\] is -1"),
        ([[1, 0], [np.nan, 1]], r"transition\[1, 0\] is nan"),
        (np.eye(3), r"shape \(3, 3\)"),
    ],
)
def test_bad_edges(table, message):
    with pytest.raises(ut.UndertileError, match=message):
        ut.Chain([1, 0], sparse.csr_array(np.array(table)))


def test_the_engine_does_not_import_scipys_arrays():
    # Numba imports scipy.linalg, which in older versions brings them along.
    code = "import sys, scipy.linalg; old = {*sys.modules}; import undertile as ut; ut.HMM([1], [[1]], [[1]]); "
    code += "assert 'scipy.sparse' not in sys.modules.keys() - old"
    subprocess.run([sys.executable, "-c", code], check=True)

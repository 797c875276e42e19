import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp

from undertile.hmm.engine.sparse import Edges, look_ahead


def edges_of(table):
    table = sparse.csr_array(table)
    return Edges(table.indptr, table.indices, table.data)


def in_logs(transition, rows, ids, last):
    with np.errstate(divide="ignore"):
        beta, table = np.log(last), []
        for row in np.log(rows)[ids[::-1]]:
            table.append(row + beta)
            beta = logsumexp(np.log(transition) + table[-1], axis=1)
    return np.array(table[::-1])


@pytest.mark.parametrize("seed", range(60))
def test_it_is_the_backward_pass_and_zero_only_where_no_path_goes_on(seed):
    rng = np.random.default_rng(seed)
    states, (low, high) = rng.integers(1, 12), [(-1, 1), (-60, 0), (-320, 0), (-100, 200)][seed % 4]

    def draw(share, *shape):
        return 10 ** rng.uniform(low, high, shape) * (rng.random(shape) < share)

    transition, rows, last = draw(0.35, states, states), draw(0.8, 4, states), draw(0.6, states)
    ids = rng.integers(4, size=rng.integers(1, 80))
    table, logs = look_ahead(edges_of(transition), rows, ids, last), in_logs(transition, rows, ids, last)
    assert np.array_equal(table > 0, logs > -np.inf)
    assert table[table > 0].min(initial=1) > 1e-300
    for found, right in zip(table, logs, strict=True):
        if found.any():
            assert found / found.max() == pytest.approx(np.exp(right - right.max()), rel=1e-9, abs=1e-180)


def test_a_state_that_fell_far_behind_comes_back():
    rows, ids = np.array([[0.9, 0.1], [0.1, 0.9]]), np.repeat([1, 0], [1001, 1000])
    table = look_ahead(edges_of(np.eye(2)), rows, ids, np.ones(2))
    assert table[0, 1] / table[0, 0] == pytest.approx(9, rel=1e-9)


def test_arrays_that_do_not_agree_are_refused():
    edges = edges_of(np.eye(2))
    with pytest.raises(ValueError, match="names no row"):
        look_ahead(edges, np.ones((1, 2)), [1], np.ones(2))
    with pytest.raises(ValueError, match="agree in size"):
        look_ahead(edges, np.ones((1, 3)), [0], np.ones(2))

import numpy as np
import pytest

import undertile as ut
from undertile.hmm.seeds import whole_seed

MODEL = ut.HMM([0.5, 0.5], [[0.7, 0.3], [0.4, 0.6]], [[0.6, 0.4], [0.3, 0.7]])
FORMS = [
    int,
    np.uint8,
    lambda n: n + 2**70,
    lambda n: [n, 5],
    lambda n: np.array([n, 5]),
    np.random.SeedSequence,
    np.random.PCG64,
    np.random.default_rng,
    np.random.RandomState,
]
USES = [
    whole_seed,
    lambda seed: MODEL.sample(60, seed=seed).symbols,
    lambda seed: MODEL.sample_paths([0, 1] * 30, seed=seed).tolist(),
    lambda seed: ut.fit([[0, 1, 1] * 5], 2, restarts=1, iterations=0, held_out=False, seed=seed).history,
]


@pytest.mark.parametrize("form", FORMS)
def test_equal_seeds_repeat_and_different_ones_do_not(form):
    for use in USES:
        assert use(form(1)) == use(form(1)) != use(form(2))


def test_a_generator_moves_on_and_none_is_new_each_time():
    rng = np.random.default_rng(0)
    assert len({whole_seed(seed, 64) for seed in (rng, rng, None, None)}) == 4


def test_a_whole_number_that_fits_stays():
    assert [whole_seed(0), whole_seed(2**32 - 1), whole_seed(2**63, 64)] == [0, 2**32 - 1, 2**63]
    assert 0 < whole_seed(2**32) < 2**32


@pytest.mark.parametrize("seed", [-1, 1.5, "1", [1, -1], {}, object()])
def test_what_is_no_seed_is_refused(seed):
    for use in USES:
        with pytest.raises(ut.UndertileError, match="a seed is"):
            use(seed)

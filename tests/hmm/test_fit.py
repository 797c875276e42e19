import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import undertile as ut
from tests.hmm.oracle import random_model

TRUTH = ut.HMM(
    [0.5, 0.3, 0.2],
    [[0.92, 0.05, 0.03], [0.1, 0.85, 0.05], [0.1, 0.1, 0.8]],
    [[0.7, 0.2, 0.05, 0.05], [0.1, 0.1, 0.7, 0.1], [0.05, 0.15, 0.1, 0.7]],
    states=["explore", "fight", "stuck"],
    symbols=["move", "jump", "attack", "idle"],
)


def samples(model, count, length):
    return [model.sample(length, seed=seed) for seed in range(count)]


def drawn(model, count, length):
    return [sample.symbols for sample in samples(model, count, length)]


def assert_like(model, truth, tolerance):
    assert_allclose(model.transition, truth.transition, atol=tolerance)
    assert_allclose(model.emission, truth.emission, atol=tolerance)


@pytest.fixture(scope="module")
def plays():
    return drawn(TRUTH, 40, 200)


def test_it_recovers_the_model_in_a_stable_order(plays):
    first, second = (ut.fit(plays, 3, symbols=TRUTH.symbols, seed=seed) for seed in (0, 1))
    assert_like(first.model, TRUTH, 0.04)
    assert_like(first.model, second.model, 1e-3)
    assert first.log_likelihood == pytest.approx(first.model.log_likelihoods(plays).sum())
    assert (first.stop_reason, first.warnings) == ("converged", [])
    assert all(np.diff(history).min() > -1e-8 for history in first.restarts)


def test_align():
    shuffled = TRUTH.reordered(["stuck", "explore", "fight"], names="xyz")
    assert ut.align(shuffled, TRUTH) == TRUTH


@pytest.mark.parametrize("seed", range(10))
def test_the_model_that_one_random_start_misses(seed):
    truth = ut.HMM([0.7, 0.3], [[0.9, 0.1], [0, 1]], [[0.75, 0.25], [0.05, 0.95]])
    assert_like(ut.align(ut.fit(drawn(truth, 100, 20), 2, seed=seed).model, truth), truth, 0.06)


@pytest.mark.parametrize(("count", "length"), [(40, 200), (1, 8000)])
def test_the_number_of_states_is_chosen(count, length):
    fit = ut.fit(drawn(TRUTH, count, length), range(1, 6))
    assert len(fit.model.states) == 3
    row = fit.candidates[2]
    assert (row.states, row.held_out) == (3, fit.held_out)
    assert row.aic == pytest.approx(2 * 17 - 2 * fit.log_likelihood)
    assert row.bic == pytest.approx(17 * np.log(8000) - 2 * fit.log_likelihood)


@pytest.mark.parametrize("options", [{}, {"end": True}, {"labels": [["calm"] + [None] * 199] + [None] * 19}])
def test_each_candidate_is_as_good_as_its_own_fit(plays, options):
    """Those that are not chosen come from the folds' fits, which here grow by two states at a time."""
    fit = ut.fit(plays[:20], [2, 4], **options)
    for row in fit.candidates:
        alone = ut.fit(plays[:20], row.states, held_out=False, **options)
        assert row.log_likelihood == pytest.approx(alone.log_likelihood, abs=5)
        assert row.states != len(fit.model.states) or alone.model == fit.model


def test_large_data_is_searched_in_part_and_fitted_whole():
    sequence = np.array(ut.HMM(TRUTH.start, TRUTH.transition, TRUTH.emission).sample(600_000, seed=0).symbols)
    sequence[300_000] = 4  # a symbol that the search may never see
    fit = ut.fit([sequence], 3, pseudocount=0)
    assert_allclose(fit.model.transition, TRUTH.transition, atol=0.005)
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihood(sequence))


def test_a_rough_guess_keeps_its_names(plays):
    rough = [[0.25, 0.15, 0.2, 0.4], [0.4, 0.2, 0.2, 0.2], [0.2, 0.2, 0.4, 0.2]]
    guess = ut.HMM(np.ones(3) / 3, np.ones((3, 3)) / 3, rough, ["stuck", "explore", "fight"], TRUTH.symbols)
    for restarts in (0, None):
        fit = ut.fit(plays, init=guess, restarts=restarts, pseudocount=0)
        assert fit.restarts[0][0] == pytest.approx(guess.log_likelihoods(plays).sum())
        assert_like(fit.model.reordered(TRUTH.states), TRUTH, 0.04)


def test_zeros_and_frozen_tables_are_kept(plays):
    transition = [[0.8, 0.2, 0], [0, 0.8, 0.2], [0.2, 0, 0.8]]
    guess = ut.HMM([0.5, 0.5, 0], transition, TRUTH.emission, symbols=TRUTH.symbols)
    for fit in (
        ut.baum_welch(guess, plays, pseudocount=5, frozen="emission"),
        ut.fit(plays, init=guess, frozen=["emission"]),
    ):
        assert np.array_equal(fit.model.transition == 0, guess.transition == 0)
        assert np.array_equal(fit.model.emission, guess.emission)
        assert fit.model.start[2] == 0
        assert fit.log_likelihood > guess.log_likelihoods(plays).sum()


def test_a_weight_counts_as_repeats(plays):
    weighted = ut.baum_welch(TRUTH, plays[:3], weights=[2, 0, 1], iterations=5)
    repeated = ut.baum_welch(TRUTH, [plays[0], plays[0], plays[2]], iterations=5)
    assert_like(weighted.model, repeated.model, 1e-12)
    assert weighted.history == pytest.approx(repeated.history)


def test_whole_labels_give_plain_counts():
    fit = ut.fit(["aabab", "bb"], labels=["xxyyy", "yx"], pseudocount=0)
    assert fit.model.states == ("x", "y")
    assert_allclose(fit.model.transition, [[1 / 2, 1 / 2], [1 / 3, 2 / 3]])
    assert_allclose(fit.model.emission, [[2 / 3, 1 / 3], [1 / 4, 3 / 4]])


def test_a_few_labels_name_the_states(plays):
    labels = [samples(TRUTH, 1, 200)[0].names] + [None] * 39
    assert_like(ut.fit(plays, labels=labels, symbols=TRUTH.symbols).model, TRUTH, 0.04)


def test_viterbi_training_counts_along_the_best_paths(plays):
    labels = [path.names for path in TRUTH.viterbi_paths(plays)]
    hard = ut.baum_welch(TRUTH, plays, viterbi=True, iterations=1)
    assert_like(hard.model, ut.baum_welch(TRUTH, plays, labels=labels, iterations=1).model, 1e-12)
    assert np.diff(ut.baum_welch(TRUTH, plays, viterbi=True).history).min() >= 0


def test_priors_as_tables_and_stickiness():
    prior = ut.Prior(transition=[[0, 1], [0, 0]], emission=[2, 0], sticky=3)
    guess = ut.HMM([0.5, 0.5], np.full((2, 2), 0.5), np.full((2, 2), 0.5))
    model = ut.baum_welch(guess, [[0, 1, 1]], labels=[[0, 1, 0]], pseudocount=prior).model
    assert_allclose(model.transition, [[3 / 5, 2 / 5], [1 / 4, 3 / 4]])
    assert_allclose(model.emission, [[3 / 4, 1 / 4], [2 / 3, 1 / 3]])


@pytest.mark.parametrize("symbols", [3, 3000])
def test_the_default_prior_suits_any_alphabet(symbols):
    rng = np.random.default_rng(0)
    zipf = np.array([rng.permutation(1 / np.arange(1, symbols + 1) ** 1.5) for _ in range(2)])
    truth = ut.HMM([0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], zipf / zipf.sum(axis=1, keepdims=True))
    plays = drawn(truth, 40, 150)
    fitted = ut.fit(plays[:20], 2, symbols=symbols).model
    assert fitted.log_likelihoods(plays[20:]).sum() > 1.08 * truth.log_likelihoods(plays[20:]).sum()


def test_end_probabilities_are_learned():
    truth = ut.HMM([1, 0], [[0.8, 0.2], [0, 0.7]], [[0.9, 0.1], [0.1, 0.9]], end=[0, 0.3])
    model = ut.fit(drawn(truth, 1000, None), 2, end=True).model
    assert_allclose(model.end, truth.end, atol=0.03)


@pytest.mark.parametrize("sequences", [[[0, 0, 1]], [[0], [1], [1]]])
def test_a_state_that_is_never_left_keeps_a_valid_row(sequences):
    guess = ut.HMM([0.5, 0.5], [[0.5, 0.5], [0.3, 0.7]], np.eye(2))
    assert ut.baum_welch(guess, sequences).model.transition[1].tolist() == [0.3, 0.7]
    assert_allclose(ut.fit(sequences, 2).model.transition.sum(axis=1), 1)


def test_an_unreachable_state_keeps_its_rows():
    guess = ut.HMM([1, 0], [[1, 0], [0.3, 0.7]], [[0.5, 0.5], [0.9, 0.1]])
    model = ut.baum_welch(guess, [[0, 1, 1] * 20]).model
    assert (model.transition[1].tolist(), model.emission[1].tolist(), model.start[1]) == ([0.3, 0.7], [0.9, 0.1], 0)


def test_a_declared_symbol_that_the_data_lacks():
    assert np.isfinite(ut.fit(["abab", "aab"], 2, symbols="abc").model.log_likelihood("c"))


def test_the_stop_reason_tells_of_the_limit(plays):
    assert ut.baum_welch(TRUTH, plays, iterations=2).stop_reason == "iteration limit"
    assert ut.fit(plays, 3, iterations=2).stop_reason == "iteration limit"


def test_warnings():
    noise = np.random.default_rng(0).integers(30, size=(5, 40))
    assert "memorised" in ut.fit(noise, 8).warnings[0]
    twins = ut.HMM([0.5, 0.5, 0], [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]], np.full((3, 30), 1 / 30))
    warnings = "\n".join(ut.fit(noise, init=twins, frozen="emission").warnings)
    assert "0 and 1 are near-duplicates" in warnings
    assert "2 is unused" in warnings


def test_progress_rises_to_one(plays, capsys):
    shares = []
    ut.fit(plays[:5], range(2, 4), progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert ut.baum_welch(TRUTH, plays, progress=True).model == ut.baum_welch(TRUTH, plays).model
    assert "100%" in capsys.readouterr().err


def test_the_same_model_with_any_number_of_threads():
    sequences = drawn(random_model(np.random.default_rng(0), 4, 9), 3, 12_000) + [[1, 2, 3]] * 50
    models = []
    for threads in (1, 2, 5):
        old = ut.set_threads(threads)
        models.append(ut.fit(sequences, 4, restarts=2, iterations=10).model)
        ut.set_threads(old)
    assert models[0] == models[1] == models[2]


@pytest.mark.parametrize("form", [list, np.array])
def test_ids_do_not_make_a_huge_alphabet(form):
    assert ut.fit([form([900_000, 5, 5] * 20)], 2).model.symbols == (5, 900_000)
    assert ut.fit([form([4, 1, 1] * 20)], 2).model.symbols == (1, 4)


@pytest.mark.parametrize(("symbols", "copies"), [([0, 1, 2], 0), ([3, 7, 200], 1)])
def test_bytes_stay_bytes(symbols, copies):
    steps, peaks, threads = np.tile(np.array(symbols, np.uint8), 2_000_000), [], ut.set_threads(1)
    ut.fit([steps[:30_000]], 1)  # Whatever compiles, compiles here.
    for length in (len(steps) // 2, len(steps)):
        tracemalloc.start()
        assert ut.fit([steps[:length]], 1, held_out=False).model.symbols == tuple(symbols)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    ut.set_threads(threads)
    assert peaks[1] - peaks[0] < (copies + 0.5) * steps.nbytes / 2


def test_a_list_of_numbers_is_chosen_from(plays):
    assert [row.states for row in ut.fit(plays[:5], [4, 2]).candidates] == [2, 4]


def test_the_default_prior_leaves_room_for_a_long_tail():
    zipf = 1 / np.arange(1, 501)
    sequences = np.random.default_rng(0).choice(500, size=(10, 100), p=zipf / zipf.sum())
    default, flat = (ut.fit(sequences, 1, symbols=500, pseudocount=count).held_out for count in (None, 0.5))
    assert default > flat - 0.03

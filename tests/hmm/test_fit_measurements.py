"""`fit` on measurements, counts and durations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import undertile as ut

START, MOVES = [0.5, 0.3, 0.2], [[0.95, 0.03, 0.02], [0.05, 0.9, 0.05], [0.1, 0.1, 0.8]]
LEANING = [[[1, 0.8], [0.8, 1]], [[1, -0.8], [-0.8, 1]], [[0.3, 0], [0, 0.3]]]
TRUTHS = {
    "gaussian": ut.HMM(START, MOVES, ut.Gaussian([0, 4, 9], [1, 0.5, 2])),
    "full gaussian": ut.HMM(START, MOVES, ut.Gaussian([[0, 0], [0, 0], [3, 1]], LEANING)),
    "poisson": ut.HMM(START, MOVES, ut.Poisson([[1, 8], [6, 2], [15, 9]])),
}


def drawn(model, count=10, length=300):
    return [model.sample(length, seed=seed).symbols for seed in range(count)]


@pytest.mark.parametrize("kind", TRUTHS)
def test_it_finds_the_number_of_states_and_their_parameters(kind):
    truth = TRUTHS[kind]
    fit = ut.fit(drawn(truth), range(1, 5), emission=kind)
    assert (fit.stop_reason, fit.warnings, fit.model.free_parameters) == ("converged", [], truth.free_parameters)
    assert_allclose(fit.model.emission.means, truth.emission.means, atol=0.2, rtol=0.03)
    assert_allclose(fit.model.emission.variances, truth.emission.variances, atol=0.2, rtol=0.1)
    assert all(np.diff(history).min() > -1e-8 for history in fit.restarts)


@pytest.mark.parametrize("kind", ["gaussian", "full gaussian"])
@pytest.mark.parametrize(("factors", "origin"), [([1e-9, 1e-9], 0), ([1e6, 1e-3], 0), ([60, 60], 1.7e9)])
def test_the_fit_is_the_same_in_any_units(kind, factors, origin):
    plays = drawn(TRUTHS["full gaussian"], 4, 150)
    plain, scaled = (ut.fit(data, 3, emission=kind) for data in (plays, [play * factors + origin for play in plays]))
    assert_allclose((scaled.model.emission.means - origin) / factors, plain.model.emission.means, atol=1e-5)
    assert_allclose(scaled.model.transition, plain.model.transition, atol=1e-5)
    assert scaled.held_out + np.log(factors).sum() == pytest.approx(plain.held_out, abs=1e-5)
    assert len(scaled.warnings) == len(plain.warnings)


@pytest.mark.parametrize(("means", "variances"), [([0, 1e6], [1, 1]), ([0, 500], [1e-6, 1e4]), ([0, 0], [1, 25])])
def test_states_of_very_different_places_or_scales(means, variances):
    truth = ut.HMM([0.5, 0.5], [[0.97, 0.03], [0.06, 0.94]], ut.Gaussian(means, variances))
    assert_allclose(ut.fit(drawn(truth), 2, emission="gaussian").model.emission.variances, variances, rtol=0.15)


@pytest.mark.parametrize("kind", TRUTHS)
def test_an_outlier_is_left_out_and_named(kind):
    plays = drawn(TRUTHS[kind])
    plays[2][17] += 400 if kind == "poisson" else 100
    fit = ut.fit(plays, 3, emission=kind)
    assert_allclose(fit.model.emission.means, TRUTHS[kind].emission.means, atol=0.2, rtol=0.03)
    assert "sequence 2, step 17" in fit.warnings[0]
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihoods(plays).sum())
    assert "outlier" in ut.fit(plays, init=fit.model, restarts=0).warnings[0]


def test_a_rare_value_that_the_guess_has_a_state_for_is_no_outlier():
    values = np.append(np.random.default_rng(0).normal(size=300), 105)
    fit = ut.fit([values], init=ut.HMM([0.5, 0.5], np.full((2, 2), 0.5), ut.Gaussian([0, 100], [1, 9])))
    assert fit.model.emission.means[1] == pytest.approx(105)


@pytest.mark.parametrize("pseudocount", [None, 0])
@pytest.mark.parametrize("kind", ["gaussian", "full gaussian"])
def test_repeated_values_and_twin_columns_collapse_no_variance(kind, pseudocount):
    rng = np.random.default_rng(0)
    values = np.where(np.arange(1000) // 50 % 2, 0, rng.normal(5, 1, 1000))
    for data in (values, values.round(), np.column_stack([values, 2 * values])):
        fit = ut.fit([data], 2, emission=kind, pseudocount=pseudocount)
        variances = fit.model.emission.variances.reshape(2, -1)[:, 0]
        assert 1e-3 < variances.min() < 0.3
        assert variances.max() == pytest.approx(1, abs=0.15)
        assert np.diff(fit.history).min() > -1e-6
        assert np.isfinite(fit.held_out)


@pytest.mark.parametrize("width", [1, 2])
def test_rounded_measurements_fit_alike_as_integers_and_as_floats(width):
    truth = ut.HMM(START, MOVES, ut.Gaussian(np.tile([[3], [7], [11]], width), np.full((3, width), 0.3)))
    values = truth.sample(2000, seed=0).symbols.round()
    fits = [ut.fit([form], 3, emission="gaussian").model for form in (values, values.astype(int), values.tolist())]
    for model in fits:
        assert_allclose(model.emission.variances, fits[0].emission.variances, rtol=1e-6)
        assert_allclose(model.emission.variances, 0.3 + 1 / 12, rtol=0.2)


def test_a_constant_column_is_refused_or_keeps_its_variance():
    values = np.column_stack([drawn(TRUTHS["gaussian"], 1)[0], np.full(300, 7.0)])
    with pytest.raises(ut.UndertileError, match="column 1 of emission is constant, always 7"):
        ut.fit([values], 2, emission="gaussian")
    guess = ut.HMM([1], [[1]], ut.Gaussian([[0, 0]], [[1, 2]]))
    assert_allclose(ut.baum_welch(guess, [values]).model.emission.variances, [[values[:, 0].var(), 2]])
    assert ut.fit([[0] * 50], 1, emission="poisson").model.emission.rates[0] < 0.02


def test_a_few_labels_name_the_states():
    truth = ut.HMM(np.ones(6) / 6, 0.88 * np.eye(6) + 0.02, ut.Gaussian([30, 0, 50, 10, 40, 20], np.ones(6)), "abcdef")
    sample = truth.sample(5000, seed=0)
    labels = [name if t == sample.names.index(name) else None for t, name in enumerate(sample.names)]
    model = ut.fit([sample.symbols], labels=[labels], emission="gaussian").model
    assert_allclose(model.emission.means, truth.emission.means, atol=0.2)


def test_channels_of_several_kinds():
    table = [[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]]
    channels = [TRUTHS["full gaussian"].emission, table, ut.Poisson([1, 2, 5])]
    truth = ut.HMM(START, MOVES, channels, symbols=[None, ["hit", "run"], None])
    model = ut.fit(drawn(truth), 3, emission=["full gaussian", "categorical", "poisson"]).model
    assert model.alphabets == truth.alphabets
    assert_allclose(model.emissions[0].variances, LEANING, atol=0.15)
    assert_allclose(model.emissions[1], table, atol=0.05)
    assert_allclose(model.emissions[2].rates, [1, 2, 5], rtol=0.1)


def test_twin_states_are_pointed_out():
    twins = ut.HMM([0.5, 0.5], np.full((2, 2), 0.5), ut.Gaussian([0, 0.02], [1, 1]))
    assert "near-duplicates" in ut.fit(drawn(twins, 2), init=twins, frozen="emission").warnings[0]


def lasting(emission):
    stays = stats.norm.pdf(np.arange(1, 41), [[20], [16], [24]], 3)
    return ut.HMM(START, (1 - np.eye(3)) / 2, emission, durations=stays / stays.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("kind", ["categorical", "gaussian"])
def test_learned_durations_beat_the_plain_model_and_recover_the_stays(kind):
    truth = lasting(ut.Gaussian([0, 2, 4], [1, 1, 1]) if kind == "gaussian" else 0.55 * np.eye(3) + 0.15)
    plays = drawn(truth, 24, 400)
    plain, fit = (ut.fit(plays[:16], 3, emission=kind, durations=each, held_out=False) for each in (False, True))
    scores = [model.log_likelihoods(plays[16:]).sum() for model in (plain.model, fit.model, truth)]
    assert scores[1] - scores[0] > 0.6 * (scores[2] - scores[0]) > 0
    assert_allclose(ut.align(fit.model, truth).dwell_times(), truth.dwell_times(), atol=1.2)
    found = ut.align(fit.model, truth).durations
    assert np.abs(np.pad(found, [(0, 0), (0, 40)])[:, :40] - truth.durations).sum(axis=1).max() / 2 < 0.25
    assert (np.diff(fit.history).min() > -1e-8, fit.stop_reason) == (True, "converged")


def test_a_model_with_durations_speaks_of_its_own_states(tmp_path):
    model = lasting(np.eye(3))
    path = model.sample(400_000, seed=0).states
    changes = np.flatnonzero(np.diff(path))
    for state in range(3):
        assert np.diff(changes)[path[changes[1:]] == state].mean() == pytest.approx(model.dwell_times()[state], abs=0.3)
    assert_allclose(np.bincount(path) / len(path), model.stationary(), atol=0.01)
    assert model.sample(50, seed=0, state_pins={30: 1}).names[30] == 1
    ut.save(model, tmp_path / "model.json")
    assert ut.load(tmp_path / "model.json") == model != ut.HMM(model.start, model.transition, model.emission)
    frozen = ut.baum_welch(model, [path[:500]], frozen="durations").model
    assert np.array_equal(frozen.durations, model.durations)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ut.Chain(START, MOVES, durations=np.eye(3)), r"transition\[0, 0\] is 0.95, but must be 0"),
        (lambda: ut.Chain([1, 0], [[0, 1], [1, 0]], durations=[[1, 0], [1, 1]]), "durations row 1 sums to 2"),
        (lambda: ut.fit([[0, 1] * 9], 2, durations=10**8), "100,000"),
        (lambda: ut.fit([[0, 1] * 9], 2, durations=0), "durations must be"),
        (lambda: ut.fit([[0.5, 1.5]], 2), 'emission="gaussian"'),
        (lambda: ut.fit([[0.5, 1.5]], 2, emission="normal"), "emission is one of"),
        (lambda: ut.fit([[0.5, 1.5]], 2, emission="poisson"), "not a count"),
        (lambda: ut.fit([[None, None]], 2, emission="poisson"), "missing at every step"),
        (lambda: ut.fit(np.eye(100, 3), 2, emission="gaussian"), "one with 3 numbers a step"),
        (lambda: ut.fit([np.eye(3)], 2, emission=["gaussian", "poisson"]), "3 entries"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ut.UndertileError, match=message):
        call()

"""Published results, from the `reference` folder of the outside data."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import undertile as ut
from tests.hmm.oracle import as_sparse


def reference(corpora, name):
    return json.loads((corpora / "reference" / f"{name}.json").read_text())


def steps(model, sequence, count):
    return ut.baum_welch(model, [sequence], iterations=count, tolerance=0, pseudocount=0)


QUANTITIES = {
    "likelihood": lambda m, s: np.exp(m.log_likelihood(s)),
    "log_likelihood": lambda m, s: m.log_likelihood(s),
    "alpha": lambda m, s: np.exp(m.log_alpha(s)),
    "beta": lambda m, s: np.exp(m.log_beta(s)),
    "filtered": lambda m, s: m.filter(s),
    "smoothed": lambda m, s: m.smooth(s),
    "expected_transition_counts": lambda m, s: m.pair_posteriors(s).sum(axis=0),
    "likelihood_by_iteration": lambda m, s: np.exp(steps(m, s, 10).history),
    "viterbi_path": lambda m, s: m.viterbi(s).states,
    "viterbi_probability": lambda m, s: np.exp(m.viterbi(s).log_probability),
    "viterbi_log_probability": lambda m, s: m.viterbi(s).log_probability,
}


@pytest.mark.parametrize(
    "name",
    ["eisner_ice_cream", "umbrella_ununu", "umbrella_uunuu", "wikipedia_fever_end_state", "wikipedia_fever_viterbi"],
)
def test_textbook_cases(corpora, name):
    case = reference(corpora, name)
    model, iteration = ut.HMM(**case["model"]), 0
    sequence = [model.symbols[index] for index in case["observations"]]
    for expected in case["expected"]:
        tolerance = {"atol": expected["atol"], "rtol": expected["rtol"]}
        if expected["quantity"] == "model_after_em":
            iteration += 1
            for table, values in expected["value"].items():
                assert_allclose(getattr(steps(model, sequence, iteration).model, table), values, **tolerance)
        else:
            assert_allclose(QUANTITIES[expected["quantity"]](model, sequence), expected["value"], **tolerance)


def biofam(case, model="initial_model"):
    rows, tables = case["data"]["sequences"], case[model]
    symbols = np.array([[list(map(int, channel)) for channel in row["channels"]] for row in rows]).transpose(0, 2, 1)
    sequences = ut.Sequences(symbols, weights=[row["count"] for row in rows])
    return ut.HMM(tables["start"], tables["transition"], tables["emissions"]), sequences


def test_biofam_single(corpora):
    case = reference(corpora, "seqhmm_biofam_single")
    scored, fitted = case["expected"]
    published, sequences = biofam(case, "fitted_model")
    assert ut.baum_welch(published, sequences, iterations=0).log_likelihood == pytest.approx(
        scored["value"], abs=scored["atol"]
    )
    fit = ut.baum_welch(*biofam(case), tolerance=fitted["relative_stop"])
    assert fit.log_likelihood == pytest.approx(fitted["value"], abs=fitted["atol"])


def test_biofam_three_channels(corpora):
    case = reference(corpora, "seqhmm_biofam_three_channel")
    local, best = case["expected"]
    guess, sequences = biofam(case)
    fit = ut.baum_welch(guess, sequences, tolerance=local["relative_stop"])
    assert fit.log_likelihood == pytest.approx(local["value"], abs=local["atol"])
    assert ut.fit(sequences, init=guess, pseudocount=0).log_likelihood == pytest.approx(best["value"], abs=best["atol"])
    found = [ut.fit(sequences, states=3, pseudocount=0, seed=seed).log_likelihood for seed in range(20)]
    assert sum(value >= best["value"] - best["atol"] for value in found) >= 19


def test_earthquakes(corpora):
    case = reference(corpora, "earthquakes")
    for seed in range(5):
        fit = ut.fit([case["counts"]], case["poisson_states"], emission="poisson", pseudocount=0, seed=seed)
        assert fit.log_likelihood == pytest.approx(case["log_likelihood"], abs=case["tolerance"])


@pytest.mark.parametrize("form", [lambda model: model, as_sparse], ids=["table", "sparse"])
@pytest.mark.parametrize("index", range(3))
def test_underflow(corpora, index, form):
    case = reference(corpora, "underflow")["cases"][index]
    model, sequence = form(ut.HMM(**case["model"])), np.repeat(*np.transpose(case["observation_runs"]))
    truth = pytest.approx(case["log_likelihood"], rel=1e-12)
    tracker = model.tracker()
    assert_allclose([tracker.step(symbol) for symbol in sequence], model.filter(sequence), atol=1e-12)
    assert (model.log_likelihood(sequence), tracker.log_likelihood) == (truth, truth)
    assert_allclose(model.smooth(sequence)[0], case["smoothed_first_step"], atol=1e-12)
    assert_allclose(model.smooth(sequence)[-1], model.filter(sequence)[-1], atol=1e-12)
    step = steps(model, sequence, 1)
    assert step.history[0] == truth
    assert_allclose(step.model.start, case["smoothed_first_step"], atol=1e-12)
    assert ut.fit([sequence], init=model).log_likelihood > case["log_likelihood"]

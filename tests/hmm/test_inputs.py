"""What callers hand in: every reasonable form gives one answer, and the rest get a message that names the cause."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import undertile as ut
from tests.hmm.oracle import AllPaths, peer, random_model

TABLES = [0.8, 0.2], [[0.7, 0.3], [0.6, 0.4]], [[0.8, 0.1, 0.1], [0.2, 0.5, 0.3]]
PLAIN, NAMED = ut.HMM(*TABLES), ut.HMM(*TABLES, symbols="aé😀")
STEPS = [0, 2, 1, 1, 0]
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4", "f8", object]


@pytest.mark.parametrize(
    "form",
    [list, tuple, bytes, pd.Series, pl.Series, pd.Categorical, pd.array, lambda s: np.repeat(s, 2)[::2], np.vstack]
    + [lambda steps, kind=kind: np.array(steps, kind) for kind in INTEGERS],
)
def test_forms_of_a_sequence(form):
    truth = AllPaths(PLAIN, STEPS).log_likelihood
    assert PLAIN.log_likelihood(form(STEPS)) == pytest.approx(truth)
    assert PLAIN.log_likelihoods([form(STEPS), form(STEPS)]) == pytest.approx([truth, truth])
    assert PLAIN.log_likelihoods([STEPS, form(STEPS)]) == pytest.approx([truth, truth])


@pytest.mark.parametrize(
    "form", [list, "".join, np.array, pd.Series, pl.Series, lambda s: pl.Series(s, dtype=pl.Categorical)]
)
def test_forms_of_named_symbols(form):
    assert NAMED.log_likelihood(form([NAMED.symbols[k] for k in STEPS])) == PLAIN.log_likelihood(STEPS)


@pytest.mark.parametrize(
    "sequence",
    [
        np.array([0, np.nan, 2]),
        pd.Series([0, None, 2], dtype="Int64"),
        [0, pd.NA, 2],
        pl.Series([0, None, 2]),
        np.ma.masked_equal([0, 1, 2], 1),
    ],
)
def test_forms_of_a_missing_symbol(sequence):
    truth = AllPaths(PLAIN, [0, None, 2]).log_likelihood
    assert PLAIN.log_likelihoods([sequence, sequence]) == pytest.approx([truth, truth])


def test_forms_of_several_sequences():
    table = np.array([STEPS, STEPS[::-1]])
    truth = [AllPaths(PLAIN, row).log_likelihood for row in table]
    flat = ut.Sequences(table.ravel(), lengths=[5, 5])
    for form in (table, np.asfortranarray(table), table.tolist(), iter(table), flat, pl.Series(table.tolist())):
        assert PLAIN.log_likelihoods(form) == pytest.approx(truth)


def test_forms_of_channels():
    model, steps = random_model(np.random.default_rng(0), 2, [3, 2]), [(0, 1), (2, 0), (1, 1)]
    for form in (
        steps,
        np.array(steps),
        np.array(steps).tolist(),
        pd.DataFrame(steps),
        pl.DataFrame(steps, orient="row"),
    ):
        assert model.log_likelihood(form) == pytest.approx(AllPaths(model, steps).log_likelihood)


def test_empty_sequences():
    assert PLAIN.log_likelihoods([[], STEPS, []]).tolist() == [0, PLAIN.log_likelihood(STEPS), 0]
    assert PLAIN.filter([]).shape == PLAIN.smooth([]).shape == PLAIN.log_beta([]).shape == (0, 2)
    assert NAMED.viterbi("").names == PLAIN.sample(0).symbols == list(PLAIN.viterbi_paths([])) == []
    assert ut.baum_welch(PLAIN, [[], STEPS]).model == ut.baum_welch(PLAIN, [STEPS]).model


@pytest.mark.parametrize("symbol", [3, -1, 200, 2**40, 1.5, "x"])
@pytest.mark.parametrize("form", [list, pd.Series])
def test_an_unknown_symbol_is_named_with_its_place(symbol, form):
    sequences = [form([0, 1]), form([0, 1, symbol, 0])]
    for call in (
        PLAIN.log_likelihoods,
        PLAIN.viterbi_paths,
        lambda s: ut.baum_welch(PLAIN, s),
        lambda s: ut.fit(s, 2, symbols=3),
    ):
        with pytest.raises(ut.UndertileError, match=f"sequence 1, step 2: unknown symbol '?{symbol}"):
            call(sequences)


def test_a_negative_byte_is_not_a_large_symbol():
    with pytest.raises(ut.UndertileError, match="symbol -1"):
        ut.HMM([1], [[1]], np.full((1, 256), 1 / 256)).log_likelihood(np.array([-1], np.int8))
    with pytest.raises(ut.UndertileError, match="step 1: unknown symbol -1"):
        ut.fit([[0, -1, 1]], states=2)


def test_positions_stand_for_names_only_where_they_cannot_be_confused():
    assert NAMED.log_likelihood(STEPS) == PLAIN.log_likelihood(STEPS)
    assert ut.HMM(*TABLES, symbols=[2, 0, 1]).log_likelihood([2, 1, 0, 0, 2]) == PLAIN.log_likelihood(STEPS)
    with pytest.raises(ut.UndertileError, match="unknown symbol 1"):
        ut.HMM(*TABLES, symbols="123").log_likelihood([1, 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [0.5, 0.6]}, "start sums to 1.1"),
        ({"start": [1.5, -0.5]}, r"start\[1\] is -0.5"),
        ({"start": []}, "number of states"),
        ({"transition": [[0.7, 0.6], [0.3, 0.4]]}, "transposed"),
        ({"transition": [[np.nan, 1], [0, 1]]}, r"transition\[0, 0\] is nan"),
        ({"transition": [[1], [0, 1]]}, "rows of equal length"),
        ({"transition": np.eye(3)}, r"shape \(3, 3\)"),
        ({"emission": np.transpose(TABLES[2])}, "transposed"),
        ({"emission": [[0.5, 0.5], [0.2, 0.2]]}, "emission row 1 sums to 0.4"),
        ({"end": [0.1, 0.1]}, "with its end sums to 1.1"),
        ({"states": ["a", "a"]}, "'a' more than once"),
        ({"symbols": ["a", "b"]}, "2 names"),
    ],
)
def test_bad_tables(change, message):
    with pytest.raises(ut.UndertileError, match=message):
        ut.HMM(**dict(zip(["start", "transition", "emission"], TABLES, strict=True)) | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PLAIN.log_likelihoods(STEPS), "list of sequences"),
        (lambda: PLAIN.log_likelihood(3), "not int"),
        (lambda: PLAIN.log_likelihood({0, 1}), "order"),
        (lambda: PLAIN.log_likelihood([STEPS, STEPS]), "5 channel"),
        (lambda: PLAIN.sample(), "needs a length"),
        (lambda: PLAIN.sample(3, pins={3: 0}), "from -3 to 2"),
        (lambda: PLAIN.sample(3, seed=-1), "seed"),
        (lambda: PLAIN.best_paths(STEPS * 100, 10**7), "limit"),
        (lambda: ut.fit([STEPS]), "how many states"),
        (lambda: ut.fit([STEPS], 10**9), "4,096"),
        (lambda: ut.fit([[], []], 2), "nothing to learn"),
        (lambda: ut.fit([STEPS], 2, weights=[-1]), "weights"),
        (lambda: ut.fit([STEPS], 2, labels=[[0]]), "5 steps, but 1 labels"),
        (lambda: ut.fit([STEPS], 2, pseudocount=-1), "pseudocount"),
        (lambda: ut.fit([STEPS], 3, init=PLAIN), "init has the states"),
        (lambda: ut.baum_welch(PLAIN, [STEPS], frozen="starts"), "'starts'"),
        (lambda: ut.baum_welch(PLAIN, [STEPS], labels=[[0, 0, "x", 0, 0]]), "step 2: unknown state 'x'"),
        (lambda: ut.Likelihoods([[1, 1]], steps=[0, 1]), "step 1 names row 1"),
        (lambda: ut.Likelihoods.from_logs([[0, np.inf]]), "inf"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ut.UndertileError, match=message):
        call()


def test_an_impossible_sequence_is_named_with_its_first_impossible_step():
    model, sequence = ut.HMM([1, 0], [[0.5, 0.5], [0, 1]], np.eye(2)), [0, 0, 1, 0, 1]
    assert model.log_likelihood(sequence) == -np.inf
    for method in (model.filter, model.smooth, model.viterbi, lambda s: model.best_paths(s, 2)):
        with pytest.raises(ut.UndertileError, match="step 3"):
            method(sequence)
    for method in (model.viterbi_paths, lambda s: ut.baum_welch(model, s), lambda s: ut.fit(s, init=model)):
        with pytest.raises(ut.UndertileError, match=r"sequence 1 .* step 3"):
            method([[0], sequence])


def test_a_tracker_survives_a_bad_symbol_and_a_save():
    model = ut.HMM([1, 0], [[0.5, 0.5], [0, 1]], [[0.5, 0.5, 0], [0, 0.5, 0.5]])
    tracker, restored = model.tracker(lag=2), model.tracker(lag=2)
    for symbol in (0, 1, 1, 2):
        tracker.step(symbol)
    saved = tracker.save()
    for symbol in (0, 7, "x"):
        with pytest.raises(ut.UndertileError, match="step 4"):
            tracker.step(symbol)
    assert tracker.save() == saved
    restored.restore(json.loads(json.dumps(saved, allow_nan=False)))
    assert restored.step(1).tolist() == tracker.step(1).tolist()
    assert restored.save() == tracker.save()
    with pytest.raises(ut.UndertileError, match="not a saved tracker"):
        restored.restore({"steps": 1})


def test_a_model_cannot_be_changed():
    start = np.array([0.8, 0.2])
    model = ut.HMM(start, *TABLES[1:])
    start[:] = 0
    assert model == PLAIN
    for table in (model.start, model.transition, model.emission):
        with pytest.raises(ValueError, match="read-only"):
            table[0] = 1


def test_hmmlearn_and_back():
    column = np.vstack(STEPS)
    assert ut.to_hmmlearn(PLAIN).score(column) == pytest.approx(PLAIN.log_likelihood(STEPS))
    assert ut.from_hmmlearn(peer(PLAIN)) == PLAIN


def test_a_mask_counts_wherever_its_array_stands():
    whole, masked = np.array([0, 1, 2]), np.ma.masked_equal([0, 1, 2], 1)
    truth = [AllPaths(PLAIN, steps).log_likelihood for steps in ([0, 1, 2], [0, None, 2])]
    assert PLAIN.log_likelihoods([whole, masked]) == pytest.approx(truth)


def test_models_that_the_first_version_pickled():
    model, chain = pickle.loads((Path(__file__).parent / "cases" / "models-0.1.pickle").read_bytes())
    tables = [0.8, 0.2], [[0.6, 0.3], [0.6, 0.4]], [[[0.9, 0.1], [0.2, 0.8]], [[1, 0], [0.5, 0.5]]]
    assert model == ut.HMM(*tables, ["run", "gap"], [["flat", "pit"], [0, 1]], end=[0.1, 0])
    assert (chain.transition.tolist(), chain.end) == ([[0.5, 0.5], [0, 1]], None)

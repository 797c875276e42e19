"""Threads, forks, pickles, signals and other processors."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import undertile as ut
from tests.hmm.oracle import random_model
from undertile.hmm.engine.threads import in_order

MODEL = random_model(np.random.default_rng(0), 5, 7)
DATA = np.random.default_rng(1).integers(7, size=(200, 500))


def step(_=None):
    return ut.baum_welch(MODEL, DATA, iterations=2).model


def test_callers_threads():
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(step, range(24))) == {step()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork():
    expected = step()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(step, range(2)).get(60) == [expected, expected]


def test_an_error_on_another_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_order(lambda number: time.sleep(0.02 * number) or 1 / number, [1, 0]))
    assert list(in_order(abs, range(-9, 0))) == list(range(9, 0, -1))


def test_pickles():
    tracker = MODEL.tracker()
    tracker.step(3)
    model, sequences, copy = pickle.loads(pickle.dumps((MODEL, ut.Sequences(DATA), tracker)))
    assert np.array_equal(model.log_likelihoods(sequences), MODEL.log_likelihoods(DATA))
    assert np.array_equal(copy.step(1), tracker.step(1))
    own = ut.Likelihoods(MODEL.emission.T, DATA[0])
    assert MODEL.log_likelihood(pickle.loads(pickle.dumps(own))) == pytest.approx(MODEL.log_likelihood(DATA[0]))


@pytest.fixture
def ctrl_c():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_fit_that_would_never_end(ctrl_c):
    expected = step()
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        ut.baum_welch(MODEL, DATA, iterations=10**9, tolerance=0)
    assert step() == expected


def test_the_callers_denormals_are_left_alone():
    step()
    assert np.float64(1e-300) * 1e-20 > 0


def test_a_damaged_compile_cache_is_made_again(tmp_path):
    (script := tmp_path / "double.py").write_text(
        "from undertile.hmm.kernels.jit import kernel\n"
        "double = kernel(lambda number: 2 * number)\n"
        "print(double(21), double.stats.cache_hits.total())"
    )

    def answer_and_hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, script], env=environment, text=True).strip()

    assert answer_and_hits() == "42 0"
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    whole = code.read_bytes()
    for path, content in (index, b""), (code, whole[:200]), (code, whole[:200] + bytes(500) + whole[700:]):
        path.write_bytes(content)
        assert answer_and_hits() == "42 0"
    assert answer_and_hits() == "42 1"


def test_a_cached_kernel_in_another_s_file_is_not_taken_for_it(tmp_path):
    (script := tmp_path / "double.py").write_text(
        "from undertile.hmm.kernels.jit import kernel\n"
        "double = kernel(lambda number: 2 * number)\n"
        "print(double(0.25), double(21))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, script], env=environment, check=True)
    for_floats, for_integers = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert subprocess.check_output([sys.executable, script], env=environment, text=True) == "0.5 42\n"


def test_a_compile_cache_that_names_a_class_that_is_gone_is_made_again(tmp_path):
    for name in "Old", "New":
        (script := tmp_path / "first.py").write_text(
            "from collections import namedtuple; from undertile.hmm.kernels.jit import kernel\n"
            f"import types, sys; sys.modules['pairs'] = pairs = types.ModuleType('pairs')\n"
            f"pairs.{name} = namedtuple('{name}', 'a b', module='pairs')\n"
            f"print(kernel(lambda pair: pair.a)(pairs.{name}(1, 2)))"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        assert subprocess.check_output([sys.executable, script], env=environment, text=True) == "1\n"


def test_importing_loads_no_numba():
    subprocess.run([sys.executable, "-c", "import sys, undertile; assert 'numba' not in sys.modules"], check=True)


@pytest.mark.skipif("NUMBA_CPU_NAME" in os.environ, reason="this is the run on the other processor")
def test_without_avx512(tmp_path):
    from llvmlite import binding

    if not binding.get_host_cpu_features().get("avx512f"):
        pytest.skip("the other tests already ran without AVX-512")
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = Path(__file__).with_name("test_long_sequences.py")
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", "ragged", tests], env=os.environ | haswell, check=True)

"""Gaussian and Poisson EM beside hmmlearn and dynamax, and the sparse step: python benchmarks/measurements.py [KIND]"""

import logging
import statistics
import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from calls import peak_megabytes
from dynamax.hidden_markov_model import DiagonalGaussianHMM, GaussianHMM, PoissonHMM
from scipy import sparse
from timing import seconds
from workloads import random_model

import undertile as ut

jax.config.update("jax_enable_x64", True)

RUN = 20  # EM steps in one call
SHAPES = {  # states, dimensions, sequences, length
    "small": (6, 2, 20, 100),
    "medium": (32, 4, 30, 200),
    "logs": (4, 1, 10_000, 100),
    "long": (6, 3, 1, 1_000_000),
}


def model_of(kind: str, states: int, width: int) -> ut.HMM:
    rng = np.random.default_rng(0)
    chain, means, roots = (
        random_model(rng, states, 1, 0.8),
        rng.normal(0, 2, (states, width)),
        rng.normal(0, 0.4, (states, width, width)),
    )
    emission = {
        "diagonal": ut.Gaussian(means, rng.uniform(0.5, 2, means.shape)),
        "full": ut.Gaussian(means, roots @ roots.swapaxes(1, 2) + np.eye(width)),
        "poisson": ut.Poisson(5 * np.exp(means / 2)),
    }
    return ut.HMM(chain.start, chain.transition, emission[kind])


def hmmlearn_step(kind: str, model: ut.HMM, data: np.ndarray) -> Callable[[], Any]:
    options = {"implementation": "scaling", "n_iter": 1} | ({} if kind == "poisson" else {"covars_prior": 0})
    column, lengths = np.concatenate(data), np.full(len(data), data.shape[1])
    return lambda: ut.to_hmmlearn(model, **options).fit(column, lengths)


def dynamax_step(kind: str, model: ut.HMM, data: np.ndarray) -> Callable[[], Any]:
    """The step that its `fit_em` repeats, compiled, with the data already on the device."""
    emission, shape = model.emission, (len(model.states), data.shape[2])
    if kind == "poisson":
        peer, given = PoissonHMM(*shape), {"emission_rates": emission.rates}
    elif kind == "full":
        peer, given = (
            GaussianHMM(*shape),
            {"emission_means": emission.means, "emission_covariances": emission.variances},
        )
    else:
        peer, given = (
            DiagonalGaussianHMM(*shape),
            {"emission_means": emission.means, "emission_scale_diags": emission.variances**0.5},
        )
    given |= {"initial_probs": model.start, "transition_matrix": model.transition}
    parameters, properties = peer.initialize(**{name: jnp.array(value) for name, value in given.items()})
    state, on_device = peer.initialize_m_step_state(parameters, properties), jnp.array(data, float)

    @jax.jit
    def step(parameters: Any, batch: Any) -> Any:
        sums, scores = jax.vmap(lambda sequence: peer.e_step(parameters, sequence, None))(batch)
        return scores.sum(), peer.m_step(parameters, properties, sums, state)[0]

    return lambda: jax.block_until_ready(step(parameters, on_device))


def row(kind: str, name: str) -> tuple[float, float]:
    states, width, count, length = SHAPES[name]
    model = model_of(kind, states, width)
    data = np.array([model.sample(length, seed=seed).symbols for seed in range(count)])
    hmmlearn, dynamax = hmmlearn_step(kind, model, data), dynamax_step(kind, model, data)
    fit = ut.baum_welch(model, data, iterations=1)
    np.testing.assert_allclose(fit.model.emission.means, ut.from_hmmlearn(hmmlearn()).emission.means, rtol=1e-6)
    np.testing.assert_allclose(fit.history[0], dynamax()[0], rtol=1e-7)

    peer, letter = min((seconds(hmmlearn), "h"), (seconds(dynamax), "d"))
    in_a_run, alone = (seconds(lambda n=n: ut.baum_welch(model, data, iterations=n, tolerance=0)) / n for n in (RUN, 1))
    cells = [f"{taken / count / length * 1e9:.1f} ns, {peer / taken:.1f}x {letter}" for taken in (in_a_run, alone)]
    memory = peak_megabytes(lambda: ut.baum_welch(model, data, iterations=1))
    print(
        f"| {kind}, {name}: {states} states, {width}-D, {count:,} x {length:,}",
        *cells,
        f"{memory:.1f} MB |",
        sep=" | ",
        flush=True,
    )
    return peer / in_a_run, peer / alone


def sparse_step() -> None:
    """Each state leads to itself and to six others anywhere."""
    rng = np.random.default_rng(0)
    for states, length in ((1000, 10_000), (100_000, 200)):
        targets = np.column_stack([np.arange(states), rng.integers(states, size=(states, 6))])
        moves = sparse.csr_array(
            (rng.dirichlet(np.ones(7), states).ravel(), targets.ravel(), 7 * np.arange(states + 1))
        )
        model = ut.HMM(np.ones(states) / states, moves, rng.dirichlet(np.ones(12), states))
        steps = np.array(model.sample(length, seed=0).symbols)
        jobs = {
            "log_likelihood": lambda m=model, s=steps: m.log_likelihood(s),
            "viterbi": lambda m=model, s=steps: m.viterbi(s),
            "sample_paths": lambda m=model, s=steps: m.sample_paths(s),
            "an EM step": lambda m=model, s=steps: ut.baum_welch(m, [s], iterations=1),
        }
        cells = (
            f"{n} {seconds(job) / length / moves.nnz * 1e9:.1f} ns, {peak_megabytes(job):.0f} MB"
            for n, job in jobs.items()
        )
        print(f"{states:,} states, {length:,} steps, for each edge and step:", "; ".join(cells))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = sys.argv[1:] or ["diagonal", "full", "poisson", "sparse"]
    print(f"| workload | EM step in a run of {RUN} | one EM step alone | memory |\n| --- | --- | --- | --- |")
    if ratios := [row(kind, name) for kind in parts if kind != "sparse" for name in SHAPES]:
        for name, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
            print(f"| **{name}** |", *(f"**{summary(each):.1f}x** |" for each in zip(*ratios, strict=True)), "|")
    if "sparse" in parts:
        sparse_step()

"""Each library's quickest way to do the three jobs. Whatever can be prepared for a peer is, outside the timing."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother
from workloads import Workload

import undertile as ut

jax.config.update("jax_enable_x64", True)


class Jobs(NamedTuple):
    em_step: Callable[[], Any]
    score: Callable[[], Any]
    viterbi: Callable[[], Any]


def undertile_jobs(workload: Workload) -> Jobs:
    _, model, sequences = workload
    return Jobs(
        lambda: ut.baum_welch(model, sequences, iterations=1, tolerance=0, pseudocount=0),
        lambda: model.log_likelihoods(sequences),
        lambda: model.viterbi_paths(sequences),
    )


def hmmlearn_jobs(workload: Workload) -> Jobs:
    _, model, sequences = workload
    column, lengths = np.concatenate(sequences)[:, None], np.array(list(map(len, sequences)))
    scorer, learner = (ut.to_hmmlearn(model, implementation="scaling", n_iter=1) for _ in range(2))

    def em_step() -> Any:
        learner.startprob_, learner.transmat_ = scorer.startprob_, scorer.transmat_
        learner.emissionprob_ = scorer.emissionprob_
        return learner.fit(column, lengths)

    return Jobs(em_step, lambda: scorer.score(column, lengths), lambda: scorer.decode(column, lengths))


def dynamax_jobs(workload: Workload) -> Jobs:
    """Its EM step is the smoother alone. Ragged sequences are padded into batches, by powers of two."""
    _, model, sequences = workload
    batches = [sequences]
    if isinstance(sequences, list):
        sizes = [1 << (len(sequence) - 1).bit_length() for sequence in sequences]
        padded = [np.pad(s, (0, size - len(s)), constant_values=-1) for s, size in zip(sequences, sizes, strict=True)]
        batches = [np.array([s for s in padded if len(s) == size]) for size in sorted(set(sizes))]
    with np.errstate(divide="ignore"):
        log_rows = np.log(np.vstack([model.emission.T, np.ones(len(model.states))]))
    tables = [jax.device_put(np.array(table)) for table in (model.start, model.transition, log_rows)]
    batches = [jax.device_put(batch) for batch in batches]

    def job(function: Callable[..., Any]) -> Callable[[], Any]:
        def one(start: Any, transition: Any, rows: Any, sequence: Any) -> Any:
            return function(start, transition, rows[sequence])

        compiled = jax.jit(jax.vmap(one, in_axes=(None, None, None, 0)))
        return lambda: jax.block_until_ready([compiled(*tables, batch) for batch in batches])

    def e_step(*arguments: Any) -> Any:
        posterior = hmm_smoother(*arguments)
        return posterior.marginal_loglik, posterior.smoothed_probs, posterior.trans_probs

    return Jobs(job(e_step), job(lambda *arguments: hmm_filter(*arguments).marginal_loglik), job(hmm_posterior_mode))


def check_agreement(workload: Workload, ours: Jobs, hmmlearn: Jobs, dynamax: Jobs) -> None:
    model, total = workload.model, ours.score().sum()
    np.testing.assert_allclose(hmmlearn.score(), total, rtol=1e-9)
    np.testing.assert_allclose(sum(scores.sum() for scores in dynamax.score()), total, rtol=1e-9)

    fitted, other = ours.em_step().model, hmmlearn.em_step()
    used = other.transmat_.sum(axis=1) > 0  # hmmlearn leaves zeros where a state was never left.
    np.testing.assert_allclose(fitted.transition[used], other.transmat_[used], atol=1e-8)
    np.testing.assert_allclose(fitted.emission[used], other.emissionprob_[used], atol=1e-8)
    np.testing.assert_allclose(sum(batch[0].sum() for batch in dynamax.em_step()), total, rtol=1e-9)

    best = ours.viterbi().log_probabilities.sum()
    np.testing.assert_allclose(hmmlearn.viterbi()[0], best, rtol=1e-9)
    if isinstance(workload.sequences, np.ndarray):  # Padding changes the best path.
        paths = np.asarray(dynamax.viterbi()[0])
        moves, emitted = model.transition[paths[:, :-1], paths[:, 1:]], model.emission[paths, workload.sequences]
        np.testing.assert_allclose(
            sum(np.log(p).sum() for p in (model.start[paths[:, 0]], moves, emitted)), best, rtol=1e-9
        )

"""Textbook EM from one start."""

from collections.abc import Iterable
from typing import Any

from ...errors import UndertileError
from .. import checks
from ..model import HMM
from .corpus import LocalCorpus
from .em import Problem, frozen_parts
from .measurements import calibrated
from .prior import Prior, pseudocounts
from .progress import Progress, reporting
from .result import Fit
from .training_data import training_data


def baum_welch(
    model: HMM,
    sequences: Any,
    *,
    iterations: int = 1000,
    tolerance: float = 1e-10,
    pseudocount: float | Prior = 0,
    frozen: str | Iterable[str] = (),
    weights: Any = None,
    labels: Any = None,
    viterbi: bool = False,
    progress: Progress = False,
) -> Fit:
    """Climb from exactly `model`, by plain EM steps over separate sequences.

    It stops after `iterations` steps, or when one gains less than `tolerance` times the objective's size (0: never).
    `pseudocount` is added to every expected count, or is a `Prior`. Exact zeros stay zero, and the tables named in
    `frozen` stay as they are. `weights` and `labels` are as for `Sequences`. With `viterbi`, each step counts along the
    most likely paths instead (Viterbi training), and `history` follows those paths' log-probability.
    """
    if not isinstance(model, HMM):
        raise UndertileError(f"baum_welch starts from an HMM, not from {type(model).__name__}; `fit` needs no start")
    iterations, tolerance = checks.whole("iterations", iterations), checks.number("tolerance", tolerance)
    data, doubts = training_data(sequences, weights, labels)
    corpus = LocalCorpus.of(data, model)
    model = calibrated(model, corpus.binding)
    run = Problem(corpus, pseudocounts(pseudocount, model), frozen_parts(frozen, model), viterbi).run_from(model)
    if progress:
        with reporting(progress) as report:
            while len(run.history) <= iterations and run.stop_reason(tolerance) != "converged":
                report(len(run.history) / (iterations + 1))
                run.climb(1, tolerance)
    else:
        run.climb(iterations, tolerance, final=True)
    point = run.point
    log_likelihood = corpus.log_likelihood(point.model) if viterbi else point.log_likelihood
    return Fit(point.model, log_likelihood, run.history, run.stop_reason(tolerance), warnings=doubts)

"""To and from hmmlearn, which is imported only to make one of its models."""

from typing import Any

import numpy as np

from ..errors import UndertileError
from .chain import whole_table
from .emissions.gaussian import Gaussian
from .emissions.poisson import Poisson
from .model import HMM


def from_hmmlearn(model: Any, *, states: Any = None, symbols: Any = None) -> HMM:
    """An `HMM` with the parameters of a fitted `CategoricalHMM`, `GaussianHMM` or `PoissonHMM`."""
    kinds = {kind.__name__.removeprefix("Variational") for kind in type(model).__mro__}
    try:
        if "CategoricalHMM" in kinds:
            emission = model.emissionprob_
        elif "GaussianHMM" in kinds:
            emission = _gaussian(model)
        elif "PoissonHMM" in kinds:
            emission = Poisson(model.lambdas_)
        else:
            why = ": its steps are counts of several draws, not symbols" * ("MultinomialHMM" in kinds)
            raise UndertileError(
                f"expected a CategoricalHMM, GaussianHMM or PoissonHMM, not a {type(model).__name__}{why}"
            )
        return HMM(model.startprob_, model.transmat_, emission, states, symbols)
    except AttributeError:
        raise UndertileError(f"this {type(model).__name__} lacks its tables: fit it first") from None


def to_hmmlearn(model: HMM, **options: Any) -> Any:
    """hmmlearn's model with the same parameters, which its `fit` would start from. `options` go to its constructor."""
    if model.end is not None or model.durations is not None or len(model.emissions) > 1:
        raise UndertileError("hmmlearn has no end probabilities, no durations and only one channel")
    try:
        from hmmlearn import hmm
    except ImportError:
        raise UndertileError("to_hmmlearn needs hmmlearn: pip install hmmlearn") from None

    emission, count, options = model.emission, len(model.states), {"init_params": "", **options}
    if isinstance(emission, np.ndarray):
        other = hmm.CategoricalHMM(count, **{"n_features": len(model.symbols), **options})
        other.emissionprob_ = emission.copy()
    elif isinstance(emission, Gaussian):
        is_full = emission.variances.ndim == 3
        other = hmm.GaussianHMM(count, **{"covariance_type": "full" if is_full else "diag", **options})
        other.means_, other.n_features = emission.means.reshape(count, -1).copy(), emission.width
        other.covars_ = emission.variances.copy() if is_full else emission.variances.reshape(count, -1).copy()
    elif isinstance(emission, Poisson):
        other = hmm.PoissonHMM(count, **options)
        other.lambdas_, other.n_features = emission.rates.reshape(count, -1).copy(), emission.width
    else:
        raise UndertileError(f"hmmlearn has nothing like a {type(emission).__name__}")
    other.startprob_, other.transmat_ = model.start.copy(), whole_table(model.transition).copy()
    return other


def _gaussian(model: Any) -> Gaussian:
    # The public covars_ works only once the model has seen data, and then repeats a fitted spherical one's entries.
    means, kind, variances = np.asarray(model.means_), model.covariance_type, np.asarray(model._covars_)
    if kind in ("full", "tied"):
        return Gaussian(means, np.broadcast_to(variances, (*means.shape, means.shape[1])))
    return Gaussian(means, np.broadcast_to(variances.reshape(len(means), -1), means.shape))

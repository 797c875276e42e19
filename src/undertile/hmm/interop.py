"""To and from hmmlearn, which is imported only to make one of its models."""

from typing import Any

from ..errors import UndertileError
from .model import HMM


def from_hmmlearn(model: Any, *, states: Any = None, symbols: Any = None) -> HMM:
    """An `HMM` with the tables of a fitted `CategoricalHMM`."""
    try:
        return HMM(model.startprob_, model.transmat_, model.emissionprob_, states, symbols)
    except AttributeError:
        raise UndertileError(
            f"expected a fitted CategoricalHMM, but this {type(model).__name__} lacks its tables"
        ) from None


def to_hmmlearn(model: HMM, **options: Any) -> Any:
    """A `CategoricalHMM` with the same tables, which its `fit` would start from. `options` go to its constructor."""
    if model.end is not None or len(model.emissions) > 1:
        raise UndertileError("hmmlearn has neither end probabilities nor several channels")
    try:
        from hmmlearn.hmm import CategoricalHMM
    except ImportError:
        raise UndertileError("to_hmmlearn needs hmmlearn: pip install hmmlearn") from None

    other = CategoricalHMM(len(model.states), **{"n_features": len(model.symbols), "init_params": "", **options})
    other.startprob_, other.transmat_, other.emissionprob_ = (
        model.start.copy(),
        model.transition.copy(),
        model.emission.copy(),
    )
    return other

"""Dirichlet priors, written as counts that are added before each M-step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..kernels.arrays import END, START, Floats
from ..model import HMM


@dataclass(frozen=True, eq=False, kw_only=True)
class Prior:
    """Pseudo-counts for each table: one number, or an array that broadcasts to the table's shape.

    A pseudo-count of c is a Dirichlet parameter of c + 1. `sticky` is added to each state's transition to itself. For
    several channels, `emission` may be a list with an entry for each. What is left as None takes the default: 0 in
    `baum_welch`, and in `fit` a weak prior that suits the data.
    """

    start: Any = None
    transition: Any = None
    emission: Any = None
    end: Any = None
    sticky: Any = 0


def pseudocounts(prior: float | Prior | None, model: HMM, default: Floats | None = None) -> Floats | None:
    """The prior in the shape of the model's table, and 0 wherever the model has a 0; None if it adds nothing."""
    if not isinstance(prior, Prior):
        if default is None and (prior is None or (isinstance(prior, int | float) and prior == 0)):
            return None
        number = None if prior is None else checks.numbers("pseudocount", prior)
        prior = Prior(start=number, transition=number, emission=number, end=number)

    count, channels = len(model.states), len(model.alphabets)
    table = np.zeros_like(model._table) if default is None else default.copy()
    links, *emissions, missing = np.split(table[:, :count], model._channel_rows)
    given = prior.emission if channels > 1 and isinstance(prior.emission, list | tuple) else [prior.emission] * channels
    if len(given) != channels:
        raise UndertileError(f"the prior's emission needs an entry for each of the {channels} channels")
    _fill("start", links[START], prior.start)
    _fill("transition", links[:START], prior.transition)
    _fill("end", links[END], prior.end)
    for emission, values in zip(emissions, given, strict=True):
        _fill("emission", emission.T, values)
    _fill("sticky", sticky := np.zeros(count), prior.sticky)
    links[:START] += np.diag(sticky)
    links[END] *= model.end is not None
    missing[:] = 0
    table *= model._table > 0
    return table if table.any() else None


def weak_prior(model: HMM, frequencies: Floats) -> Floats:
    """One count a row of the chain, and sqrt(K) a state spread over K symbols by how common they are.

    A fixed count a symbol would swamp the data where there are thousands of symbols. Symbols that were never seen
    are together as likely as those seen once (Good and Turing's estimate), so a long tail adds a flat share.
    """
    table = np.zeros_like(model._table)
    links, *emissions, _ = np.split(table[:, : len(model.states)], model._channel_rows)
    links[:] = 1 / len(model.states)
    for emission, seen in zip(emissions, np.split(frequencies, model._alphabet.bounds[1:-1]), strict=True):
        once, never = int(np.sum(np.round(seen) == 1)), int(np.sum(seen == 0))
        tail = once / max(never, once, 1) / len(model.states)
        emission[:] = (np.sqrt(len(seen)) * (seen + 0.5) / (seen + 0.5).sum() + tail)[:, None]
    return table


def _fill(name: str, target: Floats, values: Any) -> None:
    if values is None:
        return
    try:
        values = np.broadcast_to(values, target.shape)
    except ValueError:
        raise UndertileError(f"the prior's {name} must be a number, or fit the shape {target.shape}") from None
    target[:] = checks.numbers(f"the prior's {name}", values, *target.shape)

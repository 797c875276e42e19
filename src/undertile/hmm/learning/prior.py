"""Priors, written as counts that are added before each M-step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..emissions.categorical import Categorical
from ..kernels.arrays import Floats
from ..links import Links
from ..model import HMM
from ..parts import Distributions

Pseudocounts = dict[str, Floats]
"""By part: in the shape of its table, or else one for each state. A table that would be all zeros is left out."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Prior:
    """Pseudo-counts for each table: one number, or an array that broadcasts to the table's shape.

    A pseudo-count of c is a Dirichlet parameter of c + 1. `sticky` is added to each state's transition to itself. For
    several channels, `emission` may be a list with an entry for each. An emission that is no table takes a number for
    each state, and says itself what that means. What is left as None takes the default: 0 in `baum_welch`, and in `fit`
    a weak prior that suits the data.
    """

    start: Any = None
    transition: Any = None
    emission: Any = None
    end: Any = None
    durations: Any = None
    sticky: Any = 0


def as_prior(prior: float | Prior | None) -> Prior:
    if isinstance(prior, Prior):
        return prior
    number = None if prior is None else float(checks.numbers("pseudocount", prior))
    return Prior(start=number, transition=number, emission=number, end=number, durations=number)


def pseudocounts(prior: float | Prior | None, model: HMM, default: Pseudocounts | None = None) -> Pseudocounts:
    """0 wherever a table of the model has a 0."""
    count, parts = len(model.states), model._parts
    added = {}
    for name, emission in model._emissions.items():
        if not isinstance(emission, Categorical):
            added[name] = np.zeros(count)
    if default is None and (prior is None or (isinstance(prior, int | float) and prior == 0)):
        return added
    added |= {name: np.zeros_like(part.table) for name, part in parts.items() if name not in added}
    added |= {name: table.copy() for name, table in (default or {}).items()}

    prior, channels = as_prior(prior), len(model._emissions)
    given = prior.emission if channels > 1 and isinstance(prior.emission, list | tuple) else [prior.emission] * channels
    if len(given) != channels:
        raise UndertileError(f"the prior's emission needs an entry for each of the {channels} channels")
    _fill_links(model._links, added["links"], prior)
    for (name, emission), values in zip(model._emissions.items(), given, strict=True):
        _fill("emission", added[name][:-1, :count].T if isinstance(emission, Categorical) else added[name], values)
    if "durations" in added:
        _fill("durations", added["durations"], prior.durations)
    for name, part in parts.items():
        if isinstance(part, Distributions):
            added[name] *= part.table > 0
            if not added[name].any():
                del added[name]
    return added


def weak_prior(model: HMM, frequencies: dict[str, Floats]) -> Pseudocounts:
    """One count for each distribution of the chain, and sqrt(K) a state spread over K symbols by how common they are.

    A fixed count a symbol would swamp the data where there are thousands of symbols. Symbols that were never seen
    are together as likely as those seen once (Good and Turing's estimate), so a long tail adds a flat share.
    """
    count, emissions = len(model.states), []
    for name, emission in model._emissions.items():
        if name in frequencies:
            seen = frequencies[name]
            once, never = int(np.sum(np.round(seen) == 1)), int(np.sum(seen == 0))
            tail = once / max(never, once, 1) / count
            emissions.append(np.sqrt(len(seen)) * (seen + 0.5) / (seen + 0.5).sum() + tail)
        else:
            emissions.append(np.array(emission.default_pseudocount))
    move = count / max(model._links.split(model._links.table)[1].size, count)
    stay = None if model.durations is None else 1 / model.durations.shape[1]
    emission_prior = emissions if len(emissions) > 1 else emissions[0]
    return pseudocounts(
        Prior(start=1 / count, transition=move, end=move, emission=emission_prior, durations=stay), model
    )


def _fill_links(links: Links, table: Floats, prior: Prior) -> None:
    (start, moves, end), (sources, targets) = links.split(table), links.cells
    _fill("start", start, prior.start)
    _fill("end", end, prior.end)
    end *= links.has_end
    if isinstance(prior.transition, int | float | None):
        _fill("transition", moves, prior.transition)
    else:
        is_sparse, shape = hasattr(prior.transition, "tocsr"), (links.states, links.states)
        if is_sparse and prior.transition.shape != shape:
            raise UndertileError(f"the prior's transition must be a number, or fit the shape {shape}")
        square = prior.transition.tocsr() if is_sparse else _spread("transition", prior.transition, shape)
        picked = square[tuple(index.ravel() for index in np.broadcast_arrays(sources, targets))]
        _fill("transition", moves, np.reshape(np.asarray(picked), moves.shape))
    _fill("sticky", sticky := np.zeros(links.states), prior.sticky)
    if sticky.any():
        moves += sticky[sources] * (sources == targets)


def _fill(name: str, target: Floats, values: Any) -> None:
    if isinstance(values, int | float) and 0 <= values < np.inf:
        target[:] = values
    elif values is not None:
        target[:] = checks.numbers(f"the prior's {name}", _spread(name, values, target.shape), *target.shape)


def _spread(name: str, values: Any, shape: tuple[int, ...]) -> Any:
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise UndertileError(f"the prior's {name} must be a number, or fit the shape {shape}") from None

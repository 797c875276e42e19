"""From `fit`'s arguments to flat models that have the states and symbols to be fitted."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..alphabet import alphabet_of, sorted_names
from ..checks import Name
from ..model import HMM
from ..sequences import Sequences

States = int | range | Iterable[Name]


def flat_model(states: tuple[Name, ...], alphabets: Iterable[tuple[Name, ...]], *, end: bool = False) -> HMM:
    count, alphabets = len(states), list(alphabets)
    checks.size(count, sum(map(len, alphabets)))
    links = np.full((count, count + end), 1 / (count + end))
    emission = [np.full((count, len(symbols)), 1 / len(symbols)) for symbols in alphabets]
    return HMM(
        np.full(count, 1 / count), links[:, :count], emission, states, alphabets, end=links[:, -1] if end else None
    )


def alphabets_for(sequences: Sequences, symbols: Any) -> list[tuple[Name, ...]]:
    if symbols is None:
        alphabets = list(alphabet_of(sequences).channels)
    elif isinstance(symbols, int | np.integer):
        alphabets = [tuple(range(checks.whole("symbols", symbols, 1, checks.MOST_PARAMETERS)))]
    else:
        given = list(symbols) if isinstance(symbols, Iterable) else [symbols]
        nested = given and isinstance(given[0], Iterable) and not isinstance(given[0], str)
        alphabets = [checks.names("symbols", channel) for channel in (given if nested else [given])]
    if not all(alphabets):
        raise UndertileError("there are no symbols to learn: they must be strings, or whole numbers from 0 up")
    return alphabets


def state_names(states: States | None, labels: Iterable[Any] | None) -> list[tuple[Name, ...]]:
    """The states of each model to try, fewest first. Labels name the first states, unless names are given."""
    labelled = sorted_names(labels or ())
    if states is None and not labelled:
        raise UndertileError("say how many states to fit: states=4, states=range(2, 9), a list of names, or init=guess")
    if states is None:
        return [labelled]
    counts: Sequence[Any] = states if isinstance(states, range) else [states]
    if isinstance(states, Iterable) and not isinstance(states, range | str):
        names = checks.names("states", states)
        if not all(isinstance(name, int) and name > 0 for name in names):  # [2, 4, 8] are counts to choose from.
            return [names]
        counts = sorted(names)
    if not counts:
        raise UndertileError(f"states={states!r} is empty")
    for count in (counts[0], counts[-1]):
        checks.whole("the number of states", count, max(len(labelled), 1), checks.MOST_STATES)
    return [(*labelled, *range(len(labelled), int(count))) for count in sorted(counts)]

"""From `fit`'s arguments to flat models that have the states and channels to be fitted."""

from collections.abc import Iterable, Sequence
from itertools import count as counting
from itertools import islice
from typing import Any

import numpy as np

from ...errors import UndertileError
from .. import checks
from ..alphabet import sorted_names
from ..channels import by_channel
from ..checks import Name
from ..emissions.emission import Emission
from ..emissions.gaussian import Gaussian
from ..emissions.poisson import Poisson
from ..encoding import is_missing
from ..model import HMM
from ..sequences import Sequences

States = int | range | Iterable[Name]
Channel = tuple[Name, ...] | Emission  # its symbols, or else a flat emission of one state

KINDS = "categorical", "gaussian", "full gaussian", "poisson"


def flat_model(states: tuple[Name, ...], channels: Iterable[Channel], *, end: bool = False) -> HMM:
    count, channels = checks.states(len(states)), list(channels)
    alphabets = [None if isinstance(channel, Emission) else channel for channel in channels]
    checks.entries(count, sum(len(symbols or ()) for symbols in alphabets))
    links = np.full((count, count + end), 1 / (count + end))
    emission = [
        each.reordered([0] * count) if isinstance(each, Emission) else np.full((count, len(each)), 1 / len(each))
        for each in channels
    ]
    return HMM(
        np.full(count, 1 / count), links[:, :count], emission, states, alphabets, end=links[:, -1] if end else None
    )


def kinds_of(emission: Any) -> list[str]:
    kinds = list(emission) if isinstance(emission, list | tuple) and emission else [emission]
    for kind in kinds:
        if not isinstance(kind, str) or kind not in KINDS:
            raise UndertileError(
                f"emission is one of {checks.listed(KINDS)}, or a list with one for each channel, not {kind!r:.60}. "
                "An emission that has parameters goes into a model, for init"
            )
    return kinds


def channels_for(sequences: Sequences, kinds: list[str], symbols: Any) -> list[Channel]:
    """A lone "categorical" stands for as many such channels as a step has entries."""
    declared = _declared(symbols)
    if set(kinds) == {"categorical"} and not (declared and all(declared)):
        sequences = sequences.compacted
    rows = sequences.values
    first = next((row for row in rows if isinstance(row, np.ndarray) or not is_missing(row)), None)
    first = first if isinstance(first, tuple | np.ndarray) else (first,)
    if kinds == ["categorical"]:
        kinds = kinds * len(declared or first)
    if declared and len(declared) != len(kinds):
        raise UndertileError(f"symbols must have a list, or None, for each of the {len(kinds)} channels")
    widths, declared = _widths(kinds, first, rows), declared or [None] * len(kinds)
    needs_symbols = any(kind == "categorical" and names is None for kind, names in zip(kinds, declared, strict=True))
    entries = by_channel(rows, widths, sequences.first_place) if needs_symbols else [()] * len(kinds)
    return list(map(_channel, kinds, widths, declared, entries))


def state_names(states: States | None, labels: Iterable[Any] | None) -> list[tuple[Name, ...]]:
    """The states of each model to try, fewest first. Labels name states, and numbers from 0 up name the rest."""
    labelled = sorted_names(labels or ())
    if states is None and not labelled:
        raise UndertileError("say how many states to fit: states=4, states=range(2, 9), a list of names, or init=guess")
    if states is None:
        return [labelled]
    counts: Sequence[Any] = states if isinstance(states, range) else [states]
    if isinstance(states, Iterable) and not isinstance(states, range | str):
        names = checks.names("states", states)
        are_labels = bool(labelled) and set(labelled) <= set(names)
        if are_labels or not all(isinstance(name, int) and name > 0 for name in names):  # [2, 4, 8] are to choose from.
            return [names]
        counts = sorted(names)
    if not counts:
        raise UndertileError(f"states={states!r} is empty")
    for count in (counts[0], counts[-1]):
        checks.whole("the number of states", count, max(len(labelled), 1), checks.MOST_STATES)
    return [_filled(labelled, int(count)) for count in sorted(counts)]


def _filled(labelled: tuple[Name, ...], count: int) -> tuple[Name, ...]:
    are_numbers = all(isinstance(name, int) for name in labelled)
    unused = (number for number in counting(0 if are_numbers else len(labelled)) if number not in labelled)
    names = *labelled, *islice(unused, count - len(labelled))
    return sorted_names(names) if are_numbers else names


def _declared(symbols: Any) -> list[tuple[Name, ...] | None]:
    """Each channel's symbols, or None to take them from the data."""
    if symbols is None:
        return []
    if isinstance(symbols, int | np.integer):
        return [tuple(range(checks.whole("symbols", symbols, 1, checks.MOST_PARAMETERS)))]
    given = list(symbols) if isinstance(symbols, Iterable) else [symbols]
    nested = given and (given[0] is None or (isinstance(given[0], Iterable) and not isinstance(given[0], str)))
    return [None if names is None else checks.names("symbols", names) for names in (given if nested else [given])]


def _widths(kinds: list[str], first: Any, rows: Any) -> list[int]:
    """How many values each channel has at a step. Those that stand bare and spare go to the one measured channel."""
    measured = [kind != "categorical" for kind in kinds]
    if len(first) == len(kinds):
        steps = [first] if isinstance(rows, np.ndarray) else [row for row in rows if isinstance(row, tuple)]

        def width(channel: int) -> int:
            entries = (step[channel] for step in steps if channel < len(step) and not is_missing(step[channel]))
            return len(entry) if isinstance(entry := next(entries, None), tuple) else 1

        return [width(channel) if is_measured else 1 for channel, is_measured in enumerate(measured)]
    if len(first) > len(kinds) and sum(measured) == 1:
        return [1 + (len(first) - len(kinds)) * is_measured for is_measured in measured]
    if any(measured):
        raise UndertileError(f"emission names {len(kinds)} channels, but a step has {len(first)} entries")
    return [1] * len(kinds)


def _channel(kind: str, width: int, declared: tuple[Name, ...] | None, entries: Any) -> Channel:
    if kind == "categorical":
        values = np.unique(entries).tolist() if isinstance(entries, np.ndarray) else entries
        if not (symbols := sorted_names(values) if declared is None else declared):
            raise UndertileError(
                "there are no symbols to learn: they are strings or whole numbers. "
                'For measurements, say emission="gaussian"'
            )
        return symbols
    if declared:
        raise UndertileError(f"a {kind} channel has no symbols to declare")
    ones = np.ones((1, width) if width > 1 else 1)
    if kind == "poisson":
        return Poisson(ones)
    return Gaussian(0 * ones, ones if kind == "gaussian" else np.eye(width)[None])

"""The hidden Markov model: a chain, and what its states emit."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import UndertileError
from . import checks
from .alphabet import Alphabet, positions
from .chain import Chain, read_only
from .checks import Name
from .emissions import Binding, bind
from .engine.evidence import Evidence, log_table, padded
from .kernels.arrays import Floats
from .likelihoods import Likelihoods
from .results import Sample
from .sampling import LONGEST_SAMPLE, by_step, draw_path, draw_symbols
from .seeds import Seed, generator
from .sequences import Sequences
from .tracker import Tracker


class HMM(Chain):
    """A discrete hidden Markov model. It never changes: fitting returns a new one.

    `emission[i, k]` is the probability that state i emits symbol k. For several channels, which are independent given
    the state, give a list of emission tables and a list of symbol lists; a step is then a tuple.

    >>> model = HMM([0.8, 0.2], [[0.7, 0.3], [0.6, 0.4]], [[0.9, 0.1], [0.2, 0.8]], ["run", "gap"], ["flat", "pit"])
    >>> model.viterbi(["flat", "pit", "flat"]).names
    ['run', 'gap', 'run']
    """

    def __init__(
        self,
        start: Any,
        transition: Any,
        emission: Any,
        states: Iterable[Name] | None = None,
        symbols: Iterable[Any] | None = None,
        *,
        end: Any = None,
    ) -> None:
        super().__init__(start, transition, end, states=states)
        count, channels = len(self._states), _channels(emission, symbols)
        tables, alphabets = [], []
        for channel, (values, names) in enumerate(channels):
            name = "emission" if len(channels) == 1 else f"emission[{channel}]"
            tables.append(checks.numbers(name, values, count, None))
            checks.distributions(name, tables[-1])
            alphabets.append(checks.names("symbols", names, tables[-1].shape[1]))
        self._alphabet = Alphabet(alphabets)
        checks.size(count, self._alphabet.missing)
        self._channel_rows = np.array(self._alphabet.bounds) + count + 2
        self._set_table(padded(np.vstack([self._links[:, :count], *(table.T for table in tables), np.ones(count)])))

    @property
    def emissions(self) -> tuple[Floats, ...]:
        """The emission table of each channel."""
        tables = np.split(self._rows[:-1, : len(self._states)], self._alphabet.bounds[1:-1])
        return tuple(read_only(table.T) for table in tables)

    @property
    def alphabets(self) -> tuple[tuple[Name, ...], ...]:
        """The symbols of each channel."""
        return self._alphabet.channels

    @property
    def emission(self) -> Floats:
        """The emission table of a model with one channel."""
        self._require_one_channel("emissions")
        return self.emissions[0]

    @property
    def symbols(self) -> tuple[Name, ...]:
        """The symbols of a model with one channel; 0 to K - 1 if no names were given."""
        self._require_one_channel("alphabets")
        return self.alphabets[0]

    @property
    def free_parameters(self) -> int:
        """How many numbers the model could vary: its entries that are not zero, less one for each distribution."""
        entries = [self.start, self.transition, *self.emissions, *([] if self.end is None else [self.end])]
        return int(sum(map(np.count_nonzero, entries))) - 1 - len(self._states) * (1 + len(self.alphabets))

    def tracker(self, *, lag: int = 0) -> Tracker:
        """Follow a sequence one symbol at a time. With a `lag`, `smoothed()` looks that many steps back."""
        return Tracker(self._links, self._log_rows, self._alphabet, lag)

    def sample(
        self,
        length: int | None = None,
        *,
        seed: Seed = None,
        pins: Mapping[int, Any] | None = None,
        state_pins: Mapping[int, Name] | None = None,
    ) -> Sample:
        """Draw a sequence, exactly conditioned on the symbols in `pins` and the states in `state_pins`, by step.

        A model with end probabilities runs to its end, or is conditioned on ending after `length` steps.
        """
        rng = generator(seed)
        if length is not None or pins or state_pins:
            length = checks.whole("length", length, 0, LONGEST_SAMPLE)
        if length is not None and (pins or state_pins or self._has_end):
            known = Sequences([by_step("pins", pins, length)], labels=[by_step("state_pins", state_pins, length)])
            try:
                path = self.sample_paths(known, seed=rng)[0]
            except UndertileError as error:
                raise UndertileError(f"no sample of {length} steps fits the pins: {error}") from None
        else:
            path = draw_path(self, length, rng)
        return Sample(path, self._states, draw_symbols(self.emissions, self._alphabet, path, pins or {}, rng))

    def reordered(self, order: Sequence[Name], *, names: Iterable[Name] | None = None) -> "HMM":
        """The same model with its states in another `order`, given by their names, and renamed if `names` are given."""
        index = positions(self._states)
        moved = [index.get(state, -1) for state in order]
        if sorted(moved) != list(range(len(self._states))):
            raise UndertileError(f"an order must have each state once: {checks.listed(self._states)}")
        return HMM(
            self.start[moved],
            self.transition[np.ix_(moved, moved)],
            [emission[moved] for emission in self.emissions],
            [self._states[state] for state in moved] if names is None else names,
            self.alphabets,
            end=None if self.end is None else self.end[moved],
        )

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, HMM)
            and (self._states, self.alphabets, self._has_end) == (other._states, other.alphabets, other._has_end)
            and np.array_equal(self._table, other._table)
        )

    def __hash__(self) -> int:
        return hash((self._states, self.alphabets))

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_SHAPE, "_table")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._set_table(padded(self._table))

    def __repr__(self) -> str:
        lines = [f"HMM of {len(self._states)} states: {checks.listed(self._states)}"]
        tables = [("start", self.start), ("transition", self.transition), ("end", self.end)]
        tables += [(f"emission of {checks.listed(s)}", e) for s, e in zip(self.alphabets, self.emissions, strict=True)]
        for name, table in tables:
            if table is not None:
                text = np.array2string(table, precision=3, suppress_small=True, threshold=200, prefix="  ")
                lines.append(f"{name}\n  {text}")
        return "\n".join(lines)

    def _set_table(self, table: Floats) -> None:
        """One table holds it all: the links, each channel's symbols, and a row of ones for a missing symbol."""
        first = len(self._states) + 2
        self._table, self._links, self._rows = table, table[:first], table[first:]

    def _with_table(self, table: Floats) -> Self:
        """A model of the same shape, unchecked: for tables that the M-step made."""
        model = object.__new__(type(self))
        model._states, model._has_end = self._states, self._has_end
        model._alphabet, model._channel_rows = self._alphabet, self._channel_rows
        model._set_table(table)
        return model

    @cached_property
    def _log_rows(self) -> Floats:
        return log_table(self._rows)

    def _bind(self, sequences: Sequences) -> Binding:
        return bind(sequences, self._alphabet, self._states)

    def _evidence(self, sequences: Any) -> Evidence:
        if isinstance(sequences, Likelihoods):
            return super()._evidence(sequences)
        binding = sequences if isinstance(sequences, Binding) else self._bind(Sequences.of(sequences))
        return binding.evidence(self._rows, lambda: self._log_rows)

    def _one(self, sequence: Any) -> Evidence:
        if isinstance(sequence, (Likelihoods, Sequences)):
            return super()._one(sequence)
        if not hasattr(sequence, "__len__") or getattr(sequence, "ndim", 1) == 0:
            raise UndertileError(f"a sequence is a list, tuple, string, array or series, not {type(sequence).__name__}")
        return self._bind(Sequences([sequence])).evidence(self._rows, lambda: self._log_rows)

    def _require_one_channel(self, instead: str) -> None:
        if len(self.alphabets) > 1:
            raise UndertileError(
                f"this model has {len(self.alphabets)} channels: use .{instead}, which has one for each"
            )


_SHAPE = "_states", "_has_end", "_alphabet", "_channel_rows"


def _channels(emission: Any, symbols: Iterable[Any] | None) -> list[tuple[Any, Any]]:
    """Each channel's table and names, whether the caller gave one channel or a list of them."""
    try:
        several = np.ndim(emission[0]) == 2
    except (TypeError, ValueError, LookupError):  # The table's own check will say what is wrong.
        several = False
    if not several:
        return [(emission, symbols)]
    names = [None] * len(emission) if symbols is None else list(symbols)
    if len(names) != len(emission):
        raise UndertileError(f"symbols must have a list for each of the {len(emission)} emission tables")
    return list(zip(emission, names, strict=True))

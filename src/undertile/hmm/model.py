"""The hidden Markov model: a chain, and what its states emit."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from ..errors import UndertileError
from . import checks
from .alphabet import positions
from .binding import Binding, Emissions, bind
from .chain import Chain
from .checks import Name
from .emissions.categorical import Categorical
from .emissions.emission import REQUIRED, Emission
from .engine.evidence import AnyEvidence
from .likelihoods import Likelihoods
from .results import Sample
from .sampling import LONGEST_SAMPLE, by_step, draw_path, draw_steps
from .seeds import Seed, generator
from .sequences import COLUMN, Sequences, is_column
from .tracker import Tracker


class HMM(Chain):
    """A hidden Markov model. It never changes: fitting returns a new one.

    `emission` is a table, in which `emission[i, k]` is the probability that state i emits symbol k; or a `Gaussian`, a
    `Poisson` or another `Emission`. For several channels, which are independent given the state, give a list of those.
    A step is then a tuple, and `symbols` has an entry for each channel.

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
        durations: Any = None,
    ) -> None:
        super().__init__(start, transition, end, states=states, durations=durations)
        self._emit(_emissions(emission, symbols, len(self._states)))

    @property
    def emissions(self) -> tuple[Any, ...]:
        """For each channel, its table if it has symbols, or else its `Gaussian`, `Poisson` or other `Emission`."""
        return tuple(each.probabilities if isinstance(each, Categorical) else each for each in self._emissions.values())

    @property
    def alphabets(self) -> tuple[tuple[Name, ...], ...]:
        """The symbols of each channel; none for measurements."""
        return tuple(each.symbols if isinstance(each, Categorical) else () for each in self._emissions.values())

    @property
    def emission(self) -> Any:
        """The emission of a model with one channel."""
        self._require_one_channel("emissions")
        return self.emissions[0]

    @property
    def symbols(self) -> tuple[Name, ...]:
        """The symbols of a model with one channel; 0 to K - 1 if no names were given."""
        self._require_one_channel("alphabets")
        return self.alphabets[0]

    @property
    def free_parameters(self) -> int:
        """How many numbers the model could vary. An exact zero in a table of probabilities is not one."""
        return sum(part.free_parameters for part in self._parts.values())

    def tracker(self, *, lag: int = 0) -> Tracker:
        """Follow a sequence one step at a time. With a `lag`, `smoothed()` looks that many steps back."""
        return Tracker(self._engine.log_links, list(self._emissions.values()), lag)

    def sample(
        self,
        length: int | None = None,
        *,
        seed: Seed = None,
        pins: Mapping[int, Any] | None = None,
        state_pins: Mapping[int, Name] | None = None,
    ) -> Sample:
        """Draw a sequence, exactly conditioned on the observations in `pins` and the states in `state_pins`, by step.

        A model with end probabilities runs to its end, or is conditioned on ending after `length` steps.
        """
        rng, has_end = generator(seed), self._links.has_end
        if length is not None or pins or state_pins:
            length = checks.whole("length", length, 0, LONGEST_SAMPLE)
        elif not has_end:
            raise UndertileError("this model has no end probabilities, so a sample needs a length")
        if length is not None and (pins or state_pins or has_end):
            known = Sequences([by_step("pins", pins, length)], labels=[by_step("state_pins", state_pins, length)])
            try:
                path = self.sample_paths(known, seed=rng)[0]
            except UndertileError as error:
                raise UndertileError(f"no sample of {length} steps fits the pins: {error}") from None
        else:
            path = draw_path(self._engine, length, rng)
        return Sample(path, self._states, draw_steps(list(self._emissions.values()), path, pins or {}, rng))

    def reordered(self, order: Sequence[Name], *, names: Iterable[Name] | None = None) -> "HMM":
        """The same model with its states in another `order`, given by their names, and renamed if `names` are given."""
        index = positions(self._states)
        moved = [index.get(state, -1) for state in order]
        if sorted(moved) != list(range(len(self._states))):
            raise UndertileError(f"an order must have each state once: {checks.listed(self._states)}")
        model = self._with({name: part.reordered(moved) for name, part in self._parts.items()})
        model._states = checks.names("states", [self._states[s] for s in moved] if names is None else names, len(moved))
        return model

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HMM) or self._outline() != other._outline():
            return False
        pairs = zip(self._parts.values(), other._parts.values(), strict=True)
        return all(all(map(np.array_equal, a.parameters.values(), b.parameters.values())) for a, b in pairs)

    def __hash__(self) -> int:
        return hash((self._states, self.alphabets))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_table" in state:  # Version 0.1 pickled one table, in which each channel's symbols followed the links.
            count = len(self._states)
            tables = [table.T for table in np.split(state["_table"][:, :count], state["_channel_rows"])[1:-1]]
            self._emit(_emissions(tables, state["_alphabet"].channels, count))

    def __repr__(self) -> str:
        lines = [f"HMM of {len(self._states):,} states: {checks.listed(self._states)}"]
        shown = [
            ("start", self.start),
            ("transition", self.transition),
            ("end", self.end),
            ("durations", self.durations),
        ]
        for symbols, emission in zip(self.alphabets, self.emissions, strict=True):
            shown.append((f"emission of {checks.listed(symbols)}" if symbols else "emission", emission))
        for name, table in shown:
            if isinstance(table, np.ndarray):
                text = np.array2string(table, precision=3, suppress_small=True, threshold=200, prefix="  ")
                lines.append(f"{name}\n  {text}")
            elif table is not None:
                lines.append(f"{name}\n  {table!r}")
        return "\n".join(lines)

    def _emit(self, emissions: Emissions) -> None:
        self._emissions = emissions
        self._parts: dict[str, Any] = {"links": self._links, **emissions}
        if self._durations is not None:
            self._parts["durations"] = self._durations

    def _of(self, parts: dict[str, Any]) -> Self:
        """A model with the same states and these parts, unchecked: for those that fitting made."""
        model, emissions = object.__new__(type(self)), parts.copy()
        model._states, model._parts, model._emissions = self._states, parts, emissions
        model._links, model._durations = emissions.pop("links"), emissions.pop("durations", None)
        return model

    def _with(self, parts: dict[str, Any]) -> Self:
        """The same for only some parts."""
        return self._of(self._parts | parts)

    def _outline(self) -> tuple[Any, ...]:
        return self._states, self.alphabets, self._links.has_end, list(map(type, self._parts.values()))

    def _bind(self, sequences: Sequences) -> Binding:
        return bind(sequences, self._emissions, self._states)

    def _evidence(self, sequences: Any) -> AnyEvidence:
        if isinstance(sequences, Likelihoods):
            return super()._evidence(sequences)
        if is_column(sequences):
            warnings.warn(COLUMN.format(len(sequences)), stacklevel=3)
        return self._bind(Sequences.of(sequences)).evidence(self._emissions, len(self._states))

    def _one(self, sequence: Any) -> AnyEvidence:
        if isinstance(sequence, (Likelihoods, Sequences)):
            return super()._one(sequence)
        if not hasattr(sequence, "__len__") or getattr(sequence, "ndim", 1) == 0:
            raise UndertileError(f"a sequence is a list, tuple, string, array or series, not {type(sequence).__name__}")
        return self._bind(Sequences([sequence])).evidence(self._emissions, len(self._states))

    def _require_one_channel(self, instead: str) -> None:
        if len(self._emissions) > 1:
            raise UndertileError(
                f"this model has {len(self._emissions)} channels: use .{instead}, which has one for each"
            )


def _emissions(emission: Any, symbols: Iterable[Any] | None, states: int) -> Emissions:
    """Each channel's, by name, whether the caller gave one channel or a list of them."""
    try:
        several = not hasattr(emission, "tocsr") and (isinstance(emission[0], Emission) or np.ndim(emission[0]) == 2)
    except (TypeError, ValueError, LookupError):  # The table's own check will say what is wrong.
        several = False
    given = list(emission) if several else [emission]
    alphabets: list[Any] = [symbols] if not several else [None] * len(given) if symbols is None else list(symbols)
    if len(alphabets) != len(given):
        raise UndertileError(f"symbols must have a list, or None, for each of the {len(given)} channels")
    emissions = {}
    for channel, (each, names) in enumerate(zip(given, alphabets, strict=True)):
        name = "emission" if len(given) == 1 else f"emission[{channel}]"
        if not isinstance(each, Emission):
            each = Categorical(
                each if hasattr(each, "tocsr") else checks.floats(name, each, states, None), names, name=name
            )
        elif unwritten := [n for n in REQUIRED if getattr(type(each), n) is getattr(Emission, n)]:
            raise UndertileError(f"{type(each).__name__} must have the methods {checks.listed(unwritten)}")
        elif names is not None and len(names):
            raise UndertileError(f"{name} is a {type(each).__name__}, which takes no symbols from here")
        if each.states != states:
            raise UndertileError(f"{name} has parameters for {each.states} states, but the chain has {states}")
        emissions[name] = each
    return emissions

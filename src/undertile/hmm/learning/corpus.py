"""Training data, as fitting sees it: something that turns a model into expected statistics."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Protocol

import numpy as np

from ..binding import Binding
from ..engine.dense import Dense
from ..engine.evidence import Evidence, Steps
from ..kernels.arrays import Integers, zero_table
from ..kernels.tables import count_paths
from ..layout import Layout
from ..model import HMM
from ..parts import Statistics
from ..sequences import Sequences

_BLOCK = 2000  # steps: long enough that the made-up starts hardly matter


class Corpus(Protocol):
    """Statistics add up, so a corpus may as well be spread over files or machines."""

    @property
    def steps(self) -> int:
        """How many steps there are, whatever their weights."""

    @property
    def weight(self) -> float:
        """How many steps there are, by weight."""

    def counts(self, model: HMM, *, hard: bool = False) -> tuple[Statistics, float]:
        """The expected statistics of the model's parts, and the log-likelihood; if `hard`, the Viterbi paths'."""

    def log_likelihood(self, model: HMM) -> float: ...

    def thinned(self, share: float) -> "Corpus":
        """About that share of the data, spread evenly through it."""

    def split(self, fold: int, folds: int) -> tuple["Corpus", "Corpus"]:
        """The data without one fold, and that fold."""


@dataclass(slots=True)
class LocalCorpus:
    binding: Binding
    shape: HMM  # a model that it is bound to

    @classmethod
    def of(cls, sequences: Sequences, shape: HMM) -> "LocalCorpus":
        return cls(shape._bind(sequences), shape)

    @classmethod
    def joined(cls, parts: list["LocalCorpus"]) -> "LocalCorpus":
        """The parts' sequences in one new array, which holds no step that they leave out. All are bound alike."""
        bindings = [_with_few_rows(part.binding) for part in parts]
        numbers = [_used_numbers(binding.steps) for binding in bindings]
        columns = [binding.columns for binding in bindings if binding.columns is not None]
        labels = [binding.labels for binding in bindings if binding.labels is not None]
        if columns:  # Row numbers are then local to a part.
            shifts = accumulate((len(own[0]) for own in columns), initial=0)
            numbers = [each.astype(np.int32) + shift for each, shift in zip(numbers, shifts, strict=False)]
        offsets = np.cumsum(np.concatenate([[0], *(each.steps.ends - each.steps.begins for each in bindings)]))
        weights = np.concatenate([each.steps.weights for each in bindings])
        steps = Layout(offsets).steps(np.concatenate(numbers), weights)
        all_columns = list(map(np.vstack, zip(*columns, strict=True))) or None
        return cls(Binding(steps, all_columns, np.vstack(labels) if labels else None), parts[0].shape)

    @property
    def steps(self) -> int:
        return self.binding.steps.total

    @property
    def weight(self) -> float:
        steps = self.binding.steps
        return steps.weighted_sum((steps.ends - steps.begins).astype(np.float64))

    def counts(self, model: HMM, *, hard: bool = False) -> tuple[Statistics, float]:
        if hard:
            return self._viterbi_counts(model)
        statistics, found = model._expect(self.binding.evidence(model._emissions, len(model._states)))
        statistics.update(found.emitted)
        return statistics, found.total

    def log_likelihood(self, model: HMM) -> float:
        evidence = self.binding.evidence(model._emissions, len(model._states))
        return self.binding.steps.weighted_sum(model._engine.log_likelihoods(evidence))

    def best_paths(self, model: HMM) -> tuple[Steps, Integers, float]:
        """The sequences that count, the state at each of their positions, and the paths' log-probability."""
        steps = self.binding.steps
        steps = steps if steps.weights.all() else steps.only(steps.weights > 0)
        path, scores = model._engine.decode(self._with(steps).binding.evidence(model._emissions, len(model._states)))
        return steps, path, steps.weighted_sum(scores)

    def thinned(self, share: float) -> "LocalCorpus":
        blocks = _in_blocks(self.binding.steps, _BLOCK)
        count = max(round(share * len(blocks)), 1)
        return self._with(blocks.only(np.sort(np.random.default_rng(0).permutation(len(blocks))[:count])))

    def split(self, fold: int, folds: int) -> tuple["LocalCorpus", "LocalCorpus"]:
        steps = self.binding.steps
        steps = steps.only((steps.ends > steps.begins) & (steps.weights > 0))
        if len(steps) == 1:
            steps = _in_blocks(steps, -(-steps.total // (2 * folds)))
        held_out = np.arange(len(steps)) % folds == fold
        return self._with(steps.only(~held_out)), self._with(steps.only(held_out))

    def __sizeof__(self) -> int:
        """Tells a cluster what it would cost to move."""
        return self.binding.steps.numbers.nbytes + sum(int(column.nbytes) for column in self.binding.columns or ())

    def _with(self, steps: Steps) -> "LocalCorpus":
        return self if steps is self.binding.steps else replace(self, binding=replace(self.binding, steps=steps))

    def _viterbi_counts(self, model: HMM) -> tuple[Statistics, float]:
        (steps, path, total), links = self.best_paths(model), len(model.states) + 2
        binding = self._with(steps).binding
        evidence = binding.evidence(model._emissions, len(model.states))
        if not (isinstance(model._engine, Dense) and isinstance(evidence, Evidence)):
            return replace(self, binding=binding.labelled(path)).counts(model)[0], total
        counts = zero_table(links + len(evidence.rows), len(model.states))
        count_paths(counts, len(model.states), path, steps.numbers, steps.begins, steps.ends, steps.weights)
        return Statistics(evidence.statistics(counts[links:]), links={"counts": counts[:links]}), total


def _with_few_rows(binding: Binding) -> Binding:
    """No more rows than steps."""
    has_spare = binding.columns is not None and len(binding.columns[0]) > binding.steps.total
    return binding.step_by_step(binding.steps) if has_spare else binding


def _used_numbers(steps: Steps) -> Integers:
    """The sequences' row numbers, end to end. Sequences lie in order, and do not overlap."""
    edges = np.column_stack([steps.begins, steps.ends]).ravel()
    used = np.repeat(np.tile([False, True], len(steps)), np.diff(edges, prepend=0))
    return np.asarray(steps.numbers[: len(used)][used])


def _in_blocks(steps: Steps, length: int) -> Steps:
    counts = -(-(steps.ends - steps.begins) // length)
    owners = np.repeat(np.arange(len(steps)), counts)
    begins = steps.begins[owners] + length * (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners])
    return steps.part(begins, np.minimum(begins + length, steps.ends[owners]), steps.weights[owners])

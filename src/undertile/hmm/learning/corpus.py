"""Training data, as fitting sees it: something that turns a model into expected counts."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

import numpy as np

from ..emissions import Binding
from ..engine import backward, forward, viterbi
from ..engine.evidence import Steps
from ..kernels.arrays import Floats, Integers, zero_table
from ..kernels.tables import count_paths, counts_by_parameter
from ..layout import Layout
from ..model import HMM
from ..sequences import Sequences

_BLOCK = 2000  # steps: long enough that the made-up starts hardly matter


class Corpus(Protocol):
    """Counts add up, so a corpus may as well be spread over files or machines."""

    @property
    def steps(self) -> int:
        """How many steps there are, whatever their weights."""

    @property
    def weight(self) -> float:
        """How many steps there are, by weight."""

    def counts(self, model: HMM, *, hard: bool = False) -> tuple[Floats, float]:
        """Expected counts in the shape of the model's table, and the log-likelihood; if `hard`, the Viterbi paths'."""

    def log_likelihood(self, model: HMM) -> float: ...

    def thinned(self, share: float) -> "Corpus":
        """About that share of the data, spread evenly through it."""

    def split(self, fold: int, folds: int) -> tuple["Corpus", "Corpus"]:
        """The data without one fold, and that fold."""


@dataclass(frozen=True, slots=True)
class LocalCorpus:
    binding: Binding

    @classmethod
    def of(cls, sequences: Sequences, shape: HMM) -> "LocalCorpus":
        return cls(shape._bind(sequences))

    @classmethod
    def joined(cls, parts: list["LocalCorpus"]) -> "LocalCorpus":
        """The parts' sequences in one new array, which holds no step that they leave out. All are bound alike."""
        bindings = [part.binding for part in parts]
        numbers = [_used_numbers(binding.steps) for binding in bindings]
        codes = [binding.codes for binding in bindings if binding.codes is not None]
        allowed = [binding.log_allowed for binding in bindings if binding.log_allowed is not None]
        if codes:  # Row numbers are then local to a part.
            shifts = accumulate(map(len, codes), initial=0)
            numbers = [each.astype(np.int32) + shift for each, shift in zip(numbers, shifts, strict=False)]
        offsets = np.cumsum(np.concatenate([[0], *(each.steps.ends - each.steps.begins for each in bindings)]))
        weights = np.concatenate([each.steps.weights for each in bindings])
        steps = Layout(offsets).steps(np.concatenate(numbers), weights)
        all_codes, all_allowed = np.vstack(codes) if codes else None, np.vstack(allowed) if allowed else None
        return cls(Binding(steps, bindings[0].states, all_codes, all_allowed))

    @property
    def steps(self) -> int:
        return self.binding.steps.total

    @property
    def weight(self) -> float:
        steps = self.binding.steps
        return steps.weighted_sum((steps.ends - steps.begins).astype(np.float64))

    def counts(self, model: HMM, *, hard: bool = False) -> tuple[Floats, float]:
        if hard:
            counts, total = self._viterbi_counts(model)
        else:
            counts, _, total = backward.expect(model._links, model._evidence(self.binding))
        codes = self.binding.codes
        return counts if codes is None else counts_by_parameter(counts, codes, len(model._table)), total

    def log_likelihood(self, model: HMM) -> float:
        return self.binding.steps.weighted_sum(forward.log_likelihoods(model._links, model._evidence(self.binding)))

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

    def unlabelled(self) -> "LocalCorpus":
        return LocalCorpus(self.binding._replace(log_allowed=None))

    def symbol_rows(self) -> tuple[Integers, Integers]:
        """(steps, channels): each step's rows among the model's symbols; and where each sequence begins."""
        steps, codes = self.binding.steps, self.binding.codes
        numbers, lengths = _used_numbers(steps), steps.ends - steps.begins
        return numbers[:, None] if codes is None else codes[numbers], (np.cumsum(lengths) - lengths)[lengths > 0]

    def __sizeof__(self) -> int:
        """Tells a cluster what it would cost to move."""
        return self.binding.steps.numbers.nbytes

    def _with(self, steps: Steps) -> "LocalCorpus":
        return LocalCorpus(self.binding._replace(steps=steps))

    def _viterbi_counts(self, model: HMM) -> tuple[Floats, float]:
        evidence = model._evidence(self.binding)
        if not evidence.steps.weights.all():
            evidence = evidence.only(evidence.steps.weights > 0)
        steps = evidence.steps
        path, scores = viterbi.decode(model._links, model._log_links, evidence)
        counts = zero_table(len(model._links) + len(evidence.rows), len(model.states))
        count_paths(counts, len(model.states), path, steps.numbers, steps.begins, steps.ends, steps.weights)
        return counts, steps.weighted_sum(scores)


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

"""The two level models. Each turns columns into likelihood rows for the engine."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from undertile.hmm import Chain, Likelihoods

from ..arrays import Floats, Ints
from ..columns.approved import Approved
from ..columns.catalogue import Catalogue
from ..level import Level
from .emission import Census, ColumnScorer, Events, Smoothing
from .profiles import Features, Profiles


class Model:
    chain: Chain

    def log_rows(self, catalogue: Catalogue, sequences: Sequence[Ints]) -> Floats:
        """log P(column | section, the columns before it), for the sequences end to end."""
        raise NotImplementedError

    def profile_rows(self, catalogue: Catalogue, columns: Ints) -> Floats:
        """What the columns' looks add when sections are told apart."""
        return np.zeros((len(columns), len(self.chain.start)))

    def log_probabilities(self, catalogue: Catalogue, sequences: Sequence[Ints]) -> Floats:
        lengths = [len(sequence) for sequence in sequences]
        return self.chain.log_likelihoods(Likelihoods.from_logs(self.log_rows(catalogue, sequences), lengths=lengths))

    def surprise(self, catalogue: Catalogue, sequence: Ints) -> Floats:
        """The bits of each column, given those before it."""
        rows = Likelihoods.from_logs(self.log_rows(catalogue, [sequence]))
        bits: Floats = self.chain.step_log_likelihoods(rows) / -np.log(2)
        return bits

    def sections(self, catalogue: Catalogue, sequence: Ints) -> Ints:
        """The likeliest section of each column."""
        rows = self.log_rows(catalogue, [sequence]) + self.profile_rows(catalogue, sequence)
        return np.array(self.chain.viterbi(Likelihoods.from_logs(rows)).states, np.int64)


class Fitted(Protocol):
    """A model with the levels that it was fitted to, such as a `Style`."""

    approved: Approved
    model: Model

    def as_learned(self, levels: Sequence[Level]) -> list[Level]: ...


class SectionModel(Model):
    """A column depends on its section and on the columns before it."""

    def __init__(self, approved: Approved, chain: Chain, memberships: Floats, smoothing: Smoothing) -> None:
        self.chain, self._approved, self._memberships, self._smoothing = chain, approved, memberships, smoothing

    def log_rows(self, catalogue: Catalogue, sequences: Sequence[Ints]) -> Floats:
        return self._emission.log_rows(Events(catalogue, sequences))

    def profile_rows(self, catalogue: Catalogue, columns: Ints) -> Floats:
        features, table = self._profiles
        return features.sums_of(table, catalogue.columns[columns])

    @cached_property
    def _emission(self) -> ColumnScorer:
        census = Census(self._approved.catalogue, self._approved.sequences)
        return ColumnScorer(census, self._memberships, self._smoothing)

    @cached_property
    def _profiles(self) -> tuple[Features, Floats]:
        features = Features(self._approved.catalogue)
        return features, Profiles(features, self._approved.columns).table(self._memberships)


class PlainModel(Model):
    """The textbook model: a column depends on its state alone. The table's last symbol is all columns never seen."""

    def __init__(self, chain: Chain, emission: Floats) -> None:
        self.chain, self.emission = chain, emission

    def log_rows(self, catalogue: Catalogue, sequences: Sequence[Ints]) -> Floats:
        columns, unseen = np.concatenate(sequences), self.emission.shape[1] - 1
        return plain_log_rows(self.emission, np.minimum(columns, unseen), catalogue)


def plain_log_rows(emission: Floats, symbols: Ints, catalogue: Catalogue) -> Floats:
    """The share of the unseen is spread evenly over every column that could be, so that scores can be compared."""
    rows: Floats = np.log(emission.T)
    rows[-1] -= catalogue.columns[0].size * np.log(len(catalogue.symbols) + 1)
    return rows[symbols]

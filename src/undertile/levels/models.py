"""The two level models. Each turns columns into likelihood rows for the engine."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from undertile.hmm import Chain, Likelihoods

from .alphabet import Alphabet
from .arrays import Floats, Ints
from .corpus import Corpus
from .emission import Emission, Events, Smoothing
from .profiles import Profiles


class Model:
    chain: Chain

    def log_rows(self, alphabet: Alphabet, sequences: Sequence[Ints]) -> Floats:
        """log P(column | section, the columns before it), for the sequences end to end."""
        raise NotImplementedError

    def profile_rows(self, alphabet: Alphabet, columns: Ints) -> Floats:
        """What the columns' looks add when sections are told apart."""
        return np.zeros((len(columns), len(self.chain.start)))

    def log_probabilities(self, alphabet: Alphabet, sequences: Sequence[Ints]) -> Floats:
        lengths = [len(sequence) for sequence in sequences]
        return self.chain.log_likelihoods(Likelihoods.from_logs(self.log_rows(alphabet, sequences), lengths=lengths))

    def surprise(self, alphabet: Alphabet, sequence: Ints) -> Floats:
        """The bits of each column, given those before it."""
        rows = Likelihoods.from_logs(self.log_rows(alphabet, [sequence]))
        bits: Floats = self.chain.step_log_likelihoods(rows) / -np.log(2)
        return bits

    def sections(self, alphabet: Alphabet, sequence: Ints) -> Ints:
        """The likeliest section of each column."""
        rows = self.log_rows(alphabet, [sequence]) + self.profile_rows(alphabet, sequence)
        return np.array(self.chain.viterbi(Likelihoods.from_logs(rows)).states, np.int64)


class SectionModel(Model):
    """A column depends on its section and on the columns before it."""

    def __init__(self, corpus: Corpus, chain: Chain, memberships: Floats, smoothing: Smoothing) -> None:
        self.chain, self._corpus, self._memberships, self._smoothing = chain, corpus, memberships, smoothing

    def log_rows(self, alphabet: Alphabet, sequences: Sequence[Ints]) -> Floats:
        return self._emission.log_rows(Events(alphabet, sequences))

    def profile_rows(self, alphabet: Alphabet, columns: Ints) -> Floats:
        profiles, table = self._profiles
        return profiles.evidence(table, alphabet, columns)

    @cached_property
    def _emission(self) -> Emission:
        alphabet = self._corpus.alphabet
        emission = Emission(alphabet, Events(alphabet, self._corpus.sequences), self._memberships)
        emission.smooth(self._smoothing)
        return emission

    @cached_property
    def _profiles(self) -> tuple[Profiles, Floats]:
        profiles = Profiles(self._corpus.alphabet, self._corpus.columns)
        return profiles, profiles.table(self._memberships)


class PlainModel(Model):
    """The textbook model: a column depends on its state alone. The table's last symbol is all columns never seen."""

    def __init__(self, chain: Chain, emission: Floats) -> None:
        self.chain, self.emission = chain, emission

    def log_rows(self, alphabet: Alphabet, sequences: Sequence[Ints]) -> Floats:
        columns, unseen = np.concatenate(sequences), self.emission.shape[1] - 1
        return plain_log_rows(self.emission, np.minimum(columns, unseen), alphabet)


def plain_log_rows(emission: Floats, symbols: Ints, alphabet: Alphabet) -> Floats:
    """The share of the unseen is spread evenly over every column that could be, so that scores can be compared."""
    rows: Floats = np.log(emission.T)
    rows[-1] -= alphabet.columns[0].size * np.log(len(alphabet.symbols) + 1)
    return rows[symbols]

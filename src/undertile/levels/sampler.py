"""The tables that columns are drawn from.

Only approved columns are drawn, so that each is whole. The next one comes from those that followed the last two in
this section, or else the last one, or else any column of the same outline, or else from all that fit.
"""

from copy import copy

import numpy as np

from .alphabet import Alphabet
from .arrays import Floats
from .corpus import Corpus
from .emission import BACK_1, BACK_2, COLUMN, OUTLINE, steps_of
from .ends import Ends
from .experts import scatter
from .index import Index, row_hashes
from .kernels import drawing
from .kernels.drawing import Copies, Followers
from .kit import Kit

ESCAPES = np.array([0.06, 0.02, 0.2, 0.0])
"""For each context, the count that stands for followers not yet seen."""
LEAK = 1e-3
"""A section may borrow this much from the others, to finish a structure that it does not know."""


class Sampler:
    def __init__(self, corpus: Corpus, memberships: Floats) -> None:
        self.corpus = corpus
        self.kit = Kit(corpus, corpus.alphabet)
        self.ends = Ends(corpus, memberships, self.kit)
        steps = steps_of(corpus.alphabet, corpus.sequences)
        keep = (steps[:, BACK_1] < 0) | self.kit.fit(np.maximum(steps[:, BACK_1], 0), steps[:, COLUMN])
        mass = (memberships + LEAK)[keep]
        steps = steps[keep]
        contexts = np.zeros((drawing.NO_CONTEXT + 1, len(steps), 4), np.int64)
        contexts[..., 0], contexts[..., 3] = np.arange(len(contexts))[:, None], steps[:, COLUMN]
        contexts[drawing.TWO_COLUMNS, :, 1:3] = steps[:, [BACK_1, BACK_2]]
        contexts[drawing.ONE_COLUMN, :, 1], contexts[drawing.OUTLINE, :, 1] = steps[:, BACK_1], steps[:, OUTLINE]
        rows = contexts.reshape(-1, 4)
        seen, pairs = Index(row_hashes(rows[:, :3])), Index(row_hashes(rows))
        context_of = seen.numbers[pairs.examples()]
        order = np.argsort(context_of, kind="stable")
        self._followers = Followers(
            seen.slots,
            seen.keys,
            offsets=np.searchsorted(context_of[order], np.arange(seen.size + 1)),
            columns=rows[pairs.examples()[order], 3],
            mass=scatter(pairs.numbers, np.tile(mass, (len(contexts), 1)), pairs.size)[order].T.copy(),
            escapes=ESCAPES,
        )
        self._copies: dict[int, Copies] = {}

    def favouring(self, favour: Floats) -> "Sampler":
        """The same, with each column's counts multiplied by a factor."""
        other = copy(self)
        other._followers = self._followers._replace(mass=self._followers.mass * favour[self._followers.columns])
        return other

    def followers(self, temperature: float) -> Followers:
        """Heat flattens the counts and makes unseen followers likelier."""
        if temperature == 1:
            return self._followers
        mass = self._followers.mass
        # Counts below one are doubt about the section, which heat should not turn into belief.
        mass = np.where(mass > 1, mass ** (1 / temperature), mass)
        return self._followers._replace(mass=mass, escapes=ESCAPES * temperature**3)

    def copies(self, cap: int) -> Copies:
        cap = min(cap, int(self.corpus.lengths.max()))
        if cap not in self._copies:
            runs = Index(np.concatenate(self.corpus.runs(cap + 1)))
            self._copies[cap] = Copies(cap, runs.slots, runs.keys)
        return self._copies[cap]

    def kit_for(self, alphabet: Alphabet) -> Kit:
        return self.kit if alphabet is self.corpus.alphabet else Kit(self.corpus, alphabet)

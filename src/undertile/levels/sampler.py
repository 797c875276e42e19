"""The tables that columns are drawn from.

Only approved columns are drawn, so that each is whole. The next one comes from those that followed the last two in
this section, or else the last one, or else any column of the same outline, or else from all that fit.
"""

from copy import copy

import numpy as np

from .alphabet import Alphabet
from .arrays import Floats, Ints
from .corpus import Corpus
from .emission import BACK_1, COLUMN, OUTLINE, steps_of
from .ends import Ends
from .experts import scatter
from .index import Index, row_hashes
from .kernels import choosing
from .kernels.choosing import PLAIN_RUN, Followers
from .kernels.drawing import Copies
from .kit import Kit
from .lending import with_goals

ESCAPES = np.array([0.06, 0.02, 0.2, 0.0])
"""For each context, the count that stands for followers not yet seen."""
LEAKS = np.array([1e-3, 1e-3, 1e-9, 1e-9])
"""For each context, what a section may borrow from the others: enough to finish a structure that it does not know."""
FAINT = 0.25
"""A column is not drawn in a section that it belongs to this much less than to another: it would be a scrap there."""
MID_STRUCTURE = 0.05
"""With no context, a column is less likely if it was not seen to follow plain ground."""


class Sampler:
    def __init__(self, corpus: Corpus, memberships: Floats) -> None:
        self.corpus = corpus
        alphabet, finished = with_goals(corpus)
        self.kit = Kit(corpus, alphabet)
        self.ends = Ends(corpus, finished, memberships, self.kit)
        rows, mass = _counted(corpus, self.kit, memberships)
        seen, pairs = Index(row_hashes(rows[:, :3])), Index(row_hashes(rows))
        context_of = seen.numbers[pairs.examples()]
        order = np.argsort(context_of, kind="stable")
        self._followers = Followers(
            seen.slots,
            seen.keys,
            offsets=np.searchsorted(context_of[order], np.arange(seen.size + 1)),
            columns=rows[pairs.examples()[order], 3],
            mass=scatter(pairs.numbers, mass, pairs.size)[order].T.copy(),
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
        return self.kit if alphabet is self.kit.alphabet else Kit(self.corpus, alphabet)


def _counted(corpus: Corpus, kit: Kit, memberships: Floats) -> tuple[Ints, Floats]:
    """A row (order, two keys of context, column) for each order and approved column, and its mass by section."""
    steps = steps_of(corpus.alphabet, corpus.sequences)
    columns, last, places = steps[:, COLUMN], steps[:, BACK_1], np.arange(len(steps))
    plain = corpus.repeats[last] >= PLAIN_RUN
    # The step at which the last column's run began. That step's own last column is the one before the run.
    began = np.where(plain, places - 1, np.roll(np.maximum.accumulate(places * (columns != last)), 1))
    rows = np.zeros((choosing.NO_CONTEXT + 1, len(steps), 4), np.int64)
    rows[..., 0], rows[..., 3] = np.arange(len(rows))[:, None], columns
    rows[choosing.TWO_COLUMNS, :, 2] = last[began] * PLAIN_RUN + places - began
    rows[: choosing.OUTLINE, :, 1], rows[choosing.OUTLINE, :, 1] = last, steps[:, OUTLINE]
    clear = memberships > FAINT * memberships.max(axis=1, keepdims=True)
    # On plain ground there is nothing to finish, and borrowing would keep a level in the theme that it should leave.
    mass = memberships * clear + np.where(plain, LEAKS[-1], LEAKS[:, None])[..., None]
    mass[: choosing.OUTLINE, ~kit.fit(np.maximum(last, 0), columns)] = 0  # The game forbids that join.
    mass[choosing.NO_CONTEXT, ~plain] *= MID_STRUCTURE
    return rows.reshape(-1, 4), mass.reshape(-1, memberships.shape[1])

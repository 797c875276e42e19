"""What drawing needs to know of each column: the approved ones, and any that a designer brings."""

from collections import OrderedDict
from functools import cached_property

import numpy as np

from .alphabet import Alphabet
from .arrays import Flags, Floats, Ints
from .corpus import Corpus, spans
from .game import Forbid, Role
from .kernels.choosing import RECENT, Stock
from .kernels.reaching import ANYWHERE, FREE, Moves
from .kernels.seams import fit_pairs
from .physics import Physics
from .structure import LEFT, RIGHT, forbidden

HORIZON = 12
"""A fixed column starts to draw the level toward it this many columns ahead."""
DETOUR = 0.02
KEPT_GUIDES = 128
ROOMY = 150
"""So many columns that lead to each other can go on without copying."""
MOST_TRACED = 15_000


class Kit:
    def __init__(self, corpus: Corpus, alphabet: Alphabet) -> None:
        self.alphabet, self._corpus = alphabet, corpus
        self.seams = corpus.structure.seams(alphabet)
        self.may_open = corpus.structure.whole_at_edge(alphabet, self.seams, LEFT)
        self.may_close = corpus.structure.whole_at_edge(alphabet, self.seams, RIGHT)
        self.allowed = np.ones(len(alphabet), bool)
        for columns, width, _ in forbidden(alphabet, np.arange(len(alphabet))):
            if width == 1:
                self.allowed &= ~columns
        if corpus.game.forbid != Forbid():
            self._bar_dead_ends()
        player = corpus.game.player
        self.physics = Physics(player, alphabet) if player else None
        self.moves = self.physics.moves if self.physics else Moves(np.empty((0, 5), np.int64), 0, 0, 0, 0)
        self.starts, self.goals = (_markers(corpus, alphabet, role) for role in (Role.START, Role.GOAL))
        self.bookends, exits = _end_columns(corpus, alphabet)
        usable = self.allowed & ~self.starts & ~self.goals & ~self.bookends & ~exits
        if self.physics and alphabet.roof:  # Most joins in a cave would wall the player in: do not try them.
            self.seams.openings[:] = self.physics.openings()
            usable &= self.seams.openings != 0
        repeats = np.pad(corpus.repeats, (0, len(alphabet) - len(corpus.alphabet)))
        self._uses = np.array([np.bincount(sequence, minlength=len(alphabet)) for sequence in corpus.sequences])
        quotas = np.ceil(self._uses * np.maximum(RECENT / corpus.lengths, 1)[:, None]).max(axis=0).astype(np.int64)
        self.counts = self._uses.sum(axis=0)
        self.stock = Stock(
            alphabet.outline_keys, alphabet.look_keys, usable, repeats, quotas, np.zeros((0, 0), np.uint8)
        )
        self._guides: OrderedDict[int, Floats] = OrderedDict()

    def physics_round(self, fixed: Ints) -> Physics | None:
        """The physics to draw by. A way over the roof is no way, unless approved or fixed columns depend on it."""
        if self.physics is None or (indoors := self._indoors) is None:
            return self.physics
        for first, stop in spans(fixed >= 0):
            piece = fixed[first:stop]
            start = None if first == 0 or self.starts[piece].any() else (0, ANYWHERE)
            if not indoors.finishes(piece, indoors.flood(piece, start)):
                return self.physics
        return indoors

    def fit(self, lefts: Ints, rights: Ints) -> Flags:
        """Whether each left column may stand beside its right one."""
        results = np.empty(len(lefts), bool)
        fit_pairs(self.seams, np.array(lefts, np.int64), np.array(rights, np.int64), results)
        return results

    @cached_property
    def tastes(self) -> Floats:
        """A leaning toward each approved level's columns, which gives a new level one character. The last is none."""
        shares = self._uses / self._corpus.lengths[:, None]
        return np.vstack([(shares / self._shares + 1) / 2, np.ones(len(self.alphabet))])

    @cached_property
    def leading_on(self) -> Flags:
        """The columns from which a level can go on for ever. A boss's hall may lead only to a closing wall.

        They lead to a large set of columns that all lead to each other.
        """
        from scipy.sparse import csgraph, csr_array

        usable = np.flatnonzero(self.stock.usable & self.suiting(self._corpus.stream_height))
        if not 0 < len(usable) <= MOST_TRACED:
            return self.stock.usable
        fits = np.array([self.fit(np.full(len(usable), left), usable) for left in range(len(self.alphabet))])
        if self.physics:  # Nor does a column lead on if the player cannot pass into the next, under their roofs.
            rows = np.arange(self.physics.terrain.shape[1])
            indoors = self._open_above[:, None] | (rows < self.alphabet.tops[:, None])
            free = ((self.physics.terrain & FREE > 0) & indoors).astype(np.float32)
            for first in range(0, len(fits), 1024):
                fits[first : first + 1024] &= free[first : first + 1024] @ free[usable].T > 0
        graph = csr_array(fits[usable])
        parts = csgraph.connected_components(graph, connection="strong")[1]
        sizes = np.bincount(parts)[parts]
        roomy = np.flatnonzero(sizes >= min(sizes.max() / 4, ROOMY))
        steps = csgraph.dijkstra(graph.T, indices=roomy, unweighted=True, min_only=True)
        return np.asarray(fits[:, np.isfinite(steps)].any(axis=1))

    def suiting(self, height: int) -> Flags:
        """The columns that can stand in a level of this height: not too tall, and not a roof with sky left above."""
        tops = self.alphabet.tops
        return np.asarray((tops == height) | (tops < height) & (self._open_above | bool(self.alphabet.roof)))

    @cached_property
    def _open_above(self) -> Flags:
        return self._corpus.structure.open_above(self.alphabet)

    def guides(self, target: int) -> Floats:
        """Row k favours the columns from which `target` can come k + 1 columns later. A target of -1 is the edge."""
        if (guides := self._guides.get(target)) is not None:
            return guides
        (lefts, rights, chances), size = self._steps, len(self.alphabet)
        if target < 0:
            lead = self.may_close.astype(float)
        else:
            lead = np.bincount(lefts, chances * (rights == target), size) + DETOUR * self._shares[target]
            lead *= self.fit(np.arange(size), np.full(size, target))
        guides = np.empty((HORIZON, size))
        for row in guides:
            lead = lead * self.stock.usable
            row[:] = lead / (lead @ self._shares or 1)
            lead = np.bincount(lefts, chances * row[rights], size) + DETOUR
        if len(self._guides) >= KEPT_GUIDES:
            self._guides.popitem(last=False)
        self._guides[target] = guides
        return guides

    def _bar_dead_ends(self) -> None:
        """If half of a structure is forbidden, do not begin the other half."""
        lefts, rights, _ = self._corpus.structure.neighbours
        fitting = self.fit(lefts, rights)
        while True:
            goes_on = np.bincount(lefts, fitting & self.allowed[rights], len(self.allowed)) > 0
            others, doubtful = np.flatnonzero(self.allowed), np.flatnonzero(self.allowed & ~goes_on)
            dead = [column for column in doubtful if not self.fit(np.full(len(others), column), others).any()]
            if not dead:
                return
            self.allowed[dead] = False

    @cached_property
    def _indoors(self) -> Physics | None:
        """Physics without footing on roofs, if nearly all the approved levels that can be finished need none."""
        assert self.physics
        indoors, sequences = self.physics.off_roofs(self._corpus.height), self._corpus.sequences
        finished = [len(sequences) - len(physics.stuck_columns(sequences)) for physics in (indoors, self.physics)]
        return indoors if finished[0] >= 0.8 * finished[1] else None

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray((self.counts + 0.5) / len(self._corpus.columns))

    @cached_property
    def _steps(self) -> tuple[Ints, Ints, Floats]:
        """Every approved pair of columns, with the chance of the second after the first."""
        lefts, rights, times = self._corpus.structure.neighbours
        return lefts, rights, times / np.bincount(lefts, times)[lefts]


def _markers(corpus: Corpus, alphabet: Alphabet, role: Role) -> Flags:
    """The columns with a start, or a goal. Where game.toml names none, the landmarks of that end stand in."""
    marked: Flags = alphabet.column_roles & role.value > 0
    if marked[: len(corpus.alphabet)].any():
        return marked
    return marked | alphabet.holding(np.isin(np.arange(len(alphabet.symbols)), corpus.landmarks[role]))


def _end_columns(corpus: Corpus, alphabet: Alphabet) -> tuple[Flags, Flags]:
    """The columns that are drawn only as part of an end.

    First those that several levels have round their start or goal, such as a flagpole or a castle. Then those with
    an object that is found nowhere else, such as the door to the next map.
    """
    levels, shares = (np.pad(v, (0, len(alphabet.symbols) - len(v))) for v in corpus.end_shares)
    marked = (corpus.alphabet.column_roles & (Role.START | Role.GOAL)).any()
    whole = np.array([any(not piece.item.area for piece in symbol.pieces) for symbol in alphabet.symbols])
    return alphabet.holding(marked & (levels >= 3) & (shares >= 0.9)), alphabet.holding(whole & (shares == 1))

"""Make new levels, and redraw parts of old ones."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, pairwise, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from undertile.errors import UndertileError
from undertile.hmm import Chain, Likelihoods

from .alphabet import Alphabet
from .arrays import Flags, Ints
from .corpus import run_edges, spans
from .dice import Dice, dice_for_levels
from .drafting import Drafter
from .kernels.choosing import RECENT
from .kit import Kit
from .level import Level
from .models import Model
from .patching import patched
from .sampler import Sampler
from .steering import SHORTEST_SECTION, Steering, wander
from .verdict import Judge, Reason

ROUNDS = 50
"""Drafts of one level that may be turned down before the request is refused."""
PLAN_ROUNDS, MOST_STRAYING = 10, 0.08
"""A draft that reads as other sections than the planned ones is drawn again, so many times at most."""
MISSED = 0.75
"""A part of the plan that strays this much was not followed at all, which is never accepted."""
KEPT_MARGINS, SURROUNDINGS = (0, 2, 5, 8), (8, 1)
FAMILIAR = 3
"""A column that the approved levels have this often is likely to have several that fit it."""
BATCH_COLUMNS = 20_000
LONGEST_LEVEL = 1_000_000
MOST_COLUMNS = 100_000_000


def check_size(count: int, length: int) -> None:
    if not 1 <= length <= LONGEST_LEVEL:
        raise UndertileError(f"the length must be from 1 to {LONGEST_LEVEL:,} columns; a stream has no end")
    if not 1 <= count <= MOST_COLUMNS // length:
        raise UndertileError(f"the count must be from 1 to {MOST_COLUMNS // length:,} at this length")


def free_paths(chain: Chain, length: int) -> Callable[[Dice], Ints]:
    """Sections by the chain alone. A batch of levels opens in each section in its due share."""
    bounds, transition = chain.start.cumsum()[:-1].tolist(), chain.transition
    return lambda rng: wander(rng, transition, bisect(bounds, rng.spread()), length)


class Generator:
    def __init__(self, sampler: Sampler, model: Model, judge: Judge, names: Sequence[str]) -> None:
        self.sampler, self.model, self.names = sampler, model, names
        self._alphabet, self._judge = sampler.kit.alphabet, judge

    def generate(
        self, count: int, length: int, seed: int, pins: Mapping[int, Level], steering: Steering, cap: int
    ) -> tuple[Alphabet, list[Ints]]:
        check_size(count, length)
        alphabet, fixed = self._pinned(pins, length)
        drafter = Drafter(self.sampler, self.sampler.kit_for(alphabet), fixed, steering, cap)
        drafter.add_ends(strict=True)
        planned = steering.sections(self.names, self.model.chain.transition, length)
        paths = self._paths(alphabet, fixed, planned)

        def steered(draft: Ints, attempt: int) -> Reason | None:
            """Drawn columns are whole and completable by construction. Pinned ones may not be whole."""
            if pins and (fault := next(self._judge.faults(alphabet, draft), None)):
                return fault
            if planned is None:
                return None
            strays = (self.model.sections(alphabet, draft) != planned) & (fixed < 0)
            if attempt < PLAN_ROUNDS and strays.mean() > MOST_STRAYING:
                return Reason((0, length), "it strays from the plan", "surprising")
            for first, stop in pairwise(run_edges(planned).tolist()):
                if stop - first >= 2 * SHORTEST_SECTION and strays[first:stop].mean() > MISSED:
                    name = self.names[planned[first]]
                    return Reason((first, stop), f"the approved levels show no way into {name!r}", "surprising")
            return None

        most_uses = (4 * drafter.kit.stock.quotas + 1) * math.ceil(length / RECENT)

        def worn(draft: Ints, attempt: int) -> Reason | None:
            """A theme with little else to offer repeats its one set piece. Another theme may do better."""
            checked = attempt < PLAN_ROUNDS and length <= 2 * RECENT  # A long level has some such stretch each time.
            if checked and (np.bincount(draft, minlength=len(most_uses)) > most_uses).any():
                return Reason((0, length), "it repeats a set piece", "dull")
            return None

        def objections(drafts: Sequence[Ints], attempt: int) -> list[Reason | None]:
            if pins or steering.active:
                return [steered(draft, attempt) for draft in drafts]
            scores = self.model.log_probabilities(alphabet, drafts)
            found = [next(self._judge.overall(alphabet, *pair), None) for pair in zip(drafts, scores, strict=True)]
            return [why or worn(draft, attempt) for why, draft in zip(found, drafts, strict=True)]

        batch, dice = max(BATCH_COLUMNS // length, 1), dice_for_levels(seed)
        batches = (list(islice(dice, min(batch, count - first))) for first in range(0, count, batch))
        return alphabet, [draft for rngs in batches for draft in _passing(drafter, paths, objections, rngs)]

    def reroll(self, level: Level, asked: Sequence[tuple[int, int]], seed: int, steering: Steering, cap: int) -> Level:
        alphabet, (original,) = self._alphabet.encode([level])
        kit = self.sampler.kit_for(alphabet)
        free = np.zeros(level.width, bool)
        for first, stop in asked:
            if not 0 <= first < stop <= level.width:
                raise UndertileError(f"columns {first}:{stop} are not within the {level.width} of {level.label}")
            free[first:stop] = True
        # Where art depends on its neighbours, a span's outer columns keep their shape, so that none changes outside.
        for _ in range(level.source.margin if level.source else 0):
            inner = _narrowed(free, 1)
            free = inner if inner.any() else free
        free &= ~(kit.starts | kit.goals | kit.bookends)[original]
        if not free.any():
            raise UndertileError("there is nothing to redraw: the columns of the start and the goal are always kept")
        sections = self.model.sections(alphabet, original)
        window = _window(free)
        planned = steering.sections(self.names, self.model.chain.transition, window.stop - window.start)
        if planned is not None:
            sections[window] = planned

        def redrawn(free: Flags, part: slice) -> Ints:
            """Only this part of the level is looked at."""
            drafter = Drafter(self.sampler, kit, np.where(free, -1, original)[part], steering, cap)
            drafter.confine(_window(free[part]), level.height, part.start)
            drafter.add_ends(strict=False)

            def whole(draft: Ints) -> Ints:
                return np.concatenate([original[: part.start], draft, original[part.stop :]])

            def objections(drafts: Sequence[Ints], attempt: int) -> list[Reason | None]:
                if np.array_equal(drafts[0], original[part]):
                    drafter.embolden()
                    return [Reason((window.start, window.stop), "nothing else fits there", "dull")]
                faults = self._judge.faults(alphabet, whole(drafts[0]), level.height)
                return [next((fault for fault in faults if free[slice(*fault.columns)].any()), None)]

            return whole(_passing(drafter, lambda _: sections[part], objections, [Dice(seed, "reroll")])[0])

        refusals = []
        for inner, part in self._retreats(kit, original, free):
            try:
                return patched(level, alphabet, redrawn(inner, part), inner)
            except UndertileError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _retreats(self, kit: Kit, original: Ints, free: Flags) -> Iterator[tuple[Flags, slice]]:
        """Which columns to redraw, and which part of the level to check: what was asked for, and then less.

        A span that ends inside a structure may have to leave it standing. And where the physics cannot finish even
        approved levels, the level may need a spring or a lift elsewhere: then only the span's surroundings count.
        """
        kept = [inner for margin in KEPT_MARGINS if (inner := _narrowed(free, margin)).any()]
        looks = kit.alphabet.look_keys
        familiar = np.isin(looks[original], looks[kit.stock.usable & (kit.counts >= FAMILIAR)])
        familiar &= (kit.seams.entering | kit.seams.leaving)[original] == 0
        if (inner := _between(free, familiar)).any():
            kept.append(inner)
        stuck = kit.physics.stuck_columns([original]).get(0) if kit.physics else None
        excused = stuck is not None and kit.physics and kit.physics.stuck_columns(self.sampler.corpus.sequences)
        if stuck is None or not excused or free[max(stuck - SURROUNDINGS[0], 0) : stuck + SURROUNDINGS[0]].any():
            yield from ((inner, slice(0, len(free))) for inner in kept)
        if excused:
            for inner, (before, after) in product(kept, product(SURROUNDINGS, repeat=2)):
                window = _window(inner)
                yield inner, slice(max(window.start - before, 0), min(window.stop + after, len(free)))

    def _pinned(self, pins: Mapping[int, Level], length: int) -> tuple[Alphabet, Ints]:
        fixed = np.full(length, -1)
        if not pins:
            return self._alphabet, fixed
        alphabet, pieces = self._alphabet.encode(list(pins.values()))
        for (column, level), piece in zip(pins.items(), pieces, strict=True):
            first, name = column + length * (column < 0), level.name or "the piece"
            if not 0 <= first <= length - len(piece):
                raise UndertileError(f"{name} is {len(piece)} wide, and at column {column} does not fit in {length}")
            if (fixed[first : first + len(piece)] >= 0).any():
                raise UndertileError(f"{name} at column {column} overlaps another pin")
            fixed[first : first + len(piece)] = piece
        return alphabet, fixed

    def _paths(self, alphabet: Alphabet, fixed: Ints, planned: Ints | None) -> Callable[[Dice], Ints]:
        """How each column's section is chosen: by the plan, by the chain given the pins, or by the chain alone."""
        chain, length = self.model.chain, len(fixed)
        if planned is not None:
            return lambda _: planned
        if (pinned := fixed >= 0).any():
            rows = np.zeros((length, len(self.names)))
            rows[pinned] = self.model.profile_rows(alphabet, fixed[pinned])
            likelihoods = Likelihoods.from_logs(rows)
            return lambda rng: np.array(chain.sample_paths(likelihoods, 1, seed=rng.getrandbits(63))[0], np.int64)
        return free_paths(chain, length)


def _window(free: Flags) -> slice:
    return slice(int(free.argmax()), len(free) - int(free[::-1].argmax()))


def _narrowed(free: Flags, margin: int) -> Flags:
    """The spans without so many columns at each end, other than a level's own end."""
    return np.asarray(sliding_window_view(np.pad(free, margin, mode="edge"), 2 * margin + 1).all(axis=1))


def _between(free: Flags, posts: Flags) -> Flags:
    """Of each span, what lies between its first post and its last."""
    inner = np.zeros_like(free)
    for first, stop in spans(free):
        first = max(first - 1, 0)
        if len(found := first + np.flatnonzero(posts[first : stop + 1])):
            inner[found[0] + 1 : found[-1]] = True
    return inner


def _passing(
    drafter: Drafter,
    paths: Callable[[Dice], Ints],
    objections: Callable[[Sequence[Ints], int], list[Reason | None]],
    rngs: Sequence[Dice],
) -> list[Ints]:
    """For each source of random numbers, its first draft that meets no objection."""
    drafts: dict[int, Ints] = {}
    waiting = list(range(len(rngs)))
    for attempt in range(ROUNDS):
        drafts |= {i: drafter.draft(rngs[i], paths) for i in waiting}
        found = objections([drafts[i] for i in waiting], attempt)
        refused = {i: why for i, why in zip(waiting, found, strict=True) if why}
        if not (waiting := list(refused)):
            return list(drafts.values())
    why = refused[waiting[0]]
    raise UndertileError(f"no level can be made: at columns {why.columns[0]}:{why.columns[1]}, {why.message}")

"""A style: what was learned from the approved levels, and all that can be done with it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import HMM, Chain
from undertile.validation import validated

from .arrays import Floats, Ints
from .corpus import Corpus
from .dice import Dice
from .emission import COLUMN_EXPERTS, TILE_EXPERTS, Smoothing
from .examples import typical_stretches
from .generator import Generator, check_size
from .level import Level, listed
from .models import Model, PlainModel, SectionModel
from .physics import Route
from .record import StyleRecord, plain_data, table
from .sampler import Sampler
from .sources import Source, pooled
from .steering import Amounts, Plan, Steering, tags_of
from .stream import Stream
from .verdict import Judge, Verdict


@dataclass(frozen=True)
class Explanation:
    """How a style reads a level, column by column."""

    sections: Ints
    """Places in `Style.names`."""
    surprise: Floats
    """Bits, given the columns before."""
    route: Route | None
    """None where the game has no physics."""


class Style:
    """A fitted level model. `fit_levels` makes one, and it never changes."""

    def __init__(self, record: StyleRecord, corpus: Corpus | None = None) -> None:
        self.record = record
        self.corpus = corpus = corpus or Corpus(
            [level.level(record.source, record.game) for level in record.levels], record.game
        )
        self.game, self.names, self.report, self.copy_cap = record.game, record.sections, record.report, record.copy_cap
        self.levels, self.height, self.empty = corpus.levels, corpus.height, corpus.alphabet.empty
        self.tags = tags_of(corpus.alphabet)
        self.plain = record.emission is not None
        self.checks_completability = record.game.player is not None and not self.plain
        """Whether generated levels are known to be completable."""

        count, columns = len(self.names), len(corpus.alphabet)
        self.chain = Chain(record.start, record.transition, states=list(self.names))
        self.memberships = np.vstack(
            [kept.memberships(level.width, count) for kept, level in zip(record.levels, self.levels, strict=True)]
        )
        """How far each approved column belongs to each section."""
        self.model: Model
        if self.plain:
            emission = table(record.emission, (count, columns + 1), "the emission probabilities", 1e-300, 1)
            self.model = PlainModel(self.chain, emission)
        else:
            tiles = table(record.tile_weights, TILE_EXPERTS.usual_weights().shape, "the tile weights", -20, 20)
            whole = table(record.column_weights, COLUMN_EXPERTS.usual_weights().shape, "the column weights", -20, 20)
            self.model = SectionModel(corpus, self.chain, self.memberships, Smoothing(tiles, whole))
            self._favour = table(record.favour, (columns,), "the columns' factors", 1e-3, 1e3)

    def __repr__(self) -> str:
        return f"<Style of {len(self.levels)} levels, with sections {', '.join(self.names)}>"

    def to_data(self) -> dict[str, Any]:
        """All but its source as JSON-able data, from which `from_data` makes one that behaves exactly alike."""
        return plain_data(self.record)

    @classmethod
    def from_data(cls, data: Any, source: Source | None = None) -> Style:
        return cls(replace(validated(StyleRecord, data, "the model is damaged"), source=source))

    def generate(
        self,
        count: int = 1,
        length: int = 200,
        *,
        seed: int = 0,
        pins: Mapping[int, Level] | None = None,
        sections: Plan | None = None,
        more: Iterable[str] = (),
        less: Iterable[str] = (),
        tags: Amounts | None = None,
        temperature: float = 1.0,
        copy_cap: int | None = None,
    ) -> list[Level]:
        """New levels that pass `judge`. Level i of a seed is the same whatever the count.

        Steered or pinned levels are whole and completable, but may be more surprising or duller than `judge` likes.

        Args:
            pins: Pieces by the column at which they begin. A negative column counts from the right end.
            sections: A plan, such as `["caves", "treetops"]`, or with shares, `{"caves": 2, "treetops": 1}`
                or `[("caves", 2), ("treetops", 1), ("caves", 1)]`.
            more, less: Tags to have more or less of. Naming one twice goes further.
            tags: Amounts by tag, where 1 is `more` and -1 is `less`. A list of them is a curve along the level.
            temperature: Below 1, the commonest patterns. Above 1, rarer ones and new joins.
            copy_cap: The longest run of columns to take from an approved level.
        """
        steering = Steering.of(sections, more, less, tags, temperature)
        pieces = listed((pins or {}).values())
        if isinstance(self.model, PlainModel) and not (pins or steering.active or copy_cap is not None):
            alphabet, drafts = self.corpus.alphabet, self._textbook_samples(self.model, count, length, seed)
        else:
            cap = self.copy_cap if copy_cap is None else copy_cap
            alphabet, drafts = self.generator.generate(count, length, seed, pins or {}, steering, cap)
        source = pooled(self.corpus.source, (piece.source for piece in pieces))
        return [
            alphabet.decode(draft, height=self.height, name=f"level-{seed}-{i:04}", source=self._like(source, draft))
            for i, draft in enumerate(drafts)
        ]

    def reroll(
        self,
        level: Level,
        columns: tuple[int, int] | Sequence[tuple[int, int]],
        *,
        seed: int = 0,
        sections: Plan | None = None,
        more: Iterable[str] = (),
        less: Iterable[str] = (),
        tags: Amounts | None = None,
        temperature: float = 1.0,
        copy_cap: int | None = None,
    ) -> Level:
        """The level with columns (A, B), or several such spans, drawn anew to fit both sides.

        They keep their sections unless a plan is given. The columns of the start and the goal are never redrawn.
        If the physics cannot finish this level nor some approved ones, only the new columns may have been checked.
        """
        (level,) = listed([level])
        spans = [(first, stop) for first, stop in np.reshape(columns, (-1, 2)).tolist()]
        steering = Steering.of(sections, more, less, tags, temperature)
        level = replace(level, source=pooled(level.source, [self.corpus.source]))
        return self.generator.reroll(level, spans, seed, steering, self.copy_cap if copy_cap is None else copy_cap)

    def stream(self, seed: int = 0, *, chunk: int = 32, state: Mapping[str, Any] | None = None) -> Stream:
        """Endless chunks of one level. Given a stream's `state`, carry on from there, with its seed and chunk."""
        identity = hashlib.sha256(repr((self.names, self.corpus.alphabet.look_keys.tolist())).encode())
        return Stream(self.generator, self.copy_cap, identity.hexdigest()[:16], seed, chunk, state)

    def judge(self, level: Level, *, margin: float = 0.0) -> Verdict:
        """A level's score and verdict. A margin above 0 is more lenient, by that many spreads of approved levels."""
        return self.judge_all([level], margin=margin)[0]

    def judge_all(self, levels: Sequence[Level], *, margin: float = 0.0) -> list[Verdict]:
        """Each level's verdict, faster than one at a time."""
        batches = self.corpus.batches(listed(levels))
        return [verdict for batch in batches for verdict in self._judge.verdicts(*batch, margin)]

    def explain(self, level: Level) -> Explanation:
        alphabet, (sequence,) = self.corpus.alphabet.encode(listed([level]))
        physics = self._judge.physics(alphabet)
        route = physics.route(sequence, level.height) if physics else None
        return Explanation(self.model.sections(alphabet, sequence), self.model.surprise(alphabet, sequence), route)

    def examples(self, count: int = 3, width: int = 24) -> dict[str, list[Level]]:
        """Stretches of the approved levels that show each section, from different levels where it can."""
        return {
            name: typical_stretches(self.corpus, self.memberships[:, section], count, width)
            for section, name in enumerate(self.names)
        }

    @property
    def shares(self) -> dict[str, float]:
        """Each section's share of the approved columns."""
        return dict(zip(self.names, (self.memberships.sum(axis=0) / self.memberships.sum()).tolist(), strict=True))

    @cached_property
    def generator(self) -> Generator:
        if self.plain:
            raise UndertileError(
                "a plain model draws columns blindly: it cannot be steered, pinned, re-rolled or streamed"
            )
        sampler = Sampler(self.corpus, self.memberships).favouring(self._favour)
        return Generator(sampler, self.model, self._judge, self.names)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.corpus, self.model, self.record.standards)

    def _like(self, source: Source | None, draft: Ints) -> Source | None:
        def most_alike() -> str:
            return self.levels[np.argmax([np.isin(draft, sequence).sum() for sequence in self.corpus.sequences])].name

        return source and source.for_new_level(most_alike)

    def _textbook_samples(self, model: PlainModel, count: int, length: int, seed: int) -> list[Ints]:
        check_size(count, length)
        seen = model.emission[:, :-1]
        hmm = HMM(self.chain.start, self.chain.transition, seen / seen.sum(axis=1, keepdims=True))
        return [np.array(hmm.sample(length, seed=Dice(seed, i).getrandbits(63)).symbols) for i in range(count)]

"""A style: what was learned from the approved levels, and all that can be done with it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from undertile.chance import counter_for
from undertile.errors import UndertileError
from undertile.hmm import HMM, Chain
from undertile.hmm.seeds import Seed, whole_seed
from undertile.validation import validated

from .arrays import Floats, Ints
from .building import Variety, graph_of, variety_of
from .columns.approved import NEAR_AN_END, Approved
from .columns.examples import typical_stretches
from .drawing.drawer import Drawer
from .drawing.requests import Request
from .drawing.reroll import rerolled
from .judging.verdict import Judge, Verdict
from .level import Level, listed
from .model.emission import COLUMN_EXPERTS, TILE_EXPERTS, Smoothing
from .model.models import Model, PlainModel, SectionModel
from .movement.routes import Route, route_of
from .record import Position, StyleRecord, plain_data, table
from .shipping.layers import Layers
from .shipping.leaving_out import without_tiles
from .shipping.ties import Ties
from .sources import Source, pooled
from .steering import Amounts, Plan, Steering, tags_of
from .streaming.endless import Endless
from .streaming.resuming import position_of
from .streaming.stream import Stream
from .survey import Surveyor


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

    def __init__(self, record: StyleRecord, approved: Approved | None = None) -> None:
        self.record = record
        self.approved = approved = approved or Approved(
            [level.level(record.source, record.game) for level in record.levels], record.game
        )
        self.game, self.names, self.report, self.copy_cap = record.game, record.sections, record.report, record.copy_cap
        self.levels, self.height, self.empty = approved.levels, approved.height, approved.catalogue.empty
        self.tags = tags_of(record.game)
        self.plain = record.emission is not None

        count, columns = len(self.names), len(approved.catalogue)
        self.chain = Chain(record.start, record.transition, states=list(self.names))
        self.memberships = np.vstack(
            [kept.memberships(length, count) for kept, length in zip(record.levels, approved.lengths, strict=True)]
        )
        """How far each approved column belongs to each section."""
        self.model: Model
        if self.plain:
            emission = table(record.emission, (count, columns + 1), "the emission probabilities", 1e-300, 1)
            self.model = PlainModel(self.chain, emission)
        else:
            tiles = table(record.tile_weights, TILE_EXPERTS.usual_weights().shape, "the tile weights", -20, 20)
            whole = table(record.column_weights, COLUMN_EXPERTS.usual_weights().shape, "the column weights", -20, 20)
            self.model = SectionModel(approved, self.chain, self.memberships, Smoothing(tiles, whole))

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
        length: int | None = None,
        *,
        seed: Seed = 0,
        pins: Mapping[int, Level] | None = None,
        sections: Plan | None = None,
        more: Iterable[str] = (),
        less: Iterable[str] = (),
        tags: Amounts | None = None,
        temperature: float = 1.0,
        copy_cap: int | None = None,
    ) -> list[Level]:
        """New levels that pass `judge`. Level i of a seed is the same whatever the count.

        No two are equal. If the approved levels allow too few, there are fewer, and a `FewerLevelsWarning`.
        Steered or pinned levels are whole and completable, but may be more surprising or duller than `judge` likes.

        Args:
            length: By default `usual_length`, or more if a pin needs it.
            pins: Pieces by the column at which they begin. A negative column counts from the right end.
            sections: A plan, such as `["caves", "treetops"]`, or with shares, `{"caves": 2, "treetops": 1}`
                or `[("caves", 2), ("treetops", 1), ("caves", 1)]`.
            more, less: Tags to have more or less of. Naming one twice goes further.
            tags: Amounts by tag, where 1 is `more` and -1 is `less`. A list of them is a curve along the level.
            temperature: Below 1, the commonest patterns. Above 1, rarer ones and new joins.
            copy_cap: The longest run of columns to take from an approved level.
        """
        seed, pieces = whole_seed(seed, 64), [self._learned(piece) for piece in listed((pins or {}).values())]
        steering = Steering.of(sections, more, less, tags, temperature)
        if length is None:
            ends = (at + self.game.direction.length(piece) for at, piece in (pins or {}).items() if at > 0)
            length = max([self.usual_length, *(end + 2 * NEAR_AN_END for end in ends)])
        request = Request(length, steering, tuple(zip(pins or {}, pieces, strict=True)), copy_cap, count)
        if isinstance(self.model, PlainModel) and request == Request(length, Steering(), count=count):
            catalogue, drafts = self.approved.catalogue, self._textbook_samples(self.model, request, seed)
        else:
            catalogue, drafts = self.drawer.generate(request, seed)
        source = pooled(self.approved.source, (piece.source for piece in pieces))
        return [
            self._shipped(catalogue.decode(draft, height=height, name=f"level-{seed}-{i:04}", source=source), draft)
            for i, (draft, height) in enumerate(drafts)
        ]

    def reroll(
        self,
        level: Level,
        columns: tuple[int, int] | Sequence[tuple[int, int]],
        *,
        seed: Seed = 0,
        sections: Plan | None = None,
        more: Iterable[str] = (),
        less: Iterable[str] = (),
        tags: Amounts | None = None,
        temperature: float = 1.0,
        copy_cap: int | None = None,
    ) -> Level:
        """The level with columns (A, B), or several such spans, drawn anew to fit both sides.

        They keep their sections unless a plan is given. What is wrong in them is mended, whatever is wrong elsewhere.
        The level keeps its start and its goal, and columns at a span's ends stay where nothing else fits.
        """
        (level,) = listed([level])
        free = np.zeros(self.game.direction.length(level), bool)
        for first, stop in np.reshape(columns, (-1, 2)).tolist():
            if not 0 <= first < stop <= len(free):
                raise UndertileError(f"columns {first}:{stop} are not within the {len(free)} of {level.label}")
            free[first:stop] = True
        if not free.any():
            raise UndertileError("there are no columns to redraw")
        # Where art depends on its neighbours, a span's outer columns keep their shape, so that none changes outside.
        for _ in range(level.source.margin if level.source else 0):
            around = np.pad(free, 1, mode="edge")
            free = inner if (inner := free & around[2:] & around[:-2]).any() else free
        request = Request(len(free), Steering.of(sections, more, less, tags, temperature), (), copy_cap)
        renaming = self._layers.renaming(level)
        level = replace(renaming(level), source=pooled(level.source, [self.approved.source]))
        conventions = self.record.conventions
        new = rerolled(self.drawer, conventions.learned(level, self.game), free, request, whole_seed(seed, 64))
        return renaming.undone()(conventions.redrawn(new, level, self.game))

    def stream(self, seed: Seed = 0, *, chunk: int = 32, state: Mapping[str, Any] | None = None) -> Stream:
        """Endless chunks of one level. Given a stream's `state`, carry on from there, with its seed and chunk."""
        if state is not None:
            return Stream(self.endless, position_of(state, self.identity, self.endless))
        return Stream(self.endless, Position(self.identity, whole_seed(seed), chunk))

    def judge(self, level: Level, *, margin: float = 0.0) -> Verdict:
        """A level's score and verdict. A margin above 0 is more lenient, by that many spreads of approved levels."""
        return self.judge_all([level], margin=margin)[0]

    def judge_all(self, levels: Sequence[Level], *, margin: float = 0.0) -> list[Verdict]:
        """Each level's verdict, faster than one at a time."""
        batches = self.approved.batches(self.as_learned(levels))
        return [verdict for batch in batches for verdict in self._judge.verdicts(*batch, margin)]

    def explain(self, level: Level) -> Explanation:
        (level,) = self.as_learned([level])
        catalogue, (sequence,) = self.approved.catalogue.encode([level])
        route = route_of(self._judge.physics.course(level, sequence)) if self._judge.physics.decides else None
        return Explanation(self.model.sections(catalogue, sequence), self.model.surprise(catalogue, sequence), route)

    def examples(self, count: int = 3, width: int = 24) -> dict[str, list[Level]]:
        """Stretches of the approved levels that show each section, from different levels where it can."""
        return {
            name: typical_stretches(self.approved, self.memberships[:, section], count, width)
            for section, name in enumerate(self.names)
        }

    @property
    def usual_length(self) -> int:
        """That of the median approved level."""
        return int(np.quantile(self.approved.lengths, 0.5, method="higher"))

    @property
    def shares(self) -> dict[str, float]:
        """Each section's share of the approved columns."""
        return dict(zip(self.names, (self.memberships.sum(axis=0) / self.memberships.sum()).tolist(), strict=True))

    @property
    def checks_completability(self) -> bool:
        """Whether generated levels are known to be completable."""
        return not self.plain and self._judge.physics.decides

    @cached_property
    def identity(self) -> str:
        """What tells this style's streams from another's."""
        return hashlib.sha256(repr((self.names, self.approved.catalogue.look_keys.tolist())).encode()).hexdigest()[:16]

    @cached_property
    def drawer(self) -> Drawer:
        if self.plain:
            raise UndertileError(
                "a plain model draws columns blindly: it cannot be steered, pinned, re-rolled or streamed"
            )
        surveyor = Surveyor(
            self.approved, self._judge.physics, Ties(self.approved.levels, self.game, self.record.conventions)
        )
        graph = graph_of(surveyor, self.memberships.argmax(axis=1), self.chain.transition > 0, self.copy_cap)
        return Drawer(graph, surveyor, self._judge, self.names, self.copy_cap)

    @cached_property
    def variety(self) -> Variety:
        """How freely the approved levels join each other."""
        return variety_of(self.drawer.graph, self.approved)

    @cached_property
    def endless(self) -> Endless:
        return Endless(self.drawer, self.record.conventions)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.approved, self.model, self.record.standards)

    @cached_property
    def _layers(self) -> Layers:
        return Layers(self.approved.levels, self.game)

    def as_learned(self, levels: Iterable[Level]) -> list[Level]:
        """Levels in the form in which the approved ones are held: see `shipping`."""
        return [without_tiles(self._learned(level), self.game, self.empty) for level in listed(levels)]

    def _learned(self, level: Level) -> Level:
        return self.record.conventions.learned(self._layers.renaming(level)(level), self.game)

    def _shipped(self, level: Level, draft: Ints) -> Level:
        @cache
        def most_alike() -> str:
            return self.levels[np.argmax([np.isin(draft, sequence).sum() for sequence in self.approved.sequences])].name

        level = replace(level, source=level.source.for_new_level(most_alike)) if level.source else level
        return self.record.conventions.shipped(level, self.game, most_alike)

    def _textbook_samples(self, model: PlainModel, request: Request, seed: int) -> list[tuple[Ints, int]]:
        seen = model.emission[:, :-1]
        hmm = HMM(self.chain.start, self.chain.transition, seen / seen.sum(axis=1, keepdims=True))
        samples = (hmm.sample(request.length, seed=counter_for(seed, i)) for i in range(request.count))
        return [(np.array(sample.symbols), self.height) for sample in samples]

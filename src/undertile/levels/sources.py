"""All that the model may ask of where a level came from. What a source holds is its format's business."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

from undertile.errors import UndertileError

from .direction import Direction
from .level import Level, LevelObject

Texts = Mapping[str, Sequence[str]]
"""The properties that hold text or name a file, each with its values that are not empty."""
ELSEWHERE = "#elsewhere"
"""The text of a link to an object in another level."""
OBJECT_NAME = "#name"
"""Stands among an object's properties for the name that its editor gives it."""


class Frame(NamedTuple):
    """How a level lies in its file."""

    cell: tuple[int, int]
    """In pixels."""
    corner: tuple[int, int] = (0, 0)
    """The file's numbers for the level's top left cell."""


class Source(Protocol):
    @property
    def margin(self) -> int:
        """How many columns away a change of one can alter the art."""

    @property
    def traits(self) -> Mapping[str, str]:
        """What must be alike in levels that are learned together, each under its name in a message."""

    @property
    def object_layers(self) -> Sequence[str] | None:
        """In order, the empty ones too. None where a level cannot name its own layers."""

    @property
    def settings(self) -> Texts:
        """Those of the level itself."""

    def with_settings(self, settings: Mapping[str, str | None]) -> Self:
        """A source that gives new levels these settings in their place. None removes one."""

    def texts(self, item: LevelObject) -> Texts: ...

    def with_values(self, item: LevelObject, changes: Mapping[str, str]) -> LevelObject:
        """The object with other values in some of its properties."""

    def frame(self, level: Level) -> Frame: ...

    def pooled(self, others: Sequence[Any]) -> Self:
        """A source with which the tiles and objects of these other sources can be written too."""

    def for_new_level(self, most_alike: Callable[[], str]) -> Self:
        """`most_alike` finds the name of the approved level that the new one has most columns in common with."""


def pooled(source: Source | None, others: Iterable[Source | None]) -> Source | None:
    return source and source.pooled([other for other in others if other])


def typical(levels: Sequence[Level], direction: Direction) -> Level:
    """The level whose file new ones copy: the first of the commonest height."""
    heights = [direction.breadth(level) for level in levels]
    return levels[heights.index(Counter(heights).most_common(1)[0][0])]


def check_alike(levels: Sequence[Level]) -> None:
    """Refuse levels in which one name stands for different things."""
    first: dict[str, tuple[str, Level]] = {}
    for level in levels:
        for name, mark in level.source.traits.items() if level.source else ():
            known, other = first.setdefault(name, (mark, level))
            if mark != known:
                raise UndertileError(
                    f"{other.label} and {level.label} cannot be learned together: they differ in {name}"
                    f" ({known} and {mark})"
                )

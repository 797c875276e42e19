"""All that the model may ask of where a level came from. What a source holds is its format's business."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, Self

from undertile.errors import UndertileError

from .direction import Direction
from .level import Level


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

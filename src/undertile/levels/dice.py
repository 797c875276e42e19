"""Random numbers of its own for each level, so that none depends on how many others are drawn."""

from collections.abc import Iterator
from itertools import count
from random import Random

GOLDEN = 0.6180339887498949


class Dice(Random):
    def __init__(self, seed: int, *purpose: int | str, turn: float | None = None) -> None:
        super().__init__(" ".join(map(str, (seed, *purpose))))
        self._turn = turn

    def spread(self) -> float:
        """A random number whose first value, over the levels of one seed, covers 0 to 1 evenly."""
        turn, self._turn = self._turn, None
        return self.random() if turn is None else turn


def dice_for_levels(seed: int) -> Iterator[Dice]:
    offset = Dice(seed).random()
    return (Dice(seed, i, turn=(offset + i * GOLDEN) % 1) for i in count())

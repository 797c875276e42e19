"""Moving a layer's cells."""

from typing import Any

from numpy.typing import NDArray


def paste(grid: NDArray[Any], cells: NDArray[Any], x: int, y: int) -> None:
    """Put cells into a grid from this place on, as far as they lie in it."""
    part = grid[max(y, 0) :, max(x, 0) :]
    cells = cells[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]]
    part[: cells.shape[0], : cells.shape[1]] = cells

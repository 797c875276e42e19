"""A saved state is a flat list of finite numbers, led by the model's fingerprint: any save game can hold that."""

from collections.abc import Sequence

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import checks

LOG_ZERO = -1e308  # JSON has no -inf.


def saved_numbers(saved: Sequence[float], like: Sequence[float], kind: str) -> list[float]:
    """The numbers after the fingerprint, if `saved` is a state of the same model as `like`."""
    numbers = checks.floats(f"a saved {kind}", saved, None)
    if len(numbers) != len(like) or numbers[0] != like[0] or not np.isfinite(numbers).all():
        raise UndertileError(f"this is not a saved {kind} of this model")
    return list(numbers[1:].tolist())

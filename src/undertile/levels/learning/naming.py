"""Names for the sections that the designer has not named."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..columns.approved import Approved
from ..game import FOOTING, GAP


def named(names: Sequence[str | None], approved: Approved, memberships: Floats) -> list[str]:
    """Fill in the missing names, each with the trait that most sets its section apart."""
    traits = _traits(approved)
    values = np.array(list(traits.values()), float)[:, approved.columns]
    shares = values @ memberships / (memberships.sum(axis=0) + 1e-9)
    distinction = (shares - values.mean(axis=1, keepdims=True)) / (values.std(axis=1, keepdims=True) + 0.1)
    result: list[str] = []
    for name, trait in zip(names, distinction.argmax(axis=0), strict=True):
        word = list(traits)[trait]
        options = (word if number == 1 else f"{word}-{number}" for number in range(1, 2 * len(names) + 1))
        result.append(name or next(option for option in options if option not in (*names, *result)))
    return result


def _traits(approved: Approved) -> dict[str, Floats]:
    ground = approved.catalogue.outlines[:, : approved.height] & FOOTING > 0
    depth = ground.cumprod(axis=1).sum(axis=1)
    usual = np.bincount(depth[approved.columns]).argmax()
    floating = ground.sum(axis=1) > depth
    roofed = floating & ground[:, -max(approved.height // 4, 1) :].any(axis=1)
    gap = approved.catalogue.tagged(GAP)
    return {
        "flat": (depth == usual) & ~floating,
        "hills": depth > usual,
        "roofed": roofed,
        "ledges": floating & ~roofed & ~gap,
        "gaps": gap & ~roofed,
    }

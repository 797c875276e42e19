"""Names for the sections that the designer has not named."""

from collections.abc import Sequence

import numpy as np

from .alphabet import FOOTING
from .arrays import Floats
from .corpus import Corpus
from .game import GAP


def named(names: Sequence[str | None], corpus: Corpus, memberships: Floats) -> list[str]:
    """Fill in the missing names, each with the trait that most sets its section apart."""
    traits = _traits(corpus)
    values = np.array(list(traits.values()), float)[:, corpus.columns]
    shares = values @ memberships / (memberships.sum(axis=0) + 1e-9)
    distinction = (shares - values.mean(axis=1, keepdims=True)) / (values.std(axis=1, keepdims=True) + 0.1)
    result: list[str] = []
    for name, trait in zip(names, distinction.argmax(axis=0), strict=True):
        word = list(traits)[trait]
        options = (word if number == 1 else f"{word}-{number}" for number in range(1, 2 * len(names) + 1))
        result.append(name or next(option for option in options if option not in (*names, *result)))
    return result


def _traits(corpus: Corpus) -> dict[str, Floats]:
    ground = corpus.alphabet.outlines[:, : corpus.height] & FOOTING > 0
    depth = ground.cumprod(axis=1).sum(axis=1)
    usual = np.bincount(depth[corpus.columns]).argmax()
    floating = ground.sum(axis=1) > depth
    roofed = floating & ground[:, -max(corpus.height // 4, 1) :].any(axis=1)
    gap = corpus.alphabet.tagged(GAP)
    return {
        "flat": (depth == usual) & ~floating,
        "hills": depth > usual,
        "roofed": roofed,
        "ledges": floating & ~roofed & ~gap,
        "gaps": gap & ~roofed,
    }

"""Keep new levels as eventful as the approved ones.

Backing out of dead ends and copies favours whatever is easy, such as flat ground. So levels are drawn, and each
column's factor is moved until its share of them is its share of the approved levels: iterative scaling.
"""

from itertools import islice

import numpy as np

from undertile.errors import UndertileError

from .arrays import Floats
from .dice import dice_for_levels
from .drafting import Drafter
from .generator import free_paths
from .sampler import Sampler
from .steering import Steering
from .style import Style

ROUNDS, COLUMNS = 10, 30_000
PACE = 0.5
EVENNESS = 0.96
"""Rare columns are asked for a little more often, since chance repeats itself more than designers do."""
MOST_FAVOUR = 8.0


def balanced(style: Style, seed: int) -> Floats:
    corpus, dice = style.corpus, dice_for_levels(seed)
    size, length = len(corpus.alphabet), int(np.clip(np.median(corpus.lengths), 100, 400))
    favour, sampler = np.ones(size), Sampler(corpus, style.memberships)
    wanted = (
        np.bincount(corpus.columns, minlength=size) ** EVENNESS * (sampler.kit.allowed & ~sampler.kit.bookends)[:size]
    )
    wanted /= wanted.sum() or 1
    paths = free_paths(style.chain, length)
    for _ in range(ROUNDS):
        drafter = Drafter(sampler.favouring(favour), sampler.kit, np.full(length, -1), Steering(), style.copy_cap)
        try:
            drafter.add_ends(strict=True)
            drafts = [drafter.draft(rng, paths) for rng in islice(dice, COLUMNS // length)]
        except UndertileError:  # The style can still judge, and `generate` will name the conflict.
            break
        drawn = np.bincount(np.concatenate(drafts), minlength=size)[:size]
        drawn[sampler.kit.bookends[:size]] = 0
        favour *= ((wanted * drawn.sum() + 3) / (drawn + 3)) ** PACE
        favour = np.clip(favour / np.exp(wanted @ np.log(favour)), 1 / MOST_FAVOUR, MOST_FAVOUR)
    return favour.round(3)

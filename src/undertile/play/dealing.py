"""Reading a log to fit: each source where it can be read, and its sessions dealt into parts."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter, methodcaller

import numpy as np

from undertile.errors import UndertileError

from .contexts import Floats
from .guess import listed, position
from .log import BUCKETS, REPEATED, Log, Rows, Tally, check_actions
from .plays import Plays, measures_of, plays_of
from .rules import GAP, IDLE, Rules
from .workers import Held, Workers

MOST_ACTIONS = 20_000
_BINS = 4
_VALUES = 100_000  # about as many as bins are chosen on


@dataclass(frozen=True)
class Dealt:
    parts: list[Held]  # of `Plays`. Their number depends on the log alone.
    rules: Rules  # with all of their bins
    actions: tuple[str, ...]
    tally: Tally
    rows: int
    sizes: list[int]  # how many rows were reordered, and how many sessions, sequences and steps there are

    @property
    def widths(self) -> list[int]:
        return list(map(len, self.rules.alphabets(self.actions)))


def dealt(log: Log, rules: Rules, states_of: Callable[[list[str]], tuple[str, ...]], workers: Workers) -> Dealt:
    """`states_of` is given the log's labels."""
    sources = [workers.hold(partial(Rows.read, source)) for source in log.sources]
    tally = Tally.of(workers.ask(attrgetter("tally"), sources))
    events, rows = tally.events.total(), tally.events.total() + tally.dropped.total()
    actions = _actions(rules, tally.actions(rules))
    if log.columns.label is not None and not tally.labels:
        raise UndertileError(f"no row has a label in {log.columns.label!r}")
    states, count = states_of(sorted(tally.labels)), min(math.ceil(math.sqrt(events / 100_000)), BUCKETS - 1)

    def by_part(job: Callable[..., object]) -> list[Held]:
        return [
            workers.hold(job, *(workers.hold(methodcaller("part", part, count), source) for source in sources))
            for part in range(count)
        ]

    numbers = log.columns.numbers
    if rules.gaps is True or set(numbers) != set(rules.bins):
        found = workers.ask(list, by_part(partial(measures_of, rules, 1 + events // _VALUES)))
        values = [np.concatenate(own) for own in zip(*found, strict=True)]
        bins = {name: rules.bins.get(name) or _edges(name, own) for name, own in zip(numbers, values, strict=False)}
        rules = replace(rules, bins=bins, gaps=_edges(GAP, values[-1]) if rules.gaps is True else rules.gaps)
    rules = replace(rules, bins={name: rules.bins[name] for name in numbers})

    parts = by_part(partial(plays_of, rules, actions, {"label": ("label", states.index)} if tally.labels else {}))
    sizes = np.array(workers.ask(Plays.sizes, parts))
    repeats, *totals = sizes.sum(axis=0).tolist()
    tally.dropped += Counter({REPEATED: repeats})
    return Dealt(
        [part for part, size in zip(parts, sizes, strict=True) if size[-1]], rules, actions, tally, rows, totals
    )


def _edges(name: str, values: Floats) -> tuple[float, ...]:
    """Bins about equally full. Each begins at the first value past a quantile, so that a common value stays whole."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        raise UndertileError(f"{name!r} has {'only one value' if len(distinct) else 'no numbers'}, so it tells nothing")
    quantiles = np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower")
    places = np.minimum(np.searchsorted(distinct, quantiles, side="right"), len(distinct) - 1)
    edges = np.unique(distinct[places])
    short = np.array([float(f"{edge:.3g}") for edge in edges])  # They are read by people, so long tails go.
    is_alike = np.abs(np.mean(values[:, None] >= short, axis=0) - np.mean(values[:, None] >= edges, axis=0)) < 0.01
    return tuple(np.unique(np.where(is_alike & (short > distinct[0]), short, edges)).tolist())


def _actions(rules: Rules, seen: Counter[str]) -> tuple[str, ...]:
    for action in rules.counts:
        position(action, sorted(seen), "cannot count what is not in the log:")
    check_actions(seen)
    if not rules.counts and len(seen) > MOST_ACTIONS:
        raise UndertileError(
            f"the log has {len(seen):,} different events, such as {listed(sorted(seen), 3)}, and the limit is "
            f"{MOST_ACTIONS:,}: bucket them under [events.actions]"
        )
    return tuple(rules.counts or sorted({*seen, *([IDLE] if rules.tick else [])}))

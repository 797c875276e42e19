"""What a model says of sessions that it did not see: the figures of `play report`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from undertile.errors import UndertileError
from undertile.hmm import checks

from .contexts import Integers
from .estimates import Estimate, Ratio
from .guess import Trigger, expect, suggestion
from .log import REPEATED, Log, Rows, check_log
from .model import PlayModel
from .outcomes import Outcomes, TriggerFindings
from .plays import Plays, plays_of
from .report import Scores
from .rules import UNKNOWN, Rules
from .unseen import Followed, followed

_EXAMPLES, _EXAMPLE_CELLS = 3, 240
_WITHIN = 3, 50  # the bounds of the default, in steps


@dataclass(frozen=True)
class Example:
    session: str
    steps: int
    share: float
    modes: list[int]
    """The likeliest in each of some even slices of the session, as positions."""


@dataclass(frozen=True)
class ModeFindings:
    name: str
    typical: dict[str, float]
    share: Estimate
    stay: Estimate | None
    """In steps. None if no session left the mode."""
    examples: list[Example]


@dataclass(frozen=True)
class Group:
    value: str
    sessions: int
    steps: int
    shares: dict[str, Estimate]


@dataclass(frozen=True)
class Findings:
    verdict: str
    held_out: Scores | None
    """These two, and the kinds of player, are the fit's."""
    kinds_of_player: list[str]
    sessions: int
    steps: int
    refitted: bool
    """Whether the model may have seen these sessions, so that each fifth was followed by a fit to the rest."""
    seen_sessions: int
    """How many were left out because the model was fitted to them."""
    dropped: dict[str, int]
    unknown_steps: int
    modes: list[ModeFindings]
    outcome: list[str]
    """The events; none for quitting."""
    outcomes: int
    within: int
    base_rate: Estimate
    triggers: list[TriggerFindings]
    by: str | None
    worst_mode: str
    """The one that the groups are ranked by."""
    groups: list[Group]


def report_play(
    model: PlayModel, log: Log, *, outcome: str | Iterable[str] = (), within: int | None = None
) -> Findings:
    """How long each mode lasts, and how often an outcome follows each trigger, on sessions that the model did not see.

    `outcome` has events, actions or patterns; by default it is quitting. It follows if it comes `within` so many steps:
    by default a tenth of a session. A model without triggers is tried with one for each mode. A log that was read
    with `by=` is also grouped by that column.
    """
    expect(model, PlayModel, "a model from fit_play or load")
    check_log(log, model.rules)
    events = [outcome] if isinstance(outcome, str) else list(outcome)
    within = None if within is None else checks.whole("within", within, 1, 10**9)
    plays, dropped, values = _read(model, log, events)
    found = followed(model, plays)
    plays = found.plays
    outcomes = Outcomes(plays, within or int(np.clip(round(plays.lengths.mean() / 10), *_WITHIN)))
    rules = model.triggers or {state: Trigger(state) for state in model.states}
    triggers = [outcomes.findings(name, rule, model, found.beliefs) for name, rule in rules.items()]
    worst = max(triggers, key=lambda each: (each.rate and each.rate.low) or 0).rule.mode
    return Findings(
        verdict=model.report.verdict if model.report else "tie",
        held_out=model.report.held_out if model.report else None,
        kinds_of_player=model.kinds_of_player,
        sessions=len(np.unique(plays.owners)),
        steps=len(plays.steps),
        refitted=found.refitted,
        seen_sessions=found.left_out,
        dropped=dropped,
        unknown_steps=int(np.sum(plays.steps[:, 0] == UNKNOWN)),
        modes=[_mode(found, index, mode.name, mode.typical) for index, mode in enumerate(model.modes)],
        outcome=events,
        outcomes=outcomes.count,
        within=outcomes.within,
        base_rate=outcomes.base_rate,
        triggers=triggers,
        by=log.columns.by,
        worst_mode=worst,
        groups=sorted(_groups(found, values, model.states), key=lambda group: -group.shares[worst].value),
    )


def _read(model: PlayModel, log: Log, events: list[str]) -> tuple[Plays, dict[str, int], list[str]]:
    """The log's sequences, the rows that were left out, and the values to group by."""
    rules, rows = model.rules, Rows.of(log)
    batches, tally = rows.batches, rows.tally
    actions, marks, values = tally.actions(rules), {}, []
    if events:
        matching = dict.fromkeys(tally.events, UNKNOWN)
        for name in events:
            matching |= dict.fromkeys(_matching(name, rules, tally.events, actions), 0)
        marks["outcome"] = "event", matching.__getitem__
    if log.columns.by:
        values = sorted({value for batch in batches for value in batch["by"].drop_nulls().unique()})
        marks["by"] = "by", {value: index for index, value in enumerate(values)}.__getitem__
    plays = plays_of(rules, model.actions, marks, batches)
    if not set(actions) & set(model.actions):
        raise UndertileError("the model knows none of the log's events")
    return plays, dict(tally.dropped + Counter({REPEATED: plays.repeats})), values


def _matching(name: str, rules: Rules, events: Iterable[str], actions: Iterable[str]) -> list[str]:
    pattern = Rules({name: (name,)})
    found = [event for event in events if name in (pattern.action(event), rules.action(event))]
    if not found:
        raise UndertileError(f"the log has no event {name!r} for the outcome; {suggestion(name, actions)}")
    for event in (event for event in found if rules.action(event) is None):
        raise UndertileError(f"the model ignores {event!r}, so it cannot be the outcome")
    return found


def _mode(found: Followed, mode: int, name: str, typical: dict[str, float]) -> ModeFindings:
    plays, owners, inside = found.plays, found.plays.sessions, found.path == mode
    sizes, time = np.bincount(owners), np.bincount(owners, found.hindsight[:, mode])
    inside[plays.firsts + plays.lengths - 1] = False  # A stay that a sequence's end cuts short was not left.
    steps, exits = np.bincount(owners, inside), np.bincount(owners, inside & (np.roll(found.path, -1) != mode))
    shares = time / np.maximum(sizes, 1) * (sizes >= np.median(sizes[sizes > 0]))  # A short session shows little.
    ranked = [session for session in np.argsort(-shares, kind="stable")[:_EXAMPLES] if shares[session] > 0]
    examples = [_example(found, np.flatnonzero(owners == session), mode) for session in ranked]
    stay = Ratio.of(steps, exits).estimate(least=1) if exits.any() else None
    return ModeFindings(name, typical, Ratio.of(time, sizes).share(), stay, examples)


def _example(found: Followed, steps: Integers, mode: int) -> Example:
    beliefs, name = found.hindsight[steps], found.plays.names[found.plays.sessions[steps[0]]]
    slices = np.array_split(beliefs, min(len(steps), _EXAMPLE_CELLS))
    return Example(name, len(steps), float(beliefs[:, mode].mean()), [int(own.sum(axis=0).argmax()) for own in slices])


def _groups(found: Followed, values: list[str], states: tuple[str, ...]) -> list[Group]:
    """A step without a value has the last one that its session had."""
    if not values:
        return []
    owners, marks = found.plays.sessions, found.plays.marks["by"]
    begins = np.diff(owners, prepend=-1) != 0
    marks = marks[np.maximum.accumulate(np.where((marks != UNKNOWN) | begins, np.arange(len(marks)), 0))]
    pairs, places = np.unique(marks.astype(np.int64) * len(found.plays.names) + owners, return_inverse=True)
    sizes, times = np.bincount(places), [np.bincount(places, belief) for belief in found.hindsight.T]
    codes, firsts = np.unique(pairs // len(found.plays.names), return_index=True)
    groups = []
    for code, own in zip(codes, np.split(np.arange(len(pairs)), firsts[1:]), strict=True):
        shares = {state: Ratio.of(time[own], sizes[own]).share() for state, time in zip(states, times, strict=True)}
        groups.append(Group("(none)" if code == UNKNOWN else values[code], len(own), int(sizes[own].sum()), shares))
    return groups

"""Conformance cases: scripts of calls, with what Python answers to each. Every runtime must answer the same.

A script's line is a call's name and its arguments, between tabs. An answer's line is the triggers fired, the unknown
flag, the mode, the regime, its number of sections, and the belief; or, after `save`, the saved numbers.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

import undertile as ut
from undertile.play.contexts import Context, Dependence

STEPS = 100_000
NAMES = ["calm", 'ra"id \\ */', "störm 🌩", "__proto__"]  # They must stay text in generated code.
EVENTS = [
    "walk_left",
    "walk_",
    "run",
    "sword_a_b_b",
    "a?[c]",
    "abc",
    "jump",
    "ping 7",
    "never seen",
    "idle",
    "💥x",
    "move",
]
VALUES = -3.5, 0, 0.5, 2, 1e9, "NaN"
BINS = {"health": (0.5, 2), "__proto__": (0,)}
ACTIONS = {"move": ("walk_*", "run"), "attack": ("s*_*_b", "a?[c]", "💥*"), "absent": ("abc",)}
TRIGGERS = {
    "hint": ut.Trigger(NAMES[0], above=0.6, steps=3, release=0.3, cooldown=25, nudge=NAMES[2], strength=0.7),
    "at once": ut.Trigger(NAMES[1], above=0.5, steps=1, nudge=NAMES[0], strength=0.2),
    "</quiet>": ut.Trigger(NAMES[2], above=0.55, steps=2, release=0.55),
}


@dataclass
class Case:
    model: ut.PlayModel
    script: list[str]
    answers: list[str]


def random_model(rng, rules, actions, contexts=(), durations=False):
    alphabets, count = rules.alphabets(actions), len(NAMES)
    transition = 0.9 * np.eye(count) + 0.1 * rng.dirichlet(np.ones(count), count)
    emission = [rng.dirichlet(np.ones(len(symbols)), count) for symbols in alphabets]
    stays = None
    if durations:  # One state never lasts a single step, and another never long.
        stays = rng.random((count, 12))
        stays[0, 0] = stays[1, 7:] = 0
        np.fill_diagonal(transition, 0)
        stays, transition = (table / table.sum(axis=1, keepdims=True) for table in (stays, transition))
    hmm = ut.HMM(rng.dirichlet(np.ones(count)), transition, emission, NAMES, alphabets, durations=stays)
    dependences = tuple(
        Dependence(context, rng.dirichlet(np.ones(len(own)), (len(alphabets[context.channel]) + 1, count)).tolist())
        for context, own in zip(contexts, alphabets, strict=False)
    )
    return ut.PlayModel(hmm, rules, TRIGGERS, {NAMES[1]: {"caves": 2.0, "__proto__": 0.0}}, dependences=dependences)


def random_calls(rng, count, numbers):
    """Time runs on, now and then backwards or after a long pause, and often lands on the edge of a tick."""
    gaps = rng.choice([0, 0.1, 0.25, 1.3, 6, -0.7, 45], count, p=[0.2, 0.3, 0.25, 0.18, 0.04, 0.028, 0.002])
    times, events = (1.7e9 + np.cumsum(gaps)).tolist(), rng.choice(EVENTS, count).tolist()
    for event, time, chance in zip(events, times, rng.random(count).tolist(), strict=True):
        yield "observe", event, time, *(VALUES[k] for k in rng.integers(len(VALUES), size=numbers))
        if chance < 0.2:
            yield ("step",)
        elif chance < 0.25:
            yield "advance", time + 1000 * (chance - 0.2)
        elif chance < 0.26:
            yield "nudge", NAMES[3], 100 * (chance - 0.25)
        elif chance < 0.266:
            yield (("save",), ("restore",), ("finish",), ("reset",))[int(chance * 1e6) % 4]


def underflow_case():
    """One state falls to 1e-3000 and is then the only one left. In between comes an event that none can emit."""
    emission = [[0.999, 0.001, 0, 0], [0.001, 0.899, 0.1, 0], [0, 0, 0, 1]]
    hmm = ut.HMM([0.5, 0.5, 0], np.eye(3), emission, NAMES[:3], ["a", "b", "c", "d"])
    model = ut.PlayModel(hmm, triggers=TRIGGERS)
    events = [*"a" * 1000, "d", *"b" * 1030, *"a" * 1100, "c", "a"]
    calls = [("observe", event, 0.0) for event in events]
    return answered(model, [*calls[:1000], ("save",), ("restore",), *calls[1000:], ("save",), ("restore",), ("step",)])


def answered(model, calls):
    regimes = model.regime_chain(seed=4_000_000_000)
    director, script, answers, saved = model.director(regimes), [], [], None
    reading = director.finish()
    for name, *arguments in calls:
        if name == "restore":  # Python's own saved state, so that the languages can read each other's.
            saved = saved or (director.save(), regimes.save())
            arguments = [",".join(map(repr, numbers)) for numbers in saved]
            director.restore(saved[0])
            regimes.restore(saved[1])
        script.append("\t".join(map(str, [name, *arguments])))
        if name == "save":
            saved = director.save(), regimes.save()
            answers.append(f"saved\t{','.join(map(repr, saved[0] + saved[1]))}")
            continue
        fired, unknown = (), False
        if name == "observe":
            arguments[2:] = [dict(zip(model.rules.bins, map(float, arguments[2:]), strict=True))]
        if name in ("observe", "advance", "finish"):
            reading = getattr(director, name)(*arguments)
            fired, unknown = reading.triggers, reading.unknown
        elif name != "restore":
            getattr(director if name == "reset" else regimes, name)(*arguments)
        mode, belief = model.states[director.belief.argmax()], ",".join(map(repr, director.belief.tolist()))
        answers.append(f"{'+'.join(fired)} {unknown:d} {mode} {regimes.state} {len(regimes.sections)}\t{belief}")
    return Case(model, script, answers)


@cache
def cases():
    rng, actions = np.random.default_rng(0), ["attack", "idle", "jump", "move"]
    common = {"actions": ACTIONS, "ignore": ("ping*",), "pause": 30}
    counts, few = {"move": (1, 3), "attack": (1,), "jump": (1, 2, 4)}, STEPS // 5
    nearby = Context(0), Context(0, before=False), Context(2), Context(0)
    kinds = {
        "events": (ut.Rules(**common), STEPS * 11 // 10),  # A twelfth of the events is ignored.
        "ticks": (ut.Rules(**common, tick=0.5), few),
        "counts": (ut.Rules(**common, tick=1.1, counts=counts), few),
        "numbers": (ut.Rules(ACTIONS, ("ping*",), bins=BINS, gaps=(0.1, 1.3)), few, nearby),
        "stays": (ut.Rules(**common, tick=1.1, counts=counts, bins=BINS), few, [*map(Context, range(5))], True),
    }
    random = {
        name: answered(random_model(rng, rules, actions, *parts), random_calls(rng, count, len(rules.bins)))
        for name, (rules, count, *parts) in kinds.items()
    }
    return random | {"underflow": underflow_case()}

"""Conformance cases for level streams: scripts of calls, with what Python answers. Every runtime must answer the same.

A script's line is a call's name and its arguments, between tabs. `steer` takes the temperature, or nothing, and then
triples of a table, a name and a number. An answer is a chunk as JSON, saved numbers, or whether a call was taken.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

import undertile as ut
from tests.runtimes.cases import NAMES
from undertile.examples import LEVELS, TILED
from undertile.formats.exporting.levels import level_tables
from undertile.formats.level_files import format_of
from undertile.levels.direction import Direction
from undertile.levels.steering import section_weights

ODD_TILES = str.maketrans({"o": "🌩", "*": '"', ",": "\\", "c": "%", "%": "é"})


@dataclass
class Case:
    model: ut.Style
    script: list[str]
    answers: list


def renamed(style, names):
    return ut.Style(replace(style.record, sections=tuple(names)))


def tower():
    """The bundled levels on end, read upward, with no physics, and with tiles and names that must stay text."""
    rows = ([row.translate(ODD_TILES) for row in level.rows()] for level in ut.read_levels(LEVELS)[:6])
    levels = [Direction.UP.upright(ut.Level.from_rows(own, name=str(k))) for k, own in enumerate(rows)]
    game = ut.Game()
    game = replace(
        game, levels=replace(game.levels, direction=Direction.UP), tags={NAMES[1]: ("e",), "__proto__": ("🌩",)}
    )
    return renamed(ut.fit_levels(levels, game=game, states=4), NAMES)


def random_calls(rng, style, runs):
    def some(table, names, numbers):
        return [part for name in names if rng.random() < 0.5 for part in (table, name, rng.choice(numbers).item())]

    for seed in rng.integers(2**32, size=runs).tolist():
        yield "new", seed
        for chance in rng.random(rng.integers(25)):
            if chance < 0.4:
                sections = some("sections", style.names, [0, 0, 0.3, 1, 8])
                yield (
                    "steer",
                    rng.choice(["", "", 0.1, 0.7, 1, 10]),
                    *sections,
                    *some("tags", style.tags, [-10, -1, 0.5, 2]),
                )
            elif chance < 0.55:
                yield [("save",), ("restore",), ("steer", "", "sections", "moon", 1)][int(chance * 1e6) % 3]
            yield "next", rng.choice([8, 13, 32, 32, 70]).item()
        yield from [("finish",), ("next", 8), ("save",), ("steer", 2), ("restore",), *[("next", 8)] * 3, ("next", 400)]
        yield "next", 8


def saved_numbers(style, fingerprint, at):
    weights, amounts = section_weights(at["weights"], style.names), [at["tags"].get(tag, 0) for tag in style.tags]
    head = fingerprint, at["seed"], at["column"], at["unused"], at["finishing"], at["temperature"]
    return list(map(float, (*head, *weights, *amounts, *at["path"])))


def answered(style, calls):
    fingerprint, script, answers, saved = level_tables(style).fields["fingerprint"], [], [], None
    for name, *arguments in calls:
        answer = True
        if name == "new":
            stream = style.stream(arguments[0])
        elif name == "next":
            stream, answer = style.stream(state=stream.state | {"chunk": arguments[0]}), None
            column = stream.column
            for chunk in islice(stream, 1):
                answer = {"column": column, **format_of(chunk).chunk(chunk), "finished": stream.finished}
        elif name == "steer":
            steering = {"temperature": float(arguments[0])} if arguments[0] else {}
            for table, key, number in zip(*(arguments[k::3] for k in (1, 2, 3)), strict=True):
                steering.setdefault(table, {})[key] = number
            try:
                stream.steer(**steering)
            except ut.UndertileError:
                answer = False
        elif name == "finish":
            stream.finish()
        elif name == "save":
            answer = saved_numbers(style, fingerprint, saved := stream.state)
        else:
            stream = style.stream(state=saved or stream.state)
            arguments = saved_numbers(style, fingerprint, stream.state)
        script.append("\t".join(map(str, [name, *arguments])))
        answers.append(answer)
    return Case(style, script, answers)


@cache
def stream_cases():
    rng = np.random.default_rng(0)
    text, tiled = (ut.fit_levels(ut.read_levels(folder), game=ut.find_game([folder])) for folder in (LEVELS, TILED))
    styles = {"text": (text, 40), "tiled": (tiled, 6), "tower": (tower(), 10)}
    return {name: answered(style, random_calls(rng, style, runs)) for name, (style, runs) in styles.items()}

"""The quality and speed of the level model on a folder of text levels, beside a column trigram.

    python benchmarks/levels.py DATA [--sets smb mario-land] [--parts quality held_out control speed ideas constants]

DATA holds `data/SET/*.txt` with a game.toml, and `tools/level_judge.py`, which shares no code with undertile and
takes every measure of quality here.
"""

import argparse
import random
import runpy
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from timing import seconds

from undertile.formats.game_file import read_game
from undertile.formats.level_files import read_levels
from undertile.levels.drawing import drawer, graph, partners, requests, states, walks
from undertile.levels.learning import smoothing
from undertile.levels.learning.fitting import fit_levels
from undertile.levels.learning.smoothing import tune
from undertile.levels.level import Level
from undertile.levels.model import emission
from undertile.levels.model.experts import USUAL_WEIGHTS
from undertile.levels.style import Style

COUNT = LENGTH = 200
CONSTANTS = [
    (graph, "SWITCH", graph.SWITCH),
    (graph, "SWITCH", 0.3),
    (partners, "PARTNERS", 1),
    (partners, "MATCH", 1.1),
    (partners, "NEW_JOIN", 1.0),
    (partners, "SAME_LEVEL", 1.0),
    (partners, "THEME_PULL", 0.0),
    (states, "THEME_WIDTH", 5),
    (drawer, "SHORTEST_SECTION", 1),
    (walks, "MEMORY", 8),
    (walks, "STALE", 1.0),
    (walks, "PATIENCE", 5),
    (requests, "ODDS", 2.0),
]


def columns_of(level: Level) -> list[str]:
    return ["".join(column) for column in zip(*level.rows(), strict=True)]


def level_of(columns: list[str]) -> Level:
    return Level.from_rows(list(zip(*columns, strict=True)))


def without(experts: np.ndarray) -> Callable[..., np.ndarray]:
    """Tuning that silences these experts, in whichever blend has as many experts as there are flags."""

    def tuning(tallies: np.ndarray, *rest: np.ndarray) -> np.ndarray:
        if tallies.shape[1] != len(experts):
            return tune(tallies, *rest)
        weights = tune(tallies * ~experts[:, None], *rest)
        return np.where(experts[:, None], (-20, -1, 0), weights)

    return tuning


def usual_weights(tallies: np.ndarray, *_: np.ndarray) -> np.ndarray:
    return np.tile(USUAL_WEIGHTS, (tallies.shape[1], 1))


class Bench:
    def __init__(self, folder: Path, judge: SimpleNamespace, seed: int) -> None:
        self.judge, self.seed, self.rules = judge, seed, judge.read_game(folder)
        self.levels, self.game = read_levels(folder), read_game(folder / "game.toml")
        self.style = fit_levels(self.levels, game=self.game, seed=seed)
        self.approved = judge.with_height(list(map(columns_of, self.levels)), self.style.height, self.style.empty)
        self.trigram = judge.Trigram(self.approved, judge.tile_count(self.approved))

    def quality(self) -> Iterator[str]:
        rng = random.Random(self.seed)
        plain = fit_levels(self.levels, game=self.game, plain=True, states=6, seed=self.seed)
        sets = {
            "approved levels": self.approved,
            "plain HMM, 6 states": list(map(columns_of, plain.generate(COUNT, LENGTH, seed=self.seed))),
            "column trigram": [self.trigram.sample(LENGTH, rng) for _ in range(COUNT)],
            "undertile": list(map(columns_of, self.style.generate(COUNT, LENGTH, seed=self.seed))),
        }
        for i, (name, levels) in enumerate(sets.items()):
            measures = self.judge.measure(levels, self.approved, self.rules)
            if i == 0:
                yield f"| levels | {' | '.join(measures)} |\n|{' --- |' * (len(measures) + 1)}"
            yield f"| {name} | {' | '.join(f'{abs(round(value, 3)):.3g}' for value in measures.values())} |"
        yield f"\nsections: {', '.join(self.style.names)}; copy cap {self.style.copy_cap}"

    def held_out(self) -> Iterator[str]:
        rng, total, tallies = random.Random(self.seed), 0.0, {}
        for style, levels in self._folds():
            for level in levels:
                total += style.judge(level).log_probability
                for name, passed in self._trials(style, columns_of(level), rng):
                    tallies.setdefault(name, []).append(passed)
        bits, trigram = self._bits(total), self.judge.trigram_held_out_bits(self.approved)
        yield f"held-out bits a column: {bits:.3f}, which is {bits / trigram:.3f} of the trigram's {trigram:.3f}"
        for name, results in tallies.items():
            yield f"{name}: {sum(results)} of {len(results)}"

    def _trials(self, style: Style, columns: list[str], rng: random.Random) -> Iterator[tuple[str, bool]]:
        def rejected(columns: list[str], first: int = 0, stop: int = 10**6) -> bool:
            return any(a < stop and first < b for a, b in (r.columns for r in style.judge(level_of(columns)).reasons))

        accepted = not rejected(columns)
        yield "held-out levels accepted", accepted
        yield "shuffled levels rejected", rejected(rng.sample(columns, len(columns)))
        yield "upside-down levels rejected", rejected([column[::-1] for column in columns])
        yield "corridors rejected", rejected([max(columns, key=columns.count)] * LENGTH)
        if accepted:
            x = len(columns) // 2
            chasm = [*columns[:x], *[style.empty * style.height] * 30, *columns[x:]]
            yield "unjumpable gaps found in place", rejected(chasm, x, x + 30)
            for x in (x for x, column in enumerate(columns) if "<" in column or ">" in column):
                halved = columns[x].translate(dict.fromkeys(map(ord, "<>[]"), style.empty))
                yield "half pipes found in place", rejected([*columns[:x], halved, *columns[x + 1 :]], x, x + 1)

    def ideas(self) -> Iterator[str]:
        """What is lost without each idea. The smoothing is chosen afresh each time."""
        overall, by_section, _ = map(len, emission.COLUMN_EXPERTS)
        columns = np.arange(len(emission.COLUMN_EXPERTS.usual_weights()))
        tiles = np.arange(len(emission.TILE_EXPERTS.usual_weights()))
        trigram = self.judge.trigram_held_out_bits(self.approved)
        yield "| scoring | bits, as a share of the trigram's |\n| --- | --- |"
        for name, (tuning, sections) in {
            "everything": (tune, None),
            "one section": (tune, 1),
            "no memory of the level so far": (without(columns >= overall + by_section), None),
            "no whole columns, only tiles": (without(columns >= 0), None),
            "no wide neighbourhoods of a tile": (without(np.isin(tiles, range(3, len(tiles) - 2))), None),
            "weights not learned": (usual_weights, None),
        }.items():
            with patch.object(smoothing, "tune", tuning):
                total = sum(v.log_probability for style, rest in self._folds(sections) for v in style.judge_all(rest))
            yield f"| {name} | {self._bits(total) / trigram:.3f} |"

    def constants(self) -> Iterator[str]:
        """What each constant of drawing gives: the means over five seeds, with one of them changed at a time."""
        keys, data = ("pattern_kl", "persistence", "distinct_columns", "novelty", "repetition"), self.style.to_data()
        yield f"| drawing | {' | '.join(keys)} | changes of section | more enemies |\n|{' --- |' * (len(keys) + 3)}"
        for module, name, value in CONSTANTS:
            with patch.object(module, name, value):
                style = Style.from_data(data)
                batches = [style.generate(COUNT, LENGTH, seed=self.seed + i) for i in range(5)]
                more = style.generate(COUNT, LENGTH, more=["enemy"])
            found = [self.judge.measure(list(map(columns_of, batch)), self.approved, self.rules) for batch in batches]
            changes = np.mean([np.count_nonzero(np.diff(style.explain(level).sections)) for level in batches[0]])
            figures = [*(np.mean([one[key] for one in found]) for key in keys), changes]
            figures.append(self._count(more, "enemy") / self._count(batches[0], "enemy"))
            label = "as it is" if getattr(module, name) == value else f"`{name}` {value}, not {getattr(module, name)}"
            yield f"| {label} | {' | '.join(f'{round(figure, 3):.3g}' for figure in figures)} |"

    def _count(self, levels: list[Level], tag: str) -> int:
        return sum(row.count(tile) for level in levels for row in level.rows() for tile in self.game.tags[tag])

    def _folds(self, sections: int | None = None) -> Iterator[tuple[Style, list[Level]]]:
        """The judge's folds. Each fit chooses its sections and smoothing from its training levels alone."""
        for fold in range(self.judge.FOLDS):
            training = [level for i, level in enumerate(self.levels) if i % self.judge.FOLDS != fold]
            held_out = list(map(level_of, self.approved[fold :: self.judge.FOLDS]))
            yield fit_levels(training, game=self.game, states=sections, seed=self.seed), held_out

    def _bits(self, log_probability: float) -> float:
        return -log_probability / sum(map(len, self.approved)) / np.log(2)

    def control(self) -> Iterator[str]:
        style = self.style
        for tag in self.game.tags:
            asked = ({}, {"more": [tag]}, {"less": [tag]})
            usual, more, less = (self._count(style.generate(COUNT, LENGTH, **steering), tag) for steering in asked)
            yield f"{tag}: more gives {more / usual:.2f} times as many, less {less / usual:.2f}"
        followed = []
        for first in range(len(style.names)):
            for second in set(range(len(style.names))) - {first}:
                levels = style.generate(10, LENGTH, sections=[style.names[first], style.names[second]])
                plan = np.repeat([first, second], LENGTH // 2)
                followed.append(np.mean([style.explain(level).sections == plan for level in levels]))
        yield f"plans of two sections followed: {np.mean(followed):.1%} of columns; the worst, {min(followed):.1%}"
        pieces = [level.crop(50, 70) for level in style.generate(50, LENGTH, seed=self.seed + 1)]
        edited = [style.generate(1, LENGTH, pins={90: piece})[0] for piece in pieces]
        edited += [style.reroll(level, (20 + 3 * i, 45 + 3 * i)) for i, level in enumerate(edited)]
        sound = [
            self.judge.intact(columns, self.approved) and self.judge.completable(columns, self.rules)
            for columns in map(columns_of, edited)
        ]
        yield f"pinned and re-rolled levels that are intact and completable: {sum(sound)} of {len(sound)}"

    def speed(self) -> Iterator[str]:
        style, rng = self.style, random.Random(self.seed)

        def finished_by_trigram() -> None:
            made = 0
            while made < COUNT:
                made += self.judge.completable(self.trigram.sample(LENGTH, rng), self.rules)

        theirs, ours = seconds(finished_by_trigram) / COUNT, seconds(lambda: style.generate(COUNT, LENGTH)) / COUNT
        yield f"a finished level: {ours * 1e6:.0f} µs, {theirs / ours:.1f} times as fast as the trigram's"
        short, long = (seconds(lambda length=length: style.generate(10, length)) / 10 for length in (1_000, 10_000))
        yield f"10,000 columns: {long * 1e3:.1f} ms, {long / short:.1f} times what 1,000 take"
        yield f"a million columns: {seconds(lambda: style.generate(1, 1_000_000)):.2f} s"
        level, data, stream = style.generate(1, LENGTH)[0], style.to_data(), style.stream()
        lengths = cycle([LENGTH, LENGTH + 1])  # A style keeps the backward pass of its last request.
        for name, work in {
            "re-roll 24 columns": lambda: style.reroll(level, (80, 104)),
            "one level": lambda: style.generate(1, next(lengths)),
            "another, of the same request": lambda: style.generate(1, LENGTH),
            "one level round a pin": lambda: style.generate(1, next(lengths), pins={90: level.crop(50, 70)}),
            "judge a level": lambda: style.judge(level),
            "a chunk of a stream": lambda: next(stream),
            "load and generate one level": lambda: Style.from_data(data).generate(),
            "fit": lambda: fit_levels(self.levels, game=self.game),
        }.items():
            yield f"{name}: {seconds(work) * 1e3:.1f} ms"


def main() -> None:
    parts = ["quality", "held_out", "control", "speed"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["smb", "mario-land"])
    parser.add_argument("--parts", nargs="+", default=parts, choices=[*parts, "ideas", "constants"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    judge = SimpleNamespace(**runpy.run_path(str(options.data / "tools" / "level_judge.py")))
    for name in options.sets:
        bench = Bench(options.data / "data" / name, judge, options.seed)
        print(f"## {name}\n")
        for part in options.parts:
            print(*getattr(bench, part)(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()

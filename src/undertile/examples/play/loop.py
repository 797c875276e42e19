"""The whole loop: a player's events move a belief, the belief nudges a regime, and the regime steers the level.

Run it in the folder that `undertile demo` made: python play/loop.py
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import undertile as ut

SECONDS_A_CHUNK = 10


def events(log: Path, player: str) -> Iterator[tuple[float, str]]:
    """Stands in for a game, by replaying one simulated player."""
    _title, *lines = log.read_text(encoding="utf-8").splitlines()
    return ((float(row["seconds"]), row["event"]) for row in csv.DictReader(lines) if row["player"] == player)


def play(folder: Path) -> Iterator[str]:
    level = ut.load(folder / "model.json").stream(seed=1)
    regimes = ut.load(folder / "regimes.json").regime_chain(seed=1)
    director = ut.load(folder / "modes.json").director(regimes)

    regime, next_chunk = None, 0.0
    for seconds, event in events(folder / "play" / "simulated-play.csv", "sim-02"):
        if "hint" in director.observe(event, time=seconds).triggers:
            yield f"{seconds:5.0f} s  stuck {director.probability('stuck'):.2f}: show a hint, and nudge toward calm"
        if seconds >= next_chunk:
            next_chunk += SECONDS_A_CHUNK
            if regimes.step() != regime:
                regime = regimes.state
                level.steer(sections=regimes.sections)
                favoured = max(regimes.sections, key=regimes.sections.get)
                yield f"{seconds:5.0f} s  {regime}: the level turns to {favoured} from column {level.column}"
            next(level)  # A game would add this chunk to its map.


if __name__ == "__main__":
    print(*play(Path.cwd()), sep="\n")

"""Makes the example's two logs. No person played them: they are drawn from the models below."""

from pathlib import Path

import numpy as np

from undertile.hmm import HMM

# The raw events behind each action, which are equally likely; and how often each mode takes the action.
ACTIONS = {
    ("walk_left", "walk_right", "run"): [0.60, 0.24, 0.32],
    ("jump",): [0.20, 0.12, 0.33],
    ("pickup",): [0.11, 0.03, 0.01],
    ("sword_swing", "bow_shot"): [0.03, 0.45, 0.03],
    ("hurt",): [0.01, 0.13, 0.02],
    ("fall",): [0.02, 0.02, 0.18],
    ("open_map",): [0.03, 0.01, 0.11],
}
PLAYER = HMM(
    start=[0.9, 0.05, 0.05],
    transition=[[0.96, 0.025, 0.015], [0.06, 0.93, 0.01], [0.04, 0.01, 0.95]],
    emission=np.transpose([np.divide(shares, len(events)) for events, shares in ACTIONS.items() for _ in events]),
    states=["exploring", "fighting", "stuck"],
    symbols=[event for events in ACTIONS for event in events],
)

REGIMES = HMM([0.6, 0.2, 0.2], [[0.8, 0.12, 0.08], [0.12, 0.83, 0.05], [0.1, 0.08, 0.82]], np.eye(3))
RATES = {"spawn": [0.3, 3.0, 0.6], "harvest": [1.5, 0.3, 0.2], "flood": [0.02, 0.05, 1.2]}  # in calm, raid and storm
TICK = 10


def player_rows(rng: np.random.Generator, players: int = 30, events: int = 200) -> list[tuple[float, str, str]]:
    return [
        (seconds, f"sim-{player:02}", str(event))
        for player in range(players)
        for seconds, event in zip(
            np.cumsum(0.2 + rng.exponential(1, events)), PLAYER.sample(events, seed=rng).symbols, strict=True
        )
    ]


def region_rows(rng: np.random.Generator, regions: int = 10, ticks: int = 150) -> list[tuple[float, str, str]]:
    return [
        (TICK * (tick + within), f"sim-region-{region}", event)
        for region in range(regions)
        for tick, state in enumerate(REGIMES.sample(ticks, seed=rng).states)
        for event, rates in RATES.items()
        for within in rng.random(rng.poisson(rates[state]))
    ]


def write(path: Path, owner: str, rows: list[tuple[float, str, str]]) -> None:
    lines = ["SIMULATED by simulate.py: nobody played this", f"seconds,{owner},event"]
    lines += [f"{seconds:.1f},{name},{event}" for seconds, name, event in sorted(rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write(Path(__file__).with_name("simulated-play.csv"), "player", player_rows(np.random.default_rng(0)))
    write(Path(__file__).with_name("simulated-regions.csv"), "region", region_rows(np.random.default_rng(0)))

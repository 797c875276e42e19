import numpy as np
import polars as pl

import undertile as ut
from undertile.examples import PLAY
from undertile.examples.play.simulate import PLAYER

GUESS = ut.read_guess(PLAY / "modes.toml")


def simulated(players, events, seed=0):
    """Interleaved play, with the true mode of each event."""
    samples = [PLAYER.sample(events, seed=seed * 100_000 + player) for player in range(players)]
    return pl.DataFrame(
        {
            "player": np.repeat([f"p{player}" for player in range(players)], events),
            "seconds": np.tile(np.arange(events), players),
            "event": [symbol for sample in samples for symbol in sample.symbols],
            "mode": [name for sample in samples for name in sample.names],
        }
    ).sort("seconds", maintain_order=True)

"""The example that comes with undertile: twenty text levels, their game.toml and their tileset."""

from pathlib import Path

LEVELS = Path(__file__).with_name("levels")

"""Files: levels, game.toml and models. Nothing below this package knows a format."""

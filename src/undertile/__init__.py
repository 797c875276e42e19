"""Hidden Markov models for games: levels, play logs, and the engine under both."""

import lazy_loader

# The names are listed once, in __init__.pyi, and each is imported when first used: start-up stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

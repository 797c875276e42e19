"""Hidden Markov models. This package knows nothing of games, files or terminals."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

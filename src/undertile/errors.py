"""The one exception that undertile raises on purpose."""


class UndertileError(ValueError):
    """A refusal. Its message says what is wrong and where."""

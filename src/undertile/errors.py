"""The one exception that undertile raises on purpose, and its one warning."""


class UndertileError(ValueError):
    """A refusal. Its message says what is wrong and where."""


class NotCarriedWarning(UserWarning):
    """Something in an editor's file that new levels cannot keep. The command line prints it as a line on stderr."""

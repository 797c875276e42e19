"""The one exception that undertile raises on purpose, and its warnings."""

from collections.abc import Iterator
from contextlib import contextmanager


class UndertileError(ValueError):
    """A refusal. Its message says what is wrong and where."""


class NotCarriedWarning(UserWarning):
    """Something in an editor's file that new levels cannot keep. The command line prints it as a line on stderr."""


class SkippedFileWarning(UserWarning):
    """A file in a folder looks like a level, and is not read as one."""


class FewerLevelsWarning(UserWarning):
    """The approved levels allow fewer different levels than were asked for."""


@contextmanager
def about(place: object) -> Iterator[None]:
    """Refusals say where they arose."""
    try:
        yield
    except UndertileError as error:
        raise UndertileError(f"{place}: {error}") from error

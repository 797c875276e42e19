"""Telling the caller how far a fit has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Reporter = Callable[[float], object]  # is given the share done
Progress = bool | Reporter


@contextmanager
def reporting(progress: Progress) -> Iterator[Reporter]:
    """A function that takes the share of the work done: the caller's own, a bar on standard error, or nothing."""
    if callable(progress):
        yield progress
        progress(1.0)
    elif progress:
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True)) as bar:
            task = bar.add_task("Fitting", total=1)
            yield lambda share: bar.update(task, completed=share)
            bar.update(task, completed=1)
    else:
        yield lambda share: None


def within(report: Reporter, begin: float, end: float) -> Reporter:
    """Reports for the part of the work between two shares of the whole."""
    return lambda share: report(begin + share * (end - begin))

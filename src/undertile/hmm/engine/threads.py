"""Threads for kernels that release the GIL. Numba's own pools survive neither forks nor callers' threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numba

from ...errors import UndertileError

Job = TypeVar("Job")
Result = TypeVar("Result")

_threads: int = numba.config.NUMBA_NUM_THREADS


def set_threads(count: int) -> int:
    """Set how many threads the engine uses, and return the old number. No result depends on it."""
    global _threads
    if not isinstance(count, int) or count < 1:
        raise UndertileError(f"the number of threads must be 1 or more, not {count!r}")
    old, _threads = _threads, count
    _pool.cache_clear()
    return old


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(_threads - 1, 1), "undertile")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_order(task: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """`map`, a round of threads at a time: few results wait in memory, and Ctrl-C waits for one job at most."""
    threads = _threads
    for first in range(0, len(jobs), threads):
        others = [_pool().submit(task, job) for job in jobs[first + 1 : first + threads]]
        yield task(jobs[first])
        for future in others:
            yield future.result()


def run_all(task: Callable[[Job], object], jobs: Sequence[Job]) -> None:
    for _ in map(task, jobs) if len(jobs) == 1 else in_order(task, jobs):
        pass

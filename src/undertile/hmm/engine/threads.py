"""Threads for kernels that release the GIL. Numba's own pools survive neither forks nor callers' threads."""

import atexit
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import numba
import numpy as np

from ...errors import UndertileError
from ..kernels.waiting import tell_and_watch

Job = TypeVar("Job")
Result = TypeVar("Result")

_HEAD_START = 16  # looks: time for the caller to enter its own kernel. A worker that met the GIL would fall asleep.

_threads: int = numba.config.NUMBA_NUM_THREADS


def set_threads(count: int) -> int:
    """Set how many threads the engine uses, and return the old number. No result depends on it."""
    global _threads
    if not isinstance(count, int) or count < 1:
        raise UndertileError(f"the number of threads must be 1 or more, not {count!r}")
    old, _threads = _threads, count
    return old


class _Worker:
    """A thread that serves one caller at a time. The queues carry the work; the counters only spare both a sleep."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Any] = SimpleQueue()
        self._results: SimpleQueue[Any] = SimpleQueue()
        self._given, self._done, self._count = np.zeros(1, np.int64), np.zeros(1, np.int64), 0
        self._thread = Thread(target=self._serve, name="undertile", daemon=True)
        self._thread.start()

    def give(self, task: Callable[[Any], Any], job: Any) -> None:
        self._count += 1
        self._jobs.put((task, job, self._count))
        self._given[0] = self._count

    def result(self) -> Any:
        if not self._jobs.empty():  # The thread has not begun, as on a busy machine, so do not wait for it.
            with suppress(Empty):
                task, job, _ = self._jobs.get_nowait()
                return task(job)
        tell_and_watch(self._given, self._done, self._count, self._count, 0)
        result, error = self._results.get()
        if error:
            raise error
        return result

    def stop(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while count := self._run(self._jobs.get()):
            tell_and_watch(self._done, self._given, count, count + 1, _HEAD_START)

    def _run(self, order: Any) -> int:
        if order is None:
            return 0
        task, job, count = order
        try:
            self._results.put((task(job), None))
        except BaseException as error:
            self._results.put((None, error))
        return int(count)


_idle: list[_Worker] = []


@atexit.register
def _stop_workers() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def _hire() -> _Worker:
    try:
        return _idle.pop()
    except IndexError:
        counter = np.zeros(1, np.int64)
        tell_and_watch(counter, counter, 0, 0, 0)  # Compiled here, so that no fork finds a worker in the compiler.
        return _Worker()


def in_order(task: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """`map`, a round of threads at a time: few results wait in memory, and Ctrl-C waits for one job at most."""
    threads = _threads
    for first in range(0, len(jobs), threads):
        workers = []
        try:
            for job in jobs[first + 1 : first + threads]:
                workers.append(worker := _hire())
                worker.give(task, job)
            results = [task(jobs[first]), *map(_Worker.result, workers)]
        except BaseException:  # Their queues may hold results that nobody will take.
            for worker in workers:
                worker.stop()
            raise
        _idle.extend(workers)
        yield from results


def run_all(task: Callable[[Job], object], jobs: Sequence[Job]) -> None:
    for _ in map(task, jobs) if len(jobs) == 1 else in_order(task, jobs):
        pass

"""How everything is timed."""

import time
from collections.abc import Callable


def seconds(job: Callable[[], object], budget: float = 0.25) -> float:
    """The least time that a job takes, after a warm-up, in three runs or as many as fit in the budget."""
    job()
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < deadline:
        begin = time.perf_counter()
        job()
        times.append(time.perf_counter() - begin)
    return min(times)

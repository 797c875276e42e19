"""Where a fit's data lies and its work is done: in this process, or on a Dask cluster.

Both do the same sums on the same parts in the same order, so they give the same model.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from undertile.errors import UndertileError

Result = TypeVar("Result")
StageProgress = Callable[[str, float], object]

Held = Any
"""A value that stays where it was made. A job that is given one gets the value."""


class Workers:
    """This process alone."""

    def hold(self, job: Callable[..., Any], *held: Held) -> Held:
        return job(*held)

    def ask(self, job: Callable[[Any], Result], held: Iterable[Held]) -> list[Result]:
        """The job's result for each, in order."""
        return [job(each) for each in held]


class _Cluster(Workers):
    """Dask knows how each held value was made, and makes it again if its worker dies."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def hold(self, job: Callable[..., Any], *held: Held) -> Held:
        return self._client.submit(job, *held, pure=False)

    def ask(self, job: Callable[[Any], Result], held: Iterable[Held]) -> list[Result]:
        return list(self._client.gather(self._client.map(job, list(held), pure=False)))


def run(job: Callable[[Workers, StageProgress], Result], client: Any, progress: StageProgress) -> Result:
    """Run a job here or, given a Dask client or a scheduler's address, on that cluster.

    There the job itself runs on a worker, so that not even a sample of the data comes to this machine.
    """
    if client is None:
        return job(Workers(), progress)
    if isinstance(client, str):
        with _connected(client) as connection:
            return run(job, connection, progress)
    from distributed import KilledWorker

    topic = f"undertile-{uuid4().hex}"
    client.subscribe_topic(topic, lambda event: progress(*event[1]))
    future = client.submit(partial(_on_worker, job, topic), key=topic)
    try:
        result: Result = future.result()
    except KilledWorker as error:
        raise UndertileError(
            "the cluster's workers keep dying at the same task: they may be short of memory"
        ) from error
    finally:
        future.cancel()
        client.unsubscribe_topic(topic)
    return result


def _on_worker(job: Callable[[Workers, StageProgress], Result], topic: str) -> Result:
    from distributed import get_worker, worker_client

    worker = get_worker()
    with worker_client() as client:
        return job(_Cluster(client), lambda stage, share: worker.log_event(topic, (stage, share)))


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UndertileError("fitting on a cluster needs Dask: pip install 'dask[distributed]'") from None
    try:
        return Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UndertileError(f"cannot reach a Dask scheduler at {address}: {error}") from error

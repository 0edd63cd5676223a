"""Running jobs on a Dask cluster. Each job carries its data, so workers need none of the user's files."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from polytrait.errors import ClusterError
from polytrait.version import __version__

_PATIENCE = 10  # seconds, for the scheduler to answer
_WORKER_PATIENCE = 60

current: ContextVar[Any] = ContextVar("cluster", default=None)
_alone = threading.Lock()


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Inside the block, samples are read, fitted and scored by the workers of a Dask scheduler.

    Args:
        scheduler: Its address, such as `tcp://10.0.0.2:8786`. With None, all stays on this machine.
    """
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ClusterError("a scheduler needs Dask: pip install 'polytrait[cluster]'") from error
    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"{scheduler}: no Dask scheduler answers there") from error
    with client:
        try:
            client.wait_for_workers(1, _WORKER_PATIENCE)
        except TimeoutError as error:
            raise ClusterError(f"{scheduler}: the scheduler has no workers") from error
        token = current.set(client)
        try:
            yield
        finally:
            current.reset(token)


class Remote:
    """A function that is sent once. The scheduler keeps it, and can give a dead worker's jobs to another."""

    def __init__(self, function: Callable[[Any], Any], settings: Mapping[str, str], *, alone: bool) -> None:
        self._client = current.get()
        self.width = 4 * max(sum(self._client.nthreads().values()), 1)
        with self._explained():
            self._task = self._client.submit(
                _Task(function, dict(settings), alone, __version__).ready, pure=False
            )

    def submit(self, jobs: list[Any]) -> Callable[[], list[Any]]:
        with self._explained():
            future = self._client.submit(_Sealed(jobs).run, self._task, pure=False)

        def result() -> list[Any]:
            with self._explained():
                return list(future.result())

        return result

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import warnings
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                yield
        except (CancelledError, KilledWorker, ConnectionError) as error:
            raise ClusterError(f"the cluster did not finish: {error}") from error


class _Task:
    def __init__(
        self, function: Callable[[Any], Any], settings: dict[str, str], alone: bool, version: str
    ) -> None:
        self.function, self.settings, self.alone, self.version = function, settings, alone, version

    def ready(self) -> "_Task":
        return self


class _Sealed:
    """Dask would look into a plain list for tasks of its own."""

    def __init__(self, jobs: list[Any]) -> None:
        self.jobs = jobs

    def run(self, task: _Task) -> list[Any]:
        if task.version != __version__:
            raise ClusterError(f"a worker has Polytrait {__version__}, and this is {task.version}")
        for name, value in task.settings.items():
            os.environ[name] = os.environ.get(name) or value
        with _alone if task.alone else nullcontext():
            return [task.function(job) for job in self.jobs]

"""Running long work on every core, with progress for those who ask for it."""

import itertools
import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Literal, TypeVar

from polytrait import cluster

Job = TypeVar("Job")
Result = TypeVar("Result")
Workers = Literal["threads", "processes", "caller"]

_WORTH_PROCESSES = 200
_JOBS_A_TASK = 16
_SETTINGS = ("POLYTRAIT_MODELS", "XDG_CACHE_HOME")

_progress_wanted = ContextVar("progress_wanted", default=False)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars on standard error for the work done inside the block."""
    token = _progress_wanted.set(True)
    try:
        yield
    finally:
        _progress_wanted.reset(token)


def run_all(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    title: str | None,
    *,
    on: Workers | None = None,
    total: int | None = None,
    far: bool = False,
) -> Generator[Result, None, None]:
    """`function` of each job, in order. Jobs are taken as they are needed, so results do not pile up.

    Args:
        on: By default a few jobs run on threads, which start at once, and many in processes.
        total: The number of jobs, if they have no length.
        far: Use the cluster, if there is one. There, jobs that are not for threads take turns in a process.
    """
    total = len(jobs) if isinstance(jobs, Sized) else total or 0
    if far and cluster.current.get():
        results = _on_cluster(function, jobs, total, alone=on in {"processes", "caller"})
    else:
        on = on or ("processes" if total >= _WORTH_PROCESSES else "threads")
        results = {"threads": _on_threads, "processes": _in_processes, "caller": _in_turn}[on](function, jobs)
    with closing(results), _progress_bar(title, total) as advance:
        for result in results:
            yield result
            advance()


def _ahead(
    submit: Callable[[Job], Callable[[], Result]], jobs: Iterable[Job], width: int
) -> Iterator[Result]:
    pending: deque[Callable[[], Result]] = deque()
    for job in jobs:
        pending.append(submit(job))
        if len(pending) > width:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


def _on_cluster(
    function: Callable[[Job], Result], jobs: Iterable[Job], total: int, *, alone: bool
) -> Generator[Result, None, None]:
    remote, rest = cluster.Remote(function, _settings(), alone=alone), iter(jobs)
    size = min(1 + total // (4 * remote.width), _JOBS_A_TASK)
    for results in _ahead(remote.submit, iter(lambda: list(itertools.islice(rest, size)), []), remote.width):
        yield from results


def _settings() -> dict[str, str]:
    return {name: os.environ.get(name, "") for name in _SETTINGS}


def _in_turn(function: Callable[[Job], Result], jobs: Iterable[Job]) -> Generator[Result, None, None]:
    yield from map(function, jobs)


def _on_threads(function: Callable[[Job], Result], jobs: Iterable[Job]) -> Generator[Result, None, None]:
    # These are waited for. joblib's threads are not, and one left inside OpenCV aborts Python's exit.
    if isinstance(jobs, Sized) and len(jobs) == 1:
        with _ONE_THREAD_EACH:
            results = list(map(function, jobs))
        yield from results
        return
    cores = os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    with _ONE_THREAD_EACH:
        try:
            yield from _ahead(lambda job: pool.submit(function, job).result, jobs, 16 * cores)
        finally:
            pool.shutdown(cancel_futures=True)


class _OneThreadEach:
    """Linear algebra's own threads would fight ours. The limit is global, so the last user lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _linear_algebra().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


_ONE_THREAD_EACH = _OneThreadEach()


@cache
def _linear_algebra() -> Any:
    import numpy  # noqa: F401  (loaded first, to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _in_processes(function: Callable[[Job], Result], jobs: Iterable[Job]) -> Generator[Result, None, None]:
    from joblib import Parallel, delayed

    # A worker that has loaded torch looks to joblib like a leak. It is replaced and no job is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    # Without max_nbytes=None, joblib passes large arrays, here pictures of people, through files.
    settings = _settings()
    calls = (delayed(_with_settings)(settings, function, job) for job in jobs)
    results = Parallel(n_jobs=-1, max_nbytes=None, return_as="generator")(calls)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it outside the filter below)
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib remarks on jobs that an error cut short
            results.close()


def _with_settings(settings: dict[str, str], function: Callable[[Job], Result], job: Job) -> Result:
    """Workers are used again, and would keep the environment of their first job."""
    os.environ.update(settings)
    return function(job)


@contextmanager
def _progress_bar(title: str | None, total: int) -> Iterator[Callable[[], None]]:
    if title is None or not _progress_wanted.get():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        console.print(f"{title} ({total})")
        yield lambda: None
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)
